"""Trains a judge by its recipe, a stage at a time: first the reader, then the choosers on apps that it never saw."""

import hashlib
import json
import random
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download

from elm._errors import ElmError
from elm._judges.embedded.folder import Manifest, read_manifest, write_manifest
from elm._judges.embedded.inputs import Typesetter
from elm._judges.embedded.settings import Settings
from elm._judges.embedded.tokens import Vocabulary
from elm.training._batches import Batch, Steps
from elm.training._catalog import Catalog
from elm.training._export import export, restore
from elm.training._fitting import fit_choosers, save_choosers
from elm.training._loop import Progress, Report, Schedule, half_is_faster, train_reader
from elm.training._loss import losses
from elm.training._mistakes import Erring
from elm.training._network import Network, from_bert
from elm.training._recipe import Recipe, Stage, read_recipe
from elm.training._sampler import drawn
from elm.training._sources import Item, corpora, written
from elm.training._workshop import CHECKPOINT, workshop

CURVE_TOKENS = 2_000_000
CURVE_STEPS = 12
"""The held-back loss is taken this often, over this many steps' worth of passes."""


@dataclass(frozen=True)
class Data:
    """The folders that training reads."""

    written: Path | None
    corpora: Path | None = None
    catalog: Path | None = None

    def items(self, recipe: Recipe) -> list[Item]:
        catalog = Catalog.read(self.catalog) if self.catalog else None
        own = written(self.written, catalog, recipe.weights) if self.written else ()
        return [*own, *(corpora(self.corpora, recipe.weights) if self.corpora else ())]

    def digest(self) -> str:
        folders = [folder for folder in (self.written, self.corpora, self.catalog) if folder]
        paths = [path for folder in folders for path in sorted(folder.iterdir()) if path.suffix in (".txt", ".gz")]
        return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def train_anew(
    data: Data, out: Path, *, base: str | None, start: Path | None, minutes: float | None, report: Report
) -> None:
    """Run the recipe's first stage or, from the model in `start`, its next one."""
    recipe, digest = read_recipe(data.written), data.digest()
    settings = read_manifest(start).settings if start else Settings()
    past: dict[str, Any] = json.loads((start / "model.json").read_bytes()) if start else {}
    stage = recipe.stages[min(past.get("stages", 0), len(recipe.stages) - 1)]
    if stage.data_sha256 not in ("", digest):
        raise ElmError(f"The recipe's stage is for other data: this data's checksum is {digest}")
    items = data.items(recipe)
    shown, held = ([item for item in items if item.held_back == side] for side in (False, True))
    if not (shown and held):
        raise ElmError("The sources are too few to train on some apps and hold others back")
    with workshop(out, {"base": str(start or base or recipe.base), "data_sha256": digest}) as folder:
        origin = start or _pretrained(base or recipe.base, None if base else recipe.revision)
        torch.manual_seed(recipe.seed)
        network = restore(origin) if start else from_bert(origin)
        shutil.copyfile(origin / "tokenizer.json", folder / "tokenizer.json")
        typesetter = Typesetter(Vocabulary(folder / "tokenizer.json", folds_codes=settings.folds_codes), settings)
        curve = Curve(folder / "curve.json", network, held_batches(held, typesetter), past.get("tokens", 0), report)
        begun = Progress(seen=drawn(shown, past.get("draws", 0)))
        done = train_reader(
            network,
            shown,
            typesetter,
            _schedule(recipe, stage, minutes, start),
            folder / CHECKPOINT,
            report,
            begun,
            curve.watch,
        )
        curve.add(done)
        export(network, folder)
        save_choosers(folder, fit_choosers(folder, settings, held, recipe.fitting_share, report))
        facts = {"base": past.get("base") or base or recipe.base, "rows": Counter(item.source for item in items)}
        facts |= {
            "data_sha256": digest,
            "stages": past.get("stages", 0) + 1,
            "tokens": past.get("tokens", 0) + done.tokens,
        }
        facts |= {"draws": done.seen.total(), "held_back_loss": past.get("held_back_loss", {}) | curve.points}
        write_manifest(folder, Manifest(settings, {}), facts)
    (out / "curve.json").unlink()


def _schedule(recipe: Recipe, stage: Stage, minutes: float | None, start: Path | None) -> Schedule:
    limit = minutes or (10 if stage.tokens == float("inf") else float("inf"))
    shared = recipe.model_dump(include={"seed", "batch_tokens", "batches", "loaders", "half"})
    erring = Erring(start, recipe.mistakes_share) if start else None
    return Schedule(stage.tokens, limit, rate=stage.rate, decay=stage.decay, erring=erring, **shared)


def held_batches(held: Sequence[Item], typesetter: Typesetter) -> list[Batch]:
    some = random.Random(0).sample(held, len(held))
    steps = Steps(some, typesetter, Counter(), 0, Schedule.batch_tokens, Schedule.batches)
    return [batch for step in islice(steps, min(CURVE_STEPS, 1 + len(held) // 100)) for batch in step.batches]


def held_back_loss(network: Network, batches: Sequence[Batch]) -> float:
    """Return the loss for each pass."""
    device = network.words.weight.device
    tensors = ({name: torch.as_tensor(array, device=device) for name, array in batch.items()} for batch in batches)
    with torch.no_grad():
        terms = list(map(partial(losses, network, is_half=half_is_faster(device)), tensors))
    return round(sum(term.item() for own in terms for term in own.values()) / sum(len(b["rows"]) for b in batches), 3)


class Curve:
    """The held-back loss against tokens, kept in a file so that it outlives an interruption."""

    def __init__(self, path: Path, network: Network, batches: list[Batch], before: int, report: Report) -> None:
        self.path, self.network, self.batches, self.before, self.report = path, network, batches, before, report
        self.points: dict[str, float] = json.loads(path.read_bytes()) if path.exists() else {}

    def watch(self, done: Progress) -> None:
        last = max(map(int, self.points), default=self.before)
        if (self.before + done.tokens) // CURVE_TOKENS > last // CURVE_TOKENS:
            self.add(done)

    def add(self, done: Progress) -> None:
        loss = self.points[str(self.before + done.tokens)] = held_back_loss(self.network, self.batches)
        self.path.write_text(json.dumps(self.points), encoding="utf-8")
        self.report(f"Held-back loss after {self.before + done.tokens:,} tokens: {loss}")


def _pretrained(base: str, revision: str | None) -> Path:
    if Path(base).is_dir():
        return Path(base)
    return Path(
        snapshot_download(
            base, revision=revision, allow_patterns=["config.json", "model.safetensors", "tokenizer.json"]
        )
    )
