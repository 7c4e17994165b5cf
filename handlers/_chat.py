"""OpenAI's chat completions protocol. Other protocols' requests are converted to this one's."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from elm import Decision, RequestError

MODEL = "elm"
IGNORED = frozenset(
    {"model", "temperature", "top_p", "top_k", "min_p", "seed", "stop", "max_tokens", "max_completion_tokens"}
    | {"frequency_penalty", "presence_penalty", "reasoning_effort", "verbosity", "service_tier", "store", "metadata"}
    | {"user", "safety_identifier", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"}
)
"""Fields that only steer writing or book-keeping. What any other would have changed, ELM cannot know."""

Json = dict[str, Any]
Written = list[tuple[str, Any]]
"""The name and arguments of each call in another model's reply."""


@dataclass(frozen=True)
class Protocol:
    """One of the server's APIs."""

    name: str
    as_chat: Callable[[Json], Json]
    reply: Callable[[Decision, Json], Json]
    """The answer to a request."""
    events: Callable[[Json, Json], Iterator[str]]
    """That answer, and the request, as server-sent events."""
    written: Callable[[list[Json]], Written | None]
    """The calls in an upstream's reply, or in the events of its stream; None if the reply is not whole."""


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


def read_json(body: bytes) -> Json:
    try:
        data = json.loads(body, parse_constant=_no_constant)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"The body is not JSON that can be read: {error}") from error
    if not isinstance(data, dict):
        raise RequestError("The body must be a JSON object")
    return data


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def read_request(data: Json) -> ChatRequest:
    if data.get("functions"):
        raise RequestError("functions: give them as `tools`")
    try:
        return ChatRequest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise RequestError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def check_whole(data: Json, request: ChatRequest) -> None:
    """Raise if a request holds anything that ELM would pass over and a language model might not."""
    for name, value in data.items():
        if value and name not in IGNORED and name not in ChatRequest.model_fields:
            raise RequestError(f"{name}: ELM cannot honour this field")
    for position, message in enumerate(request.messages):
        parts = message.get("content") if isinstance(message, dict) else None
        if isinstance(parts, list) and not all(isinstance(part, dict) and "text" in part for part in parts):
            raise RequestError(f"messages[{position}].content: ELM reads only text")


def sentence(decision: Decision) -> str | None:
    """Return a fixed sentence where there is no call, since clients take an empty reply for a failure."""
    return {
        "call": None,
        "missing": f"For {decision.tool} I still need: {', '.join(decision.missing)}.",
        "unsure": "I am not sure what you want done. Could you put it another way?",
        "none": "No tool call is needed.",
    }[decision.outcome]


def _completion(decision: Decision, request: Json) -> Json:
    message: dict[str, Any] = {"role": "assistant", "content": sentence(decision)}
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


def _events(reply: Json, request: Json) -> Iterator[str]:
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
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": reply["usage"]})
    for chunk in chunks:
        yield f"data: {json.dumps(head | chunk)}\n\n"
    yield "data: [DONE]\n\n"


def _written(chunks: list[Json]) -> Written | None:
    calls: list[Json] = []
    latest: dict[int, Json] = {}
    ending = None
    for choice in (choice for chunk in chunks for choice in chunk.get("choices") or ()):
        ending = choice.get("finish_reason") or ending
        for position, part in enumerate((choice.get("message") or choice.get("delta") or {}).get("tool_calls") or ()):
            index, function = part.get("index", position), part.get("function") or {}
            # Some servers give every call the index 0, and tell them apart by id.
            if index not in latest or (part.get("id") or latest[index]["id"]) != latest[index]["id"]:
                latest[index] = {"id": part.get("id"), "name": "", "arguments": ""}
                calls.append(latest[index])
            latest[index]["name"] = function.get("name") or latest[index]["name"]
            latest[index]["arguments"] += function.get("arguments") or ""
    return [(call["name"], call["arguments"]) for call in calls] if ending in ("stop", "tool_calls") else None


CHAT = Protocol("chat", lambda data: data, _completion, _events, _written)
