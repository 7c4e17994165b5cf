"""The playground's routes: its files, and decisions that are always ELM's own."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Depends, HTTPException, Request, Response

KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
"""Not `mimetypes`, which on Windows may call a script plain text; a browser then refuses it."""
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-cache",
}


def playground(decide: Callable[[Request], Awaitable[Response]], admit: Callable[..., Awaitable[None]]) -> APIRouter:
    """Return the routes. `decide` must answer a chat completions request itself, and never pass it on."""
    router = APIRouter()
    known = {file.name: file for file in files("elm.handlers").joinpath("playground").iterdir()}

    @router.get("/playground/{name}")
    def file(name: str) -> Response:
        if name not in known:
            raise HTTPException(404)
        return Response(known[name].read_bytes(), headers=HEADERS, media_type=KINDS.get(PurePath(name).suffix))

    @router.get("/")
    def page() -> Response:
        return file("index.html")

    router.add_api_route("/playground/decide", decide, methods=["POST"], dependencies=[Depends(admit)])
    return router
