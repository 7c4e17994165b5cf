"""Draws examples, varies them, and decides which passes each one gives."""

import heapq
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from elm._conversation.attempts import attempts
from elm._english.words import stems
from elm._errors import ElmError
from elm._judges.embedded.inputs import Typesetter
from elm._tools.model import Tool
from elm.training._augment import joined, preceded, reframed, relative, unrelated, varied, windowed
from elm.training._checks import as_labelled, spoiled
from elm.training._examples import Example, fraction
from elm.training._mistakes import Erring, mistakes
from elm.training._questions import QUOTES
from elm.training._revaluing import revalued
from elm.training._sources import OWN, Item, by_family
from elm.training._steps import moments
from elm.training._targets import Target, comparison, quotation, readings

RIVALS = (0, 1, 1, 2, 2, 3, 3, 4, 5, 9)
"""How many tools that are not called stand beside those that are."""
CHECKS = {"right": 0.36, "spoiled": 0.22}
"""The share of examples that teach the check, with their own calls and with a fault."""
OWN_CHECKS = {"right": 0.7, "spoiled": 0.7}
"""The same for a user's rows. The other lessons are soon learned there, and confidence rests on this one."""
REVALUED = 0.6


def _draws(items: Sequence[Item], seen: Counter[str]) -> Iterator[Item]:
    """Yield and count the item that is furthest behind its share, so that a short run repeats as little as it can."""

    def due(item: Item) -> float:
        return (seen[item.key] + fraction(f"{seen[item.key]}{item.key}"[::-1])) / item.weight

    queue = sorted((due(item), position) for position, item in enumerate(items))
    while True:
        item = items[queue[0][1]]
        seen[item.key] += 1
        heapq.heapreplace(queue, (due(item), queue[0][1]))
        yield item


def drawn(items: Sequence[Item], count: int) -> Counter[str]:
    """Return how often each item is among the first draws."""
    return Counter(item.key for item in islice(_draws(items, Counter()), count))


