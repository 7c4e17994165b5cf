"""Passes a request to the app's own model, and its reply back as it arrives."""

import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

# RFC 9110, section 7.6.1; and what each side's HTTP library writes for itself.
HOP = {"connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "transfer-encoding", "upgrade"}
NOT_SENT = HOP | {"host", "content-length", "accept-encoding", "expect", "cookie", "origin", "referer"}
NOT_RETURNED = HOP | {"content-length", "content-encoding", "date", "server", "set-cookie", "alt-svc"}
CREDENTIALS = {"authorization", "api-key", "x-api-key"}
TIMEOUT = httpx.Timeout(None, connect=10)
"""How long an answer may take is for the client to say: when it leaves, the request is dropped."""
LIMITS = httpx.Limits(keepalive_expiry=4)
"""Many servers close an idle connection after 5 s, which would race with its reuse."""
MAX_IDLE = 64
MAX_WATCHED = 16 * 2**20


def names_loopback(url: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(url).hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    return False


class Upstream:
    """`key` replaces the client's. Where the client's key is this server's `own_key`, it goes no further."""

    def __init__(self, url: str, key: str | None, own_key: str | None) -> None:
        self._url, self._own_key = url.rstrip("/"), own_key
        self._authorization = [(b"authorization", f"Bearer {key.strip()}".encode())] if key else []
        self._dropped = NOT_SENT | (CREDENTIALS if key or own_key else set())
        # A proxy in the environment must not carry off what was meant for this machine.
        is_local = names_loopback(url) or urlsplit(url).hostname in ("0.0.0.0", "::")  # To a client, both mean here.
        self._options: dict[str, Any] = {"limits": LIMITS, "trust_env": not is_local}
        self._options["verify"] = httpx.create_ssl_context()  # It is slow to make.
        # One connection to a client: a shared pool polls every idle socket for each request, which is slow under load.
        self._idle: list[httpx.AsyncClient] = []

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _release(self, client: httpx.AsyncClient) -> None:
        self._idle.append(client)
        if len(self._idle) > MAX_IDLE:
            await self._idle.pop(0).aclose()

    async def forward(self, request: Request, body: bytes | AsyncIterator[bytes]) -> "Relay":
        route = request.scope["raw_path"].decode("latin-1").partition("/v1/")[2]
        if ".." in request.scope["path"].replace("\\", "/").split("/"):  # The key is for the base URL only.
            raise HTTPException(404)
        query = [part for part in request.scope["query_string"].split(b"&") if part and not self._has_own_key(part)]
        sent = [pair for pair in _without(request.headers.raw, self._dropped) if not self._has_own_key(pair[1])]
        if not isinstance(body, bytes):
            sent += [pair for pair in request.headers.raw if pair[0] == b"content-length"]
        try:
            url = httpx.URL(f"{self._url}/{route}", query=b"&".join(query) or None)
            # Not `build_request`, which would add the cookies that other clients were given.
            options = {"timeout": TIMEOUT.as_dict()}
            onward = httpx.Request(
                request.method, url, headers=sent + self._authorization, content=body, extensions=options
            )
            client = self._idle.pop() if self._idle else httpx.AsyncClient(**self._options)
            return Relay(await client.send(onward, stream=True), partial(self._release, client))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The library's message may quote a header.
            raise HTTPException(502, f"The upstream could not be reached: {type(error).__name__}") from None

    def _has_own_key(self, value: bytes) -> bool:
        key = (self._own_key or "").encode()
        return bool(key) and (value == key or value.endswith((b" " + key, b"=" + key)))


def _without(headers: Iterable[tuple[bytes, bytes]], names: set[str]) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in headers if name.decode("latin-1").lower() not in names]


class Relay(StreamingResponse):
    """An upstream's reply. Should it break off, so does the client's connection."""

    def __init__(self, reply: httpx.Response, release: Callable[[], Awaitable[None]]) -> None:
        self._reply, self._release, self._seen = reply, release, bytearray()
        self.watcher: Callable[[bytes], None] | None = None
        """Is given what was passed on, once the reply has ended or the client has left."""
        super().__init__(self._parts(), reply.status_code)
        self.raw_headers = _without(reply.headers.raw, NOT_RETURNED)

    async def _parts(self) -> AsyncIterator[bytes]:
        async for part in self._reply.aiter_bytes():
            if self.watcher and len(self._seen) < MAX_WATCHED:
                self._seen += part
            yield part

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self.watcher:
                self.watcher(bytes(self._seen))
            await self._reply.aclose()
            await self._release()
