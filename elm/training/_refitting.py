"""Moves the choosers and the calibration towards an app, as far as a few rows justify.

Only a scale and each feature's linear weight move, under a Gaussian prior at the present model. That is a small
and nearly convex problem, where the hidden layer would learn a few dozen rows by heart.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from elm._errors import ElmError
from elm._judges.embedded.chooser import Chooser
from elm._judges.embedded.model import Model
from elm._judges.embedded.scored import logit
from elm.training._chooser import Lesson
from elm.training._fitting import Phase, Shard
from elm.training._sources import Item

PULLS = (30.0, 8.0, 2.0)
"""The prior's precisions, of which cross-validation picks one or none."""
CALIBRATION_PULL = 4.0
FOLDS = 3
WORTHWHILE = 1.0
"""The held-out log likelihood that a move must gain; less is chance."""
LEAST_SCALE = 0.2
PHASES: list[tuple[Phase, tuple[str, ...]]] = [
    (Shard.questions, ("tool", "value")),
    (Shard.answers, ("answer",)),
    (Shard.checks, ("check",)),
]

Doubles = NDArray[np.float64]


class _Problem:
    """Questions' options in one table, whose first column is the present logit. A move adds `table @ move` to that."""

    def __init__(self, questions: Iterable[tuple[Doubles, Sequence[int]]]) -> None:
        tables, right = zip(*questions, strict=True)
        sizes = [len(table) for table in tables]
        self.table, self.starts = np.concatenate(tables), np.cumsum([0, *sizes[:-1]])
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.is_right = np.array([n in own for size, own in zip(sizes, right, strict=True) for n in range(size)])

    def _odds(self, move: Doubles) -> tuple[Doubles, Doubles, float]:
        """Return each option's probability, the same given that the choice is right, and the loss."""
        logits = self.table[:, 0] + self.table @ move
        right = np.where(self.is_right, logits, -np.inf)
        total, of_right = (np.logaddexp.reduceat(own, self.starts) for own in (logits, right))
        return np.exp(logits - total[self.owner]), np.exp(right - of_right[self.owner]), (total - of_right).sum()

    def loss(self, move: Doubles) -> float:
        return self._odds(move)[2]

    def solved(self, pull: float) -> Doubles:
        """Newton's method, with the best of a few step lengths."""
        move: Doubles = np.zeros(self.table.shape[1])
        for _ in range(8):
            odds, wanted = self._odds(move)[:2]
            weighted = self.table * odds[:, None]
            means = np.add.reduceat(weighted, self.starts)
            curvature = weighted.T @ self.table - means.T @ means + pull * np.eye(len(move))
            step = np.linalg.solve(curvature, self.table.T @ (odds - wanted) + pull * move)
            tries = [move - length * step for length in (0, 0.02, 0.1, 0.3, 1)]
            move = tries[np.argmin([self.loss(own) + pull / 2 * own @ own for own in tries])]
            if np.abs(step).max() < 0.01:
                break
        move[0] = max(move[0], LEAST_SCALE - 1)  # The order of the options must never be turned round.
        return move


def moved(chooser: Chooser, folds: Sequence[Sequence[Lesson]]) -> list[Chooser]:
    """Return the chooser refitted without each fold, and then on all. It stays if the folds left out show no gain."""
    unmoved = [chooser] * (len(folds) + 1)
    if not all(folds):
        return unmoved
    names = sorted({name for fold in folds for lesson in fold for name in lesson.names})
    columns = replace(chooser, names=tuple(names))

    def table(lesson: Lesson) -> Doubles:
        return np.column_stack([chooser.logits(lesson.table(chooser)), lesson.table(columns)])

    def applied(move: Doubles) -> Chooser:
        scale, *weights = move.tolist()
        scaled = replace(chooser, output=chooser.output * (1 + scale), linear=chooser.linear * (1 + scale))
        return scaled.plus(dict(zip(names, weights, strict=True)))

    parts = [[(table(lesson), lesson.right) for lesson in fold] for fold in folds]
    whole, tests = _Problem(chain(*parts)), list(map(_Problem, parts))
    rests = [_Problem(chain(*parts[:n], *parts[n + 1 :])) for n in range(len(parts))]
    moves = {pull: [rest.solved(pull) for rest in rests] for pull in PULLS}
    loss, pull = min((sum(map(_Problem.loss, tests, own)), pull) for pull, own in moves.items())
    if loss > whole.loss(np.zeros(len(names) + 1)) - WORTHWHILE:
        return unmoved
    return list(map(applied, [*moves[pull], whole.solved(pull)]))


def refit_choosers(model: Model, items: Sequence[Item], seconds: float) -> list[str]:
    """Refit in place, on as many of the items as can be read in the time. Return the choosers that moved.

    A row is answered by choosers that were fitted without it, or the later ones would learn to trust them too much.
    """
    deadline, shard, present = time.monotonic() + seconds, Shard(model, items, 1), dict(model.choosers)
    sets = [dict(present) for _ in range(FOLDS + 1)]
    folds = {item.key: number % FOLDS for number, item in enumerate(items)}
    read: set[int] = set()
    for phase, names in PHASES:
        if not all(name in present for name in names):  # An old folder lacks the later ones.
            break
        taught: list[list[Lesson]] = [[] for _ in range(FOLDS)]
        for number, trial in enumerate(shard.trials):
            if number in read or (phase is Shard.questions and time.monotonic() < deadline):
                read.add(number)
                model.choosers = sets[fold := folds[trial.item.key]]
                with suppress(ElmError):  # A row may be past a limit.
                    taught[fold] += phase(shard, trial)
        for name in names:
            own = [[lesson for lesson in fold if lesson.about == name] for fold in taught]
            for choosers, chooser in zip(sets, moved(present[name], own), strict=True):
                choosers[name] = chooser
    model.choosers = sets[-1]
    return [name for name, chooser in present.items() if chooser is not model.choosers[name]]


def recalibrated(calibration: Sequence[float], outcomes: Sequence[tuple[float, bool]]) -> Sequence[float]:
    """Scale and shift the confidence's logit, to fit how often it was right (Platt scaling). No ranking changes."""
    if not outcomes:
        return calibration
    problem = _Problem((np.array([[logit(sure), 1], [0, 0]]), [int(not right)]) for sure, right in outcomes)
    scale, shift = problem.solved(CALIBRATION_PULL).tolist()
    return (1 + scale) * calibration[0], (1 + scale) * calibration[1] + shift
