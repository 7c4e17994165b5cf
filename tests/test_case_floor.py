"""The shipped judge on the evaluation cases, at the library's defaults, and on the manual's first examples."""

import json
import re
from pathlib import Path

import pytest
from command import elm_json

ROOT = Path(__file__).parent.parent
FLOORS = json.loads((ROOT / "results" / "floor.json").read_text())["cases"]


@pytest.mark.parametrize("name", FLOORS)
def test_the_cases_are_no_worse_than_the_recorded_floor(name, tmp_path):
    options = "--threshold", "default", "--html", tmp_path / "report.html"
    calls = elm_json("eval", ROOT / "tests" / "cases" / f"{name}.jsonl", *options)["total"]["calls"]
    assert calls["right"] >= FLOORS[name]["right"]
    assert calls["wrong"] <= FLOORS[name]["wrong"]
    assert calls["harmful"] <= FLOORS[name]["harmful"]


def test_the_quick_start_gives_what_it_says():
    code, names = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "quickstart.md").read_text(), re.S)), {}
    exec(code, names)
    claims = re.findall(r"^(answer\(.*\))  # (.*)", code, re.M)
    assert len(claims) == 4
    assert [eval(call, names) for call, _ in claims] == [eval(said) for _, said in claims]
