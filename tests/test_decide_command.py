"""`elm decide`, with the shipped judge."""

import json
import subprocess

import pytest
from command import EXECUTABLE
from oracle import function, user

TIMER = function("set_timer", ["minutes"], "Start a countdown timer.", minutes="integer")
CALLS = [{"name": "set_timer", "arguments": {"minutes": 120}}]


def elm(*arguments):
    return subprocess.run([EXECUTABLE, "decide", *arguments], capture_output=True, text=True, check=False)


def test_one_decision_shows_its_source(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps([TIMER]), encoding="utf-8-sig")
    lines = elm("--tools", tmp_path / "tools.json", "set a timer for 2 hours").stdout.splitlines()
    assert lines[0].startswith("call")
    assert lines[1] == 'set_timer {"minutes": 120}'
    assert "from '2 hours'" in lines[2]


def test_a_batch_goes_on_past_bad_rows(tmp_path):
    good = {"id": "good", "messages": [user("set a timer for 2 hours")], "tools": [TIMER]}
    rows = ["{cut", json.dumps({**good, "id": "zone", "timezone": "Mars"}), "", '{"id": 7}', json.dumps(good)]
    (tmp_path / "rows.jsonl").write_text("\r\n".join(rows))
    done = elm("--batch", tmp_path / "rows.jsonl")
    *bad, last = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert [(row["id"], list(row)) for row in bad] == [(name, ["id", "error"]) for name in (None, "zone", 7)]
    assert last == {**last, "id": "good", "outcome": "call", "calls": CALLS, "tool": None, "missing": []}


@pytest.mark.parametrize(("content", "cause"), [("[]".encode("utf-16"), "not UTF-8"), (b"[\n{,]", "line 2, column 2")])
def test_a_bad_tools_file_gets_one_line_with_the_cause(tmp_path, content, cause):
    (tmp_path / "tools.json").write_bytes(content)
    done = elm("--tools", tmp_path / "tools.json", "hello")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
