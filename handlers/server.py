"""The OpenAI-compatible HTTP server and its playground. Needs the `server` extra."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from elm import EmbeddedJudge, Generator, Judge, Selector
from elm.handlers._chains import Chains
from elm.handlers._chat import CHAT, MODEL, Protocol
from elm.handlers._cors import Cors
from elm.handlers._decider import Decider, Queue
from elm.handlers._gateway import Front, Gateway, failure
from elm.handlers._metrics import Metrics
from elm.handlers._playground import playground
from elm.handlers._responses import RESPONSES
from elm.handlers._upstream import names_loopback

__all__ = ["Gateway", "create_app"]

MAX_BODY = 16 * 2**20
STALL_SECONDS = 30
EMBEDDED_AT_ONCE, REMOTE_AT_ONCE = 4, 32
"""Decisions under way in one worker; the rest queue. More embedded ones would only share the CPU and add memory."""
GATEWAY_AT_ONCE = 1
"""More would starve the event loop of the interpreter, and hold up the requests that are only passing through."""
GONE = 499
"""The status of a request whose client has left, as nginx has it. Nobody reads it."""
CARD = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
WARM_UP = {"name": "weather", "parameters": {"properties": {"city": {"type": "string"}}}}


def create_app(
    judge: Judge | None = None,
    *,
    threshold: float | None = None,
    generator: Generator | None = None,
    api_key: str | None = None,
    policy: Mapping[str, Any] | None = None,
    gateway: Gateway | None = None,
    state: Path | None = None,
) -> FastAPI:
    """Return the ASGI app. Without a key, its API answers only requests that are addressed to loopback."""
    chosen = judge or EmbeddedJudge()
    Selector([], judge=chosen, policy=policy)  # A bad policy stops the start.
    decider, chains = Decider(chosen, threshold, generator, policy), Chains(state)
    is_local = isinstance(chosen, EmbeddedJudge) and not generator
    queue = Queue((GATEWAY_AT_ONCE if gateway else EMBEDDED_AT_ONCE) if is_local else REMOTE_AT_ONCE)
    front = Front(decider, queue, chains, Metrics(), gateway, api_key)
    alone = Front(decider, queue, chains, Metrics("elm_playground"), None, api_key)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        if isinstance(chosen, EmbeddedJudge):  # A damaged model stops the start, and a healthy server is a ready one.
            await Selector([WARM_UP], judge=chosen).adecide("weather in Oslo", require=True)
        yield
        await front.close()

    async def admit(request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if api_key and not (scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), api_key.encode())):
            raise HTTPException(
                401, "Send the server's key as 'Authorization: Bearer KEY'", {"www-authenticate": "Bearer"}
            )
        # A web page can point its own host name at loopback, so the address alone proves nothing.
        if not api_key and not names_loopback(f"//{request.headers.get('host', '')}"):
            raise HTTPException(403, "With no key set, this server answers only to localhost")
        # Any page may post to localhost. It could not read the reply, but it would spend the upstream's key.
        if not api_key and gateway and not names_loopback(request.headers.get("origin", "//localhost")):
            raise HTTPException(403, "With no key set, this server answers only pages on localhost")

    async def own_decision(request: Request) -> Response:
        return await _answer(alone, CHAT, request)

    async def other(request: Request) -> Response:
        """Embeddings, files and the rest: the app has one base URL for all of them."""
        body = await _body(request)
        passing = front.pass_through(request, body, "route")
        return await (_while_connected(request, passing) if isinstance(body, bytes) else passing)

    app = FastAPI(title="ELM", lifespan=lifespan, openapi_url=None)
    api = APIRouter(prefix="/v1", dependencies=[Depends(admit)])

    @api.post("/chat/completions")
    async def chat(request: Request) -> Response:
        return await _answer(front, CHAT, request)

    @api.post("/responses")
    async def responses(request: Request) -> Response:
        return await _answer(front, RESPONSES, request)

    @api.api_route("/responses/{name}", methods=["GET", "DELETE"])
    async def stored(request: Request, name: str) -> Response:
        kept = (await run_in_threadpool(chains.find, name) or {}).get("response")
        if kept is None:
            return await other(request)
        if request.method == "GET":
            return Response(json.dumps(kept), media_type="application/json")  # `JSONResponse` fails on half an emoji.
        await run_in_threadpool(chains.forget, kept)
        return JSONResponse({"id": name, "object": "response", "deleted": True})

    @api.get("/models")
    async def models(request: Request) -> Response:
        return await other(request) if gateway else JSONResponse({"object": "list", "data": [CARD]})

    @api.get(f"/models/{MODEL}")
    async def model() -> dict[str, Any]:
        return CARD

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", dependencies=[Depends(admit)])
    def metrics() -> Response:
        return Response(front.metrics.page(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        response = failure(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    app.include_router(playground(own_decision, admit))
    app.include_router(api)
    if gateway:
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        app.add_api_route("/v1/{route:path}", other, methods=methods, dependencies=[Depends(admit)])
        app.add_middleware(Cors, has_key=bool(api_key))
    return app


async def _answer(front: Front, protocol: Protocol, request: Request) -> Response:
    body = await _body(request)
    if isinstance(body, bytes):
        return await _while_connected(request, front.answer(protocol, request, body))
    if not front.upstream:
        raise HTTPException(413, f"The body is larger than the limit of {MAX_BODY // 2**20} MiB")
    return await front.pass_through(request, body, "limit")


async def _body(request: Request) -> bytes | AsyncIterator[bytes]:
    """Return the body; or its stream, if it is too large to hold."""
    parts, body = _parts(request), bytearray()

    async def whole() -> AsyncIterator[bytes]:
        yield bytes(body)
        async for part in parts:
            yield part

    async for part in parts:
        body += part
        if len(body) > MAX_BODY:
            return whole()
    return bytes(body)


async def _parts(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while part := await asyncio.wait_for(anext(stream), STALL_SECONDS):
            yield part
    except ClientDisconnect as error:
        raise HTTPException(400, "The body ended early") from error
    except TimeoutError as error:
        raise HTTPException(408, f"The body stalled for {STALL_SECONDS} s", {"connection": "close"}) from error


async def _while_connected(request: Request, work: Coroutine[Any, Any, Response]) -> Response:
    """Once the body has been read, all that can still be received is that the client has gone."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else Response(status_code=GONE)
    finally:
        working.cancel()
        leaving.cancel()
