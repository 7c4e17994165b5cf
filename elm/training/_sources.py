"""Gathers training examples from the written sources and the public corpora, and holds some back."""

import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from elm._errors import ElmError
from elm.training._examples import Example, fraction, from_case, from_row
from elm.training._written import read_apps

HELD_BACK = 0.14
WRITTEN_WEIGHT = 2.0
PARALLEL_BOOST = 1.5
CORPUS_WEIGHTS = {
    "xlam": 1.7,
    "seal_tools": 0.9,
    "nestools": 0.9,
    "toolace": 1.7,
    "callnavi": 0.7,
    "glaive": 0.35,
    "removed_tool": 0.25,
    "hammerbench": 0.15,
    "traject_parallel": 0.1,
    "metatool": 0.1,
    "hwu64": 0.08,
}
"""How often a row is shown. Corpora with few schemas, long rows or noisy labels count for less."""
OTHER_WEIGHT = 0.2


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


def written(folder: Path) -> Iterator[Item]:
    for path in sorted(folder.glob("*.txt")):
        for app in read_apps(path)[0]:
            family = f"{path.stem}/{app.name}"
            for number, case in enumerate(case for case in app.cases if case.verdict == "right"):
                source, held = path.stem.split("-")[0], fraction(family) < HELD_BACK
                repeats = len({name for name, _ in case.calls}) < len(case.calls)
                weight = WRITTEN_WEIGHT * (PARALLEL_BOOST if repeats else 1)
                yield Item(f"{family}/{number}", source, family, weight, held, partial(from_case, app, case))


def corpora(folder: Path) -> Iterator[Item]:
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
                weight = CORPUS_WEIGHTS.get(source, OTHER_WEIGHT)
                yield Item(row["id"], source, row["id"], weight, held, partial(_from_line, line))


def _from_line(line: str) -> Example:
    row: dict[str, Any] = json.loads(line)
    return from_row(row)
