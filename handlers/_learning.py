"""What the upstream's answer teaches: a labelled row, and whether ELM would have said the same."""

import json
from dataclasses import replace

from elm import Decision, Selector, is_right
from elm.handlers._chat import ChatRequest, Json, Protocol
from elm.handlers._decider import allowed_tools


def events_of(reply: bytes) -> list[Json]:
    """Return the events of a stream, or a whole reply as the only one."""
    events = (line[5:] for line in reply.splitlines() if line.startswith(b"data:") and line[5:].strip() != b"[DONE]")
    return [json.loads(text) for text in list(events) or [reply]]


def upstream_calls(protocol: Protocol, reply: bytes) -> list[Json] | None:
    """Return the calls in a reply or a stream, or None unless it is whole and can be read."""
    try:
        written = protocol.written(events_of(reply))
        calls = [{"name": str(name), "arguments": json.loads(raw or "{}")} for name, raw in written or ()]
        json.dumps(calls, allow_nan=False)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return None if written is None else calls


def labelled(request: ChatRequest, selector: Selector, calls: list[Json]) -> Json | None:
    """Return a row for `elm eval` and `elm train`, unless its label would mislead them."""
    definitions, is_required = allowed_tools(request)
    tools = {tool.name: tool for tool in selector.tools}
    if is_required and len(tools) == 1:  # The model had no choice.
        return None
    if not any(message["role"] == "user" for message in request.messages):
        return None
    if any(call["name"] not in tools or tools[call["name"]].problems(call["arguments"]) for call in calls):
        return None
    clock = request.elm.model_dump(exclude={"threshold"}, exclude_none=True)
    single = {"parallel": False} if request.parallel_tool_calls is False else {}
    return {**clock, **single, "messages": request.messages, "tools": definitions, "calls": calls}


def agrees(decision: Decision, selector: Selector, calls: list[Json]) -> bool:
    """Whether ELM's calls, or its guess, are the upstream's. Where it has neither, whether the upstream has none."""
    own = decision.calls or decision.guess
    if not (own and calls):
        return not (own or calls)
    return is_right({"tools": selector.tools, "calls": calls}, replace(decision, outcome="call", calls=own))
