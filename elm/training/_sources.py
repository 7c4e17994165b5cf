"""Gathers training examples from the written sources and the public corpora, and holds some back."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from elm._errors import ElmError
from elm.training._catalog import Catalog
from elm.training._examples import Example, fraction, from_case, from_row
from elm.training._questions import QUOTES, read_results
from elm.training._written import read_apps

HELD_BACK = 0.14
PARALLEL_BOOST = 1.5
PAIRED = "pairs"
OWN = "rows"
"""The source of a user's own rows."""


@dataclass(frozen=True)
class Item:
    """An example that is built only when it is drawn."""

    key: str
    source: str
    family: str
    """Items of one family share their tools."""
    weight: float
    held_back: bool
    """Its tools are kept from the reader, to fit the chooser and to validate."""
    load: Callable[[], Example]
    is_exact: bool = True
    """Whether its label holds every value that was said, and no other. Corpora leave optional values to chance."""
    is_paired: bool = False
    """Whether it is one of many near twins, right and wrong."""


def by_family(items: Iterable[Item]) -> dict[str, list[Item]]:
    families: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        families[item.family].append(item)
    return families


def written(folder: Path, catalog: Catalog | None, weights: Mapping[str, float]) -> Iterator[Item]:
    """`weights` say how often a source's rows are shown, by the start of its files' names; the default is 1."""
    for path in sorted(folder.glob("*.txt")):
        source = path.stem.split("-")[0]
        weight = weights.get(source, 1)
        yield from _questions(path, weight) if source == QUOTES else _cases(path, catalog, source, weight)


def _cases(path: Path, catalog: Catalog | None, source: str, weight: float) -> Iterator[Item]:
    for app in read_apps(path, catalog)[0]:
        family = app.name if app.is_real else f"{path.stem}/{app.name}"
        held = fraction(catalog.families.get(family, family) if catalog else family) < HELD_BACK
        for number, case in enumerate(app.cases):
            boost = PARALLEL_BOOST if len({name for name, _ in case.calls}) < len(case.calls) else 1
            key, load = f"{path.stem}/{app.name}/{number}", partial(from_case, app, case)
            yield Item(key, source, family, weight * boost, held, load, is_paired=source == PAIRED)


def _questions(path: Path, weight: float) -> Iterator[Item]:
    for position, result in enumerate(read_results(path)[0]):
        family, held = f"{path.stem}/{position}", fraction(result.text) < HELD_BACK
        for number, question in enumerate(result.questions):
            yield Item(f"{family}/{number}", QUOTES, family, weight, held, partial(result.example, *question))


def corpora(folder: Path, weights: Mapping[str, float]) -> Iterator[Item]:
    paths = sorted(folder.glob("*.jsonl.gz"))
    if not paths:
        raise ElmError(f"{folder} holds no *.jsonl.gz corpus")
    held_texts: set[str] = set()
    # A derived row repeats its parent's text, so it comes last and follows its parent to one side.
    for path in sorted(paths, key=lambda path: path.name.startswith("removed")):
        source = path.name.split(".")[0]
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                row = json.loads(line)
                text = row["messages"][-1]["content"]
                held = text in held_texts or any(fraction(call["name"]) < HELD_BACK / 2 for call in row["calls"])
                if held:
                    held_texts.add(text)
                load = partial(_from_line, line)
                yield Item(row["id"], source, row["id"], weights.get(source, 1), held, load, is_exact=False)


def _from_line(line: str) -> Example:
    row: dict[str, Any] = json.loads(line)
    return from_row(row)
