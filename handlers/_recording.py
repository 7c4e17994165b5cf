"""Appends labelled rows to a file that several processes share."""

import json
import mmap
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from elm import ElmError
from elm.handlers._chat import Json

OPENING = b'{"id": "recorded-'


class Recorder:
    """The file is opened for each row, so it may be moved away at any time."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, FileLock(f"{file}.lock", timeout=10, mode=0o600)
        if file.exists() and not file.is_file():
            raise ElmError(f"Rows cannot be recorded in {file}: it is not a plain file")
        self._append(b"")

    def write(self, row: Json) -> None:
        line = json.dumps({"id": f"recorded-{uuid.uuid4().hex[:12]}", **row}, ensure_ascii=False)
        self._append(line.encode(errors="backslashreplace") + b"\n")  # Half an emoji becomes its JSON escape.

    def _append(self, line: bytes) -> None:
        try:
            with self._lock, open(self._file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                self._file.chmod(0o600)
                _end_last_line(file)
                file.write(line)
        except OSError as error:
            raise ElmError(f"Rows cannot be recorded in {self._file}: {error.strerror or error}") from error


def _end_last_line(file: BinaryIO) -> None:
    """Remove a row that a crash cut short. Anything else that lacks its line end is someone's work, and gets one."""
    if not file.seek(0, os.SEEK_END):
        return
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.rfind(b"\n") + 1
        last = content[start:]
    is_cut = OPENING.startswith(last[: len(OPENING)])
    with suppress(ValueError):
        is_cut = not json.loads(last) and is_cut
    if not is_cut:
        file.write(b"\n")
    elif last:
        file.truncate(start)
