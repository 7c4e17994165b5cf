"""Fine-tunes a model on a user's rows."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from elm._calibration import request_digest, trained_on
from elm._decision import Decision
from elm._errors import ElmError, RequestError
from elm._judges.embedded.folder import read_manifest, write_manifest
from elm._judges.embedded.inputs import Typesetter
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.embedded.scored import logit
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
FEWEST_DRAWS = 2_000
"""A step takes several rows, so twelve passes over a small file would end before the rate has warmed up."""
TRUST = 4.0
"""How strongly the calibration is pulled towards the one that the model had, so that a few rows cannot run away."""

Row = Mapping[str, Any]


def fine_tune(path: Path, out: Path, start: Path | None, minutes: float, report: Report) -> None:
    """Go on training a model's reader on labelled rows. A fifth are held back, to compare and to calibrate on."""
    before, rows = EmbeddedJudge(start), _labelled(path)
    # Rows with the same messages fall on one side.
    keys = sorted({json.dumps(row["messages"]) for row in rows}, key=fraction)
    if len(keys) < FEWEST_ROWS:
        raise ElmError(f"{path} has {len(keys)} different requests; fine-tuning needs at least {FEWEST_ROWS}")
    held_keys = set(keys[: len(keys) // 5])
    held, taught = (
        [row for row in rows if (json.dumps(row["messages"]) in held_keys) == side] for side in (True, False)
    )
    items = [Item(str(n), "rows", "rows", 1, False, cache(partial(from_row, row))) for n, row in enumerate(taught)]
    facts = {"base": before.identity, "rows": len(items), "data_sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    # `elm calibrate` leaves these out.
    facts["trained_on"] = sorted({*trained_on(before), *map(request_digest, taught)})
    with workshop(out, facts) as folder:
        was = sum(map(is_right, held, _decisions(before, held)))
        report(f"Before: {was} of {len(held)} held-back rows right")
        for name in ("tokenizer.json", "chooser.npz"):
            shutil.copyfile(before.folder / name, folder / name)
        network, manifest = restore(before.folder), read_manifest(before.folder)
        vocabulary = Vocabulary(folder / "tokenizer.json", folds_codes=manifest.settings.folds_codes)
        typesetter, schedule = Typesetter(vocabulary, manifest.settings), tuning_schedule(len(items), minutes)
        train_reader(network, items, typesetter, schedule, folder / CHECKPOINT, report, Progress())
        export(network, folder)
        write_manifest(folder, manifest, facts)
        decisions = _decisions(EmbeddedJudge(folder), held)
        verdicts = list(map(is_right, held, decisions))
        _recalibrate(folder, [(d.confidence, right) for d, right in zip(decisions, verdicts, strict=True) if d.calls])
        write_manifest(folder, manifest, facts)
        report(f"After: {sum(verdicts)} of {len(held)} held-back rows right")
        if sum(verdicts) <= was:
            report("The new model is no better on these rows. Keep the one that you have, or add rows or minutes.")


def tuning_schedule(rows: int, minutes: float) -> Schedule:
    passes = max(PASSES, FEWEST_DRAWS / rows)
    return Schedule(
        minutes=minutes,
        passes=passes,
        rate=6e-5,
        rotate=False,
        batch_tokens=900,
        batches=2,
        loaders=0,
        report_seconds=15,
    )


def _recalibrate(folder: Path, outcomes: Sequence[tuple[float, bool]]) -> None:
    """Scale and shift the logit of a folder's confidence, to fit how often it was right (Platt scaling)."""
    inputs = np.array([[logit(confidence), 1] for confidence, _ in outcomes]).reshape(-1, 2)
    truths, unchanged = np.array([right for _, right in outcomes]), np.array([1.0, 0.0])
    fitted = unchanged.copy()
    for _ in range(40):  # Newton's method, in short steps.
        predicted = 1 / (1 + np.exp(-inputs @ fitted))
        curvature = inputs.T * predicted * (1 - predicted) @ inputs + TRUST * np.eye(2)
        fitted -= 0.3 * np.linalg.solve(curvature, inputs.T @ (predicted - truths) + TRUST * (fitted - unchanged))
    with np.load(folder / "chooser.npz", allow_pickle=False) as stored:
        arrays: dict[str, Any] = dict(stored)
    arrays["calibration"] = fitted[0] * arrays["calibration"] + [0, fitted[1]]
    np.savez(folder / "chooser.npz", **arrays)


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


def _decisions(judge: EmbeddedJudge, rows: Sequence[Row]) -> list[Decision]:
    clocks: list[dict[str, Any]] = [{key: row.get(key) for key in ("now", "timezone", "locale")} for row in rows]
    selectors = (Selector(row["tools"], judge=judge, threshold=0) for row in rows)
    return [s.decide(row["messages"], **clock) for s, row, clock in zip(selectors, rows, clocks, strict=True)]
