"""The files of a BFCL project root, read as data only."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from elm._errors import ElmError

Row = dict[str, Any]


class BenchError(ElmError):
    """A benchmark could not be run, or a run cannot be read."""


def official_file(root: Path, kind: str, model: str, category: str) -> Path:
    """Return where the runner keeps a category's `result` or `score` file."""
    group = next((prefix for prefix in ("live", "multi_turn") if category.startswith(prefix)), "non_live")
    if category.startswith("memory_"):
        group = f"agentic/memory/{category.removeprefix('memory_')}"
    return root / kind / model / group / f"BFCL_v4_{category}_{kind}.json"


def stages_file(root: Path, category: str) -> Path:
    return root / "stages" / f"{category}.json"


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Turn whatever goes wrong with a file's content into an error that names the place."""
    try:
        yield
    except OSError as error:
        raise BenchError(f"{where}: {error.strerror or error}") from error
    except json.JSONDecodeError as error:
        raise BenchError(f"{where}: not valid JSON ({error.msg}); was the file cut short or edited?") from error
    except KeyError as error:
        raise BenchError(f"{where}: {error} is missing") from error
    except (IndexError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise BenchError(f"{where}: unexpected content ({one_line(error, 200)})") from error


def numbered_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield the objects of a JSON Lines file with their line numbers."""
    with reading(path), path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            with reading(f"{path}, line {number}"):
                row = json.loads(line.decode("utf-8-sig"))
                if not isinstance(row, dict):
                    raise TypeError("expected a JSON object")
            yield number, row


def whole_rows(path: Path) -> dict[str, Row]:
    """Return the rows by id. A line that an interruption cut short is not a row."""
    rows = {}
    for line in path.read_bytes().split(b"\n") if path.exists() else ():
        with suppress(ValueError, LookupError, TypeError):
            row = json.loads(line)
            rows[row["id"]] = row
    return rows


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step, so that an interruption leaves the old one whole."""
    with reading(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_name(path.name + ".part")
        try:
            scratch.touch(path.stat().st_mode & 0o666 | 0o600 if path.exists() else 0o666)  # A private file stays so.
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


def checksum(*paths: Path) -> str:
    """Return the SHA-256 of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with reading(path):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def leaves(value: Any) -> Iterator[Any]:
    """Yield the scalars in JSON data, without its keys."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def one_line(message: object, most: int = 300) -> str:
    return " ".join(str(message).split())[:most]


def some(names: Iterable[str], most: int = 10) -> str:
    """Return the first few names, and how many follow."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")
