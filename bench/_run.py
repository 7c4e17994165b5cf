"""An official run: choose the entries, keep what is still valid, generate, check, evaluate and record."""

import json
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from elm import Selector
from elm._rows import once_per_app
from elm.bench import _runner
from elm.bench._dataset import MEMORY, MULTI_TURN, load, select
from elm.bench._files import (
    BenchError,
    Row,
    numbered_rows,
    one_line,
    reading,
    some,
    stages_file,
    whole_rows,
    write_rows,
    write_text,
)
from elm.bench._manifest import NAME, Manifest, Origin, Part, Timing, current_origin, machine, read_manifest
from elm.bench._memory import memory_stages, runnable
from elm.bench._official import locate, read_category
from elm.bench._stages import Candidates, find_stages
from elm.bench._subjects import Elm, Subject
from elm.bench._verdicts import exact, same
from elm.handlers.bfcl import NOW, TIMEZONE

PAGE = "report.html"
OWN_FILES = (NAME, "result", "score", "stages", _runner.LOG, PAGE)
Progress = Callable[[str, int, int], None]
"""Called with the step's name, the rows done and the rows in all."""


@dataclass(frozen=True)
class Selection:
    categories: Sequence[str]
    split: str
    sample: int | None
    """Entries for each category."""
    seed: int
    exclude: Sequence[Path]
    """Earlier runs, whose entries are not drawn again."""


def run_benchmark(
    root: Path,
    subject: Subject,
    selection: Selection,
    *,
    workers: int,
    progress: Progress,
    notify: Callable[[str], None],
) -> None:
    """Leave a scored run in `root`, or raise. The same call again goes on from where this one stopped."""
    origin = current_origin(subject)
    from filelock import FileLock, Timeout  # Comes with the runner.

    root = root.resolve()
    if root in (path.resolve() for path in selection.exclude):
        raise BenchError("A run cannot exclude its own entries; give the new sample another --root")
    ids, parts = _choose(replace(selection, categories=runnable(selection.categories, notify)))
    with reading(root):
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise BenchError(f"Another run is writing to {root}") from error
    try:
        manifest = _open(root, origin, notify)
        pending = {name: ids[name] for name in ids if not _is_finished(root, manifest, name, ids[name])}
        if not pending:
            notify("Every entry was already run with this code, model and settings.")
            return
        if sum(map(len, pending.values())) < 2:
            raise BenchError("The runner cannot evaluate a single entry; run at least two")
        if narrowed := [name for name in pending if _scored_ids(root, manifest, name) - set(ids[name])]:
            _copy_to_previous(root)
            notify(f"Replacing the entries of {some(narrowed)}. The earlier run is now in {root / 'previous'}")
        with reading(root):
            _remove(root / PAGE)
        reused = sum(_prepare(root, manifest, name, pending[name], parts[name]) for name in pending)
        manifest.save(root)
        is_partial = any(len(pending[name]) < len(load(name)) for name in pending)
        _complete(_runner.Job(root, subject, pending, workers, is_partial), manifest, reused, progress)
    finally:
        lock.release()


def _choose(selection: Selection) -> tuple[dict[str, list[str]], dict[str, Part]]:
    earlier = [locate(path) for path in selection.exclude]
    draw: Row = {"split": selection.split, "sample": selection.sample, "seed": selection.seed}
    ids, parts = {}, {}
    for name in selection.categories:
        files = (
            file for root, model in earlier for file in (root / "result" / model).rglob(f"*_v4_{name}_result.json")
        )
        excluded = {str(row.get("id")) for file in files for _, row in numbered_rows(file)}
        ids[name] = select(name, **draw, excluded=excluded)
        parts[name] = Part(**draw, entries=len(ids[name]), excluded=len(excluded))
    return ids, parts


def _open(root: Path, origin: Origin, notify: Callable[[str], None]) -> Manifest:
    """Return the manifest to go on with. A run of another origin moves to `previous/`, and none of it is reused."""
    manifest = read_manifest(root)
    if manifest is None:
        if any(root.glob("result/*")) or any(root.glob("score/*")):
            raise BenchError(f"{root} holds results that `elm bench run` did not make; choose another --root")
        return Manifest(origin=origin)
    if manifest.compact:
        raise BenchError(f"{root} holds an exported run; choose another --root")
    changed = [key for key, value in origin if value != getattr(manifest.origin, key)]
    if not changed:
        return manifest
    # A run that scored nothing, such as one with a mistyped URL, must not push out the last good one.
    kept = any(part.checksums for part in manifest.categories.values())
    previous = root / "previous"
    with reading(root):
        for name in reversed(OWN_FILES):  # The manifest goes last, so that an interrupted move is made again.
            if (root / name).exists():
                _remove((previous if kept else root) / name)
                if kept:
                    previous.mkdir(exist_ok=True)
                    (root / name).replace(previous / name)
    notify(f"Starting afresh (changed: {', '.join(changed)})." + f" The earlier run is now in {previous}" * kept)
    return Manifest(origin=origin)


