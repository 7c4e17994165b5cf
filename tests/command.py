"""Runs the installed `elm` command in this process."""

import io
import json
import os
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

from elm import ElmError

EXECUTABLE = Path(sys.executable).with_name("elm")
"""For a test that needs a process of its own."""
main = entry_points(group="console_scripts")["elm"].load()


def elm(*arguments, env=()):
    """Return a command's standard output, or raise the `ElmError` that ended it."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    with patch("sys.argv", ["elm", *map(str, arguments)]), patch.dict(os.environ, env), redirect_stdout(output):
        try:
            main()
        except SystemExit as ending:
            if isinstance(ending.__context__, ElmError):
                raise ending.__context__ from None
            assert not ending.code
    return output.buffer.getvalue().decode()


def elm_json(*arguments):
    return json.loads(elm(*arguments, "--json"))


def use_judge(monkeypatch, judge):
    """Put a scripted judge in the embedded one's place, which no option can do."""
    monkeypatch.setattr("elm._cli._options.EmbeddedJudge", lambda folder: judge)
