"""`elm serve`: the OpenAI-compatible endpoint."""

import ipaddress
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elm import ElmError
from elm._cli._options import JudgeName, ModelFolder, make_judge

if TYPE_CHECKING:
    from fastapi import FastAPI

KEY = "ELM_API_KEY"
"""Not an option, since other users of a machine can read command lines."""
SETTINGS = "_ELM_SERVE"
"""Carries the options to worker processes."""


def serve(
    host: Annotated[str, typer.Option(help=f"Anything but loopback needs a key in {KEY}.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes, each with its own copy of the model.")] = 1,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="Under this confidence, be unsure.")] = None,
    judge: JudgeName = "embedded",
    model: ModelFolder = None,
) -> None:
    """Serve an OpenAI-compatible /v1/chat/completions, and a playground."""
    if not os.environ.get(KEY) and not _is_loopback(host):
        raise ElmError(f"Other machines could reach {host!r}; set {KEY} to the key that clients must send")
    try:
        import uvicorn

        import elm.handlers.server  # noqa: F401
    except ModuleNotFoundError as error:
        raise ElmError(f"The server needs {error.name}: pip install 'elm-toolcall[server]'") from error
    make_judge(judge, model)  # A bad option is one line here, rather than a traceback in every worker.
    os.environ[SETTINGS] = json.dumps({"judge": judge, "model": model and str(model), "threshold": threshold})
    # An access log would hold whatever a client puts in a query string.
    uvicorn.run(f"{__name__}:worker", factory=True, host=host, port=port, workers=workers, access_log=False)


def worker() -> "FastAPI":
    from elm.handlers.server import create_app

    settings = json.loads(os.environ[SETTINGS])
    judge = make_judge(settings["judge"], settings["model"] and Path(settings["model"]))
    return create_app(judge, threshold=settings["threshold"], api_key=os.environ.get(KEY))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
