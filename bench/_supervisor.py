"""Runs one step of the runner in its own process, and watches its rows and memory."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from elm.bench._files import BenchError, official_file, reading
from elm.bench._runner import LOG, WRITE_FAULTS, Job
from elm.bench._subjects import Control

MAX_CRASHES = 20
"""With this many, something is broken, and going on would only spend time or money."""
CRASH = b'"traceback": "'
POLL_SECONDS = 0.25
COMMAND = (sys.executable, "-P", "-c", "from elm.bench._runner import main; main()")
# The runner's own command line sets these thread limits too.
ENVIRONMENT = {"TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYTHONUTF8": "1"}


class Supervisor:
    def __init__(self, job: Job, show: Callable[[str, int], None]) -> None:
        self.seconds: dict[str, float] = {}
        self.peak_bytes = 0
        self._job = job
        self._show = show
        self._offsets = {official_file(job.root, "result", job.subject.name, name): 0 for name in job.ids}
        self._rows = self._crashes = 0

    def run(self, step: Callable[[Job], None]) -> None:
        """Return when the step has finished, or has been stopped for crashing. Raise if its process fails."""
        started = time.monotonic()
        log = self._job.root / LOG
        environment = {**os.environ, **ENVIRONMENT, "BFCL_PROJECT_ROOT": str(self._job.root)}
        with reading(log), log.open("ab") as output:
            process = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment)
        try:
            assert process.stdin
            with suppress(BrokenPipeError):  # It could not start, and its exit code and log say why.
                pickle.dump((step, self._job), process.stdin)
                process.stdin.flush()
            while process.poll() is None and self._crashes < MAX_CRASHES:
                time.sleep(POLL_SECONDS)
                self.measure()
                if not self.seconds:  # Rows appear in the first step only; the second sorts the files.
                    self._count()
                self._show(step.__name__, self._rows)
            failed = process.returncode
        finally:
            with suppress(BrokenPipeError), process:
                process.kill()
            self._hide_key()
        self.seconds[step.__name__] = round(time.monotonic() - started, 1)
        if failed in WRITE_FAULTS:
            cause = os.strerror(WRITE_FAULTS[failed])
            raise BenchError(f"Could not write to {self._job.root}: {cause}. Once it can, the same command goes on")
        if failed:
            last = log.read_text(errors="replace").strip().rpartition("\n")[2]
            categories = ", ".join(self._job.ids)
            raise BenchError(f"The runner's {step.__name__} step failed ({failed}) on {categories}: {last} See {log}")

    def measure(self) -> None:
        with suppress(psutil.NoSuchProcess):
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            # Between fork and exec a child shows its parent's memory, and its command line, as its own.
            own = [p for p in family if p is family[0] or p.cmdline() != psutil.Process(p.ppid()).cmdline()]
            self.peak_bytes = max(self.peak_bytes, sum(process.memory_info().rss for process in own))

    def _count(self) -> None:
        for path, offset in self._offsets.items():
            if path.exists() and path.stat().st_size > offset:
                with path.open("rb") as file:
                    file.seek(offset)
                    lines, end, _ = file.read().rpartition(b"\n")
                self._offsets[path] += len(lines + end)
                self._rows += (lines + end).count(b"\n")
                self._crashes += lines.count(CRASH)

    def _hide_key(self) -> None:
        """Servers quote a refused key in their errors, and the runner writes those errors down."""
        subject = self._job.subject
        if isinstance(subject, Control) and subject.key:
            conversations = self._job.root.glob("result/**/*_prereq_result.json")
            for path in filter(lambda path: path.exists(), (self._job.root / LOG, *self._offsets, *conversations)):
                lines = path.read_bytes().split(b"\n")
                is_log = path.name == LOG
                hidden = [
                    line.replace(subject.key.encode(), b"***") if is_log or CRASH in line else line for line in lines
                ]
                if hidden != lines:
                    with reading(path):
                        path.write_bytes(b"\n".join(hidden))
