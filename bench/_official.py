"""Reads a BFCL project root, whichever model made it. The verdicts are the official ones; nothing is run."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from elm._decision import Decision, Usage
from elm.bench._dataset import (
    ANY_CALL,
    CATEGORIES,
    MEMORY,
    MULTI_TURN,
    REFUSALS,
    Item,
    check_split,
    data_checksum,
    load,
)
from elm.bench._entries import Entry, Fault, Scored, Wants
from elm.bench._faults import find_faults, right_rank
from elm.bench._files import BenchError, Row, numbered_rows, official_file, reading, some, stages_file
from elm.bench._manifest import Manifest, Part, read_manifest
from elm.bench._memory import memory_failure
from elm.bench._overall import overall
from elm.bench._stages import WHOLE_CALL_STAGES
from elm.bench._turns import history, multi_turn_failure
from elm.bench._verdicts import crash, exact, same, single_turn_failure, tools_named

TRACE = TypeAdapter(Decision)
WANTED: dict[str, Wants] = {
    **dict.fromkeys((*MULTI_TURN, *MEMORY), "turns"),
    **dict.fromkeys(REFUSALS, "no call"),
    **dict.fromkeys(ANY_CALL, "any call"),
}


def locate(path: Path) -> tuple[Path, str]:
    """Return the root and model that a path means: a root with one scored model, or `ROOT/score/MODEL`."""
    if path.parent.name in ("score", "result") and not (path / "score").exists():
        return path.parent.parent, path.name
    if manifest := read_manifest(path):
        return path, manifest.origin.model
    models = sorted({file.relative_to(path).parts[1] for file in path.glob("score/*/**/BFCL_v4_*_score.json")})
    if not models:
        raise BenchError(f"{path} holds no BFCL scores; `elm bench run --root {path}` makes them")
    if len(models) > 1:
        raise BenchError(
            f"{path} holds several models; give one of {', '.join(str(path / 'score' / m) for m in models)}"
        )
    return path, models[0]


def read_run(path: Path, split: str = "all") -> Scored:
    """Return every scored entry of a run, after checking that its files are whole."""
    check_split(split)
    root, model = locate(path)
    manifest = read_manifest(root)
    if manifest and manifest.origin.model != model:
        manifest = None
    categories, warnings = _scored_categories(root, model, manifest)
    entries: list[Entry] = []
    partial = {}
    for category in categories:
        items = {item.id: item for item in load(category)}
        found = list(read_category(root, model, category, items, warnings))
        # Only after parsing, so that a file which was cut short is reported with its line.
        for file in manifest.altered(root, category) if manifest else ():
            raise BenchError(
                f"{file}: its checksum is not the one in manifest.json; the file was changed after the run"
            )
        shown = [entry for entry in found if split in ("all", entry.split)]
        if shown and len(shown) < len(items):
            part = manifest.categories[category] if manifest else Part(entries=len(found))
            partial[category] = _describe(part, split)
        entries += shown
    if not entries:
        raise BenchError(
            f"{path} holds no scored entries"
            + (f" of the {split} split" * (split != "all"))
            + "".join(f". {w}" for w in warnings)
        )
    versions = manifest.origin.versions | {"data": manifest.origin.data} if manifest else {}
    settings = manifest.origin.settings if manifest else {}
    scored = Scored(str(settings.get("label", model)), tuple(entries), partial, tuple(warnings), versions)
    return replace(scored, threshold=settings.get("threshold"), overall=overall(entries))


def _scored_categories(root: Path, model: str, manifest: Manifest | None) -> tuple[list[str], list[str]]:
    warnings = []
    if manifest:
        scored = {name for name, part in manifest.categories.items() if part.checksums}
        if unfinished := [name for name in manifest.categories if name not in scored]:
            warnings.append(f"Not finished, so left out: {some(unfinished)}")
        if manifest.origin.data != data_checksum():
            warnings.append("The installed benchmark data is not the data that was run; explanations may be off")
    else:
        files = (root / "score" / model).rglob("BFCL_v4_*_score.json")
        scored = {file.name.removeprefix("BFCL_v4_").removesuffix("_score.json") for file in files}
    if others := sorted(scored - set(CATEGORIES)):
        warnings.append(f"Not covered by this report: {some(others)}")
    return [name for name in CATEGORIES if name in scored], warnings


def _describe(part: Part, split: str) -> str:
    notes = [f"{name} entries only" for name in {part.split, split} - {"all"}]
    notes += [f"a sample of {part.sample} with seed {part.seed}"] * (part.sample is not None)
    return ", ".join(notes) or "some entries only"


def read_category(
    root: Path, model: str, category: str, items: dict[str, Item], warnings: list[str]
) -> Iterator[Entry]:
    """Yield a category's entries in the order of its result file."""
    results, scores = (official_file(root, kind, model, category) for kind in ("result", "score"))
    total, failures = _failures(scores)
    stages: dict[str, dict[str, str]] = {}
    if (file := stages_file(root, category)).exists():
        with reading(file):
            stages = TypeAdapter(dict[str, dict[str, str]]).validate_python(json.loads(file.read_bytes()))
    seen: set[str] = set()
    unnoticed = []
    for number, row in numbered_rows(results):
        with reading(f"{results}, line {number}"):
            if row["id"] not in items or row["id"] in seen:
                raise ValueError(f"{row['id']!r} is repeated, or is not an entry of {category}")
            item, traces = items[row["id"]], _traces(row, category)
            entry = _entry(item, row, traces)
        seen.add(item.id)
        if item.id in failures:
            line, score = failures[item.id]
            is_elms = any(traces) or category in MEMORY  # The memory policy leaves no decisions.
            with reading(f"{scores}, line {line}"):
                entry = _failed(entry, item, row, score, traces, stages.get(item.id, {}) if is_elms else {})
        elif "traceback" in row:
            unnoticed.append(item.id)
        yield entry
    if len(seen) != total or not seen >= set(failures):
        raise BenchError(f"{results}: its {len(seen)} rows are not the {total} that {scores}, line 1, scored")
    if unnoticed:
        warnings.append(f"The runner counted {len(unnoticed)} crashes as right refusals: {some(unnoticed)}")


