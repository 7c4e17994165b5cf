"""The small networks that turn an option's features into its logit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elm._judges.embedded.reader import Floats
from elm._judges.embedded.scored import Features


@dataclass(frozen=True, eq=False)
class Chooser:
    """An ensemble of one-layer networks, merged into one, with a linear term."""

    names: tuple[str, ...]
    """Features that it does not know are ignored, so a stored model outlives new ones."""
    hidden: Floats
    bias: Floats
    output: Floats
    linear: Floats

    @classmethod
    def load(cls, arrays: Mapping[str, Any], prefix: str) -> "Chooser":
        parts = (arrays[f"{prefix}_{part}"] for part in ("hidden", "bias", "output", "linear"))
        return cls(tuple(arrays[f"{prefix}_names"].tolist()), *parts)

    def plus(self, priors: Mapping[str, float]) -> "Chooser":
        """Return a chooser that also adds so much logit for each unit of these features."""
        names = (*self.names, *(name for name in priors if name not in self.names))
        spare = len(names) - len(self.names)
        added = np.array([priors.get(name, 0) for name in names], dtype=np.float32)
        return Chooser(
            names,
            np.pad(self.hidden, ((0, spare), (0, 0))),
            self.bias,
            self.output,
            np.pad(self.linear, (0, spare)) + added,
        )

    def arrays(self, prefix: str) -> dict[str, Any]:
        parts = ("names", "hidden", "bias", "output", "linear")
        return {f"{prefix}_{part}": np.array(getattr(self, part)) for part in parts}

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def matrix(self, rows: Sequence[Features]) -> Floats:
        table = np.zeros((len(rows), len(self.names) + 1), dtype=np.float32)
        for line, row in zip(table, rows, strict=True):
            line[_places(self, tuple(row))] = np.fromiter(row.values(), np.float32, len(row))
        return table[:, :-1]

    def probabilities(self, rows: Sequence[Features]) -> list[float]:
        return self.odds(self.matrix(rows))

    def answers(self, questions: Sequence[Sequence[Features]]) -> list[list[float]]:
        """Return several questions' probabilities. One product for all costs little more than one for each."""
        logits = iter(self.logits(self.matrix([row for rows in questions for row in rows])))
        return [_softmax(list(islice(logits, len(rows)))) for rows in questions]

    def odds(self, table: Floats) -> list[float]:
        return _softmax(self.logits(table))

    def logits(self, table: Floats) -> list[float]:
        logits = np.maximum(table @ self.hidden + self.bias, 0) @ self.output + table @ self.linear
        return logits.tolist()  # type: ignore[no-any-return]


@lru_cache(maxsize=1024)
def _places(chooser: Chooser, names: tuple[str, ...]) -> NDArray[np.intp]:
    """Rows come in few shapes, so their columns are looked up once. Unknown features share a spare one."""
    return np.array([chooser.columns.get(name, len(chooser.names)) for name in names], dtype=np.intp)


def _softmax(logits: list[float]) -> list[float]:
    best = max(logits)
    odds = [math.exp(logit - best) for logit in logits]
    total = sum(odds)
    return [own / total for own in odds]
