"""Fine-tunes a model on a user's rows."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from elm._calibration import request_digest, trained_on
from elm._errors import ElmError, RequestError
from elm._judges.embedded.folder import read_manifest, write_manifest
from elm._judges.embedded.inputs import Typesetter
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.embedded.tokens import Vocabulary
from elm._rows import is_right, read_rows
from elm._selector import Selector
from elm.training._examples import fraction, from_row
from elm.training._export import export, restore
from elm.training._loop import Progress, Report, Schedule, train_reader
from elm.training._sources import Item
from elm.training._workshop import CHECKPOINT, workshop

FEWEST_ROWS = 10
PASSES = 12
FEWEST_DRAWS = 4_000
"""A step takes about a hundred rows, so twelve passes over a small file would end before the rate has warmed up."""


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
    taught = (request_digest(row) for row in rows if json.dumps(row["messages"]) not in held_keys)
    facts["trained_on"] = sorted({*trained_on(before), *taught})  # `elm calibrate` leaves these out.
    with workshop(out, facts) as folder:
        report(f"Before: {_count_right(before, held)} of {len(held)} held-back rows right")
        for name in ("tokenizer.json", "chooser.npz"):
            shutil.copyfile(before.folder / name, folder / name)
        network, schedule = restore(before.folder), tuning_schedule(len(items), minutes)
        manifest = read_manifest(before.folder)
        vocabulary = Vocabulary(folder / "tokenizer.json", folds_codes=manifest.settings.folds_codes)
        train_reader(
            network, items, Typesetter(vocabulary, manifest.settings), schedule, folder / CHECKPOINT, report, Progress()
        )
        export(network, folder)
        write_manifest(folder, manifest, facts)
        report(f"After: {_count_right(EmbeddedJudge(folder), held)} of {len(held)} held-back rows right")


def tuning_schedule(rows: int, minutes: float) -> Schedule:
    return Schedule(minutes=minutes, loaders=0, passes=max(PASSES, FEWEST_DRAWS / rows), rate=6e-5, rotate=False)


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
