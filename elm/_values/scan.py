"""One scan of a turn for everything that could be a value."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from elm._conversation.model import Conversation, Span, per_conversation
from elm._conversation.searched import searched
from elm._english.requests import SIGN_OFF
from elm._values.dates.convert import temporal_spans
from elm.normalizers import (
    Quantity,
    find_brackets,
    find_fences,
    find_identifiers,
    find_names,
    find_quantities,
    find_quotes,
    find_scalars,
)


@dataclass(frozen=True)
class Mention:
    """A stretch of text that code recognises."""

    span: Span
    kind: str
    """One of "number", "quantity", "quote", "literal", "identifier", "name", "date" and "value"."""


@per_conversation
def mentions(conversation: Conversation, turn: int) -> Sequence[Mention]:
    """Return a turn's mentions in order of position. Mentions may overlap."""
    found = sorted(set(_scan(conversation, turn)))
    return tuple(Mention(Span(turn, start, end), kind) for start, end, kind in found)


def is_data(conversation: Conversation, turn: int) -> bool:
    """Whether a turn is a call's arguments or a result in JSON, as opposed to prose."""
    role, text = conversation.turns[turn].role, conversation.turns[turn].text
    return role == "call" or (role == "tool" and text[:20].lstrip()[:1] in ("{", "[", '"'))


@per_conversation
def quantities(conversation: Conversation, turn: int) -> list[Quantity]:
    """Return a turn's numbers with their units."""
    return find_quantities(searched(conversation, turn), decimal=decimal_mark(conversation, turn))


def touched(conversation: Conversation, span: Span) -> list[Quantity]:
    """Return the quantities whose number a span overlaps."""
    known = quantities(conversation, span.turn)
    first = bisect_right(known, span.start, key=lambda quantity: quantity.number.core[1])
    last = bisect_right(known, span.end - 1, lo=first, key=lambda quantity: quantity.number.core[0])
    return known[first:last]


def is_inside(conversation: Conversation, span: Span) -> bool:
    """Whether a span lies within one quantity, as the "a" of "an hour and a half" does."""
    known = quantities(conversation, span.turn)
    at = bisect_right(known, span.start, key=lambda quantity: quantity.start)
    return bool(at) and span.end <= known[at - 1].end


def unfenced(conversation: Conversation, span: Span) -> Span:
    """Return a span that lies in a fenced block without the fences and the language tag, unless it is only the tag."""
    blocks = _fences(conversation, span.turn)
    if at := bisect_right(blocks, span.start, key=lambda block: block[0][0]):
        (opening, end), (first, last) = blocks[at - 1]
        rest = conversation.turns[span.turn].text[end : min(span.end, end + 60)].strip(" .\r\n")
        is_inside = not rest or SIGN_OFF.fullmatch(" " + rest) or opening < span.start < first
        if is_inside and span.start < last and span.end > first:
            return Span(span.turn, max(span.start, first), min(span.end, last))
    return span


@per_conversation
def _fences(conversation: Conversation, turn: int) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    return [] if is_data(conversation, turn) else list(find_fences(conversation.turns[turn].text))


def decimal_mark(conversation: Conversation, turn: int) -> str:
    """Return the decimal mark of a turn's writer. Programs write a point whatever the locale."""
    is_program = conversation.turns[turn].role in ("call", "tool")
    return "." if is_program or conversation.locale == "en_US" else _decimal_mark(conversation.locale)


@lru_cache(maxsize=256)
def _decimal_mark(locale: str) -> str:
    from babel.numbers import get_decimal_symbol

    return "," if get_decimal_symbol(locale) == "," else "."


def _scan(conversation: Conversation, turn: int) -> Iterator[tuple[int, int, str]]:
    whole, text = conversation.turns[turn].text, searched(conversation, turn)
    # These may be long, and where they end depends on all that comes before.
    enclosed = ("value", find_scalars) if is_data(conversation, turn) else ("quote", find_quotes)
    for kind, find in (("literal", find_brackets), enclosed):
        yield from ((start, end, kind) for start, end in find(whole) if text[start] == whole[start])
    for (opening, _), (start, end) in _fences(conversation, turn):
        if text.startswith("~", opening) and whole[start:end].strip():  # Backticks are quotation marks already.
            yield start, start + len(whole[start:end].rstrip()), "quote"
    if not is_data(conversation, turn):
        yield from ((start, end, "name") for start, end in find_names(text))
    yield from ((start, end, "identifier") for start, end in find_identifiers(text))
    yield from ((span.start, span.end, "date") for span in temporal_spans(conversation, turn))
    opening = 0
    for quantity in quantities(conversation, turn):
        number = quantity.number
        if quantity.continues:
            yield opening, quantity.end, "quantity"
        else:
            opening = quantity.start
        if not number.weak:
            yield number.start, number.end, "number"
        if number.form == "digits" and "/" not in text[number.start : number.end]:
            yield from ((start, end, "number") for start, end in number.pieces)
        if (quantity.start, quantity.end) != (number.start, number.end):
            yield quantity.start, quantity.end, "quantity"
