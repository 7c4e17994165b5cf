"""Fits the choosers on requests that the reader never saw.

Each half of the apps is answered by choosers fitted on the other half. That shows how whole answers go wrong, and
then how often the best one is right.
"""

import multiprocessing
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from elm._assembly.search import search
from elm._errors import ElmError
from elm._judges.embedded.chooser import Chooser
from elm._judges.embedded.features.answers import describe
from elm._judges.embedded.features.check import describe_check
from elm._judges.embedded.model import Model
from elm._judges.embedded.reader import Reader
from elm._judges.embedded.runtime import usable_cores
from elm._judges.embedded.settings import Settings
from elm._judges.questions import Answer, ToolQuestion
from elm._tools.model import Tool
from elm.training._augment import joined, preceded, relative, unrelated
from elm.training._chooser import Lesson, fit_chooser
from elm.training._examples import Example, fraction
from elm.training._lessons import lessons, quote_lessons, valued, verdict
from elm.training._loop import Report
from elm.training._questions import QUOTES
from elm.training._sources import Item, by_family

WITHHELD = 0.06
"""The share of items that are also asked without the tools that they need."""

Choosers = dict[str, Chooser]
Taught = tuple[bool, str, Lesson]
"""A lesson, with its half of the apps and its source."""


@dataclass
class _Trial:
    item: Item
    example: Example
    tools: tuple[Tool, ...] = ()
    answers: list[Answer] = field(default_factory=list)
    rows: list[dict[str, float]] = field(default_factory=list)

    @property
    def half(self) -> bool:
        return fraction(self.item.family[::-1]) < 0.5


class Shard:
    """One process's examples. It keeps them, so that the reader reads each only once."""

    own: "Shard"

    def __init__(self, model: Model, items: Sequence[Item], share: float) -> None:
        self.model = model
        self.trials = [_Trial(*pair) for pair in held_examples(items, share)]

    def questions(self, trial: _Trial) -> Iterator[Lesson]:
        if trial.item.source == QUOTES:
            yield from quote_lessons(self.model, trial.example)
            return
        trial.tools = self.model.shortlist(trial.example.conversation, trial.example.tools)
        yield from lessons(self.model, trial.example, trial.tools)

    def answers(self, trial: _Trial) -> Iterator[Lesson]:
        example, tools, model = trial.example, trial.tools, self.model
        if not tools or not all(label.traced for _, labels in example.calls for label in labels):
            return
        first = ToolQuestion(example.conversation, tools, ())
        (odds,) = model.answer([first])
        if odds[-1] <= 0.5:
            trial.answers = search(model, first, odds)
            trial.rows = describe(model.scene(example.conversation), tools, trial.answers)
            right = [position for position, answer in enumerate(trial.answers) if verdict(example, answer.calls)]
            # Corpora leave optional values to chance, so only a written case shows that no answer is right.
            if example.verdict == "right" and (right or trial.item.is_exact):
                yield Lesson.of("answer", trial.rows, right or [len(trial.answers)])

    def checks(self, trial: _Trial) -> Iterator[Lesson]:
        if trial.answers and trial.item.is_exact:
            odds = self.model.choosers["answer"].probabilities(trial.rows)[:-1]
            calls = trial.answers[odds.index(max(odds))].calls
            if (is_right := verdict(trial.example, calls)) is not None:
                rows = describe_check(self.model.scene(trial.example.conversation), calls, max(odds))
                yield Lesson.of("check", rows, [int(not is_right)])


Phase = Callable[[Shard, _Trial], Iterator[Lesson]]


def _open(folder: Path, settings: Settings, items: Sequence[Item], share: float) -> None:
    Shard.own = Shard(Model(Reader(folder, settings, threads=1), {}), items, share)


def _run(phase: Phase, choosers: Mapping[bool, Choosers]) -> list[Taught]:
    taught = []
    for trial in Shard.own.trials:
        Shard.own.model.choosers = choosers[trial.half]
        try:
            taught += [(trial.half, trial.item.source, lesson) for lesson in phase(Shard.own, trial)]
        except ElmError:  # A row may be past a limit.
            continue
    return taught


