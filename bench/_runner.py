"""The unmodified runner's two steps. Each needs a fresh process, since its simulated APIs live in module globals."""

import errno
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from elm.bench._dataset import MEMORY
from elm.bench._files import Row, official_file
from elm.bench._memory import VECTOR, fill_stores, load_encoder
from elm.bench._subjects import Control, Subject
from elm.bench._workers import Decide, deciding, end_after

LOG = "runner.log"
CONTROL_TIMEOUT = 300.0
WRITE_FAULTS = dict(enumerate((errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO), 100))
"""By the exit code that stands for each."""


@dataclass(frozen=True)
class Job:
    root: Path
    subject: Subject
    ids: Mapping[str, Sequence[str]]
    """By category."""
    workers: int
    partial: bool


def generate(job: Job) -> None:
    """Append a row for each of the job's entries that has none."""
    from bfcl_eval._llm_response_generation import collect_test_cases, generate_results
    from bfcl_eval.utils import load_dataset_entry

    if VECTOR in job.ids:
        load_encoder()
    with ExitStack() as stack:
        subject = job.subject
        decide, threads = (
            (_no_deciding, job.workers)
            if isinstance(subject, Control)
            else stack.enter_context(deciding(subject, job.workers))
        )
        _register(subject, decide)
        # The runner's own way to run a subset, `run_ids`, rewrites a whole result file after every row.
        arguments = SimpleNamespace(
            result_dir=job.root / "result",
            temperature=Control.temperature,
            num_threads=threads,
            run_ids=False,
            allow_overwrite=False,
            include_input_log=False,
            exclude_state_log=True,
        )

        def complete(category: str, entries: list[Row], *, but: Collection[str] = ()) -> None:
            pending = collect_test_cases(arguments, subject.name, [category], entries)
            if pending := [entry for entry in pending if entry["id"] not in but]:
                generate_results(arguments, subject.name, pending)

        for category, ids in job.ids.items():
            wanted = set(ids)
            if category in MEMORY:
                results = official_file(job.root, "result", subject.name, category)
                fill_stores(results, load_dataset_entry(category), wanted, partial(complete, category, but=wanted))
            complete(category, [entry for entry in load_dataset_entry(category) if entry["id"] in wanted])


def evaluate(job: Job) -> None:
    """Write the score files of the job's categories, and the runner's CSV summaries."""
    from bfcl_eval.eval_checker.eval_runner import main
    from bfcl_eval.utils import sort_file_content_by_id

    _register(job.subject, _no_deciding)
    for category in job.ids:
        sort_file_content_by_id(official_file(job.root, "result", job.subject.name, category))
    main([job.subject.name], list(job.ids), None, None, partial_eval=job.partial)


def main() -> None:
    """Take a step and its job from standard input, and end as soon as the supervisor's end of that pipe closes."""
    step, job = pickle.load(sys.stdin.buffer)
    end_after(partial(os.read, 0, 1))
    # The runner writes rows in a thread, and goes on without it if a write fails.
    threading.excepthook = lambda failure: _end(failure.exc_value)
    try:
        step(job)
    except OSError as error:
        _end(error)


def _end(error: BaseException | None) -> NoReturn:
    """The exit code carries a failed write's cause, since a full disk takes no log either."""
    with suppress(OSError):
        traceback.print_exception(error)
        sys.stderr.flush()
    os._exit(next((code for code, known in WRITE_FAULTS.items() if getattr(error, "errno", None) == known), 1))


def _no_deciding(tools: Any, messages: Any) -> NoReturn:
    raise RuntimeError("This handler only decodes stored results")


def _register(subject: Subject, decide: Decide) -> None:
    from bfcl_eval.constants.model_config import MODEL_CONFIG_MAPPING, ModelConfig

    from elm.handlers._bfcl_handler import ElmHandler

    handler: Callable[..., Any] = (
        partial(_control_handler, subject) if isinstance(subject, Control) else partial(ElmHandler, decide=decide)
    )
    MODEL_CONFIG_MAPPING[subject.name] = ModelConfig(
        model_name=subject.name,
        display_name=subject.name,
        url="",
        org="",
        license="",
        model_handler=handler,
        is_fc_model=True,
        underscore_to_dot=isinstance(subject, Control),
    )


def _control_handler(control: Control, **arguments: Any) -> Any:
    from bfcl_eval.model_handler.api_inference.openai_completion import OpenAICompletionsHandler

    # The handler's client reads these. A key that was meant for OpenAI must not reach another server.
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]
    os.environ.update(OPENAI_BASE_URL=control.url, OPENAI_API_KEY=control.key or "none")
    handler = OpenAICompletionsHandler(**arguments)
    handler.client = handler.client.with_options(timeout=CONTROL_TIMEOUT)
    # Only now: the constructor makes the name part of a Python variable, where a name like "7b+x" passes wrong answers.
    handler.model_name = control.model
    return handler
