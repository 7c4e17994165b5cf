"""How often the right values are among the candidates at all: the accuracy that a perfect judge could reach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from elm import Judge, Selector
from elm.bench._dataset import ANY_CALL, MEMORY, MULTI_TURN, REFUSALS, Item, load
from elm.bench._entries import OneOf
from elm.bench._faults import parameter, type_name
from elm.bench._files import BenchError, Row, leaves
from elm.bench._stages import Candidates, reachable
from elm.bench._statistics import percentile, ratio
from elm.bench._tables import Table, percent
from elm.bench._verdicts import expected_calls, same, standard, tools_named
from elm.handlers.bfcl import NOW, TIMEZONE


@dataclass
class _Tally:
    entries: int = 0
    reached: int = 0
    kept: int = 0
    """Entries that are still reached once the judge has narrowed the lists."""
    sizes: list[int] = field(default_factory=list)
    """Candidates for each leaf of each gold tool."""

    def figures(self) -> Row:
        sizes = {"mean": ratio(sum(self.sizes), len(self.sizes))}
        sizes |= {"median": percentile(self.sizes, 0.5), "p95": percentile(self.sizes, 0.95)}
        share = ratio(self.reached, self.entries)
        return {
            "reached": self.reached,
            "total": self.entries,
            "ceiling": share,
            "kept": self.kept,
            "candidates": sizes,
        }


def ceiling(categories: Sequence[str], split: str, judge: Judge) -> Row:
    """Return the ceiling of each category that has gold values, with every miss."""
    usable = [name for name in categories if name not in (*REFUSALS, *ANY_CALL, *MULTI_TURN, *MEMORY)]
    if not usable:
        raise BenchError("A ceiling needs a single-turn category with gold values, such as simple_python")
    tallies = {name: _Tally() for name in (*usable, "total")}
    misses: list[Row] = []
    kinds: Counter[tuple[str, str]] = Counter()
    for item in (item for name in usable for item in load(name, split)):
        selector = Selector(item.tools, judge=judge)
        found, sizes = _examine(item, selector, narrowed=False)
        is_kept = not (found or _examine(item, selector, narrowed=True)[0])
        for tally in (tallies[item.category], tallies["total"]):
            tally.entries += 1
            tally.reached += not found
            tally.kept += is_kept
            tally.sizes += sizes
        kinds.update({(miss["type"], miss["kind"]) for miss in found})
        misses += found
    return {
        "split": split,
        "categories": {name: tallies[name].figures() for name in usable},
        "total": tallies["total"].figures(),
        "kinds": [{"type": type_, "kind": kind, "entries": count} for (type_, kind), count in kinds.most_common()],
        "misses": misses,
    }


def _examine(item: Item, selector: Selector, *, narrowed: bool) -> tuple[list[Row], list[int]]:
    expected, messages = expected_calls(item), item.entry["question"][0]
    tools = tools_named(item, (call.name for call in expected))
    proposed: dict[str, Candidates] = {
        name: selector.candidates(messages, name, now=NOW, timezone=TIMEZONE, narrowed=narrowed) for name in tools
    }
    text = cache(lambda: standard(" ".join(str(message["content"]) for message in messages)))
    misses = []
    for call in expected:
        for name, accepted in call.arguments.items():
            param = parameter(tools.get(call.name), name)
            if accepted.optional and not (param and param.required):
                continue
            if not reachable(accepted, (name,), proposed.get(call.name, {}), same):
                kind = _kind(accepted, text(), param.description) if param else "not in the schema"
                where = {"id": item.id, "split": item.split, "tool": call.name, "parameter": name}
                misses.append(where | {"type": type_name(param), "kind": kind, "expected": accepted.plain()})
    return misses, [len(values) for candidates in proposed.values() for values in candidates.values()]


def _kind(accepted: OneOf, request: str, description: str) -> str:
    for kind, text in (("written in the request", request), ("written in the description", standard(description))):
        if any(all(spelling in text for spelling in _spellings(option)) for option in accepted.plain()):
            return kind
    return "written nowhere"


def _spellings(value: Any) -> Iterator[str]:
    for leaf in leaves(value):
        if leaf is not None:
            yield standard(str(int(leaf) if isinstance(leaf, float) and leaf.is_integer() else leaf))


def ceiling_tables(result: Row) -> list[Table]:
    rows = [
        [name, f"{f['reached']}/{f['total']}", percent(f["ceiling"]), percent(ratio(f["kept"], f["total"]))]
        + ["-" if size is None else f"{size:.0f}" for size in f["candidates"].values()]
        for name, f in (result["categories"] | {"total": result["total"]}).items()
    ]
    columns = ["category", "reached", "%", "kept %", "mean", "median", "p95"]
    title = "Ceiling" if result["split"] == "all" else f"Ceiling, {result['split']} entries only"
    kinds = [list(kind.values()) for kind in result["kinds"]]
    return [
        Table(
            title,
            columns,
            rows,
            "kept: after the judge has narrowed the lists. mean, median, p95: candidates for one parameter.",
        ),
        *[Table("Misses by kind", ["type", "the value is", "entries"], kinds, labels=2)] * bool(kinds),
    ]