def fit_choosers(folder: Path, settings: Settings, items: Sequence[Item], share: float, report: Report) -> Choosers:
    """Return the choosers for the reader in a folder. `share` scales how many of the items are used."""
    families, count = list(by_family(items).values()), usable_cores()
    final: Choosers = {}
    halves: dict[bool, Choosers] = {True: {}, False: {}}
    phases: list[Phase] = [Shard.questions, Shard.answers, *([Shard.checks] if settings.checks else [])]
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, OMP_NUM_THREADS="1"))  # Each process has one core.
        shards = [[item for family in families[number::count] for item in family] for number in range(count)]
        context = multiprocessing.get_context("spawn")
        pools = [
            stack.enter_context(ProcessPoolExecutor(1, context, _open, (folder, settings, own, share)))
            for own in shards
        ]
        for phase in phases:
            taught = [found for run in [pool.submit(_run, phase, halves) for pool in pools] for found in run.result()]
            if not taught:
                break
            for name in sorted({lesson.about for *_, lesson in taught}):
                own = [found for found in taught if found[2].about == name]
                groups = [[lesson for half, _, lesson in own if half != side] for side in halves]
                everything = [lesson for *_, lesson in own]
                jobs = [
                    pools[n % count].submit(fit_chooser, group or everything)
                    for n, group in enumerate([everything, *groups])
                ]
                final[name], halves[True][name], halves[False][name] = (job.result() for job in jobs)
                report(_summary(name, own, halves))
    return final


def _summary(name: str, taught: Sequence[Taught], halves: Mapping[bool, Choosers]) -> str:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for half, source, lesson in taught:
        odds = halves[half][name].odds(lesson.table(halves[half][name]))
        best = int(np.argmax(odds[:-1] if name == "answer" else odds))
        for key in ("all", source):
            tallies[key].update(asked=1, right=int(best in lesson.right))
    return f"{name}: " + ", ".join(f"{key} {own['right']}/{own['asked']}" for key, own in sorted(tallies.items()))


def held_examples(items: Sequence[Item], share: float) -> Iterator[tuple[Item, Example]]:
    """Yield the items by their weights, some joined with or preceded by another, as the reader's own examples are."""
    families = by_family(items)
    for item in items:
        rng, family = random.Random(item.key), families[item.family]
        if item.source == QUOTES:
            yield item, item.load()
            continue
        try:
            if rng.random() < share * item.weight:
                example = item.load()
                shown = preceded(example, relative(example, family, rng), rng) if rng.random() < 0.06 else example
                turns = len(shown.conversation.turns)
                yield item, valued(shown.upto(rng.choice([turns, *range(shown.conversation.latest + 1, turns, 2)])))
            if rng.random() < WITHHELD * share * item.weight and (example := item.load()).verdict == "right":
                others = [tool for tool in example.tools if all(tool is not called for called, _ in example.calls)]
                if example.calls and others:
                    yield (
                        item,
                        Example(example.conversation, tuple(rng.sample(others, rng.randint(1, len(others)))), ()),
                    )
            if rng.random() < 0.12 * share * item.weight:
                example, is_akin = item.load(), rng.random() < 0.6
                second = relative(example, family, rng) if is_akin else rng.choice(items).load()
                if is_akin or all(unrelated(tool, example) for tool in second.tools):
                    both = joined(example, second, rng)
                    if rng.random() < 0.4:
                        both = joined(both, relative(example, family, rng), rng)
                    if both is not example:
                        yield item, valued(both)
        except ElmError:  # A few corpus rows have schemas that cannot be used.
            continue


def save_choosers(folder: Path, choosers: Mapping[str, Chooser], calibration: Sequence[float] = (1.0, 0.0)) -> None:
    arrays: dict[str, Any] = {key: array for name, own in choosers.items() for key, array in own.arrays(name).items()}
    np.savez(folder / "chooser.npz", calibration=calibration, **arrays)