def _scored_ids(root: Path, manifest: Manifest, category: str) -> set[str]:
    part = manifest.categories.get(category)
    return set(whole_rows(manifest.files(root, category)["result"])) if part and part.checksums else set()


def _copy_to_previous(root: Path) -> None:
    """Copy the whole run. A copy that fails leaves both the run and the one before it as they were."""
    scratch = root / "previous.part"
    with reading(scratch):
        _remove(scratch)
        scratch.mkdir()
        for path in filter(Path.exists, (root / name for name in OWN_FILES)):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, scratch / path.name)
        for name in OWN_FILES:
            _remove(root / "previous" / name)
        (root / "previous").mkdir(exist_ok=True)
        for path in scratch.iterdir():
            path.replace(root / "previous" / path.name)
        scratch.rmdir()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def _is_finished(root: Path, manifest: Manifest, category: str, ids: Sequence[str]) -> bool:
    part = manifest.categories.get(category)
    if part is None or not part.checksums or manifest.altered(root, category):
        return False
    return set(whole_rows(manifest.files(root, category)["result"])) == set(ids)


def _prepare(root: Path, manifest: Manifest, category: str, ids: Sequence[str], part: Part) -> int:
    """Keep only a category's reusable rows, and return how many there are. Crashes are tried again."""
    files = manifest.files(root, category)
    trusted = category in manifest.categories and files["result"] not in manifest.altered(root, category)
    rows = whole_rows(files["result"]) if trusted else {}
    kept = [rows[name] for name in ids if name in rows and "traceback" not in rows[name]]
    write_rows(files["result"], kept)
    files["score"].unlink(missing_ok=True)
    files["stages"].unlink(missing_ok=True)
    manifest.categories[category] = part
    return len(kept)


def _complete(job: _runner.Job, manifest: Manifest, reused: int, progress: Progress) -> None:
    from elm.bench._supervisor import Supervisor  # Needs the `bfcl` extra.

    started = datetime.now(UTC).isoformat(timespec="seconds")
    total = sum(map(len, job.ids.values()))
    supervisor = Supervisor(job, lambda step, rows: progress(step, rows, total))
    supervisor.run(_runner.generate)
    _check_rows(job, manifest)
    supervisor.run(_runner.evaluate)
    progress("explain", total, total)
    explaining = time.monotonic()
    for category in job.ids:
        _explain(job, category)
        manifest.seal(job.root, category)
        supervisor.measure()
    manifest.timings.append(
        Timing(
            started=started,
            categories=list(job.ids),
            generated=total - reused,
            reused=reused,
            workers=job.workers,
            seconds=supervisor.seconds | {"explain": round(time.monotonic() - explaining, 1)},
            peak_memory_mb=round(supervisor.peak_bytes / 1e6),
            machine=machine(),
        )
    )
    manifest.save(job.root)


def _check_rows(job: _runner.Job, manifest: Manifest) -> None:
    """Raise on a crash or a missing row: the runner itself exits 0, and would score a crash as a refusal."""
    crashes: dict[str, str] = {}
    absent: list[str] = []
    for category, ids in job.ids.items():
        rows = whole_rows(manifest.files(job.root, category)["result"])
        crashes |= {name: str(row["result"]) for name, row in rows.items() if "traceback" in row}
        absent += [name for name in ids if name not in rows]
    problems = []
    if crashes:
        first = one_line(next(iter(crashes.values())))
        problems.append(f"{len(crashes)} entries crashed: {some(crashes)}. The first said: {first}")
    if absent:
        problems.append(f"{len(absent)} entries have no row: {some(absent)}")
    if problems:
        raise BenchError(
            f"{'. '.join(problems)}. Nothing was scored; the same command retries them. See {job.root / _runner.LOG}"
        )


def _explain(job: _runner.Job, category: str) -> None:
    """Check the score file, and record the stage of each fault now, while the code is the code that was run."""
    items = {item.id: item for item in load(category)}
    entries = list(read_category(job.root, job.subject.name, category, items, []))
    if not isinstance(job.subject, Elm):
        return
    selector_for = once_per_app(partial(Selector, judge=job.subject.options()["judge"]))
    stages: dict[str, Mapping[str, str]] = {}
    for entry in entries:
        if not entry.failure:
            continue
        if category in MEMORY:
            stages[entry.id] = memory_stages(job.root, job.subject.name, items[entry.id], entry.failure)
        else:
            candidates = partial(_candidates, selector_for, items[entry.id].tools, entry.messages)
            stages[entry.id] = find_stages(entry.failure, candidates, exact if category in MULTI_TURN else same)
    write_text(stages_file(job.root, category), json.dumps(stages) + "\n")


def _candidates(
    selector_for: Callable[[Any], Selector], tools: Sequence[Row], messages: Sequence[Row], name: str, **options: Any
) -> Candidates:
    return selector_for(tools).candidates(messages, name, now=NOW, timezone=TIMEZONE, **options)
