"""Opens an ONNX model on the processor."""

import ctypes
import os
from pathlib import Path
from typing import Any
from weakref import WeakSet

MAX_THREADS = 4


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Session:
    """An onnxruntime session that a forked child can go on using."""

    def __init__(self, path: Path, threads: int | None) -> None:
        self._path, self._threads = path.resolve(), threads
        self._opened: Any = _open(self._path, threads)
        self.shapes = {given.name: given.shape for given in self._opened.get_inputs()}
        _sessions.add(self)

    def run(self, inputs: dict[str, Any]) -> Any:
        if self._opened is None:
            self._opened = _open(self._path, self._threads)
        return self._opened.run(None, inputs)

    def abandon(self) -> None:
        """Freeing a session joins its threads. A child has none of them and would wait for ever, so it never does."""
        if self._opened is not None:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._opened))
            self._opened = None


def _open(path: Path, threads: int | None) -> Any:
    import onnxruntime

    options, wanted = onnxruntime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
    # Never 0, under which onnxruntime pins a thread to every core of the machine.
    threads = threads or (int(wanted) if wanted.isdecimal() else 0) or MAX_THREADS
    options.intra_op_num_threads = min(threads, usable_cores())
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # Every input has another length.
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _abandon_sessions() -> None:
    for session in _sessions:
        session.abandon()


_sessions: WeakSet[Session] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_sessions)
