"""The smallest pieces of dates and times: "March 3", "2024", "next Friday", "5pm", "two hours ago"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from elm.normalizers._calendar import When
from elm.normalizers._date_words import NOT_A_COUNT

Match = re.Match[str]
UNCLEAR = When(unclear=True)


@dataclass(frozen=True)
class Atom:
    start: int
    end: int
    when: When
    weak: bool = False
    """It may be an ordinary word ("sat", "the second"), unless a neighbour makes it a date."""
    number: int | None = None
    """A bare number, which only its neighbours can make an hour or a day."""


Rules = tuple[tuple[str, Callable[[Match, str], Atom | None]], ...]
"""Patterns, each with what makes an atom of its match in a locale."""


def follows(text: str, position: int, cue: str) -> bool:
    """Whether the words just before a position match a cue."""
    return _cue(cue).search(text, max(0, position - 40), position) is not None


@cache
def _cue(cue: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{cue})[ :-]{{0,3}}\Z")


def after(match: Match, cue: str) -> bool:
    return follows(match.string, match.start(), cue)


def before(match: Match, cue: str) -> bool:
    return re.compile(cue).match(match.string, match.end()) is not None


def alone(match: Match) -> bool:
    return match.start() == 0 and len(match.string) - match.end() < 2


def atom(match: Match, when: When, *, weak: bool = False) -> Atom:
    return Atom(match.start(), match.end(), when, weak)


def uncounted(match: Match) -> bool:
    return before(match, NOT_A_COUNT.pattern)
