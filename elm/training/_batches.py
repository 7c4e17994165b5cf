"""Draws examples, and turns them into the reader's inputs and targets."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from elm._candidates.history import look_up
from elm._english.words import spelling_key, stems
from elm._errors import ElmError
from elm._judges.embedded.inputs import Layout, Range, core, layouts
from elm._judges.embedded.tokens import Vocabulary
from elm._tools.model import Tool
from elm.training._augment import joined, preceded, reframed, unrelated, varied
from elm.training._examples import Example, Label, fraction
from elm.training._sources import Item

BATCH_TOKENS = 660
POOL = 320


@dataclass
class Target:
    """One pass of the reader, with what it should say."""

    layout: Layout
    count: int
    spans: dict[int, list[list[Range]]] = field(default_factory=dict)
    """For each slot whose label is known: for each of its values, the places that may give it."""
    options: dict[int, list[Range] | None] = field(default_factory=dict)
    """For each option whose label is known: its evidence, or None where it is not chosen."""
    stated: dict[int, bool] = field(default_factory=dict)
    links: list[tuple[int, int, bool]] = field(default_factory=list)
    """The first tokens of two values, and whether one call holds both."""


def targets(example: Example, tool: Tool, vocabulary: Vocabulary, *, brief: bool) -> Iterator[Target]:
    calls = [labels for called, labels in example.calls if called.name == tool.name]
    for layout in layouts(example.conversation, tool, vocabulary, brief=brief):
        target = Target(layout, len(calls))
        if calls and not brief:
            _label(target, example, calls)
        yield target


def _label(target: Target, example: Example, calls: list[tuple[Label, ...]]) -> None:
    layout = target.layout
    owners: dict[int, set[tuple[int, ...]]] = defaultdict(set)
    for position, (param, *_) in enumerate(layout.slots):
        own = [(number, label) for number, labels in enumerate(calls) for label in labels if label.leaf == param.path]
        if not all(label.traced for _, label in own):
            continue
        target.stated[position] = bool(own)
        evidence: dict[str, list[Range]] = defaultdict(list)
        bags, names = [], look_up(param, example.conversation) if own else []
        for number, label in own:
            places = [*label.spans, *(name for name, home in names if any(map(home.overlaps, label.spans)))]
            bag = [at for span in places if (at := layout.locate(core(param, example.conversation, span)))]
            bags.append(sorted(set(bag)))
            texts = [example.conversation.text(span) for span in label.spans]
            evidence[spelling_key(texts[0] if label.value is None else label.value)] += bag
            if len(bags[-1]) == 1:
                owners[bag[0][0]].add((number, *(step for step in label.path if isinstance(step, int))))
        if all(bags):
            target.spans[position] = [bag for i, bag in enumerate(bags) if bag not in bags[:i]]
        for index, (owner, value, _) in enumerate(layout.options):
            if owner is param:
                target.options[index] = evidence.get(spelling_key(value))
    if len(set().union(*owners.values())) > 1:
        for a, b in combinations(sorted(owners), 2):
            together = any(x[: len(y)] == y[: len(x)] for x in owners[a] for y in owners[b])
            target.links.append((a, b, together))


class Sampler:
    """Draws the item that is furthest behind its share, so that a short run repeats as little as it can."""

    def __init__(self, items: Sequence[Item], vocabulary: Vocabulary, seen: Counter[str]) -> None:
        self.items, self.vocabulary, self.seen = items, vocabulary, seen
        self.rng = random.Random(seen.total())
        self.families = by_family(items)
        self.queue = [(self._due(item), position) for position, item in enumerate(items)]
        heapq.heapify(self.queue)

    def _due(self, item: Item) -> float:
        shown = self.seen[item.key]
        return (shown + fraction(f"{shown}{item.key}"[::-1])) / item.weight

    def __iter__(self) -> Iterator[list[Target]]:
        """Yield batches of passes of about one length."""
        while True:
            pool: list[Target] = []
            while len(pool) < POOL:
                position = self.queue[0][1]
                self.seen[self.items[position].key] += 1
                heapq.heapreplace(self.queue, (self._due(self.items[position]), position))
                pool += self._targets(self.items[position])
            batches = list(batched(pool))
            self.rng.shuffle(batches)
            yield from batches

    def _targets(self, item: Item) -> list[Target]:
        rng = self.rng
        try:
            example, stranger = item.load(), rng.choice(self.items).load()
            if (draw := rng.random()) < 0.14:
                for _ in range(rng.choice([1, 1, 2])):
                    example = joined(example, relative(example, self.families[item.family], rng), rng)
            elif draw < 0.24:
                example = preceded(example, relative(example, self.families[item.family], rng), rng)
            elif draw < 0.3 and all(unrelated(tool, example) for tool in stranger.tools):
                example = joined(example, stranger, rng)
        except ElmError:  # A few corpus rows have schemas that cannot be used.
            return []
        turns = len(example.conversation.turns)
        example = example.upto(rng.choice([turns, *range(example.conversation.latest + 1, turns + 1, 2)]))
        called = list({tool.name: tool for tool, _ in example.calls}.values())
        asked = stems(example.conversation.turns[example.conversation.latest].text)
        others = [tool for tool in example.tools if all(tool.name != used.name for used in called)]
        # The tools that share most words with the request teach the most.
        # So do those that were called for an earlier request.
        asked |= stems(" ".join(turn.name for turn in example.conversation.turns[: example.conversation.latest]))
        others.sort(key=lambda tool: -len(asked & stems(f"{tool.name} {tool.description}")) - 3 * rng.random())
        passes = [(tool, False) for tool in rng.sample(called, min(len(called), 3))]
        passes += [(tool, True) for tool in called[:3] if rng.random() < 0.4]
        passes += [(tool, True) for tool in others[:1] if rng.random() < (0.5 if called else 0.8)]
        passes += [(tool, True) for tool in others[1:2] if (len(asked) < 12 or len(others) > 4) and rng.random() < 0.4]
        passes += [(tool, False) for tool in others[:1] if rng.random() < (0.2 if called else 0.7)]
        passes += [(t, True) for t in stranger.tools[:1] if rng.random() < 0.08 and unrelated(t, example)]
        jobs = [(example, tool, brief) for tool, brief in passes]
        if rng.random() < 0.5 and (idle := reframed(example, rng)) is not example:
            jobs += [(idle, idle.tools[0], rng.random() < 0.75)] * (
                idle.conversation.latest < turns or rng.random() < 0.3
            )
        return [
            target
            for shown, tool, brief in jobs
            for target in targets(shown, varied(tool, rng), self.vocabulary, brief=brief)
        ]


def by_family(items: Sequence[Item]) -> dict[str, list[Item]]:
    families: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        families[item.family].append(item)
    return families


def relative(example: Example, family: Sequence[Item], rng: random.Random) -> Example:
    """Return another example over the same tools; half the time, one that calls the same tool if there is one."""
    others = [item.load() for item in rng.sample(family, min(len(family), rng.choice([1, 6])))]
    names = {tool.name for tool, _ in example.calls}
    different = [other for other in others if other.conversation.turns != example.conversation.turns] or others
    return max(different, key=lambda other: any(tool.name in names for tool, _ in other.calls))


def batched(pool: Sequence[Target]) -> Iterator[list[Target]]:
    batch: list[Target] = []
    for target in sorted(pool, key=lambda target: len(target.layout.rows)):
        if batch and (len(batch) + 0.5) * len(target.layout.rows) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(target)
    yield batch
