"""Ends a decision that nobody waits for any more. A thread cannot be stopped from outside, so the work asks."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextmanager
def stopped_by(stop: threading.Event | None) -> Iterator[None]:
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def checkpoint() -> None:
    """Call this before anything slow."""
    if (stop := _stop.get()) and stop.is_set():
        raise CancelledError
