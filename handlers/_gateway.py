"""The way of one request: decide, then answer it or pass it on, then learn from the upstream's answer."""

import asyncio
import json
import logging
import math
import threading
import time
import traceback
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from tzlocal import get_localzone_name

from elm import Decision, ElmError, JudgeError, LimitError, RequestError, SchemaError
from elm.handlers._chains import Chains
from elm.handlers._chat import ChatRequest, Json, Protocol, check_whole, read_json, read_request
from elm.handlers._decider import BusyError, Decider, Queue, allowed_tools, tool_name
from elm.handlers._learning import agrees, events_of, labelled, upstream_calls
from elm.handlers._metrics import Metrics
from elm.handlers._recording import Recorder
from elm.handlers._responses import RESPONSES, StateError, completed
from elm.handlers._upstream import CREDENTIALS, Upstream

FAILURES: dict[type[Exception], tuple[str, int]] = {
    StateError: ("state", 400),
    RequestError: ("unsupported", 400),
    SchemaError: ("unsupported", 400),
    LimitError: ("limit", 413),
    BusyError: ("busy", 503),
    JudgeError: ("error", 502),
    TimeoutError: ("slow", 504),
    Exception: ("error", 500),
}
"""Why a request is passed on; and its status where there is no upstream."""
SHADOW_SECONDS = 30
"""Nobody waits for a decision in shadow mode, so it may outlast the budget."""
LAST_ROWS_SECONDS = 1
SMALL = 100_000

T = TypeVar("T")

logger = logging.getLogger("elm.server")


@dataclass(frozen=True)
class Gateway:
    """The app's own model, and what to do in front of it."""

    url: str
    """An OpenAI-compatible base URL."""
    key: str | None = field(default=None, repr=False)
    budget: float = 1.0
    """Seconds that ELM may take over a request, its wait in the queue included."""
    shadow: bool = False
    """The upstream answers everything, and ELM only compares."""
    record: Path | None = None
    """Where to append passed-on requests, labelled by the upstream's answers."""
    top_tools: int | None = None
    """Pass on only this many tools, the likeliest."""


@dataclass
class Exchange:
    """One request, and all that is known of it so far."""

    protocol: Protocol
    body: bytes
    """What the upstream would be sent."""
    client: str = field(repr=False)
    """Its credentials."""
    data: Json = field(default_factory=dict)
    request: ChatRequest | None = None
    """Present if ELM can use all of the request."""
    decision: Decision | None = None
    reason: str = ""
    detail: str = ""


def reason_of(decision: Decision) -> str:
    return "confident" if decision.is_complete else "partial" if decision.calls else decision.outcome


def failure(status: int, message: str, code: str | None = None) -> Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    error = {"message": message[:2_000], "type": kind, "param": None, "code": code}
    headers = {"retry-after": "1"} if status == 503 else None
    return Response(json.dumps({"error": error}), status, headers, "application/json")


