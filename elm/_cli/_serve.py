"""`elm serve`: the OpenAI-compatible endpoint."""

import ipaddress
import json
import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from elm import ElmError
from elm._cli._options import Engine, make_generator, make_judge, with_engine

if TYPE_CHECKING:
    from fastapi import FastAPI

KEY = "ELM_API_KEY"
"""Not an option, since other users of a machine can read command lines."""
SETTINGS = "_ELM_SERVE"
"""Carries the options to worker processes."""


@with_engine
def serve(
    host: Annotated[str, typer.Option(help=f"Anything but loopback needs a key in {KEY}.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes, each with its own copy of the model.")] = 1,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="Under this confidence, be unsure.")] = None,
    *,
    engine: Engine,
) -> None:
    """Serve an OpenAI-compatible /v1/chat/completions, and a playground."""
    if not os.environ.get(KEY) and not _is_loopback(host):
        raise ElmError(f"Other machines could reach {host!r}; set {KEY} to the key that clients must send")
    try:
        import uvicorn

        import elm.handlers.server  # noqa: F401
    except ModuleNotFoundError as error:
        raise ElmError(f"The server needs {error.name}: pip install 'elm-toolcall[server]'") from error
    make_judge(engine)  # A bad option is one line here, rather than a traceback in every worker.
    make_generator(engine, threshold)
    os.environ[SETTINGS] = json.dumps({"engine": asdict(engine), "threshold": threshold}, default=str)
    # An access log would hold whatever a client puts in a query string.
    uvicorn.run(f"{__name__}:worker", factory=True, host=host, port=port, workers=workers, access_log=False)


def worker() -> "FastAPI":
    from pydantic import TypeAdapter

    from elm.handlers.server import create_app

    settings = json.loads(os.environ[SETTINGS])
    engine, threshold = TypeAdapter(Engine).validate_python(settings["engine"]), settings["threshold"]
    generator = make_generator(engine, threshold)
    return create_app(make_judge(engine), threshold=threshold, generator=generator, api_key=os.environ.get(KEY))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
