"""OpenAI's Responses protocol."""

import json
import time
import uuid
from collections.abc import Iterator
from typing import Any

from elm import Decision, RequestError
from elm.handlers._chat import MODEL, Json, Protocol, Written, sentence

OWN = "_elm"
"""Marks the ids that ELM gives out, as in `resp_elm…`. No upstream knows them."""
STORED = ("previous_response_id", "conversation", "prompt", "background")
IGNORED = ("include", "max_output_tokens", "max_tool_calls", "reasoning", "truncation", "stream_options")
ECHOED: Json = {"instructions": None, "metadata": {}, "previous_response_id": None, "temperature": None, "top_p": None}
ECHOED |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}


class StateError(RequestError):
    """The request leans on something that is stored elsewhere."""


def input_items(request: Json) -> list[Json]:
    given = request.get("input") or []
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise RequestError("input: expected text or a list of items")
    return items


def item_type(item: Json) -> Any:
    return item.get("type") or ("message" if "role" in item else "item_reference")


def _as_chat(request: Json) -> Json:
    for name in STORED:
        if request.get(name):
            raise StateError(f"{name}: this server has nothing stored for it; send the whole conversation as `input`")
    chat = {name: value for name, value in request.items() if name not in (*IGNORED, "input", "instructions", "text")}
    messages = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
    for position, item in enumerate(input_items(request)):
        _add(messages, item, f"input[{position}]")
    if not messages:
        raise RequestError("input: Field required")
    match request:
        case {"text": {"format": {"type": kind}}} if kind != "text":
            raise RequestError("text.format: ELM writes no JSON reply")
    match request.get("tool_choice"):
        case {"type": "allowed_tools"} as choice:
            chat["tool_choice"] = {"type": "allowed_tools", "allowed_tools": choice}
    return chat | {"messages": messages}


def _add(messages: list[Json], item: Json, place: str) -> None:
    """`Selector` would read the items as they are, but a recorded row holds chat messages, as the playground needs."""
    match item_type(item):
        case "message":
            messages.append({"role": item.get("role"), "content": item.get("content")})
        case "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {"name": item.get("name"), "arguments": item.get("arguments")}
            call = {"id": item.get("call_id"), "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        case "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")})
        case "reasoning":
            pass
        case "item_reference":
            raise StateError(f"{place}: this server has no such item stored; send the item itself")
        case other:
            raise RequestError(f"{place}: ELM cannot read an item of the type {other!r}")


def _id(kind: str) -> str:
    return f"{kind}{OWN}{uuid.uuid4().hex}"


def _response(decision: Decision, request: Json) -> Json:
    calls = decision.to_tool_calls()
    output = [{"id": _id("fc"), "type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]
    if not output:
        text: Json = {"type": "output_text", "text": sentence(decision), "annotations": [], "logprobs": []}
        output = [{"id": _id("msg"), "type": "message", "role": "assistant", "content": [text]}]
    read, written = decision.usage.input_tokens, decision.usage.output_tokens
    return {
        "id": _id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "model": MODEL,
        "error": None,
        "incomplete_details": None,
        **{name: default if request.get(name) is None else request[name] for name, default in ECHOED.items()},
        "output": [item | {"status": "completed"} for item in output],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        },
        "elm": decision.to_dict(),
    }


def _events(response: Json, request: Json) -> Iterator[str]:
    for number, (kind, fields) in enumerate(_steps(response)):
        event = {"type": f"response.{kind}", "sequence_number": number, **fields}
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _steps(response: Json) -> Iterator[tuple[str, Json]]:
    begun: Json = response | {"status": "in_progress", "output": [], "usage": None, "elm": None}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(response["output"]):
        at = {"item_id": item["id"], "output_index": index}
        empty: Json = {"arguments": ""} if "arguments" in item else {"content": []}
        yield "output_item.added", {"output_index": index, "item": item | empty | {"status": "in_progress"}}
        if "arguments" in item:
            yield "function_call_arguments.delta", at | {"delta": item["arguments"]}
            yield "function_call_arguments.done", at | {"name": item["name"], "arguments": item["arguments"]}
        for position, part in enumerate(item.get("content", ())):
            at["content_index"] = position
            yield "content_part.added", at | {"part": part | {"text": ""}}
            yield "output_text.delta", at | {"delta": part["text"], "logprobs": []}
            yield "output_text.done", at | {"text": part["text"], "logprobs": []}
            yield "content_part.done", at | {"part": part}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


def completed(events: list[Json]) -> Json | None:
    responses = (event.get("response", event) for event in events)
    return next((response for response in responses if response.get("status") == "completed"), None)


def _written(events: list[Json]) -> Written | None:
    if (whole := completed(events)) is None:
        return None
    return [(item["name"], item["arguments"]) for item in whole["output"] if item["type"] == "function_call"]


RESPONSES = Protocol("responses", _as_chat, _response, _events, _written)