def _failures(path: Path) -> tuple[int, dict[str, tuple[int, Row]]]:
    rows = list(numbered_rows(path))
    with reading(f"{path}, line 1"):
        total, correct, accuracy = (rows[0][1][key] for key in ("total_count", "correct_count", "accuracy"))
        if not total or abs(correct / total - accuracy) > 1e-6:
            raise ValueError(f"the accuracy is not {correct} of {total}")
    failures = {str(row.get("id")): (number, row) for number, row in rows[1:]}
    if not len(failures) == len(rows) - 1 == total - correct:
        found = f"the file ends at line {rows[-1][0]} with {len(failures)} failures"
        raise BenchError(f"{path}: {found}, but line 1 counts {total - correct}; was it cut short or edited?")
    return total, failures


def _traces(row: Row, category: str) -> list[list[Decision]]:
    """Return ELM's decisions by turn. Other models keep their reasoning in the same field, as text."""
    stored = row.get("reasoning_content", [])
    turns = stored if category in MULTI_TURN else [[stored]]
    return [[TRACE.validate_python(step) for step in steps if isinstance(step, dict)] for steps in turns]


def _numbers(value: Any) -> list[float]:
    return [n for part in value for n in _numbers(part)] if isinstance(value, list) else [float(value or 0)]


def _entry(item: Item, row: Row, traces: list[list[Decision]]) -> Entry:
    return Entry(
        item.id,
        item.category,
        item.split,
        WANTED.get(item.category, "calls"),
        None,
        item.entry["question"][0],
        tuple(decision for steps in traces for decision in steps),
        tuple(filter(None, _numbers(row.get("latency")))),
        Usage(*(round(sum(_numbers(row.get(key)))) for key in ("input_token_count", "output_token_count"))),
        tuple(tool for call in item.gold if isinstance(call, dict) for tool in call),
    )


def _failed(
    entry: Entry, item: Item, row: Row, score: Row, traces: list[list[Decision]], stages: dict[str, str]
) -> Entry:
    if "traceback" in row:
        failure = crash(row["result"])
    elif item.category in MEMORY:
        failure = memory_failure(item, score)
    elif item.category in MULTI_TURN:
        failure = multi_turn_failure(item, score, traces)
        entry = replace(entry, messages=history(item, row, failure.turn or 1, traced=any(traces)))
    else:
        failure = single_turn_failure(item, score, next(iter(entry.decisions), None))
    if stages and failure.cause == "unsure":  # A stored run may have filed this under "false refusal".
        stages = stages | {"unsure": WHOLE_CALL_STAGES["unsure"]}
    decision = next((step for steps in traces[(failure.turn or 1) - 1 :][:1] for step in steps), None)
    weighed = decision.weighed if decision and failure.expected else ()
    tools = tools_named(item, (call.name for call in failure.expected)) if weighed else {}
    alike = exact if item.category in MULTI_TURN else same
    rank = right_rank(not find_faults(failure.expected, answer.calls, tools, alike) for answer in weighed)
    return replace(
        entry,
        failure=replace(failure, stages=stages, decision=decision, right_rank=rank),
        right_if_sure=bool(failure.expected and failure.got) and failure.faults == (Fault("unsure"),),
    )
