"""`elm serve`: the OpenAI-compatible endpoint, and the gateway."""

import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elm import ElmError
from elm._cli._options import Engine, PolicyFile, selector_options, with_engine
from elm._http.endpoint import Endpoint, is_loopback

if TYPE_CHECKING:
    from fastapi import FastAPI

KEY, UPSTREAM_KEY = "ELM_API_KEY", "ELM_UPSTREAM_API_KEY"
"""Not options, since other users of a machine can read command lines."""
SETTINGS = "_ELM_SERVE"
"""Carries the options to worker processes."""


@dataclass(frozen=True)
class Settings:
    engine: Engine
    threshold: float | None
    policy: Path | None
    state: Path | None
    upstream: str | None
    gateway: dict[str, Any]


def _gateway(help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="In front of your own model", **settings)


@with_engine
def serve(
    host: Annotated[str, typer.Option(help=f"Anything but loopback needs a key in {KEY}.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes, each with its own copy of the model.")] = 1,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="Under this confidence, be unsure.")] = None,
    policy: PolicyFile = None,
    state: Annotated[Path | None, typer.Option(metavar="FILE", help="Keep ELM's responses over a restart.")] = None,
    grace: Annotated[int, typer.Option(min=1, help="Seconds that open requests get after SIGTERM.")] = 7,
    upstream: Annotated[
        str | None, _gateway("Pass on all but confident calls to this base URL.", metavar="URL")
    ] = None,
    budget: Annotated[float | None, _gateway("Seconds for deciding; 1 by default.", min=0.001)] = None,
    shadow: Annotated[bool, _gateway("Pass on everything, and only compare.", "--shadow")] = False,
    record: Annotated[Path | None, _gateway("Append what is passed on, as labelled rows.", metavar="FILE")] = None,
    top_tools: Annotated[int | None, _gateway("Pass on only the K likeliest tools.", min=1, metavar="K")] = None,
    *,
    engine: Engine,
) -> None:
    """Serve OpenAI's chat completions and Responses APIs, alone or in front of your own model."""
    if not os.environ.get(KEY) and not is_loopback(host):
        raise ElmError(f"Other machines could reach {host!r}; set {KEY} to the key that clients must send")
    try:
        import uvicorn
        from pydantic import TypeAdapter

        from elm.handlers._metrics import SHARED

        import elm.handlers.server  # noqa: F401  # isort: skip
    except ModuleNotFoundError as error:
        raise ElmError(f"The server needs {error.name}: pip install 'elm-toolcall[server]'") from error
    given = {"budget": budget, "shadow": shadow, "record": record, "top_tools": top_tools}
    settings = Settings(engine, threshold, policy, state, upstream, {k: v for k, v in given.items() if v})
    _check(settings)
    _app(settings)  # A bad option is one line here, rather than a traceback in every worker.
    with ExitStack() as stack:
        if workers > 1:  # They share their counts and their responses through files.
            folder = stack.enter_context(TemporaryDirectory(prefix="elm-"))
            os.environ.setdefault(SHARED, folder)
            settings = replace(settings, state=state or Path(folder, "responses.sqlite"))
        os.environ[SETTINGS] = TypeAdapter(Settings).dump_json(settings).decode()
        # An access log would hold whatever a client puts in a query string.
        options: dict[str, Any] = {"access_log": False, "timeout_graceful_shutdown": grace}
        uvicorn.run(f"{__name__}:worker", factory=True, host=host, port=port, workers=workers, **options)


def _check(settings: Settings) -> None:
    if settings.upstream is None:
        for name in settings.gateway:
            raise ElmError(f"--{name.replace('_', '-')} needs --upstream, the base URL of your own model")
        return
    Endpoint(settings.upstream, "", os.environ.get(UPSTREAM_KEY))  # It checks the URL and the key.
    if settings.engine.generator_url:
        raise ElmError("The upstream takes what ELM is unsure of, so give --upstream or --generator-url, not both")
    if settings.gateway.keys() >= {"shadow", "top_tools"}:
        raise ElmError("--shadow leaves every request as it is, so it does not go with --top-tools")


def worker() -> "FastAPI":
    from pydantic import TypeAdapter

    sys.setswitchinterval(0.0005)  # By default, each read or write of a socket waits 5 ms for a thread that decides.
    return _app(TypeAdapter(Settings).validate_json(os.environ[SETTINGS]))


def _app(settings: Settings) -> "FastAPI":
    from elm.handlers.server import Gateway, create_app

    url, key = settings.upstream, os.environ.get(UPSTREAM_KEY)
    return create_app(
        **selector_options(settings.engine, settings.threshold, settings.policy),
        api_key=os.environ.get(KEY),
        gateway=Gateway(url, key, **settings.gateway) if url else None,
        state=settings.state,
    )
