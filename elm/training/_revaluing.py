"""Gives a request other rows' values, so that the reader cannot learn a few hundred rows by heart."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from elm._conversation.model import Span
from elm._tools.model import Tool
from elm.training._examples import Example, Label
from elm.training._sources import Item

DONORS = 40
"""Rows that are searched for another value."""


def revalued(example: Example, family: Sequence[Item], rng: random.Random) -> Example:
    """Return the example with what other requests said for the same parameters in the place of its own words."""
    if example.conversation.turns[-1].role != "user" or example.verdict != "right":
        return example
    others = [item.load() for item in rng.sample(family, min(len(family), DONORS))]
    said = [(*place, other) for other in others for place in _spoken(other)]
    # From the end, so that the places still to come do not move.
    for tool, label in sorted(_spoken(example), key=lambda place: -place[1].spans[0].start):
        donors = [(own, other) for t, own, other in said if (t.name, own.leaf) == (tool.name, label.leaf)]
        if donors:
            donor, other = rng.choice(donors)
            example = _swapped(example, label, other.conversation.text(donor.spans[0]), donor.value)
    return example


def _spoken(example: Example) -> Iterator[tuple[Tool, Label]]:
    """Yield the values that the request gives once, in words that serve nothing else."""
    labels = [(tool, label) for tool, own in example.calls for label in own]
    for tool, label in labels:
        is_open = any(slot.path == label.leaf and not slot.options for slot in tool.slots)
        if is_open and not label.named and [span.turn for span in label.spans] == [example.conversation.latest]:
            taken = (span for _, other in labels if other is not label for span in (*other.spans, other.named))
            if not any(span and span.overlaps(label.spans[0]) for span in taken):
                yield tool, label


def _swapped(example: Example, label: Label, words: str, value: object) -> Example:
    (old,), (*before, request) = label.spans, example.conversation.turns
    if words.lower() in request.text.lower():  # Two calls would become one, or a value would stand twice.
        return example
    shift = len(words) - (old.end - old.start)

    def moved(span: Span) -> Span:
        is_after = span.turn == old.turn and span.end >= old.end
        return Span(span.turn, span.start + shift * (span != old), span.end + shift) if is_after else span

    def relabelled(own: Label) -> Label:
        own = replace(own, value=value) if own.spans == label.spans else own
        return replace(own, spans=tuple(map(moved, own.spans)), named=own.named and moved(own.named))

    request = replace(request, text=request.text[: old.start] + words + request.text[old.end :])
    calls = tuple((tool, tuple(map(relabelled, labels))) for tool, labels in example.calls)
    return replace(example, conversation=example.conversation.but([*before, request]), calls=calls)
