"""ELM's own responses and the upstream's items, kept so that a later request can point at them by id."""

import hashlib
import json
import sqlite3
import threading
import time
import zlib
from pathlib import Path
from typing import Any

from elm import ElmError
from elm.handlers._chat import Json
from elm.handlers._responses import OWN, input_items, item_type

KEPT_SECONDS = 24 * 3600
KEPT_BYTES = 256 * 2**20
SCHEMA = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS kept (upto INTEGER PRIMARY KEY, id TEXT UNIQUE, time REAL, body BLOB);
CREATE INDEX IF NOT EXISTS by_time ON kept (time);
"""
"""`upto` counts the bytes of all entries ever kept, up to and including this one."""
TOTAL = "(SELECT coalesce(max(upto), 0) FROM kept)"


def is_own(name: Any) -> bool:
    return isinstance(name, str) and name.isascii() and name.partition(OWN)[0] in ("resp", "fc", "msg")


def _their_name(name: Any, client: str) -> str:
    """The upstream shows an item only to the key that made it, and so must ELM."""
    return hashlib.sha256(json.dumps([client, name]).encode()).hexdigest()


class Chains:
    """Processes that name the same file share it. Without one, what is kept ends with the process."""

    def __init__(self, file: Path | None = None) -> None:
        self._lock = threading.Lock()
        try:
            if file and not file.exists():
                file.touch(0o600)
            elif file and file.is_file() and file.stat().st_mode & 0o077:
                file.chmod(0o600)
            self._db = sqlite3.connect(file or "", check_same_thread=False)
            self._db.executescript(SCHEMA)
            with self._db:
                self._drop_old()
        except (OSError, sqlite3.Error) as error:
            raise ElmError(f"Responses cannot be kept in {file}: {error}") from error

    def keep(self, response: Json, request: Json) -> None:
        entries = {item["id"]: item for item in response["output"]}
        entries[response["id"]] = {"input": input_items(request), "response": response}
        self._put(entries)

    def keep_theirs(self, response: Json, client: str) -> None:
        """Keep an upstream's items. Vercel's SDK sends back only their ids, on every later turn of a chat."""
        items = [item for item in response["output"] if item.get("id")]
        blank = {"type": "reasoning"}  # ELM reads none.
        self._put({_their_name(i["id"], client): blank if i["type"] == "reasoning" else i for i in items})

    def _put(self, entries: Json) -> None:
        rows = [(name, time.time(), zlib.compress(json.dumps(entry).encode(), 1)) for name, entry in entries.items()]
        with self._lock, self._db:
            self._db.executemany(f"REPLACE INTO kept VALUES ({TOTAL} + ?, ?, ?, ?)", [(len(r[2]), *r) for r in rows])
            self._drop_old()

    def _drop_old(self) -> None:
        self._db.execute(f"DELETE FROM kept WHERE upto < {TOTAL} - ?", [KEPT_BYTES])
        self._db.execute("DELETE FROM kept WHERE time < ?", [time.time() - KEPT_SECONDS])

    def find(self, name: Any) -> Json | None:
        return self._get(name) if is_own(name) else None

    def _get(self, name: str) -> Json | None:
        with self._lock:
            query = "SELECT body FROM kept WHERE id = ? AND time >= ?"
            row = self._db.execute(query, [name, time.time() - KEPT_SECONDS]).fetchone()
        return json.loads(zlib.decompress(row[0])) if row else None

    def forget(self, response: Json) -> None:
        with self._lock, self._db:
            self._db.executemany("DELETE FROM kept WHERE id = ?", [[e["id"]] for e in (response, *response["output"])])

    def resolved(self, request: Json) -> Json:
        """Return the request with ELM's own responses and items written out, and without their ids."""
        items, earlier = input_items(request), self.find(request.get("previous_response_id"))
        if earlier:
            items = [*earlier["input"], *earlier["response"]["output"], *items]
            request = {name: value for name, value in request.items() if name != "previous_response_id"}
        elif not any(is_own(item.get("id")) for item in items):
            return request
        return request | {"input": [self._written_out(item) for item in items]}

    def readable(self, request: Json, client: str) -> Json:
        """Return the request with the upstream's items written out, for ELM alone to read."""

        def whole(item: Json) -> Json:
            return (item_type(item) == "item_reference" and self._get(_their_name(item.get("id"), client))) or item

        return request | {"input": list(map(whole, input_items(request)))}

    def _written_out(self, item: Json) -> Json:
        whole = self.find(item.get("id")) if item_type(item) == "item_reference" else item
        if whole is None or not is_own(whole.get("id")):
            return item
        return {name: value for name, value in whole.items() if name != "id"}
