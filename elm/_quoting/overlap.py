"""Weighs excerpts by the question's words that they hold, the rare ones most. Nothing here is learned."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elm._english.words import WORD, spaced, stem
from elm._quoting.excerpts import Excerpt

Matrix = NDArray[np.floating[Any]]
Nearness = Callable[[Sequence[str], Sequence[str]], Matrix]
"""For each of the first words and each of the second: how alike they are in meaning, from 0 to 1."""

QUESTION_CHARACTERS = 2_000
"""Of the request, from its end."""
AROUND = 0.6
"""The worth of a word that stands only near an excerpt."""
VALUE = 0.1
"""The worth of a word in a field's value. What the user already said finds the record, and the key finds the field."""
NO_ANSWER = 0.15
"""The score of "the result does not hold the answer"."""
SHARPNESS = 20.0


def weigh_by_overlap(question: str, excerpts: Sequence[Excerpt], nearness: Nearness | None = None) -> list[float]:
    """Return a probability for each excerpt, and last for none of them."""
    asked = sorted(set(_words(question[-QUESTION_CHARACTERS:])))
    if not asked:
        return [0.0] * len(excerpts) + [1.0]
    texts = {text for excerpt in excerpts for text in (excerpt.text, excerpt.key, *excerpt.context)}
    held = _held(asked, texts, nearness)
    said = np.array([held[excerpt.text] for excerpt in excerpts])
    keyed = np.array([held[excerpt.key] for excerpt in excerpts])
    around = np.array([np.max([held[text] for text in ("", *excerpt.context)], axis=0) for excerpt in excerpts])
    own = np.maximum(keyed, said * [[VALUE if _is_value(excerpt) else 1] for excerpt in excerpts])
    holders = (np.maximum(said, keyed) ** 2).sum(axis=0)
    weights = np.log(1 + (len(excerpts) + 1) / (holders + 1))
    weights /= weights.sum()
    # The product is nothing for an excerpt that only stands near the question's words.
    scores = np.sqrt((own @ weights) * (np.maximum(own, AROUND * np.maximum(said, around)) @ weights))
    odds = [math.exp(SHARPNESS * score) for score in (*scores.tolist(), NO_ANSWER)]
    total = sum(odds)
    return [share / total for share in odds]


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
