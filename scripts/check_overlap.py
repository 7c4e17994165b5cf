"""List written cases and tools that overlap with BFCL: python scripts/check_overlap.py data/*.txt

A message overlaps if it equals a BFCL message of four words or more, or shares 30% of the shorter one's word
8-grams. A tool overlaps if it has the same name and parameter names. Only ELM's side of a match is printed.
"""

import importlib.util
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elm._words import squashed
from elm.training._written import read_apps

Words = tuple[str, ...]


def objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from objects(child)


def words(text: str) -> Words:
    return tuple(re.findall(r"[^\W_]+", text.lower()))


def grams(message: Words) -> set[Words]:
    return {message[i : i + 8] for i in range(len(message) - 7)}


def signature(tool: dict[str, Any]) -> tuple[str, frozenset[str]]:
    return squashed(tool["name"]), frozenset(map(squashed, tool["parameters"].get("properties", {})))


def main() -> int:
    runner = importlib.util.find_spec("bfcl_eval")
    if runner is None or not runner.submodule_search_locations:
        sys.exit("This needs the `bfcl` extra")
    files = Path(runner.submodule_search_locations[0], "data").rglob("*.json")
    lines = [line for path in files for line in path.read_text(encoding="utf-8").split("\n") if line[:2] == '{"']
    found = [part for line in lines for part in objects(json.loads(line))]
    tools = {signature(part) for part in found if "name" in part and isinstance(part.get("parameters"), dict)}
    messages = {words(str(part["content"])) for part in found if part.get("role") == "user"}
    owners = defaultdict(list)
    for message in messages:
        for gram in grams(message):
            owners[gram].append(message)

    def overlaps(message: Words) -> bool:
        shared = Counter(owner for gram in grams(message) for owner in owners.get(gram, ()))
        close = any(count >= 0.3 * (min(len(owner), len(message)) - 7) for owner, count in shared.items())
        return close or (len(message) > 3 and message in messages)

    problems = []
    for name in sys.argv[1:]:
        for app in read_apps(Path(name))[0]:
            problems += [
                (name, app.name, "tool", key) for key, tool in app.definitions.items() if signature(tool) in tools
            ]
            said = [text for case in app.cases for role, text in case.lines if role == "user"]
            problems += [(name, app.name, "message", text) for text in said if overlaps(words(text))]
    for problem in problems:
        print(*problem, sep="\t")
    print(f"{len(problems)} overlaps with {len(messages):,} messages and {len(tools):,} tools", file=sys.stderr)
    return bool(problems)


sys.exit(main())
