"""A candidate as the embedded judge knows it, and its place in the text."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from elm._candidates.pipeline import Candidate
from elm._conversation.model import Conversation, Span
from elm._english.words import SENTENCE_END
from elm._tools.model import Param

Features = dict[str, float]

MOST = 300
STRONG = -1.5
"""The logit above which a candidate is expected to be used."""
NEGATION = re.compile(r"(?i)\b(?:no|not|never|without|except|exclud\w+|skip|ignor\w+|off|disabl\w+|dont)\b|n['’]t\b")
KEY = re.compile(r'"([^"]{1,60})":\s*[\["]*$')
SEPARATOR = re.compile(r"""(?i)[\s,;'"&/]*(?:and|or)?[\s'"]*(?:an? |the )?""")


@dataclass(eq=False)
class ScoredCandidate:
    """A candidate with the reader's logit for it."""

    candidate: Candidate
    score: float
    token: int | None = None
    sentence: int = 0
    part: int | None = None
    before: "list[ScoredCandidate]" = field(default_factory=list)
    after: "list[ScoredCandidate]" = field(default_factory=list)
    """The parameter's leads from which only a comma or an "and" divides this one."""
    ordinal: int = 0
    """How many of the parameter's likely values come before it."""
    digits: Span | None = None
    """Of a number, without its unit."""
    features: Features = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.span = self.candidate.span
        self.place = position(self.span)
        self.claim = None if self.candidate.from_schema or self.candidate.conversion == "region" else self.span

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
    return "option" if param.options else "number" if param.kind in ("integer", "number") else "text"


def json_key(conversation: Conversation, span: Span) -> str:
    match = KEY.search(conversation.turns[span.turn].text, max(0, span.start - 70), span.start)
    return match[1] if match else ""


def sentence_ends(conversation: Conversation, turn: int) -> list[int]:
    if ("sentences", turn) not in conversation.memo:
        conversation.memo["sentences", turn] = [m.end() for m in SENTENCE_END.finditer(conversation.turns[turn].text)]
    return conversation.memo["sentences", turn]  # type: ignore[no-any-return]


def sentence(conversation: Conversation, span: Span) -> int:
    """Return a number that grows from one sentence to the next."""
    return 1_000_000 * span.turn + bisect_right(sentence_ends(conversation, span.turn), span.start)
