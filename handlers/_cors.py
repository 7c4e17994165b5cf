"""Lets a page in a browser be the gateway's client."""

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from elm.handlers._upstream import names_loopback


class Cors(CORSMiddleware):
    """The upstream cannot be left to decide: it never sees ELM's own answers, nor knows whose key is being spent."""

    def __init__(self, app: ASGIApp, has_key: bool) -> None:
        super().__init__(app, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"])
        self._has_key = has_key

    def is_allowed_origin(self, origin: str) -> bool:
        """A browser never sends a bearer key by itself, so a page that has the key may be anywhere."""
        return self._has_key or names_loopback(origin)
