"""BFCL's categories and entries, read from the installed runner's data without importing it."""

import hashlib
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from elm.bench._files import BenchError, Row, checksum, numbered_rows
from elm.handlers._bfcl_source import Declared, real_schema

CORE = ("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance")
LANGUAGES = {"simple_java": "Java", "simple_javascript": "JavaScript"}
LIVE = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_irrelevance", "live_relevance")
MULTI_TURN = ("multi_turn_base", "multi_turn_miss_func", "multi_turn_miss_param", "multi_turn_long_context")
MEMORY = ("memory_kv", "memory_vector", "memory_rec_sum")
CATEGORIES = (*CORE, *LANGUAGES, *LIVE, *MULTI_TURN, *MEMORY)
REFUSALS = ("irrelevance", "live_irrelevance")
ANY_CALL = ("live_relevance",)
GROUPS = {
    "core": CORE,
    "non_live": (*CORE, *LANGUAGES),
    "live": LIVE,
    "single_turn": (*CORE, *LANGUAGES, *LIVE),
    "multi_turn": MULTI_TURN,
    "memory": MEMORY,
    "all": CATEGORIES,
}
UNSUPPORTED = {
    "web_search": "it needs a search service, which is paid, and queries that a model writes",
    "agentic": "it includes web search, which needs a search service; the group `memory` has the rest",
    "format_sensitivity": "it varies the wording of a prompt, and function-calling models are given none",
}
SPLITS = ("all", "dev", "sealed")


@dataclass(frozen=True)
class Item:
    """One entry of the benchmark, with its answer."""

    category: str
    entry: Row
    gold: list[Any]
    """Calls; for multi-turn, call strings by turn; for memory, texts; empty where the benchmark lists none."""

    @property
    def id(self) -> str:
        return str(self.entry["id"])

    @property
    def split(self) -> str:
        """`dev` or `sealed`, from the first request alone, so a question is on the same side in every category."""
        requests = [m["content"] for turn in self.entry["question"] for m in turn if m["role"] == "user"]
        return "dev" if requests and int(hashlib.sha256(requests[0].encode()).hexdigest(), 16) % 3 == 0 else "sealed"

    @property
    def functions(self) -> list[Row]:
        """The functions as the benchmark's authors wrote them, withheld ones included."""
        if "function" in self.entry:
            return list(self.entry["function"])
        return [function for name in self.entry["involved_classes"] for function in _documented(name)]

    @property
    def tools(self) -> list[Row]:
        """The functions as the handler gives them to ELM."""
        language = LANGUAGES.get(self.category)
        return [_typed(function, language) if language else function for function in self.functions]


def _typed(function: Row, language: str) -> Row:
    def schema(native: Mapping[str, Any]) -> Row:
        fields = native.get("properties") if language == "JavaScript" else None
        return real_schema(
            native, Declared(language, native["type"], native.get("items", {}).get("type", "any"), fields)
        )

    properties = {name: schema(native) for name, native in function["parameters"]["properties"].items()}
    return function | {"parameters": function["parameters"] | {"properties": properties}}


def data_folder() -> Path:
    spec = find_spec("bfcl_eval")
    if spec is None or spec.origin is None:
        if sys.version_info >= (3, 13):
            raise BenchError(
                "The BFCL runner needs Python 3.11 or 3.12: it pins libraries that have no builds for later ones, so "
                "the `bfcl` extra leaves it out. The rest of ELM runs on this Python"
            )
        raise BenchError("The BFCL runner is not installed: pip install 'elm-toolcall[bfcl]'")
    return Path(spec.origin).parent / "data"


def data_checksum() -> str:
    """Return one checksum over the questions, answers and function documents of the categories of calls."""
    folder = data_folder()
    files = [place / f"BFCL_v4_{name}.json" for place in (folder, folder / "possible_answer") for name in CATEGORIES]
    return checksum(*filter(Path.exists, files), *sorted(folder.glob("multi_turn_func_doc/*.json")))


@cache
def _documented(api: str) -> tuple[Row, ...]:
    from bfcl_eval.constants.executable_backend_config import MULTI_TURN_FUNC_DOC_FILE_MAPPING  # A table only.

    path = data_folder() / "multi_turn_func_doc" / MULTI_TURN_FUNC_DOC_FILE_MAPPING[api]
    return tuple(row for _, row in numbered_rows(path))


def load(category: str, split: str = "all") -> list[Item]:
    """Return a category's entries, in the benchmark's order."""
    check_split(split)
    name = "memory" if category in MEMORY else category  # The three stores share their questions.
    questions = data_folder() / f"BFCL_v4_{name}.json"
    answers = questions.parent / "possible_answer" / questions.name
    gold = {row["id"]: row["ground_truth"] for _, row in numbered_rows(answers)} if answers.exists() else {}
    items = (
        Item(category, entry | {"id": entry["id"].replace(name, category)}, gold.get(entry["id"], []))
        for _, entry in numbered_rows(questions)
    )
    return [item for item in items if split in ("all", item.split)]


def check_split(split: str) -> None:
    if split not in SPLITS:
        raise BenchError(f"Unknown split {split!r}; choose from {', '.join(SPLITS)}")


def parse_categories(text: str) -> tuple[str, ...]:
    """Expand a comma-separated list of categories and groups."""
    chosen: set[str] = set()
    for name in text.replace(",", " ").split() or [text]:
        for prefix, reason in UNSUPPORTED.items():
            if name.startswith(prefix):
                raise BenchError(f"Category {name!r} is not supported: {reason}")
        if name not in CATEGORIES and name not in GROUPS:
            raise BenchError(f"Unknown category {name!r}; choose from {', '.join((*CATEGORIES, *GROUPS))}")
        chosen.update(GROUPS.get(name, (name,)))
    return tuple(name for name in CATEGORIES if name in chosen)


def select(category: str, *, split: str, sample: int | None, seed: int, excluded: Collection[str]) -> list[str]:
    """Return the ids to run. A sample is ordered by a hash, which no platform or Python version changes."""
    ids = [item.id for item in load(category, split) if item.id not in excluded]
    if not ids:
        raise BenchError(f"No entry of {category} is left after the exclusions")
    drawn = set(sorted(ids, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())[:sample])
    return [name for name in ids if name in drawn]
