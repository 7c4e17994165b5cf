"""The OpenAI-compatible HTTP server and its playground. Needs the `server` extra."""

import asyncio
import ipaddress
import json
import logging
import secrets
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from elm import ElmError, EmbeddedJudge, Generator, Judge, JudgeError, LimitError, RequestError, SchemaError, Selector
from elm.handlers._chat import MODEL, Decider, completion, events, read_request
from elm.handlers._playground import playground

__all__ = ["create_app"]

MAX_BODY = 16 * 2**20
EMBEDDED_AT_ONCE, REMOTE_AT_ONCE = 4, 32
"""Decisions under way in one worker; the rest queue. More embedded ones would only share the CPU and add memory."""
STATUSES: dict[type[ElmError], int] = {SchemaError: 400, RequestError: 400, LimitError: 413, JudgeError: 502}
CARD = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
WARM_UP = {"name": "weather", "parameters": {"properties": {"city": {"type": "string"}}}}

logger = logging.getLogger("elm.server")


def create_app(
    judge: Judge | None = None,
    *,
    threshold: float | None = None,
    generator: Generator | None = None,
    api_key: str | None = None,
) -> FastAPI:
    """Return the ASGI app. Without a key, its API answers only requests that are addressed to loopback."""
    chosen = judge or EmbeddedJudge()
    decider = Decider(chosen, threshold, generator)
    turns = asyncio.Semaphore(
        EMBEDDED_AT_ONCE if isinstance(chosen, EmbeddedJudge) and not generator else REMOTE_AT_ONCE
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if isinstance(chosen, EmbeddedJudge):  # A damaged model stops the start, and a healthy server is a ready one.
            await Selector([WARM_UP], judge=chosen).adecide("weather in Oslo", require=True)
        yield

    async def admit(request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if api_key and not (scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), api_key.encode())):
            raise HTTPException(
                401, "Send the server's key as 'Authorization: Bearer KEY'", {"www-authenticate": "Bearer"}
            )
        # A web page can point its own host name at loopback, so the address alone proves nothing.
        if not api_key and not _names_loopback(request.headers.get("host", "")):
            raise HTTPException(403, "With no key set, this server answers only to localhost")

    app = FastAPI(title="ELM", lifespan=lifespan, openapi_url=None)
    api = APIRouter(prefix="/v1", dependencies=[Depends(admit)])

    @api.post("/chat/completions")
    async def chat(request: Request) -> Response:
        body = await _body(request)
        async with turns:
            return await run_in_threadpool(_answer, decider, body)

    @api.get("/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [CARD]}

    @api.get(f"/models/{MODEL}")
    async def model() -> dict[str, Any]:
        return CARD

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        response = _failure(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    app.include_router(playground(chat, admit))  # Its handler must be one that never asks an upstream.
    app.include_router(api)
    return app


def _names_loopback(host: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    return False


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > MAX_BODY:
                raise HTTPException(413, f"The body is larger than the limit of {MAX_BODY // 2**20} MiB")
    except ClientDisconnect as error:
        raise HTTPException(400, "The body ended early") from error
    return bytes(body)


def _answer(decider: Decider, body: bytes) -> Response:
    try:
        request = read_request(body)
        decision = decider.decide(request)
    except ElmError as error:
        status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)
        return _failure(status, str(error), type(error).__name__)
    except Exception as error:
        # An exception's message may quote the chat, so only its type and place are logged.
        logger.error("%s while deciding\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        return _failure(500, "ELM failed on this request; the server's log says where")
    reply = completion(decision)
    headers = {"x-elm-outcome": decision.outcome, "x-elm-confidence": f"{decision.confidence:.4f}"}
    if request.stream:
        usage = bool(request.stream_options and request.stream_options.include_usage)
        return Response("".join(events(reply, include_usage=usage)), headers=headers, media_type="text/event-stream")
    return Response(json.dumps(reply), headers=headers, media_type="application/json")


def _failure(status: int, message: str, code: str | None = None) -> Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    error = {"message": message[:2_000], "type": kind, "param": None, "code": code}
    return Response(json.dumps({"error": error}), status, media_type="application/json")
