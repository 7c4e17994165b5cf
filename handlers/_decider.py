"""Decides requests that bring their own tools, a few at a time."""

import asyncio
import json
import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from cachetools import LRUCache

from elm import Decision, ElmError, Generator, Judge, RequestError, Selector
from elm.handlers._chat import ChatRequest, Json

T = TypeVar("T")

CACHED_SETS = 64
CACHED_CHARACTERS = 8_000_000
"""Tool sets are kept parsed up to this many, and this much JSON together."""
FORCED_THRESHOLD = 1e-9
"""The caller demands a call. Unlike 0, this leaves destructive tools and those with their own threshold guarded."""
MAX_WAITING = 64


class BusyError(ElmError):
    """The queue is full."""


class Queue:
    """Runs work on a few threads, and drops what nobody waits for any more."""

    def __init__(self, at_once: int) -> None:
        self._threads = ThreadPoolExecutor(at_once, "elm")
        self._at_once, self._pending, self._typical = at_once, 0, 0.0

    async def run(self, work: Callable[[threading.Event], T], within: float = math.inf) -> T:
        """Refuse at once what would only wait, and then run out of time halfway."""
        waiting = self._pending - self._at_once
        if waiting >= MAX_WAITING or (waiting >= 0 and self._typical * (2 + waiting / self._at_once) > within):
            raise BusyError("Too many requests are waiting; try again shortly")
        self._pending, stop = self._pending + 1, threading.Event()
        try:
            return await asyncio.wrap_future(self._threads.submit(self._timed, work, stop))
        finally:
            self._pending -= 1
            stop.set()

    def _timed(self, work: Callable[[threading.Event], T], stop: threading.Event) -> T:
        started = time.monotonic()
        try:
            return work(stop)
        finally:
            self._typical += 0.2 * (time.monotonic() - started - self._typical)


class Decider:
    """Threads may share it."""

    def __init__(
        self,
        judge: Judge,
        threshold: float | None,
        generator: Generator | None = None,
        policy: Mapping[str, Any] | None = None,
    ) -> None:
        self._options: dict[str, Any] = {"judge": judge, "generator": generator, "policy": policy}
        self._threshold = threshold
        self._selectors: LRUCache[tuple[str, float | None], tuple[Selector, int]] = LRUCache(
            CACHED_CHARACTERS, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()

    def decide(self, request: ChatRequest, stop: threading.Event | None = None, *, may_force: bool = True) -> Decision:
        """Without `may_force`, a call that the request demands must be as sure as any other."""
        settings, require = request.elm, may_force and allowed_tools(request)[1]
        return self.selector(request, is_forced=require).decide(
            request.messages,
            now=settings.now,
            timezone=settings.timezone,
            locale=settings.locale,
            require=require,
            parallel=request.parallel_tool_calls is not False,
            stop=stop,
        )

    def selector(self, request: ChatRequest, *, is_forced: bool = False) -> Selector:
        """Return the selector over the tools that the request allows."""
        threshold = self._threshold if request.elm.threshold is None else request.elm.threshold
        whole = self._selector(request.tools or [], threshold)  # Every tool is checked, whichever may be chosen.
        tools, _ = allowed_tools(request)
        if is_forced and threshold is None:
            return self._selector(tools, FORCED_THRESHOLD)
        return whole if len(tools) == len(whole.tools) else self._selector(tools, threshold)

    def _selector(self, tools: list[Json], threshold: float | None) -> Selector:
        try:
            text = json.dumps(tools)
        except RecursionError as error:
            raise RequestError("tools: nested too deeply") from error
        with self._lock:
            entry = self._selectors.get((text, threshold))
        if entry is None:
            size = min(max(len(text), CACHED_CHARACTERS // CACHED_SETS), CACHED_CHARACTERS)
            entry = Selector(tools, threshold=threshold, **self._options), size
            with self._lock:
                self._selectors[text, threshold] = entry
        return entry[0]


def tool_name(tool: Any) -> str | None:
    inner = tool.get("function") if isinstance(tool, dict) else None
    name = (tool | inner if isinstance(inner, dict) else tool).get("name") if isinstance(tool, dict) else None
    return name if isinstance(name, str) else None


def allowed_tools(request: ChatRequest) -> tuple[list[Json], bool]:
    """Return the tools that `tool_choice` allows, and whether one of them must be chosen."""
    tools, choice = request.tools or [], request.tool_choice
    offered = [tool_name(tool) for tool in tools]
    mode, names = "auto" if choice is None else choice, offered
    match choice:
        case {"type": "function"}:
            mode, names = "required", [tool_name(choice)]
        case {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [*allowed]}}:
            names = [tool_name(tool) for tool in allowed]
    if mode not in ("auto", "none", "required"):
        raise RequestError("tool_choice: expected 'auto', 'none', 'required', a function or allowed_tools")
    if unknown := set(names) - set(offered):
        raise RequestError(f"tool_choice: there is no tool named {unknown.pop()!r}")
    if mode == "required" and not names:
        raise RequestError("tool_choice: a call is required, but there are no tools")
    chosen = set() if mode == "none" else set(names)
    return [tool for tool in tools if tool_name(tool) in chosen], mode == "required"
