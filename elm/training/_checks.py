"""Lessons for the check: an example's calls as they should be, and with one thing wrong."""

import random
from collections.abc import Callable

from elm._conversation.model import Span
from elm._english.words import WORD, spelling_key, stems
from elm._judges.embedded.inputs import Shown
from elm._judges.embedded.wording import worded
from elm._records.naming import holder, records_in
from elm._tools.model import Param, Tool
from elm._tools.prose import default
from elm._values import mentions
from elm.training._examples import Example, Label

Call = tuple[Tool, list[tuple[Param, Label]]]
Fault = Callable[[Example, list[Call], random.Random], bool]
"""Spoils the calls in place, and says whether it could."""


def as_labelled(example: Example) -> list[Shown]:
    return _shown(example, _calls(example))


def spoiled(example: Example, rng: random.Random) -> list[Shown] | None:
    """Return the calls with a fault of a kind that the search makes."""
    for fault in rng.choices(list(FAULTS), list(FAULTS.values()), k=4):
        calls = _calls(example)
        if fault(example, calls, rng) and (shown := _shown(example, calls)) != as_labelled(example):
            return shown
    return None


def _calls(example: Example) -> list[Call]:
    return [
        (tool, [(slot, label) for slot in tool.slots for label in labels if label.leaf == slot.path])
        for tool, labels in example.calls
    ]


def _shown(example: Example, calls: list[Call]) -> list[Shown]:
    def words(param: Param, label: Label) -> str:
        return worded(example.conversation, param, label.value, label.spans[-1] if label.spans else None)

    return [(tool, [(param, words(param, label)) for param, label in values]) for tool, values in calls]


def _said(example: Example, calls: list[Call], rng: random.Random) -> tuple[list[tuple[Param, Label]], int] | None:
    """Return a call's values, and the position of one that the request itself gives."""
    places = [
        (values, position)
        for _, values in calls
        for position, (param, label) in enumerate(values)
        if any(span and span.turn == example.conversation.latest for span in (*label.spans, label.named))
        if label.value is None or label.value != default(param)
    ]
    return rng.choice(places) if places else None


def _value_lost(example: Example, calls: list[Call], rng: random.Random) -> bool:
    if place := _said(example, calls, rng):
        del place[0][place[1]]
    return bool(place)


def _call_lost(example: Example, calls: list[Call], rng: random.Random) -> bool:
    return len(calls) > 1 and bool(calls.pop(rng.randrange(len(calls))))


def _sibling(example: Example, call: Call, rng: random.Random) -> Call | None:
    """Return a call to a like tool, with the values that it could take."""
    tool, values = call
    others = [other for other in example.tools if all(other.name != called.name for called, _ in example.calls)]
    if not others:
        return None
    words = example.conversation.request_stems | stems(tool.name)
    other = max(others, key=lambda t: len(t.topic & tool.topic) / 3 + len(stems(t.name) & words) + 3 * rng.random())
    names = {slot.name for slot in other.slots}
    spare = [label for param, label in values if param.name not in names and not param.options]
    filled = []
    for slot in other.slots:
        same = [
            label
            for param, label in values
            if param.name == slot.name and (not slot.options or label.value in slot.options)
        ]
        if not same and other.is_required(slot):
            same = [Label(slot.path, rng.choice(slot.options), ())] if slot.options else [spare.pop(0)] if spare else []
        filled += [(slot, label) for label in same]
    return other, filled


def _wrong_tool(example: Example, calls: list[Call], rng: random.Random) -> bool:
    position = rng.randrange(len(calls))
    if sibling := _sibling(example, calls[position], rng):
        calls[position] = sibling
    return bool(sibling)


def _call_added(example: Example, calls: list[Call], rng: random.Random) -> bool:
    if sibling := _sibling(example, rng.choice(calls), rng):
        calls.insert(rng.randrange(len(calls) + 1), sibling)
    return bool(sibling)


def _rivals(example: Example, param: Param, label: Label | None, rng: random.Random) -> list[Label]:
    """Return wrong values: another option, another thing of the same list, other words or the wrong extent."""
    conversation = example.conversation
    if param.options:
        wrong = [
            v for v in param.options if v != (label.value if label else default(param)) and (label or v is not False)
        ]
        return [Label(param.path, value, ()) for value in wrong]
    span = label.spans[-1] if label and label.spans else None
    if span and conversation.turns[span.turn].role != "user":
        span = next((at for at in label.spans if conversation.turns[at.turn].role != "call"), span) if label else span
        own = holder(conversation, span)
        key = (
            next((part.key for part in own.fields if part.start < span.end and span.start < part.end), "")
            if own
            else ""
        )
        peers = [
            record
            for record in records_in(conversation, span.turn)
            if own and record is not own and record.kind == own.kind
        ]
        parts = [min(record.fields, key=lambda part: part.key != key) for record in peers if record.fields]
        spans = [Span(span.turn, part.start, part.end) for part in parts]
    else:
        kinds = ("number", "quantity") if param.is_numeric else ("name", "quote", "identifier", "date")
        spoken = [number for number, turn in enumerate(conversation.turns) if turn.role == "user"][-2:]
        spans = [m.span for turn in spoken for m in mentions(conversation, turn) if m.kind in kinds]
        spans = [other for other in spans if not (span and other.overlaps(span))]
        if span and not param.is_numeric:
            words = list(WORD.finditer(conversation.turns[span.turn].text, max(0, span.start - 40), span.end + 40))
            inside = [word for word in words if span.start <= word.start() < span.end]
            spans += [Span(span.turn, span.start, word.end()) for word in inside[:-2]][-2:]
            spans += [Span(span.turn, span.start, word.end()) for word in words if word.start() > span.end][1:2]
            spans += [Span(span.turn, word.start(), span.end) for word in words if word.end() < span.start][-2:-1]
    right = spelling_key(conversation.text(span)) if span else None
    return [Label(param.path, None, (at,)) for at in spans if spelling_key(conversation.text(at)) != right]


def _wrong_value(example: Example, calls: list[Call], rng: random.Random) -> bool:
    place = _said(example, calls, rng)
    if place and (rivals := _rivals(example, *place[0][place[1]], rng)):
        place[0][place[1]] = place[0][place[1]][0], rng.choice(rivals)
        return True
    return False


def _value_added(example: Example, calls: list[Call], rng: random.Random) -> bool:
    tool, values = rng.choice(calls)
    unstated = [slot for slot in tool.slots if len(slot.enum) != 1 and all(slot is not param for param, _ in values)]
    if unstated and (rivals := _rivals(example, slot := rng.choice(unstated), None, rng)):
        values.append((slot, rng.choice(rivals)))
        values.sort(key=lambda pair: tool.slots.index(pair[0]))
        return True
    return False


def _values_swapped(example: Example, calls: list[Call], rng: random.Random) -> bool:
    _, values = rng.choice(calls)
    if len(values) < 2:
        return False
    a, b = rng.sample(range(len(values)), 2)
    (one, first), (other, second) = values[a], values[b]
    values[a], values[b] = (one, second), (other, first)
    return one is not other and one.kind == other.kind and not (one.options or other.options)


FAULTS: dict[Fault, float] = {
    _value_lost: 3,
    _call_lost: 3,
    _wrong_tool: 3,
    _call_added: 1,
    _wrong_value: 4,
    _value_added: 1.5,
    _values_swapped: 1,
}
