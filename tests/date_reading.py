"""Reads a span of a sentence for a one-parameter tool. [Brackets] mark the span."""

from typing import Any

from elm._conversation.messages import parse_conversation
from elm._conversation.model import Span
from elm._tools.dialects import parse_tools
from elm._tools.model import Param
from elm._values.dates.convert import convert_temporal, temporal_spans

NOW = "2026-03-04T10:00"  # A Wednesday; New York changes its clocks on the 8th.
DAY = {"format": "date"}
MOMENT = {"format": "date-time"}
CLOCK = {"description": "24-hour HH:MM"}
LOCAL = {"description": "As YYYY-MM-DD HH:MM"}


def param(schema: dict[str, Any], name: str = "when") -> Param:
    parameters = {"type": "object", "properties": {name: {"type": "string", **schema}}}
    return parse_tools([{"name": "tool", "parameters": parameters}])[0].slots[0]


def read(text: str, schema: dict[str, Any], name: str = "when", before: Any = (), after: Any = (), **clock: str) -> Any:
    messages = [*before, {"role": "user", "content": text.replace("[", "").replace("]", "")}, *after]
    conversation = parse_conversation(messages, **{"now": NOW, "timezone": "America/New_York"} | clock)
    span = Span(len(before), text.index("["), text.index("]") - 1)
    found = convert_temporal(param(schema, name), conversation, span)
    if found is not None and text.count(" "):
        assert any(span.overlaps(offered) for offered in temporal_spans(conversation, span.turn))
    return found and found.value


def user(text: str) -> dict[str, Any]:
    return {"role": "user", "content": text}


def called(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    call = {"id": "1", "function": {"name": "tool", "arguments": arguments}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": "ok"}]


def table(text: str) -> list[tuple[str | None, ...]]:
    return [tuple(None if cell == "-" else cell for cell in line.split(" | ")) for line in text.strip().splitlines()]