class Sampler:
    """The counts in `seen` are its whole state."""

    def __init__(
        self, items: Sequence[Item], typesetter: Typesetter, seen: Counter[str], seed: int, erring: Erring | None = None
    ) -> None:
        self.items, self.typesetter, self.seen, self.seed = items, typesetter, seen.copy(), seed
        self.families, self.erring = by_family(items), erring

    def __iter__(self) -> Iterator[tuple[str, list[Target]]]:
        """Yield each item's key and passes."""
        for item in _draws(self.items, self.seen):
            rng = random.Random(f"{self.seed}/{item.key}/{self.seen[item.key]}")
            try:
                yield item.key, list(self._targets(item, rng))
            except ElmError:  # A few corpus rows have schemas that cannot be used.
                yield item.key, []

    def _example(self, item: Item, rng: random.Random) -> Example:
        example, family = item.load(), self.families[item.family]
        if item.source == OWN and rng.random() < REVALUED:
            example = revalued(example, family, rng)
        if (draw := rng.random()) < 0.1:
            for _ in range(rng.choice([1, 1, 2])):
                example = joined(example, relative(example, family, rng), rng)
        elif draw < 0.17:
            example = preceded(example, relative(example, family, rng), rng)
        elif draw < 0.22:
            stranger = rng.choice(self.items).load()
            example = joined(example, stranger, rng) if all(unrelated(t, example) for t in stranger.tools) else example
        turns = len(example.conversation.turns)
        return example.upto(rng.choice([turns, *range(example.conversation.latest + 1, turns + 1, 2)]))

    def _targets(self, item: Item, rng: random.Random) -> Iterator[Target]:
        if item.source == QUOTES:
            yield from quotation(self.typesetter, item.load(), rng)
            return
        example = self._example(item, rng)
        if item.is_exact and self.typesetter.settings.checks:
            yield from self._checks(example, item, rng)
        if item.is_exact and self.typesetter.settings.steps:
            yield from self._steps(item.load(), rng)
        if example.verdict == "inexact":
            return
        if rng.random() < 0.15:
            example = windowed(example, rng)
        called = list({tool.name: tool for tool, _ in example.calls}.values())
        rivals = _rivals(example, rng)
        shown = rivals[: max(rng.choice(RIVALS), not called)]
        if len(rivals) < 2 and rng.random() < 0.3:
            shown += [tool for tool in rng.choice(self.items).load().tools[:2] if unrelated(tool, example)]
        yield from self._comparisons(example, [*called, *shown], rng)
        if called and rivals and example.verdict == "right" and rng.random() < 0.07:
            yield from self._comparisons(example, rivals[: rng.choice([1, 1, 2])], rng)
        read = rng.sample(called, min(len(called), 2)) if example.verdict == "right" or rng.random() < 0.15 else []
        if example.verdict == "right" and rng.random() < (0.1 if called else 0.5):
            read += rivals[:1]
        for tool in read:
            if tool.slots or rng.random() < 0.3:
                passes = list(readings(self.typesetter, example, varied(tool, rng)))
                yield max(passes, key=lambda target: any(target.stated.values()) + 1.5 * rng.random())
        if rng.random() < 0.12 and (idle := reframed(example, rng)) is not example:
            yield from self._comparisons(idle, [*called, *rivals[:1]], rng)

    def _comparisons(self, example: Example, tools: list[Tool], rng: random.Random) -> Iterator[Target]:
        tools = tools[: max(self.typesetter.settings.side_by_side, 2)]
        rng.shuffle(tools)
        for start in range(0, len(tools), self.typesetter.settings.side_by_side):
            yield comparison(self.typesetter, example, tools[start : start + self.typesetter.settings.side_by_side])

    def _steps(self, example: Example, rng: random.Random) -> Iterator[Target]:
        for conversation, due in moments(example, rng):
            made = attempts(conversation)
            names = {due, *(attempt.call.name for attempt in made[-2:]), *(tool.name for tool, _ in example.calls)}
            words = conversation.request_stems | stems(made[-1].error if made else "")
            others = _most_alike([tool for tool in example.tools if tool.name not in names], words, rng)
            own = sorted((tool for tool in example.tools if tool.name in names), key=lambda tool: tool.name != due)
            tools = [*own, *others[: rng.choice(RIVALS) + 1]][: self.typesetter.settings.side_by_side]
            rng.shuffle(tools)
            counts = {position: int(tool.name == due) for position, tool in enumerate(tools)}
            yield Target(self.typesetter.step(conversation, tools), counts)

    def _checks(self, example: Example, item: Item, rng: random.Random) -> Iterator[Target]:
        conversation, is_right = example.conversation, example.verdict == "right"
        if self.erring and rng.random() < self.erring.share:
            for own, is_exact in mistakes(self.erring.folder, example):
                yield Target(self.typesetter.check(conversation, own), is_exact=is_exact)
        if not example.calls:
            return
        shares = OWN_CHECKS if item.source == OWN else CHECKS
        if not is_right or rng.random() < (1 if item.is_paired else shares["right"]):
            yield Target(self.typesetter.check(conversation, as_labelled(example)), is_exact=is_right)
        if is_right and rng.random() < shares["spoiled"] and (calls := spoiled(example, rng)):
            yield Target(self.typesetter.check(conversation, calls), is_exact=False)
        if is_right and rng.random() < 0.03 and (idle := reframed(example, rng)) is not example:
            yield Target(self.typesetter.check(idle.conversation, as_labelled(example)), is_exact=False)


def _rivals(example: Example, rng: random.Random) -> list[Tool]:
    """Return the tools that are not called. Those like the request, a called tool or an earlier call teach most."""
    conversation, called = example.conversation, {tool.name for tool, _ in example.calls}
    words = conversation.request_stems | stems(" ".join([*called, *(turn.name for turn in conversation.turns)]))
    return _most_alike([tool for tool in example.tools if tool.name not in called], words, rng)


def _most_alike(tools: Sequence[Tool], words: frozenset[str], rng: random.Random) -> list[Tool]:
    return sorted(tools, key=lambda tool: -len(words & stems(f"{tool.name} {tool.gist[:150]}")) - 3 * rng.random())
