"""A copy of a run that is small enough to commit. `report` and `compare` read it as they read the run."""

import json
import shutil
from pathlib import Path
from typing import Any

from elm.bench._dataset import MEMORY
from elm.bench._files import BenchError, Row, numbered_rows, reading, write_rows, write_text
from elm.bench._manifest import read_manifest
from elm.bench._memory import answer_only
from elm.bench._official import read_run
from elm.bench._summary import summarise

# The benchmark's own text comes with the runner, and logs are most of a run's size.
DROPPED = ("prompt", "possible_answer", "inference_log", "model_name", "test_category")
KEPT_OF_TRACE = ("outcome", "confidence", "tool", "missing", "arguments", "handed_over")
FIGURES = ("confidence", "max_threshold")


def export(root: Path, target: Path) -> None:
    """Write the manifest, the summary, and the result and score files without prompts, logs and options."""
    summary = summarise(read_run(root))
    manifest = read_manifest(root)
    if manifest is None:
        raise BenchError(f"{root} has no manifest; only a run made by `elm bench run` can be exported")
    earlier = read_manifest(target)
    folders = [target / name for name in ("result", "score", "stages") if (target / name).exists()]
    if target.resolve() == root.resolve() or not (earlier.compact if earlier else not folders):
        raise BenchError(f"{target} holds a run that is not an export; choose another folder")
    with reading(target):
        for folder in folders:
            shutil.rmtree(folder)
    manifest.compact = True
    manifest.categories = {name: part for name, part in manifest.categories.items() if part.checksums}
    manifest.save(target)
    for category in manifest.categories:
        copies = manifest.files(target, category)
        for kind, path in manifest.files(root, category).items():
            if path.exists():
                rows = (_compact(row) for _, row in numbered_rows(path))
                write_rows(copies[kind], map(answer_only, rows) if category in MEMORY else rows)
        manifest.seal(target, category)
    manifest.save(target)
    write_text(target / "summary.json", json.dumps(summary, indent=1) + "\n")


def _compact(row: Row) -> Row:
    kept = {key: value for key, value in row.items() if key not in DROPPED}
    if "model_result_decoded" in kept:
        kept.pop("model_result_raw", None)
    if isinstance(error := kept.get("error"), dict):  # Multi-turn: the count of executed turns tells which one failed.
        kept["error"] = {key: error[key] for key in ("error_type", "error_message")}
        if "execution_result" in error:
            kept["error"]["execution_result"] = [None] * len(error["execution_result"])
    return kept | {key: _brief(kept[key]) for key in ("latency", "reasoning_content") if key in kept}


def _brief(value: Any) -> Any:
    if isinstance(value, list):
        return [_brief(part) for part in value]
    if isinstance(value, dict):
        brief = {key: value[key] for key in KEPT_OF_TRACE if value.get(key)}
        if guess := value.get("guess"):
            brief["guess"] = [{key: call[key] for key in ("name", "arguments")} for call in guess]
        return brief | {key: value[key] for key in FIGURES if value.get(key) is not None}
    return round(value, 4) if isinstance(value, float) else value
