"""One route of a server that the user named: time-outs, retries, a bound on concurrency, and a cache."""

import hashlib
import ipaddress
import json
import os
import random
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from elm._errors import JudgeError
from elm._stopping import checkpoint

if TYPE_CHECKING:
    import httpx
    from pydantic import BaseModel

Shape = TypeVar("Shape", bound="BaseModel")
T = TypeVar("T")

FIRST_WAIT, LONGEST_WAIT = 0.5, 5.0
LONGEST_RETRY_AFTER = 60.0
MAX_REPLY_BYTES = 16 * 2**20
SHOWN_CHARACTERS = 400


@dataclass(frozen=True, kw_only=True)
class Connection:
    """How a remote judge or a generator is reached. None of it changes an answer."""

    timeout: float = 60.0
    """Seconds that one attempt may wait for the server."""
    retries: int = 2
    """Further attempts after a time-out, a broken connection or a busy server."""
    concurrency: int = 4
    """Requests under way at once, over all threads that share the judge or generator."""
    cache: str | os.PathLike[str] | None = None
    """A folder in which to keep replies, so that no request is paid for twice."""

    def __post_init__(self) -> None:
        if not 0 < self.timeout < float("inf") or self.retries < 0 or self.concurrency < 1:
            raise JudgeError("Expected a timeout above 0, retries from 0 and concurrency from 1")


class Endpoint:
    """Posts JSON to one URL. Threads may share it."""

    def __init__(self, base: str, route: str, key: str | None, connection: Connection | None = None) -> None:
        self.url = _checked(base).rstrip("/").removesuffix(route) + route
        self.connection = connection or Connection()
        self._key = (key or "").strip()
        # The HTTP library would quote a header that it cannot send.
        if not (self._key.isascii() and self._key.isprintable()):
            raise JudgeError(f"The key for {self.url} has characters that cannot be sent in a header")
        self._slots = threading.BoundedSemaphore(self.connection.concurrency)
        self._lock = threading.Lock()
        self._opened: httpx.Client | None = None

    def post(self, body: Mapping[str, Any], shape: type[Shape], read: Callable[[Shape], T]) -> T:
        """Return what `read` makes of the reply. It raises `ValueError` on a bad one, which is then not kept."""
        content = json.dumps(body).encode()
        file = self._file(content)
        if file:
            with suppress(OSError, ValueError):  # A damaged entry is a miss.
                return read(shape.model_validate_json(file.read_bytes()))
        with self._slots:
            raw = self._send(content)
        try:
            reply = shape.model_validate_json(raw)
            result = read(reply)
        except ValueError as error:
            problem = f"gave a reply that cannot be used: {_reason(error)}"
        else:
            if file:
                _store(file, reply.model_dump_json())
            return result
        raise self._error(problem)  # Outside the handler, so that it carries no exception that quotes the reply.

    def _file(self, content: bytes) -> Path | None:
        if self.connection.cache is None:
            return None
        name = hashlib.sha256(self.url.encode() + b"\n" + content).hexdigest()
        return Path(self.connection.cache, name[:2], f"{name[2:]}.json")

    @property
    def _client(self) -> "httpx.Client":
        import httpx

        with self._lock:
            if self._opened is None:
                self._opened = httpx.Client(
                    headers={"content-type": "application/json"}
                    | ({"authorization": f"Bearer {self._key}"} if self._key else {}),
                    timeout=self.connection.timeout,
                    limits=httpx.Limits(max_connections=None),
                    # A proxy in the environment must not carry off what was meant for this machine.
                    trust_env=not is_loopback(urlsplit(self.url).hostname or "", or_unspecified=True),
                )
                weakref.finalize(self, self._opened.close)
            return self._opened

    def _send(self, content: bytes) -> bytes:
        import httpx

        for attempt in range(self.connection.retries + 1):
            checkpoint()
            wait = min(FIRST_WAIT * 2 ** min(attempt, 16), LONGEST_WAIT) * random.uniform(0.75, 1)
            try:
                response, raw = self._attempt(content)
            except httpx.TimeoutException:
                problem = f"did not answer within {self.connection.timeout:g} s"
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = f"could not be reached: {str(error) or type(error).__name__}"
            else:
                status, trace = response.status_code, response.headers.get("x-typesafe-request-id")
                if response.is_success:
                    return raw
                problem = f"answered {status}{f' (request {trace})' if trace else ''}: {_complaint(raw)}"
                if status not in (408, 429) and (status < 500 or status == 501):  # 501: the model cannot do this.
                    break
                wait = _retry_after(response.headers, wait)
                if wait > LONGEST_RETRY_AFTER:
                    problem = f"asked for a wait of {wait:.0f} s and {problem}"
                    break
            if attempt < self.connection.retries:
                time.sleep(wait)
        raise self._error(problem, f" (tried {attempt + 1} times)" if attempt else "")

    def _attempt(self, content: bytes) -> tuple["httpx.Response", bytes]:
        import httpx

        # The library times each read alone, which a trickle of bytes would never exceed.
        deadline, raw = time.monotonic() + self.connection.timeout, bytearray()
        with self._client.stream("POST", self.url, content=content) as response:
            for part in response.iter_bytes():
                raw += part
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                if len(raw) > MAX_REPLY_BYTES:
                    raise self._error(f"gave a reply of more than {MAX_REPLY_BYTES // 2**20} MiB")
        return response, bytes(raw)

    def _error(self, problem: str, ending: str = "") -> JudgeError:
        if self._key:  # Servers quote the key that they refuse.
            problem = problem.replace(self._key, "[key]")
        line = "".join(filter(str.isprintable, " ".join(problem.split())[:SHOWN_CHARACTERS]))
        return JudgeError(f"{self.url} {line}{ending}")


def amended(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request with the user's own fields. None removes a field."""
    return {key: value for key, value in {**body, **extra}.items() if value is not None}


def _checked(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isprintable() and not (set(url) & set(" ?#") or "@" in parts.netloc)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return url
    # The URL is not quoted, since what is wrong with it may be a password.
    raise JudgeError("A server's URL should look like http://127.0.0.1:8080/v1, with no password or query in it")


def is_loopback(host: str, *, or_unspecified: bool = False) -> bool:
    """An unspecified address, such as 0.0.0.0, means this machine to a client, but every interface to a server."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or (or_unspecified and address.is_unspecified)


def _retry_after(headers: Mapping[str, str], otherwise: float) -> float:
    from email.utils import parsedate_to_datetime

    readings: tuple[tuple[str, Callable[[str], float]], ...] = (
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("retry-after", float),
        ("retry-after", lambda text: parsedate_to_datetime(text).timestamp() - time.time()),
    )
    for name, read in readings:
        with suppress(KeyError, ValueError, OverflowError):
            return max(0.0, read(headers[name]))
    return otherwise


def _complaint(raw: bytes) -> str:
    """Return the message in an error's body, under whichever keys this server keeps it."""
    found: Any = raw.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        found = json.loads(found)
    while isinstance(found, dict | list):
        parts = found if isinstance(found, list) else [found.get(key) for key in ("detail", "error", "message", "msg")]
        found = next(filter(None, parts), "")
    return str(found) or "no reason given"


def _reason(error: ValueError) -> str:
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}"


def _store(file: Path, text: str) -> None:
    """Write a whole entry or none, readable by its owner only: a reply can quote the conversation."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            draft.write(text.encode())
        Path(draft.name).replace(file)
    except OSError as error:
        raise JudgeError(f"The cache in {file.parent.parent} cannot be written: {error.strerror}") from error
