"""Makes the decisions of a run. Much of a decision is Python, so the embedded judge gets a process for each core."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from elm import Decision, Selector
from elm._rows import once_per_app
from elm.bench._files import Row
from elm.bench._subjects import Elm
from elm.handlers._bfcl_memory import memory_step, store_among
from elm.handlers.bfcl import NOW, TIMEZONE, Decoded

Timed = tuple[Decision | list[Decoded] | str, float]
Decide = Callable[[list[Row], list[Row]], Timed]


def end_after(wait_for_parent: Callable[[], object]) -> None:
    """Leave Ctrl-C to the parent process, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        wait_for_parent()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Decider:
    """Decides with one judge, under the benchmark's clock."""

    def __init__(self, subject: Elm) -> None:
        options = subject.options()
        self._judge = options["judge"]
        self._selector = once_per_app(partial(Selector, **options))

    def __call__(self, tools: list[Row], messages: list[Row]) -> Timed:
        start = time.perf_counter()
        if store := store_among(tools):
            return memory_step(store, messages, self._judge), time.perf_counter() - start
        decision = self._selector(tools).decide(messages, now=NOW, timezone=TIMEZONE)
        return decision, time.perf_counter() - start


_decider: Decider
"""Set once in each worker process, and never in the main one."""


def _start_worker(subject: Elm) -> None:
    global _decider
    if parent := multiprocessing.parent_process():
        end_after(parent.join)
    _decider = Decider(subject)


def _decide_in_worker(tools: list[Row], messages: list[Row]) -> Any:
    return _decider(tools, messages)


def _submit(pool: ProcessPoolExecutor, tools: list[Row], messages: list[Row]) -> Any:
    return pool.submit(_decide_in_worker, tools, messages).result()


@contextmanager
def deciding(subject: Elm, workers: int) -> Iterator[tuple[Decide, int]]:
    """Yield a thread-safe way to decide, and how many threads keep it busy."""
    if workers == 1 or not subject.is_local():
        yield Decider(subject), workers
        return
    # Spawned, not forked: a worker then carries none of the runner's 300 MB of imports.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _start_worker, (subject,)) as pool:
        yield partial(_submit, pool), 2 * workers
