"""Weighs excerpts by the question's words that they hold, the rare ones most. Nothing here is learned."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elm._english.words import WORD, spaced, stem
from elm._quoting.excerpts import Excerpt

Matrix = NDArray[np.floating[Any]]
Nearness = Callable[[Sequence[str], Sequence[str]], Matrix]
"""For each of the first words and each of the second: how alike they are in meaning, from 0 to 1."""

SEARCHED = 2_000
"""Characters of the request, from its end."""
AROUND = 0.6
"""The worth of a word that stands only near an excerpt."""
VALUE = 0.1
"""The worth of a word in a field's value. What the user already said finds the record, and the key finds the field."""
NO_ANSWER = 0.15
"""The score of "the result does not hold the answer"."""
SHARPNESS = 20.0
MOST_READ = 24
"""Excerpts that go on to a judge that reads."""


class Overlap(NamedTuple):
    """The share of the question's words that an excerpt holds itself, and with what stands around it."""

    own: float
    around: float

    @property
    def score(self) -> float:
        """Nothing, for an excerpt that only stands near the question's words."""
        return math.sqrt(self.own * self.around)

    @property
    def promise(self) -> float:
        """How well worth reading it is. An answer may share no word, so its neighbours' count too."""
        return self.score + self.around


def weigh_by_overlap(question: str, excerpts: Sequence[Excerpt], nearness: Nearness | None = None) -> list[float]:
    """Return a probability for each excerpt, and last for none of them."""
    scores = [overlap.score for overlap in overlaps(question, excerpts, nearness)]
    odds = [math.exp(SHARPNESS * score) for score in (*scores, NO_ANSWER)]
    total = sum(odds)
    return [share / total for share in odds]


def shortlisted(shared: Sequence[Overlap], excerpts: Sequence[Excerpt]) -> list[int]:
    """Return the positions of the likeliest excerpts."""
    ranked = sorted(range(len(shared)), key=lambda at: -shared[at].promise)
    distinct = {(excerpts[at].key, excerpts[at].text, excerpts[at].lead): at for at in reversed(ranked)}
    kept = set(distinct.values())
    return [at for at in ranked if at in kept][:MOST_READ]


def overlaps(question: str, excerpts: Sequence[Excerpt], nearness: Nearness | None = None) -> list[Overlap]:
    asked = sorted(set(_words(question[-SEARCHED:])))
    if not asked:
        return [Overlap(0, 0)] * len(excerpts)
    texts = {text for excerpt in excerpts for text in (excerpt.text, excerpt.key, *excerpt.context)}
    held = _held(asked, texts, nearness)
    said = np.array([held[excerpt.text] for excerpt in excerpts])
    keyed = np.array([held[excerpt.key] for excerpt in excerpts])
    around = np.array([np.max([held[text] for text in ("", *excerpt.context)], axis=0) for excerpt in excerpts])
    own = np.maximum(keyed, said * [[VALUE if _is_value(excerpt) else 1] for excerpt in excerpts])
    holders = (np.maximum(said, keyed) ** 2).sum(axis=0)
    weights = np.log(1 + (len(excerpts) + 1) / (holders + 1))
    weights /= weights.sum()
    nearby = np.maximum(own, AROUND * np.maximum(said, around))
    return list(map(Overlap, (own @ weights).tolist(), (nearby @ weights).tolist()))


def _is_value(excerpt: Excerpt) -> bool:
    return bool(excerpt.key) and excerpt.text.count(" ") < 5


def _words(text: str) -> list[str]:
    return [word for word in WORD.findall(spaced(text).lower()) if stem(word)]


def _held(asked: Sequence[str], texts: set[str], nearness: Nearness | None) -> dict[str, Matrix]:
    """Return, for each text, how nearly it holds each of the asked words."""
    columns: dict[str, int] = {}
    members = {text: [columns.setdefault(word, len(columns)) for word in _words(text)] for text in sorted({"", *texts})}
    alike = np.equal.outer([stem(word) for word in asked], np.array(list(map(stem, columns)), dtype=str)).astype(float)
    if nearness and columns:
        alike = np.maximum(alike, nearness(asked, list(columns)))
    return {text: alike[:, own].max(axis=1, initial=0) for text, own in members.items()}
