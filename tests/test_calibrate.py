"""`elm calibrate`, with a scripted judge, and its statistics."""

import json
import random

import pytest
from command import elm, use_judge
from oracle import Oracle, function, user

from elm import ElmError, EmbeddedJudge, Selector
from elm._calibration import Bound, Trial, request_digest, unseen_rows

TOOLS = [function(name, ["n"], n="integer") for name in ("get_a", "get_b", "get_c")]


def trial(confidence, is_right):
    return Trial(frozenset("t"), frozenset("t"), confidence, is_right)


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


def test_the_worst_case_for_the_search():
    """Every threshold is equally bad, so each is one more chance to be lucky. The manual quotes this rate."""
    rng, bound = random.Random(0), Bound(0.97, 0.95)
    found = [bound.threshold([trial(rng.random(), rng.random() < 0.97) for _ in range(500)]) for _ in range(300)]
    assert 0.1 < sum(t is not None for t in found) / len(found) < 0.2


@pytest.fixture
def bounds(tmp_path, monkeypatch):
    """Calibrates on calls of one confidence, each a tool's name and whether it is right, and gives the bounds."""

    def calibrate(calls):
        script, rows = {}, []
        for number, (name, is_right) in enumerate(calls):
            script[text := f"Request {number}"] = [(name, {})]
            tool = function(name) | {"x-elm": {"destructive": name == "wipe"}}
            rows.append({"messages": text, "tools": [tool], "calls": [{"name": name}] if is_right else []})
        use_judge(monkeypatch, Oracle(script, 0.95))
        (tmp_path / "rows").write_text("\n".join(map(json.dumps, rows)))
        elm("calibrate", tmp_path / "rows", "--precision", 0.9, "--out", tmp_path / "policy")
        tools = json.loads((tmp_path / "policy").read_text())["tools"]
        assert sum(own["evidence"]["calls"] for own in tools.values()) == len(calls)
        return {name: own["evidence"]["bound"] for name, own in tools.items() if "threshold" in own}

    return calibrate


def right(**sizes):
    return [(name, True) for name, size in sizes.items() for _ in range(size)]


def test_one_bound_covers_the_app_but_never_a_tool_that_destroys(bounds):
    assert bounds(right(busy=30, a=10, rare=1, wipe=20)) == dict.fromkeys(["busy", "a", "rare"], "shared")


def test_a_busy_tool_that_errs_does_not_hold_back_the_others(bounds):
    calls = right(own=30, a=15, b=15) + [("poor", n % 3 > 0) for n in range(60)]
    assert bounds(calls) == {"own": "own", "a": "shared", "b": "shared"}


def test_a_poor_tool_cannot_hide_in_the_pool(bounds):
    calls = right(a=28, b=28, c=28, d=28, unlucky=9, poor=2)
    calls += [(name, False) for name in ("unlucky", "poor", "poor", "poor")]
    assert sorted(bounds(calls)) == ["a", "b", "c", "d", "unlucky"]


def test_tools_that_were_lucky_make_no_pool(bounds):
    """Each of 100 tools is right 80% of the time, so a third of them have no wrong call among five."""
    rng = random.Random(0)
    assert not bounds([(f"t{n % 100}", rng.random() < 0.8) for n in range(500)])


def row(name, n, label=None):
    return {
        "messages": [user(f"{name} {n}")],
        "tools": TOOLS,
        "calls": [{"name": name, "arguments": {"n": label or n}}],
    }


def run(tmp_path, rows, monkeypatch):
    judge = Oracle({f"{t['name']} {n}": [(t["name"], {"n": n})] for t in TOOLS for n in range(50)}, 0.8)
    use_judge(monkeypatch, judge)
    (tmp_path / "rows").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return judge, elm("calibrate", tmp_path / "rows", "--precision", 0.9, "--out", tmp_path / "policy")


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


def test_too_few_rows_are_told_what_they_can_show(tmp_path, monkeypatch):
    report = run(tmp_path, [row("get_a", n) for n in range(10, 30)], monkeypatch)[1]
    # 0.86 ** 20 is just under 0.05, and 0.9 ** 20 is 0.12.
    assert "--precision 0.86 --certainty 0.95" in report and "--precision 0.9 --certainty 0.87" in report
    assert "answer 0 of these 20" in report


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
    assert unseen_rows(tmp_path / "rows", EmbeddedJudge(tmp_path)) == ([(2, row("get_a", 2))], 1, 0)


def test_rows_that_share_a_line_are_all_evidence(tmp_path):
    (tmp_path / "rows").write_text(json.dumps([row("get_a", n) for n in range(3)]))
    kept, trained, repeats = unseen_rows(tmp_path / "rows", Oracle({}))
    assert (len(kept), trained, repeats) == (3, 0, 0)
