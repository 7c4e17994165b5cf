"""The small networks that turn an option's features into its logit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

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
        columns, spare = self.columns, len(self.names)
        table = np.zeros((len(rows), spare + 1), dtype=np.float32)
        for line, row in zip(table, rows, strict=True):
            line[[columns.get(name, spare) for name in row]] = list(row.values())
        return table[:, :-1]

    def probabilities(self, rows: Sequence[Features]) -> list[float]:
        return self.odds(self.matrix(rows))

    def odds(self, table: Floats) -> list[float]:
        logits = np.maximum(table @ self.hidden + self.bias, 0) @ self.output + table @ self.linear
        odds = np.exp(logits - logits.max())
        return (odds / odds.sum()).tolist()  # type: ignore[no-any-return]
