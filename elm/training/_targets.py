"""The reader's passes over an example, each with what it should say."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from elm._english.words import spelling_key
from elm._judges.embedded.inputs import MAX_EXCERPTS, Layout, Typesetter, core
from elm._quoting.excerpts import propose_excerpts
from elm._quoting.overlap import overlaps
from elm._records.model import Range
from elm._tools.model import Tool
from elm.training._examples import Example, Label, occurrences


@dataclass
class Target:
    """One pass, and its labels. What has no label teaches nothing."""

    layout: Layout
    counts: Mapping[int, int] = field(default_factory=dict)
    """For a tool, by its position: how often it is called."""
    is_exact: bool | None = None
    spans: dict[int, list[list[Range]]] = field(default_factory=dict)
    """For a slot: for each of its values, the places that may give it."""
    spared: dict[int, set[Range]] = field(default_factory=dict)
    """For a slot: the places that are not wrong."""
    options: dict[int, list[Range] | None] = field(default_factory=dict)
    """For an option: its evidence, or None where it is not chosen."""
    stated: dict[int, bool] = field(default_factory=dict)
    links: list[tuple[int, int, bool]] = field(default_factory=list)
    """The first tokens of two values, and whether one call holds both."""


def comparison(typesetter: Typesetter, example: Example, tools: Sequence[Tool]) -> Target:
    """In a trap only the tempting tools are known not to apply; another one may."""
    names = [tool.name for tool, _ in example.calls]
    counts = {position: names.count(tool.name) for position, tool in enumerate(tools)}
    if example.verdict == "unasked":
        counts = {position: 0 for position, count in counts.items() if count}
    return Target(typesetter.comparison(example.conversation, tools, example.window), counts)


def quotation(typesetter: Typesetter, example: Example, rng: random.Random) -> Iterator[Target]:
    """The answer beside the excerpts most like the question. Some passes lack it, as most do when quoting."""
    if not (excerpts := propose_excerpts(example.conversation)):
        return
    shared = dict(zip(excerpts, overlaps(example.conversation.request.text, excerpts), strict=True))
    right = list(filter(example.is_answered_by, excerpts))
    wrong = [own for own in excerpts if all(own.text != answer.text for answer in right)]
    wrong.sort(key=lambda own: -shared[own].promise - 0.5 * rng.random())
    shown = [*(right if rng.random() < 0.88 or not wrong else ()), *wrong][: rng.randint(3, MAX_EXCERPTS)]
    rng.shuffle(shown)
    counts = {position: int(own in right) for position, own in enumerate(shown)}
    yield Target(typesetter.quote(example.conversation, shown), counts)


def readings(typesetter: Typesetter, example: Example, tool: Tool) -> Iterator[Target]:
    calls = [labels for called, labels in example.calls if called.name == tool.name and example.verdict == "right"]
    for layout in typesetter.readings(example.conversation, tool, example.window):
        target = Target(layout, {0: len(calls)})
        if calls:
            _label(target, example, calls)
        yield target


def _label(target: Target, example: Example, calls: list[tuple[Label, ...]]) -> None:
    layout, conversation = target.layout, example.conversation
    owners: dict[int, set[tuple[int, ...]]] = defaultdict(set)
    for position, (param, *_) in enumerate(layout.slots):
        own = [(number, label) for number, labels in enumerate(calls) for label in labels if label.leaf == param.path]
        if not all(label.traced for _, label in own):
            continue
        target.stated[position] = bool(own)
        evidence: dict[str, list[Range]] = defaultdict(list)
        bags, spared, is_seen = list[list[Range]](), set[Range](), True
        for number, label in own:
            # A known thing is pointed at twice: at the words that name it, and where its value stands.
            named, bag = (
                sorted({at for span in spans if span and (at := layout.locate(core(param, conversation, span)))})
                for spans in ([label.named], label.spans)
            )
            bags += filter(None, (named, bag))
            is_seen &= (
                bool(named or bag) or conversation.turns[label.spans[0].turn].role != "user" if label.spans else False
            )
            said = conversation.text(label.spans[0]) if label.value is None else label.value
            evidence[spelling_key(said)] += named or bag
            if len(named or bag) == 1:
                owners[(named or bag)[0][0]].add((number, *(step for step in label.path if isinstance(step, int))))
            echoes = (span for span in occurrences(str(said), conversation) if span.turn != conversation.latest)
            spared |= {at for span in echoes if (at := layout.locate(core(param, conversation, span)))}
        if is_seen:
            target.spans[position] = [bag for i, bag in enumerate(bags) if bag not in bags[:i]]
            target.spared[position] = spared.union(*bags)
        for index, (owner, value, _) in enumerate(layout.options):
            if owner is param:
                target.options[index] = evidence.get(spelling_key(value))
    if len(set().union(*owners.values())) > 1:
        for a, b in combinations(sorted(owners), 2):
            together = any(x[: len(y)] == y[: len(x)] for x in owners[a] for y in owners[b])
            target.links.append((a, b, together))
