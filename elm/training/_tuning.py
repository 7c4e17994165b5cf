"""Fine-tunes a model on a user's rows, within a time limit.

The choosers must learn from rows that the reader has not seen, and a few hundred rows leave none to spare. So the
reader trains in two rounds, and the choosers are refitted between them, on the rows that only the second adds.
"""

import hashlib
import math
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from elm._calibration import request_digest, trained_on
from elm._decision import Decision
from elm._judges.embedded.folder import read_manifest, write_manifest
from elm._judges.embedded.inputs import Typesetter
from elm._judges.embedded.judge import EmbeddedJudge
from elm._judges.embedded.model import Model
from elm._judges.embedded.tokens import Vocabulary
from elm._rows import is_right, request_options
from elm._selector import Selector
from elm.training._export import export, restore
from elm.training._fitting import save_choosers
from elm.training._loop import Progress, Report, Schedule, train_reader
from elm.training._mistakes import Erring
from elm.training._network import Network
from elm.training._refitting import recalibrated, refit_choosers
from elm.training._sources import Item
from elm.training._user_rows import Row, items, labelled_rows, split
from elm.training._workshop import CHECKPOINT, workshop

PASSES = 12
FEWEST_DRAWS = 2_000
"""A step takes several rows, so twelve passes over a small file would end before the rate has warmed up."""
MISTAKES = 0.2
"""The share of drawn rows that the model so far answers, so that the check learns from its wrong answers."""
LATE_WEIGHT = 2
"""The rows that join in the second round have that much to catch up."""
SCORING, REFITTING, FIRST_ROUND = 0.05, 0.05, 0.4
"""The most of the time that each may take."""
FEWEST_SCORED = 20
SHORTEST_SECONDS = 0.1


def fine_tune(path: Path, out: Path, start: Path | None, minutes: float, report: Report) -> None:
    """Write a model that has learned from the rows. A fifth are held back, to compare and to calibrate on."""
    seconds, started, before = 60 * minutes, time.monotonic(), EmbeddedJudge(start)
    held, late, early = split(labelled_rows(path), trained_on(before))
    facts: dict[str, Any] = {"base": before.identity, "rows": len(late + early)}
    facts["data_sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    # `elm calibrate` leaves these out.
    facts["trained_on"] = sorted({*trained_on(before), *map(request_digest, late + early)})
    with workshop(out, facts) as folder:
        scoring_from = time.monotonic()
        scored = list(_scored(before, held, scoring_from + SCORING * seconds))
        held, was = [row for row, _ in scored], sum(is_right(*pair) for pair in scored)
        ends = started + seconds - 1.3 * (time.monotonic() - scoring_from)  # The new model is scored too.
        report(f"Before: {was} of {len(held)} held-back rows right")

        # After an interruption both rounds run again, each from its own checkpoint.
        halfway, rounds = folder / "halfway", _Rounds(restore(before.folder), facts, report)
        report(f"First round: {len(early)} rows")
        first = items(early, "early")
        writing = rounds.train(before.folder, halfway, first, time.monotonic() + FIRST_ROUND * seconds)
        model = Model.load(halfway)
        changed = refit_choosers(model, items(late, "late"), REFITTING * seconds)
        report(f"Choosers refitted: {', '.join(changed) or 'none, since these rows show no gain'}")
        _save(halfway, model, model.calibration, facts)
        report(f"Second round: {len(late + early)} rows")
        rounds.train(halfway, folder, first + items(late, "late", LATE_WEIGHT), ends - writing)

        scored = list(_scored(EmbeddedJudge(folder), held))
        outcomes = [(decision.confidence, is_right(row, decision)) for row, decision in scored if decision.calls]
        _save(folder, model, recalibrated(model.calibration, outcomes), facts)
        shutil.rmtree(halfway)
        now = sum(is_right(*pair) for pair in scored)
        report(f"After: {now} of {len(held)} held-back rows right")
        if now <= was:
            report("The new model is no better on these rows. Keep the one that you have, or add rows or minutes.")


@dataclass(frozen=True)
class _Rounds:
    network: Network
    facts: Mapping[str, Any]
    report: Report

    def train(self, last: Path, folder: Path, taught: Sequence[Item], deadline: float) -> float:
        """Write a model folder with the `last` one's choosers. Return the seconds to allow for ending a round."""
        manifest = read_manifest(last)
        folder.mkdir(exist_ok=True)
        for name in ("tokenizer.json", "chooser.npz"):
            shutil.copyfile(last / name, folder / name)
        vocabulary = Vocabulary(folder / "tokenizer.json", folds_codes=manifest.settings.folds_codes)
        whole = tuning_schedule(len(taught), max(deadline - time.monotonic(), SHORTEST_SECONDS) / 60)
        schedule = replace(whole, passes=whole.passes / 2, erring=Erring(last, MISTAKES))
        typesetter = Typesetter(vocabulary, manifest.settings)
        train_reader(self.network, taught, typesetter, schedule, folder / CHECKPOINT, self.report, Progress())
        trained = min(time.monotonic(), deadline)
        export(self.network, folder)
        write_manifest(folder, manifest, self.facts)
        return time.monotonic() - trained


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


def _save(folder: Path, model: Model, calibration: Sequence[float], facts: Mapping[str, Any]) -> None:
    manifest = replace(read_manifest(folder), priors={})  # Loading has added them to the choosers.
    save_choosers(folder, model.choosers, calibration)
    write_manifest(folder, manifest, facts)


def _scored(judge: EmbeddedJudge, rows: Sequence[Row], deadline: float = math.inf) -> Iterator[tuple[Row, Decision]]:
    for number, row in enumerate(rows):
        if number >= FEWEST_SCORED and time.monotonic() > deadline:
            return
        selector = Selector(row["tools"], judge=judge, threshold=0)
        yield row, selector.decide(row["messages"], **request_options(row))
