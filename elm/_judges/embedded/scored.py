"""A candidate as the embedded judge knows it, and its place in the text."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from elm._candidates.model import Candidate
from elm._conversation.model import Conversation, Span, per_conversation
from elm._english.words import SENTENCE_END
from elm._tools.model import Param

Features = dict[str, float]

STRONG = -1.5
"""The logit above which a candidate is expected to be used."""


@dataclass(eq=False)
class ScoredCandidate:
    """A candidate with the reader's logit for it."""

    candidate: Candidate
    score: float
    at_home: float | None = None
    """For a known thing that the request names: the logit of the place where the value stands."""
    token: int | None = None
    sentence: int = 0
    part: int | None = None
    before: "list[ScoredCandidate]" = field(default_factory=list)
    after: "list[ScoredCandidate]" = field(default_factory=list)
    """The parameter's candidates from which only a comma or an "and" divides this one."""
    ordinal: int = 0
    """How many of the parameter's likely values come before it."""
    digits: Span | None = None
    """Of a number, without its unit."""
    features: Features = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.span = self.candidate.span
        self.place = position(self.span)
        self.claim = None if self.candidate.from_schema or self.candidate.conversion == "region" else self.span

    @property
    def home_score(self) -> float:
        return self.score if self.at_home is None else self.at_home

    @cached_property
    def key(self) -> str:
        """What its record calls the value."""
        record, place = self.candidate.record, self.candidate.place
        return next((part.key for part in record.fields if part.start == place.start), "") if record and place else ""

    @cached_property
    def spelled(self) -> str:
        return repr(self.candidate.value)

    def clashes(self, other: "ScoredCandidate") -> bool:
        """Whether both claim the same words."""
        a, b = self.claim, other.claim
        if a and b and (self.digits is None) != (other.digits is None):  # "20 euros" is an amount and a currency.
            is_code = "code" in (self.candidate.conversion, other.candidate.conversion)
            return not is_code and (self.digits or a).overlaps(other.digits or b)
        return self is other or (
            a is not None and b is not None and a.start < b.end and b.start < a.end and a.turn == b.turn
        )


def position(span: Span | None) -> tuple[int, int]:
    return (span.turn, span.start) if span else (-1, 0)


def family(param: Param) -> str:
    return "option" if param.options else "number" if param.is_numeric else "text"


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -30)))


def logit(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 + 1e-4 - probability))


def clip(logit: float) -> float:
    return max(-3.0, min(logit / 3, 3.0))


@per_conversation
def sentence_ends(conversation: Conversation, turn: int) -> list[int]:
    return [match.end() for match in SENTENCE_END.finditer(conversation.turns[turn].text)]


def sentence(conversation: Conversation, span: Span) -> int:
    """Return a number that grows from one sentence to the next."""
    return 1_000_000 * span.turn + bisect_right(sentence_ends(conversation, span.turn), span.start)