class Front:
    """Answers requests. Without a gateway's upstream behind it, it answers all of them itself."""

    def __init__(
        self,
        decider: Decider,
        queue: Queue,
        chains: Chains,
        metrics: Metrics,
        gateway: Gateway | None,
        own_key: str | None,
    ) -> None:
        self._decider, self._queue, self._chains, self._gateway = decider, queue, chains, gateway
        self.upstream = Upstream(gateway.url, gateway.key, own_key) if gateway else None
        self._recorder = Recorder(Path(gateway.record)) if gateway and gateway.record else None
        self._is_shadow = bool(gateway and gateway.shadow)
        self._learning: set[asyncio.Task[None]] = set()
        self.metrics = metrics

    async def close(self) -> None:
        if self._learning:
            await asyncio.wait(self._learning, timeout=LAST_ROWS_SECONDS)
        if self.upstream:
            await self.upstream.close()

    async def answer(self, protocol: Protocol, http: Request, body: bytes) -> Response:
        client = repr([http.headers.get(name) for name in sorted(CREDENTIALS)])
        started, exchange = time.perf_counter(), Exchange(protocol, body, client)
        response: Response | None = None
        try:
            response = await self._local(exchange)
        except Exception as error:
            exchange.reason, status = next(found for kind, found in FAILURES.items() if isinstance(error, kind))
            exchange.detail = _explained(error)
            if not self.upstream:
                response = failure(status, exchange.detail, type(error).__name__ if status != 500 else None)
        who = "elm" if response else "upstream"
        response = response or await self._passed_on(http, exchange)
        response.headers.update(_headers(exchange, who))
        self.metrics.requests.labels(protocol.name, who, exchange.reason).inc()
        self.metrics.latency.labels(who).observe(time.perf_counter() - started)
        return response

    async def pass_through(self, http: Request, body: bytes | AsyncIterator[bytes], reason: str) -> Response:
        """Pass on a request that ELM does not read."""
        if not self.upstream:
            raise HTTPException(404)
        response = await self.upstream.forward(http, body)
        response.headers.update({"x-elm-answered-by": "upstream", "x-elm-reason": reason})
        self.metrics.requests.labels("other", "upstream", reason).inc()
        return response

    async def _local(self, exchange: Exchange) -> Response | None:
        """Return ELM's answer, or nothing with the reason why."""
        request = exchange.request = await _in_step(len(exchange.body), self._read, exchange)
        if self._gateway and not allowed_tools(request)[0]:
            exchange.request, exchange.reason = None, "no-tools"
            return None
        if self._is_shadow:
            exchange.reason = "shadow"
            return None
        budget = self._gateway.budget if self._gateway else None
        async with asyncio.timeout(budget):
            decision = exchange.decision = await self._decide(request, budget or math.inf)
            exchange.reason = reason_of(decision)
            if self._gateway and not decision.is_complete:
                if most := self._gateway.top_tools:
                    await self._narrow(exchange, request, most)
                return None
        response = await run_in_threadpool(self._reply, exchange, decision)
        for call in decision.calls:
            self.metrics.calls.labels(self.metrics.tool(call.name), "elm").inc()
        return response

    def _read(self, exchange: Exchange) -> ChatRequest:
        """Parse the body, and take out of it what only this server would understand."""
        given = read_json(exchange.body)
        data = exchange.data = self._chains.resolved(given) if exchange.protocol is RESPONSES else given
        if data is not given or "elm" in data:
            exchange.body = _onward(data)
        read = self._chains.readable(data, exchange.client) if exchange.protocol is RESPONSES else data
        chat = exchange.protocol.as_chat(read)
        request = read_request(chat)
        if self._gateway:
            check_whole(chat, request)
        if self._recorder and request.elm.now is None:  # A row must mean the same when it is read again.
            request.elm.now = datetime.now().astimezone().isoformat(timespec="seconds")
            request.elm.timezone = request.elm.timezone or get_localzone_name()
        return request

    async def _decide(self, request: ChatRequest, within: float) -> Decision:
        with self.metrics.deciding.time():
            return await self._queue.run(partial(self._decider.decide, request, may_force=not self._gateway), within)

    async def _narrow(self, exchange: Exchange, request: ChatRequest, most: int) -> None:
        """Leave only the likeliest tools, in their order, and those that the conversation has called."""
        if len(request.tools or ()) <= most or not isinstance(request.tool_choice, str | None):
            return

        def narrowed(stop: threading.Event) -> list[Json]:
            called = (tool_name(call) for message in request.messages for call in message.get("tool_calls") or ())
            kept = {*self._decider.selector(request).rank(request.messages)[:most], *called}
            return [tool for tool in request.tools or () if tool_name(tool) in kept]

        request.tools = await self._queue.run(narrowed)
        exchange.body = _onward(exchange.data | {"tools": request.tools})

    def _reply(self, exchange: Exchange, decision: Decision) -> Response:
        protocol, data = exchange.protocol, exchange.data
        reply = protocol.reply(decision, data)
        if protocol is RESPONSES and data.get("store") is not False:
            self._chains.keep(reply, data)
        if exchange.request and exchange.request.stream:
            return Response("".join(protocol.events(reply, data)), media_type="text/event-stream")
        return Response(json.dumps(reply), media_type="application/json")

    async def _passed_on(self, http: Request, exchange: Exchange) -> Response:
        def watcher(reply: bytes) -> None:
            self._learning.add(task := asyncio.create_task(self._learn(exchange, reply)))
            task.add_done_callback(self._learning.discard)

        assert self.upstream
        try:
            relay = await self.upstream.forward(http, exchange.body)
        except HTTPException as error:
            return failure(error.status_code, error.detail)
        if relay.status_code == 200 and exchange.data.get("tools"):
            relay.watcher = watcher
        return relay

    async def _learn(self, exchange: Exchange, reply: bytes) -> None:
        """Runs after the client has its answer, so that nothing here can delay or fail it."""
        result = "skipped"
        try:
            calls = await _in_step(len(reply), upstream_calls, exchange.protocol, reply)
            if calls is not None and exchange.protocol is RESPONSES and exchange.data.get("store") is not False:
                await _in_step(len(reply), self._keep_theirs, reply, exchange.client)
            for call in calls or ():
                self.metrics.calls.labels(self.metrics.tool(call["name"]), "upstream").inc()
            if calls is None or not exchange.request or not (self._is_shadow or self._recorder):
                return
            if self._is_shadow:
                deciding = self._decide(exchange.request, SHADOW_SECONDS)
                exchange.decision = await asyncio.wait_for(deciding, SHADOW_SECONDS)
            if exchange.decision:
                result = await run_in_threadpool(self._compare, exchange, exchange.request, exchange.decision, calls)
        except (BusyError, TimeoutError, RequestError, SchemaError, LimitError):
            pass
        except Exception as error:
            result = "failed"
            logger.error("A passed-on request was not compared or recorded: %s", _explained(error))
        finally:
            if self._recorder:
                self.metrics.rows.labels(result).inc()

    def _keep_theirs(self, reply: bytes, client: str) -> None:
        if response := completed(events_of(reply)):
            self._chains.keep_theirs(response, client)

    def _compare(self, exchange: Exchange, request: ChatRequest, decision: Decision, calls: list[Json]) -> str:
        selector = self._decider.selector(request)
        if self._is_shadow:
            tool = next((call.name for call in decision.calls or decision.guess), decision.tool or "")
            verdict = "yes" if agrees(decision, selector, calls) else "no"
            self.metrics.shadow.labels(self.metrics.tool(tool), reason_of(decision), verdict).inc()
        if not (self._recorder and (row := labelled(request, selector, calls))):
            return "skipped"
        self._recorder.write({"kind": exchange.reason, "labelled_by": exchange.data.get("model"), **row})
        return "recorded"


async def _in_step(size: int, work: Callable[..., T], *arguments: Any) -> T:
    """Parsing a small text takes less time than handing it to a thread."""
    return work(*arguments) if size < SMALL else await run_in_threadpool(work, *arguments)


def _onward(data: Json) -> bytes:
    """OpenAI refuses a field that it does not know, such as `elm`."""
    return json.dumps({name: value for name, value in data.items() if name != "elm"}).encode()


def _explained(error: Exception) -> str:
    if isinstance(error, ElmError):
        return str(error)
    if isinstance(error, TimeoutError):
        return "No decision within the budget"
    # An exception's message may quote the chat, so only its type and place are logged.
    logger.error("%s while deciding\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return "ELM failed on this request; the server's log says where"


def _headers(exchange: Exchange, who: str) -> dict[str, str]:
    headers = {"x-elm-answered-by": who, "x-elm-reason": exchange.reason}
    if decision := exchange.decision:
        headers |= {"x-elm-outcome": decision.outcome, "x-elm-confidence": f"{decision.confidence:.4f}"}
    if exchange.detail and who == "upstream":
        headers["x-elm-detail"] = exchange.detail[:200].encode("unicode_escape").decode().strip()
    return headers
