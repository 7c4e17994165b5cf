"""OpenAI's chat completions protocol: a request in, a decision, a reply out."""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any, Literal

from cachetools import LRUCache
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from elm import Decision, Generator, Judge, RequestError, Selector

MODEL = "elm"
CACHED_SETS = 64
CACHED_CHARACTERS = 8_000_000
"""Tool sets are kept parsed up to this many, and this much JSON together."""
FORCED_THRESHOLD = 1e-9
"""The caller demands a call. Unlike 0, this leaves destructive tools and those with their own threshold guarded."""


class Settings(BaseModel):
    """What ELM needs and the protocol has no field for."""

    model_config = ConfigDict(extra="forbid")
    now: str | None = None
    timezone: str | None = None
    locale: str | None = None
    threshold: float | None = Field(default=None, ge=0, le=1)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class TextFormat(BaseModel):
    type: Literal["text"]


class ChatRequest(BaseModel):
    """Fields that only steer writing, such as `temperature`, are ignored. Those that ELM cannot honour are refused."""

    messages: list[Any] = Field(min_length=1)
    tools: list[dict[str, Any]] | None = None
    tool_choice: Any = None
    parallel_tool_calls: bool | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: TextFormat | None = None
    elm: Settings = Settings()


def read_request(body: bytes) -> ChatRequest:
    try:
        data = json.loads(body, parse_constant=_no_constant)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"The body is not JSON that can be read: {error}") from error
    if not isinstance(data, dict):
        raise RequestError("The body must be a JSON object")
    if data.get("functions"):
        raise RequestError("functions: give them as `tools`")
    try:
        return ChatRequest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise RequestError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


class Decider:
    """Decides requests that bring their own tools. Threads may share it."""

    def __init__(self, judge: Judge, threshold: float | None, generator: Generator | None = None) -> None:
        self._judge = judge
        self._generator = generator
        self._threshold = threshold
        self._selectors: LRUCache[tuple[str, float | None], tuple[Selector, int]] = LRUCache(
            CACHED_CHARACTERS, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()

    def decide(self, request: ChatRequest) -> Decision:
        tools, settings = request.tools or [], request.elm
        threshold = self._threshold if settings.threshold is None else settings.threshold
        selector = self._selector(tools, threshold)  # Every tool is checked, whichever of them may be chosen.
        names, require = _read_choice(request.tool_choice, [_name(tool) for tool in tools])
        if require and settings.threshold is None and threshold is None:
            threshold = FORCED_THRESHOLD
        if require or len(names) < len(tools):
            selector = self._selector([tool for tool in tools if _name(tool) in names], threshold)
        return selector.decide(
            request.messages,
            now=settings.now,
            timezone=settings.timezone,
            locale=settings.locale,
            require=require,
            parallel=request.parallel_tool_calls is not False,
        )

    def _selector(self, tools: list[dict[str, Any]], threshold: float | None) -> Selector:
        try:
            text = json.dumps(tools)
        except RecursionError as error:
            raise RequestError("tools: nested too deeply") from error
        with self._lock:
            entry = self._selectors.get((text, threshold))
        if entry is None:
            size = min(max(len(text), CACHED_CHARACTERS // CACHED_SETS), CACHED_CHARACTERS)
            entry = Selector(tools, judge=self._judge, threshold=threshold, generator=self._generator), size
            with self._lock:
                self._selectors[text, threshold] = entry
        return entry[0]


def _name(tool: Any) -> str | None:
    inner = tool.get("function") if isinstance(tool, dict) else None
    name = (tool | inner if isinstance(inner, dict) else tool).get("name") if isinstance(tool, dict) else None
    return name if isinstance(name, str) else None


def _read_choice(choice: Any, offered: list[str | None]) -> tuple[set[str | None], bool]:
    """Return the names that `tool_choice` allows, and whether one of them must be chosen."""
    mode, names = "auto" if choice is None else choice, offered
    match choice:
        case {"type": "function"}:
            mode, names = "required", [_name(choice)]
        case {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [*allowed]}}:
            names = [_name(tool) for tool in allowed]
    if mode not in ("auto", "none", "required"):
        raise RequestError("tool_choice: expected 'auto', 'none', 'required', a function or allowed_tools")
    if unknown := set(names) - set(offered):
        raise RequestError(f"tool_choice: there is no tool named {unknown.pop()!r}")
    if mode == "required" and not names:
        raise RequestError("tool_choice: a call is required, but there are no tools")
    return set() if mode == "none" else set(names), mode == "required"


def _content(decision: Decision) -> str | None:
    """Return a fixed sentence where there is no call, since clients take an empty reply for a failure."""
    return {
        "call": None,
        "missing": f"For {decision.tool} I still need: {', '.join(decision.missing)}.",
        "unsure": "I am not sure what you want done. Could you put it another way?",
        "none": "No tool call is needed.",
    }[decision.outcome]


def completion(decision: Decision) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": _content(decision)}
    if decision.calls:
        message["tool_calls"] = decision.to_tool_calls()
    read, written = decision.usage.input_tokens, decision.usage.output_tokens
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": MODEL,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if decision.calls else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        "elm": decision.to_dict(),
    }


def events(reply: dict[str, Any], *, include_usage: bool) -> Iterator[str]:
    """Yield a finished completion as server-sent chunks."""
    head = {key: reply[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    (choice,) = reply["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant", "content": message["content"]}]
    deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(message.get("tool_calls", ()))]
    chunks: list[dict[str, Any]] = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    chunks.append(
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}], "elm": reply["elm"]}
    )
    if include_usage:
        chunks.append({"choices": [], "usage": reply["usage"]})
    for chunk in chunks:
        yield f"data: {json.dumps(head | chunk)}\n\n"
    yield "data: [DONE]\n\n"
