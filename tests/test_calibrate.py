"""`elm calibrate`, with a scripted judge, and its statistics."""

import json
import random

import pytest
from oracle import Oracle, function, user
from typer.testing import CliRunner

from elm import ElmError, EmbeddedJudge, Selector
from elm._calibration import Bound, Trial, calibrated, request_digest, unseen_rows
from elm._cli import _calibrate, app
from elm._policy import Policy

TOOLS = [function(name, ["n"], n="integer") for name in ("get_a", "get_b", "get_c")]


def trial(confidence, is_right=True, name="t", destroys=False):
    return Trial(frozenset({name}), frozenset({name}), confidence, is_right, destroys)


# The fewest trials for each count of failures: the first n whose binomial tail is under 5%.
@pytest.mark.parametrize(
    ("precision", "wrong", "calls"), [(0.95, 0, 59), (0.95, 1, 93), (0.95, 2, 124), (0.99, 0, 299)]
)
def test_the_bound(precision, wrong, calls):
    bound = Bound(precision, 0.95)
    assert bound.holds(calls, wrong) and not bound.holds(calls - 1, wrong)
    assert wrong or bound.fewest == calls


def test_thresholds_seldom_promise_too_much():
    """Confidences are even over 0.8 to 1 and true, so calls from `t` on have the precision `(1 + t) / 2`."""
    rng, bound, found = random.Random(0), Bound(0.95, 0.95), []
    for _ in range(200):
        confidences = [rng.uniform(0.8, 1) for _ in range(600)]
        found.append(bound.threshold(trial(c, rng.random() < c) for c in confidences))
    assert sum(t is not None for t in found) > 120
    assert sum(t is not None and (1 + t) / 2 < 0.95 for t in found) <= 20


def test_thin_tools_are_tested_together_but_never_one_that_destroys():
    sizes = {"own": 30, "a": 15, "b": 15, "rare": 4, "wipe": 20}
    trials = [trial(0.9, True, name, name == "wipe") for name, size in sizes.items() for _ in range(size)]
    trials += [trial(0.9, n % 3 > 0, "poor") for n in range(60)]
    tools = calibrated(Policy(), trials, Bound(0.9, 0.95), Oracle({})).tools
    assert {name: own["evidence"]["bound"] for name, own in tools.items() if "threshold" in own} == {
        "own": "own",
        "a": "shared",
        "b": "shared",
    }


def row(name, n, label=None):
    return {
        "messages": [user(f"{name} {n}")],
        "tools": TOOLS,
        "calls": [{"name": name, "arguments": {"n": label or n}}],
    }


def run(tmp_path, rows, monkeypatch):
    judge = Oracle({f"{t['name']} {n}": [(t["name"], {"n": n})] for t in TOOLS for n in range(50)}, 0.8)
    monkeypatch.setattr(_calibrate, "make_judge", lambda engine: judge)
    (tmp_path / "rows").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = ["calibrate", str(tmp_path / "rows"), "--precision", "0.9", "--out", str(tmp_path / "policy")]
    return judge, CliRunner().invoke(app, command, catch_exceptions=False).stdout


def test_the_policy_that_is_written_does_what_the_report_says(tmp_path, monkeypatch):
    rows = [*(row("get_a", n) for n in range(10, 40)), *(row("get_b", n, 99) for n in range(10, 40))]
    rows += [row("get_c", 7)] * 40
    (tmp_path / "policy").write_text('{"tools": {"get_c": {"aliases": ["see"], "threshold": 0.1}}}')
    (tmp_path / "policy").chmod(0o600)
    judge, report = run(tmp_path, rows, monkeypatch)
    assert (tmp_path / "policy").stat().st_mode & 0o077 == 0
    assert all(words in report for words in ("39 repeats", "too many wrong", "too few calls", "answer 30 of these 61"))
    selector = Selector(TOOLS, judge=judge, policy=tmp_path / "policy")
    assert [selector.decide(row["messages"]).outcome for row in rows[:61]] == ["call"] * 30 + ["unsure"] * 31
    assert selector.tools[2].aliases == ("see",)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "has no rows"),
        ([{"messages": "hi", "tools": TOOLS}], "line 1: the row has no label"),
        ([row("get_a", 1), {"calls": []}], "line 2: Expected a string or a list"),
        ([row("get_a", 1) | {"tools": None}], "line 1: Expected a list of tools"),
        ([row("get_a", 1) | {"calls": ["get_a"]}], "line 1: calls"),
    ],
)
def test_a_bad_row_is_named(tmp_path, monkeypatch, rows, message):
    with pytest.raises(ElmError, match=message):
        run(tmp_path, rows, monkeypatch)


def test_rows_that_the_model_was_trained_on_are_no_evidence(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"trained_on": [request_digest(row("get_a", 1))]}))
    (tmp_path / "rows").write_text("\n".join(json.dumps(row("get_a", n)) for n in (1, 2)))
    assert unseen_rows(tmp_path / "rows", EmbeddedJudge(tmp_path)) == ({2: row("get_a", 2)}, 1, 0)
