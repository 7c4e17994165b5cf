"""The two ways to make a model folder: from a pretrained encoder, or from another model and a user's rows."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download

from elm._errors import ElmError, RequestError
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.embedded.tokens import Vocabulary
from elm._rows import is_right, read_rows
from elm._selector import Selector
from elm.training._examples import fraction, from_row
from elm.training._export import export, restore
from elm.training._fitting import Report, fit_judge, seal
from elm.training._network import from_bert
from elm.training._reader import Schedule, train_reader
from elm.training._sources import Item, corpora, written

FEWEST_ROWS = 10
PASSES = 12
FEWEST_DRAWS = 4_000
"""A step takes about a hundred rows, so twelve passes over a small file would end before the rate has warmed up."""
CHECKPOINT = "checkpoint.pt"


def train_anew(
    sources: Path | None,
    public: Path | None,
    out: Path,
    base: str,
    minutes: float,
    report: Report,
    *,
    start: Path | None,
) -> None:
    """Train a reader, from `start` if given, then fit the choosers and the calibration on tools that it never saw."""
    items = [*(written(sources) if sources else ()), *(corpora(public) if public else ())]
    if len({item.held_back for item in items}) < 2:
        raise ElmError("The sources are too few to train on some apps and hold others back")
    with _workshop(out, {"base": str(start or base), "data_sha256": _digest(sources, public)}) as folder:
        origin = start or _pretrained(base)
        torch.manual_seed(0)
        network = restore(origin) if start else from_bert(origin)
        shutil.copyfile(origin / "tokenizer.json", folder / "tokenizer.json")
        shown = [item for item in items if not item.held_back]
        train_reader(
            network, shown, Vocabulary(folder / "tokenizer.json"), Schedule(minutes), folder / CHECKPOINT, report
        )
        export(network, folder)
        facts = {"base": base, "rows": Counter(item.source for item in items), "data_sha256": _digest(sources, public)}
        fit_judge(folder, [item for item in items if item.held_back], facts, report)


def fine_tune(path: Path, out: Path, start: Path | None, minutes: float, report: Report) -> None:
    """Go on training a model's reader on labelled rows, and compare before and after on a fifth of them."""
    before, rows = EmbeddedJudge(start), _labelled(path)
    # Rows with the same messages fall on one side.
    keys = sorted({json.dumps(row["messages"]) for row in rows}, key=fraction)
    if len(keys) < FEWEST_ROWS:
        raise ElmError(f"{path} has {len(keys)} different requests; fine-tuning needs at least {FEWEST_ROWS}")
    held_keys = set(keys[: len(keys) // 5])
    held = [row for row in rows if json.dumps(row["messages"]) in held_keys]
    items = [
        Item(str(number), "rows", str(number), 1, False, partial(from_row, row))
        for number, row in enumerate(rows)
        if json.dumps(row["messages"]) not in held_keys
    ]
    facts = {"base": before.identity, "rows": len(items), "data_sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    with _workshop(out, facts) as folder:
        report(f"Before: {_count_right(before, held)} of {len(held)} held-back rows right")
        for name in ("tokenizer.json", "chooser.npz"):
            shutil.copyfile(before.folder / name, folder / name)
        network, plan = restore(before.folder), tuning_plan(len(items), minutes)
        train_reader(network, items, Vocabulary(folder / "tokenizer.json"), plan, folder / CHECKPOINT, report)
        export(network, folder)
        seal(folder, facts)
        report(f"After: {_count_right(EmbeddedJudge(folder), held)} of {len(held)} held-back rows right")


def tuning_plan(rows: int, minutes: float) -> Schedule:
    return Schedule(minutes, passes=max(PASSES, FEWEST_DRAWS / rows), rate=6e-5, rotate=False)


def _labelled(path: Path) -> list[dict[str, Any]]:
    rows = []
    for number, row in read_rows(path):
        if isinstance(row, RequestError):
            raise row
        try:
            example = from_row(row)
            if example.conversation.latest < 0:
                raise RequestError("the row has no user message")
            tools = {tool.name: tool for tool in example.tools}
            for problem in (p for call in row["calls"] for p in tools[call["name"]].problems(call["arguments"])):
                raise RequestError(f"a call breaks its schema at {problem.path}: {problem.expected}")
        except KeyError as error:
            raise RequestError(f"{path}, line {number}: the field or tool {error} is not there") from error
        except (ElmError, TypeError) as error:
            raise RequestError(f"{path}, line {number}: {error}") from error
        rows.append(row)
    return rows


def _count_right(judge: EmbeddedJudge, rows: Sequence[Mapping[str, Any]]) -> int:
    right = 0
    for row in rows:
        clock: dict[str, Any] = {key: row.get(key) for key in ("now", "timezone", "locale")}
        right += is_right(row, Selector(row["tools"], judge=judge, threshold=0).decide(row["messages"], **clock))
    return right


@contextmanager
def _workshop(out: Path, inputs: Mapping[str, Any]) -> Iterator[Path]:
    """Lend a folder beside `out` that survives an interruption, and becomes `out` only once it is whole."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ElmError(f"{out} already exists; name a new folder")
    folder = out.resolve().with_name(f"{out.resolve().name}.partial")
    note, stated = folder / "inputs.json", json.dumps(inputs)
    if folder.exists() and any(folder.iterdir()) and (not note.exists() or note.read_text(encoding="utf-8") != stated):
        raise ElmError(f"{folder} holds an unfinished training on other inputs; delete it or name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    note.write_text(stated, encoding="utf-8")
    yield folder
    folder.replace(out)
    for name in (CHECKPOINT, note.name):
        (out / name).unlink(missing_ok=True)


def _pretrained(base: str) -> Path:
    if Path(base).is_dir():
        return Path(base)
    return Path(snapshot_download(base, allow_patterns=["config.json", "model.safetensors", "tokenizer.json"]))


def _digest(*folders: Path | None) -> str:
    paths = [p for folder in folders if folder for p in sorted(folder.iterdir()) if p.suffix in (".txt", ".gz")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
