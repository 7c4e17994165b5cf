"""Opens an ONNX model on the processor."""

import os
from pathlib import Path
from typing import Any

MAX_THREADS = 4


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_session(path: Path, threads: int | None) -> Any:
    import onnxruntime

    options, wanted = onnxruntime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = threads or (int(wanted) if wanted.isdigit() else min(usable_cores(), MAX_THREADS))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # Every input has another length.
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
