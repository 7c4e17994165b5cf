"""List written tools and messages that overlap with BFCL: python scripts/check_overlap.py [--catalog DIR] data/*.txt

A tool overlaps if it has the name and the parameter names of a BFCL tool, if under any name it has nearly the same
distinctive parameter names, or if it is named like `Word_1_Verb`. A message overlaps if it equals a BFCL message of
four words or more, shares 30% of the shorter one's word 8-grams, or has nearly the same distinctive words in any
order. Only ELM's side of a match is printed.
"""

import argparse
import importlib.util
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from elm import split_sentences
from elm._english.words import squashed, stems
from elm.training._catalog import Catalog
from elm.training._questions import QUOTES, read_results
from elm.training._written import App, read_apps

Words = tuple[str, ...]
Terms = frozenset[str]

FAMILY = re.compile(r"[A-Za-z]+_\d+_[A-Z][A-Za-z]+")
GRAM = 8


class Lookalikes:
    """Sets of terms to compare with. A term weighs 1 if at most one set has it, and near 0 if all do."""

    def __init__(self, sets: Iterable[Terms], *, share: float, weight: float) -> None:
        """The common terms of a match hold `share` of the weight of both sets together, and at least `weight`."""
        self.share, self.least = share, weight
        distinct = set(sets)
        self.owners: dict[str, list[Terms]] = defaultdict(list)
        for terms in distinct:
            for term in terms:
                self.owners[term].append(terms)
        scale = math.log(len(distinct) + 1)
        self.rarity = {term: 1 - math.log(len(owners)) / scale for term, owners in self.owners.items()}
        self.weights = {terms: self.weigh(terms) for terms in distinct}

    def weigh(self, terms: Terms) -> float:
        return math.fsum(self.rarity.get(term, 1) for term in terms)

    def matches(self, terms: Terms) -> bool:
        whole = left = self.weigh(terms)
        needed = max(self.least, self.share * whole)
        for term in sorted(terms, key=lambda term: -self.rarity.get(term, 1)):
            if left < needed:  # A set that has none of the rarer terms cannot share enough.
                break
            for other in self.owners.get(term, ()):
                common = self.weigh(terms & other)
                if common >= max(self.least, self.share * (whole + self.weights[other] - common)):
                    return True
            left -= self.rarity.get(term, 1)
        return False


class Benchmark:
    """The tools and the user messages of a benchmark's entries."""

    def __init__(self, entries: Iterable[Any]) -> None:
        found = [part for entry in entries for part in objects(entry)]
        tools = [part for part in found if "name" in part and isinstance(part.get("parameters"), dict)]
        texts = {str(part["content"]) for part in found if part.get("role") == "user"}
        self.tools = {(squashed(tool["name"]), parameters(tool)) for tool in tools}
        self.messages = set(map(words, texts))
        self.parameter_sets = Lookalikes((telling(names) for _, names in self.tools), share=0.6, weight=2.3)
        self.wordings = Lookalikes(map(stems, texts), share=0.45, weight=1.8)
        self.owners: dict[Words, list[Words]] = defaultdict(list)
        for message in self.messages:
            for gram in grams(message):
                self.owners[gram].append(message)

    def tool_overlap(self, tool: dict[str, Any]) -> str | None:
        if (squashed(tool["name"]), parameters(tool)) in self.tools:
            return "tool"
        if FAMILY.fullmatch(tool["name"]):
            return "naming"
        return "parameters" if self.parameter_sets.matches(telling(parameters(tool))) else None

    def message_overlap(self, text: str) -> str | None:
        message = words(text)
        shared = Counter(owner for gram in grams(message) for owner in self.owners.get(gram, ()))
        is_close = any(count >= 0.3 * (min(len(owner), len(message)) - GRAM + 1) for owner, count in shared.items())
        if is_close or (len(message) > 3 and message in self.messages):
            return "message"
        return "wording" if self.wordings.matches(stems(text)) else None

    def overlaps(self, app: App) -> Iterator[tuple[str, str]]:
        """Yield the kind of each overlap, with the app's tool name or message. The catalog screens real tools."""
        for name, tool in () if app.is_real else app.definitions.items():
            if kind := self.tool_overlap(tool):
                yield kind, name
        yield from self.said_before(text for case in app.cases for role, text in case.lines if role == "user")

    def said_before(self, texts: Iterable[str]) -> Iterator[tuple[str, str]]:
        for text in dict.fromkeys(texts):
            if kind := self.message_overlap(text):
                yield kind, text.replace("\n", " ")


def objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from objects(child)


def words(text: str) -> Words:
    return tuple(re.findall(r"[^\W_]+", text.lower()))


def grams(message: Words) -> set[Words]:
    return {message[i : i + GRAM] for i in range(len(message) - GRAM + 1)}


def parameters(tool: dict[str, Any]) -> Terms:
    return frozenset(map(squashed, tool["parameters"].get("properties", {})))


def telling(names: Terms) -> Terms:
    """Leave out single letters: anyone would call a polynomial's coefficients `a`, `b` and `c`."""
    return frozenset(name for name in names if len(name) > 1)


def bfcl_entries() -> Iterator[Any]:
    runner = importlib.util.find_spec("bfcl_eval")
    if runner is None or not runner.submodule_search_locations:
        sys.exit("This needs the `bfcl` extra")
    for path in Path(runner.submodule_search_locations[0], "data").rglob("*.json"):
        yield from (json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line[:2] == '{"')


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--catalog", type=Path, help="Without it, real apps are skipped.")
    options = parser.parse_args()
    catalog = Catalog.read(options.catalog) if options.catalog else None
    bfcl = Benchmark(bfcl_entries())
    count = 0
    for path in options.files:
        if path.name.startswith(QUOTES):
            texts = ([*split_sentences(own.text), *dict(own.questions)] for own in read_results(path)[0])
            found = [(str(number), *pair) for number, own in enumerate(texts, 1) for pair in bfcl.said_before(own)]
        else:
            found = [(app.name, *pair) for app in read_apps(path, catalog)[0] for pair in bfcl.overlaps(app)]
        for line in found:
            print(path, *line, sep="\t")
        count += len(found)
    print(f"{count} overlaps with {len(bfcl.messages):,} messages and {len(bfcl.tools):,} tools", file=sys.stderr)
    return bool(count)


if __name__ == "__main__":
    sys.exit(main())
