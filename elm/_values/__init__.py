"""Proposes the spans that could give a parameter, and turns a span into its value."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from elm._conversation import Conversation, Span
from elm._tools import Param
from elm._values._value import Value

__all__ = ["NO_DEFAULT", "Mention", "Value", "convert", "default", "listed", "mentions", "spans"]

NO_DEFAULT: Any = object()
NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]{0,30}(?:\.\d+)?(?<!,)")
QUOTE = re.compile(r"(?<!\w)(['\"])([^'\"]+)\1")


@dataclass(frozen=True)
class Mention:
    span: Span
    kind: str


def mentions(conversation: Conversation, turn: int) -> Sequence[Mention]:
    text = conversation.turns[turn].text
    found = [Mention(Span(turn, *match.span()), "number") for match in NUMBER.finditer(text)]
    return found + [Mention(Span(turn, *match.span(2)), "quote") for match in QUOTE.finditer(text)]


def spans(param: Param, conversation: Conversation) -> Sequence[Span]:
    return [mention.span for turn in range(len(conversation.turns)) for mention in mentions(conversation, turn)]


def convert(param: Param, conversation: Conversation, span: Span) -> Value | None:
    text = conversation.text(span)
    if param.kind in ("string", "any"):
        return Value(text, "verbatim")
    try:
        if param.kind not in ("integer", "number"):
            return Value(json.loads(text), "literal")
        (digits,) = NUMBER.findall(text)
        return Value((int if param.kind == "integer" else float)(digits.replace(",", "")), "number")
    except (ValueError, RecursionError):
        return None


def listed(param: Param) -> tuple[Any, ...]:
    return tuple(match[2] for match in QUOTE.finditer(param.description))[:12] if param.kind == "string" else ()


def default(param: Param) -> Any:
    return param.schema.get("default", NO_DEFAULT)
