"""Reads a span of a sentence for a one-parameter tool. [Brackets] mark the span."""

import json
from functools import cache
from typing import Any

from oracle import Listener, Oracle, function, user

from elm import Candidate, Selector

NOW = "2026-03-04T10:00"  # A Wednesday; New York changes its clocks on the 8th.
DAY = {"format": "date"}
MOMENT = {"format": "date-time"}
CLOCK = {"description": "24-hour HH:MM"}
LOCAL = {"description": "As YYYY-MM-DD HH:MM"}


@cache
def _selector(schema: str, name: str) -> Selector:
    return Selector([function("tool", **{name: {"type": "string", **json.loads(schema)}})], judge=Listener({}))


def heard(messages: Any, schema: dict[str, Any], name: str = "when", **clock: str) -> tuple[Any, ...]:
    """Return the conversation, tool and parameter that a judge is shown."""
    selector = _selector(json.dumps(schema), name)
    selector.decide(messages, **{"now": NOW, "timezone": "America/New_York"} | clock)
    return selector.judge.conversation, selector.tools[0], selector.tools[0].slots[0]


def offered(messages: Any, schema: dict[str, Any], name: str = "when", **clock: str) -> list[Candidate]:
    """Return the candidates that words give."""
    return [found for found in Oracle({}).candidates(*heard(messages, schema, name, **clock)) if not found.from_schema]


def within(text: str, schema: dict[str, Any], name: str = "when", before: Any = (), after: Any = (), **clock: str):
    """Return the values of the spans inside the brackets, by their distance from its two ends."""
    start, end = text.index("["), text.index("]") - 1
    found = offered([*before, user(text.replace("[", "").replace("]", "")), *after], schema, name, **clock)
    own = [c for c in found if not c.problem and c.span.turn == len(before)]
    return {(c.span.start - start, end - c.span.end): c.value for c in own if start <= c.span.start < c.span.end <= end}


def read(text: str, *args: Any, **options: Any) -> Any:
    return within(text, *args, **options).get((0, 0))


def called(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    call = {"id": "1", "function": {"name": "tool", "arguments": arguments}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": "ok"}]


def table(text: str) -> list[tuple[str | None, ...]]:
    return [tuple(None if cell == "-" else cell for cell in line.split(" | ")) for line in text.strip().splitlines()]
