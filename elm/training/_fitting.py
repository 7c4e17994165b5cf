"""Completes a folder that holds a reader: fits the choosers and the calibration on requests that it never saw."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from elm._assembly.search import search
from elm._errors import ElmError
from elm._judges.embedded.features.answers import describe
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.embedded.model import FORMAT, Eyes, checksums
from elm._judges.embedded.reader import Reader
from elm._judges.questions import ToolQuestion
from elm.training._augment import joined, preceded, unrelated
from elm.training._batches import by_family, relative
from elm.training._chooser import fit_calibration, fit_chooser
from elm.training._examples import Example, fraction
from elm.training._lessons import Lesson, is_reproduced, lessons, valued
from elm.training._reader import Schedule
from elm.training._sources import WRITTEN_WEIGHT, Item

Report = Callable[[str], None]


def fit_judge(folder: Path, items: Sequence[Item], facts: Mapping[str, Any], report: Report) -> None:
    """Each half of the tools is answered by choosers fitted on the other, to show how whole answers go wrong."""
    eyes, examples = Eyes(Reader(folder, threads=1)), list(held_examples(items))
    with ThreadPoolExecutor(Schedule.threads) as pool:
        taught = list(pool.map(lambda pair: [*lessons(eyes, pair[1])], examples))
    report(f"Fitting the choosers on {sum(map(len, taught)):,} questions from {len(examples):,} held-back requests")
    sides = [fraction(item.family[::-1]) < 0.5 for item, _ in examples]
    tried: dict[bool, list[tuple[Item, Lesson]]] = {True: [], False: []}
    for side, found in tried.items():
        others = [group for group, own in zip(taught, sides, strict=True) if own != side]
        _write(folder, facts, calibration=[1.0, 0.0], **choosers(others or taught))
        judge = EmbeddedJudge(folder)
        for (item, example), own in zip(examples, sides, strict=True):
            lesson = attempt(judge, eyes, example) if own == side else None
            # Corpora leave optional values to chance, so only a written case shows that no answer is right.
            if lesson and (item.weight >= WRITTEN_WEIGHT or lesson.right != [len(lesson.rows) - 1]):
                found.append((item, lesson))
    arrays, calibration = choosers(taught), (1.0, 0.0)
    if all(tried.values()):
        calibration = _calibrate(tried, report)
        arrays |= fit_chooser([lesson for found in tried.values() for _, lesson in found]).arrays("answer")
    _write(folder, facts, calibration=calibration, **arrays)


def choosers(taught: Sequence[Sequence[Lesson]]) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name in ("tool", "value"):
        arrays |= fit_chooser([lesson for group in taught for lesson in group if lesson.about == name]).arrays(name)
    return arrays


def attempt(judge: EmbeddedJudge, eyes: Eyes, example: Example) -> Lesson | None:
    """Return the answers that the search finds, and which is right. Nothing for a refusal or an unsure label."""
    conversation = example.conversation
    tools, scene = eyes.shortlist(conversation, example.tools), eyes.scene(conversation)
    if not tools or not all(label.traced for _, labels in example.calls for label in labels):
        return None
    conversation.memo[judge._model.reader] = scene  # The same reader: nothing is read twice.
    first = ToolQuestion(conversation, tools, ())
    (odds,) = judge.answer([first])
    if odds[-1] > 0.5:
        return None
    answers = search(judge, first, odds)
    verdicts = [is_reproduced(example, [(call.tool, call.values) for call in answer.calls]) for answer in answers]
    right = [position for position, verdict in enumerate(verdicts) if verdict] or [len(answers)]
    return Lesson("answer", describe(scene, tools, answers), right)


def _calibrate(tried: Mapping[bool, Sequence[tuple[Item, Lesson]]], report: Report) -> tuple[float, float]:
    outcomes, tallies = [], dict[str, Counter[str]]()
    for side, found in tried.items():
        chooser = fit_chooser([lesson for _, lesson in tried[not side]])
        for item, lesson in (pair for pair in found if pair[0].weight >= WRITTEN_WEIGHT):
            odds = chooser.probabilities(lesson.rows)[:-1]
            is_right = odds.index(max(odds)) in lesson.right
            outcomes.append((max(odds), is_right))
            tallies.setdefault(item.source, Counter()).update(all=1, searched=0 in lesson.right, weighed=is_right)
    for source, tally in sorted(tallies.items()):
        report(
            f"{source}: {tally['weighed']} of {tally['all']} held-back answers right "
            f"({tally['searched']} before they are weighed whole)"
        )
    return fit_calibration(outcomes)


def held_examples(items: Sequence[Item]) -> Iterator[tuple[Item, Example]]:
    """Yield the items by their weights, some joined with or preceded by another, as the reader's own examples are."""
    rng, families = random.Random(0), by_family(items)
    for item in items:
        try:
            example, family = item.load(), families[item.family]
            if fraction(item.key) < item.weight:
                shown = preceded(example, relative(example, family, rng), rng) if rng.random() < 0.08 else example
                turns = len(shown.conversation.turns)
                yield item, valued(shown.upto(rng.choice([turns, *range(shown.conversation.latest + 1, turns, 2)])))
            if fraction(item.key[::-1]) < 0.12 * item.weight:
                akin = rng.random() < 0.6
                second = relative(example, family, rng) if akin else rng.choice(items).load()
                if akin or all(unrelated(tool, example) for tool in second.tools):
                    both = joined(example, second, rng)
                    if rng.random() < 0.4:
                        both = joined(both, relative(example, family, rng), rng)
                    yield from [(item, valued(both))] * (both is not example)
        except ElmError:  # A few corpus rows have schemas that cannot be used.
            continue


def _write(folder: Path, facts: Mapping[str, Any], **arrays: Any) -> None:
    np.savez(folder / "chooser.npz", **arrays)
    seal(folder, facts)


def seal(folder: Path, facts: Mapping[str, Any]) -> None:
    manifest = {"format": FORMAT, **facts, "sha256": checksums(folder)}
    (folder / "model.json").write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
