"""Every value that code alone can propose for a parameter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from elm._candidates.history import look_up
from elm._conversation.model import Conversation, Span
from elm._decision import Source
from elm._english.words import SENTENCE_END, STOP_WORDS
from elm._tools.model import Param
from elm._tools.prose import NO_DEFAULT, default, listed
from elm._values import convert, spans

PHRASE_WORDS = 8
PHRASE_CHARACTERS = 2_000
"""Phrases are drawn from this much of each end of a message."""
TERM = re.compile(r"[\w$#@]+(?:[.'’+]\w+)*[+#%]*")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A value that a judge may choose."""

    value: Any
    conversion: str
    """What code did to the span, or `option`, `listed` or `default` for a value that the schema gave."""
    span: Span | None = None
    """The words that give the value or, for a value from the schema, that suggest it."""
    home: Span | None = None
    """Where the value stands, if `span` only names what it belongs to."""

    @property
    def is_whole_list(self) -> bool:
        """Whether it was offered for a list's first item, but holds all of them."""
        return self.conversion == "list"

    @property
    def from_schema(self) -> bool:
        return self.conversion in ("option", "listed", "default")

    def source(self, conversation: Conversation) -> Source:
        origin = "schema" if self.from_schema else "message"
        span = self.home or self.span
        if span is None:
            return Source("schema")
        turn = conversation.turns[span.turn]
        offsets = None if turn.role == "call" else (span.start, span.end)
        return Source(origin, turn.message, offsets, conversation.text(span))  # type: ignore[arg-type]


def propose(param: Param, conversation: Conversation) -> list[Candidate]:
    """Return the schema's own values, then ids of named things, mentions and phrases, the latest first."""
    if param.options:
        return [Candidate(option, "option") for option in param.options]
    found = [Candidate(value, "listed") for value in listed(param)]
    if param.required and default(param) not in (NO_DEFAULT, None):
        found.append(Candidate(default(param), "default"))
    for name, home in look_up(param, conversation):
        if converted := convert(param, conversation, home):
            found.append(Candidate(converted.value, "look-up", name, home))
    places = sorted(spans(param, conversation), key=lambda span: -span.turn)
    if param.kind not in ("integer", "number"):
        places += _phrases(conversation)
    for span in dict.fromkeys(places):
        if converted := convert(param, conversation, span):
            found.append(Candidate(converted.value, converted.conversion, span))
    return found


def _phrases(conversation: Conversation) -> Iterator[Span]:
    """Yield short runs of words, and the rest of a sentence from any word on."""
    spoken = [number for number, turn in enumerate(conversation.turns) if turn.role in ("user", "system")]
    for number in reversed(spoken[-6:]):
        text = conversation.turns[number].text
        terms = [
            term
            for term in TERM.finditer(text)
            if term.start() < PHRASE_CHARACTERS or term.end() > len(text) - PHRASE_CHARACTERS
        ]
        runs, stop = [], len(terms) - 1
        for i in reversed(range(len(terms))):
            if i < stop and SENTENCE_END.search(text, terms[i].end(), terms[i + 1].end()):
                stop = i
            ends = range(i, min(i + PHRASE_WORDS, stop + 1))
            runs += [(i, j) for j in ends if i == j or terms[j][0].lower() not in STOP_WORDS] + [(i, stop)]
        for i, j in sorted(runs, key=lambda run: (run[1] - run[0], run[0])):
            yield Span(number, terms[i].start(), terms[j].end())
