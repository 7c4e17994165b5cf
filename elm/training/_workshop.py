"""The folder in which a model is made."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from elm._errors import ElmError

CHECKPOINT = "checkpoint.pt"


@contextmanager
def workshop(out: Path, inputs: Mapping[str, Any]) -> Iterator[Path]:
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
