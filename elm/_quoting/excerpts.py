"""Proposes what could be quoted: each sentence, table cell and JSON field of the latest request's results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from elm._conversation.attempts import all_attempts, failed_turns
from elm._conversation.model import Conversation, Span
from elm._english.sentences import STOP
from elm._records.data import OPENING
from elm._records.model import Field, Range, Record
from elm._records.prose import LINE, read_records
from elm._stopping import checkpoint
from elm.normalizers import unescape

LONGEST = 400
"""Characters in an excerpt. A longer sentence is cut at a comma or a space."""
AROUND = 600
"""Characters of a record that count as its fields' surroundings."""
ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\.")


@dataclass(frozen=True)
class Excerpt:
    """A sentence or a field that could be quoted."""

    text: str
    span: Span
    key: str = ""
    """A field's key or column. A sentence has none."""
    context: tuple[str, ...] = ()
    """What stands around it: the call, a heading, the rest of its record, the sentences beside it."""
    lead: str = ""
    """What it is about: its record's label, or the sentence before it."""


def propose_excerpts(conversation: Conversation) -> list[Excerpt]:
    """Return the excerpts of the results that came after the latest request, the newest result first."""
    calls = {attempt.result: attempt.call.text[:AROUND] for attempt in all_attempts(conversation)}
    return [
        replace(excerpt, context=(*excerpt.context, calls.get(number, "")))
        for number in range(len(conversation.turns) - 1, conversation.latest, -1)
        if (turn := conversation.turns[number]).role == "tool"
        and not (turn.is_error or number in failed_turns(conversation))
        for excerpt in _excerpts(turn.text, number)
    ]


def split_sentences(text: str) -> list[str]:
    """Return a text's sentences, as ELM would quote them."""
    return [text[start:end] for start, end in _sentences(text, 0, len(text))]


def _sentences(text: str, start: int, end: int) -> Iterator[Range]:
    for first, last in pairwise([start, *(stop.end() for stop in STOP.finditer(text, start, end)), end]):
        while first < last:
            cut = last
            if last - first > LONGEST:
                cuts = (text.rfind(mark, first + LONGEST // 2, first + LONGEST) + 1 for mark in (", ", " "))
                cut = next(filter(None, cuts), first + LONGEST)
            piece = text[first:cut]
            if re.search(r"\w", piece):
                yield cut - len(piece.lstrip()), first + len(piece.rstrip())
            first = cut


def _excerpts(text: str, turn: int) -> Iterator[Excerpt]:
    checkpoint()
    read = 0
    records = read_records(text, turn, is_result=True)
    headers = {record for record, following in pairwise(records) if not record.fields and _is_row(following)}
    for record in (record for record in records if record not in headers):
        if not record.extent or _is_row(record):
            whole = " ".join(map(record.text, record.fields))[:AROUND]
            context = (record.kind, whole, record.owner.label if record.owner else "")
            lead = " ".join(dict.fromkeys([record.kind, record.label, context[-1]])).strip()
            for part in record.fields:
                yield from (replace(own, lead=own.lead or lead) for own in _field(record, part, context))
        elif record.extent[1] > read:
            # Records cut a sentence into the things that it lists, so take their lines whole.
            start, end = _lines(text, *record.extent)
            block = text[start:end][:AROUND] if "\n" in text[start:end] else ""
            for line in LINE.finditer(text, max(start, read), end):
                yield from _line(text, turn, line.span("body"), (record.kind, block))
            read = end


def _is_row(record: Record) -> bool:
    """Whether a record is a table's row: nothing but separators stands between its fields."""
    gaps = [record.source[left.end : right.start].strip(" ") for left, right in pairwise(record.fields)]
    is_keyed = all(part.key for part in record.fields)  # The two halves of "85,000" have no columns.
    return bool(gaps) and is_keyed and all(re.fullmatch(r"[|\t][|\t ]*|,+", gap) for gap in gaps)


def _lines(text: str, start: int, end: int) -> Range:
    """Widen a stretch of prose to whole lines, short of any JSON in them."""
    first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    last = len(text) if last < 0 else last
    data = OPENING.search(text, end, last)
    return start if OPENING.search(text, first, start) else first, data.start() if data else last


def _line(text: str, turn: int, line: Range, context: tuple[str, ...]) -> Iterator[Excerpt]:
    places = list(_sentences(text, *line))
    said = [text[start:end] for start, end in places]
    for number, place in enumerate(places):
        beside = (*said[max(0, number - 2) : number], *said[number + 1 : number + 2])
        lead = said[number - 1] if number else context[0]
        yield Excerpt(said[number], Span(turn, *place), context=(*context, *beside), lead=lead)


def _field(record: Record, part: Field, context: tuple[str, ...]) -> Iterator[Excerpt]:
    """Yield a field whole or, where it holds a document of its own, that document's excerpts."""
    value, key = record.text(part), part.key or record.kind
    if len(value) <= LONGEST and not STOP.search(value) and not OPENING.search(value):
        yield Excerpt(value, Span(record.turn, part.start, part.end), key, context)
    elif record.extent:
        yield from _line(record.source, record.turn, (part.start, part.end), (key, *context))
    else:
        places = _places(record.source, part.start, part.end)
        others = " ".join(record.text(other) for other in record.fields[:60] if other != part)[:AROUND]
        for inner in _excerpts(value, record.turn):
            span = Span(record.turn, places[inner.span.start], places[inner.span.end])
            yield replace(inner, span=span, context=(*inner.context, key, record.kind, others))


def _places(source: str, start: int, end: int) -> list[int]:
    """Return where each character of a JSON string, and its end, stands in the source with its escapes."""
    places: list[int] = []
    for escape in ESCAPE.finditer(source, start, end):
        places += range(start, escape.start() + len(unescape(escape[0])))
        start = escape.end()
    return [*places, *range(start, end + 1)]
