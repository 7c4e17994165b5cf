"""One official run of a scripted generator, and everything that reads a run. This proves wiring, not accuracy."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import pytest
from bench_support import elm, elm_json, generator

from elm import ElmError
from elm.bench._dataset import load, select
from elm.bench._files import official_file
from elm.bench._turns import _parse
from elm.bench._verdicts import expected_calls

pytest.importorskip("bfcl_eval")

CATEGORIES = ("simple_python", "parallel", "irrelevance", "multi_turn_base")
SAMPLE = 9
KEY = "key-for-this-test"


def first_argument(calls, value):
    name, arguments = calls[-1]
    return [*calls[:-1], (name, arguments | {next(iter(arguments)): value(next(iter(arguments.values())))})]


def another(value):
    return value + {str: "zz", list: value[:1] if isinstance(value, list) else None}.get(type(value), 1)


MISTAKES = {
    "false refusal": lambda calls: "I would rather not.",
    "wrong function": lambda calls: [*calls[:-1], ("other", calls[-1][1])],
    "call count": lambda calls: calls + calls[:1],
    "missing argument": lambda calls: [*calls[:-1], (calls[-1][0], {})],
    "extra argument": lambda calls: [*calls[:-1], (calls[-1][0], calls[-1][1] | {"extra": 1})],
    "wrong value": lambda calls: first_argument(calls, another),
    "wrong type": lambda calls: first_argument(calls, lambda value: None),
}
PLANS = {
    "simple_python": list(MISTAKES),
    "parallel": list(MISTAKES),
    "irrelevance": ["false call"],
    "multi_turn_base": ["false refusal", "missing argument"],
}


class Script:
    """Replays gold, but for one planned mistake in each of a category's first entries."""

    def __init__(self):
        self.planned, self.items, self.asked, self.keys, self.models, self.down = {}, {}, [], set(), set(), set()
        for category in CATEGORIES:
            ids = select(category, split="dev", sample=SAMPLE, seed=0, excluded=())
            self.planned |= dict(zip(ids, PLANS[category], strict=False))
            self.items |= {i.entry["question"][0][0]["content"]: i for i in load(category) if i.id in ids}

    def __call__(self, body, headers):
        item = self.items[body["messages"][0]["content"]]
        self.asked.append(item.id)
        self.keys.add(headers["Authorization"])
        self.models.add(body["model"])
        mistake = self.planned.get(item.id)
        if item.id in self.down:
            return 401
        if item.category == "irrelevance":
            return [(item.functions[0]["name"], {})] if mistake else "No."
        if item.category == "multi_turn_base":
            turn = sum(message["role"] == "user" for message in body["messages"]) - 1
            if body["messages"][-1]["role"] == "tool":
                return "Done."
            calls = [(call.name, call.arguments) for call in (_parse(text, item) for text in item.gold[turn])]
            if mistake == "missing argument" and turn == self.failing_turn(item):
                return [(name, {}) for name, _ in calls]
            return MISTAKES[mistake](calls) if mistake and turn == self.failing_turn(item) else calls
        calls = [
            (call.name, {name: accepted.plain()[0] for name, accepted in call.arguments.items() if accepted.options})
            for call in expected_calls(item)
        ]
        return MISTAKES[mistake](calls) if mistake else calls

    @staticmethod
    def failing_turn(item):
        return max(turn for turn, calls in enumerate(item.gold) if any("=" in call for call in calls))


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    """A run in which two entries crash and the last line is cut short, then the same command twice more."""
    root, script = tmp_path_factory.mktemp("control"), Script()
    down = select("irrelevance", split="dev", sample=SAMPLE, seed=0, excluded=())[-2:]
    script.down = set(down)
    with generator(script) as url:
        command = ["bench", "run", "--root", root, "--categories", ",".join(CATEGORIES), "--split", "dev"]
        command += ["--sample", SAMPLE, "--control-url", url, "--control-model", "7b+instruct"]
        env = {"ELM_GENERATOR_API_KEY": KEY, "OPENAI_API_KEY": "meant-for-someone-else"}
        with pytest.raises(ElmError) as crash:
            elm(*command, env=env)
        left = {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}
        results = official_file(root, "result", "control", "parallel")
        cut = json.loads(results.read_text().splitlines()[-1])["id"]
        results.write_bytes(results.read_bytes()[:-20])
        script.down, script.asked = set(), []
        table = elm(*command, env=env)
        resumed, script.asked = script.asked, []
        elm(*command, env=env)
    return SimpleNamespace(**locals())


@pytest.fixture
def copy(control, tmp_path):
    return shutil.copytree(control.root, tmp_path / "copy")


@pytest.fixture
def foreign(copy):
    """The same files as another tool would leave them."""
    (copy / "manifest.json").unlink()
    return copy


def edit(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def test_a_crash_fails_the_run_by_name_and_is_never_scored_as_a_refusal(control):
    assert all(name in str(control.crash.value) for name in control.down)
    assert not [path for path in control.left if path.parts[0] == "score"]


def test_only_the_controls_own_key_is_sent_and_it_is_written_nowhere(control):
    assert (control.script.keys, control.script.models) == ({f"Bearer {KEY}"}, {"7b+instruct"})
    assert KEY.encode() not in b"".join(control.left.values()) + str(control.crash.value).encode()


def test_a_run_resumes_with_only_its_crashed_and_unwritten_rows(control):
    assert sorted(control.resumed) == sorted([*control.down, control.cut])
    assert control.script.asked == []


def test_the_manifest_records_the_run(control):
    manifest = json.loads((control.root / "manifest.json").read_text())
    assert (manifest["format"], manifest["origin"]["versions"]["bfcl-eval"]) == (1, "2026.3.23")
    (timing,) = manifest["timings"]
    assert (timing["generated"], timing["reused"]) == (3, 4 * SAMPLE - 3)
    assert timing["peak_memory_mb"] > 100


def test_each_failure_gets_the_cause_that_was_planted(control):
    report = elm_json("bench", "report", "--root", control.root)
    assert {failure["id"]: failure["cause"] for failure in report["failures"]} == control.script.planned
    for name, figures in report["categories"].items():
        official = json.loads(official_file(control.root, "score", "control", name).read_text().splitlines()[0])
        assert (figures["correct"], figures["total"]) == (official["correct_count"], official["total_count"])
        assert sum(figures["causes"].values()) == figures["total"] - figures["correct"]
    assert report["refusal"]["false_refusals"] == {"count": 2, "total": 18, "share": 2 / 18}


def test_the_overall_score_is_the_runners(control):
    (official,) = csv.DictReader(io.StringIO((control.root / "score/data_overall.csv").read_text()))
    score = elm_json("bench", "report", "--root", control.root)["overall"]["score"]
    assert f"{100 * score:.2f}%" == official["Overall Acc"] != "0.00%"


def test_the_first_failing_turn_is_found(control):
    report = elm_json("bench", "report", "--root", control.root)
    items = [item for item in load("multi_turn_base", "dev") if item.id in control.script.planned]
    turns = {failure["id"]: failure["turn"] for failure in report["failures"] if failure["turn"]}
    assert turns == {item.id: Script.failing_turn(item) + 1 for item in items}


def test_a_sample_is_marked_as_partial_wherever_it_is_shown(control):
    shown = [control.table, elm("bench", "report", "--root", control.root), (control.root / "report.html").read_text()]
    assert all("parallel*" in text for text in (*shown, elm("bench", "compare", control.root, control.root)))
    lines = list(csv.DictReader(io.StringIO(elm("bench", "report", "--root", control.root, "--csv"))))
    assert Counter(line["partial"] for line in lines) == {"True": 4 * SAMPLE}


def test_cost_comes_only_from_a_given_price(control):
    command = ("bench", "report", "--root", control.root)
    assert elm_json(*command)["total"]["cost"] is None
    priced = elm_json(*command, "--input-price", 2, "--output-price", 10)
    assert priced["categories"]["parallel"]["cost"] == pytest.approx(SAMPLE * (100 * 2 + 10 * 10) / 1e6)


def test_a_split_hides_the_other_entries(control):
    with pytest.raises(ElmError, match="no scored entries of the sealed split"):
        elm("bench", "report", "--root", control.root, "--split", "sealed")


def test_another_tools_root_gives_the_same_figures(control, foreign):
    own, other = (elm_json("bench", "report", "--root", root) for root in (control.root, foreign))
    assert (other["categories"], other["failures"]) == (own["categories"], own["failures"])


def test_a_root_with_several_models_says_how_to_pick_one(foreign):
    shutil.copytree(foreign / "score/control", foreign / "score/second")
    with pytest.raises(ElmError, match="several models.*second"):
        elm("bench", "report", "--root", foreign)
    assert elm_json("bench", "report", "--root", foreign / "score/control")["model"] == "control"


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("score", lambda lines: [*lines[:2], lines[2][:50]], r"parallel_score.json, line 3: not valid JSON"),
        ("score", lambda lines: lines[:-1], r"parallel_score.json: the file ends at line 7"),
        ("score", lambda lines: [], r"parallel_score.json, line 1"),
        ("score", lambda lines: [*lines[:-1], lines[-1].replace("error_type", "x")], r"score.json, line 8: 'error_t"),
        ("result", lambda lines: lines[1:], r"parallel_result.json: its 8 rows are not the 9"),
        ("result", lambda lines: lines + lines[:1], r"parallel_result.json, line 10: .*repeated"),
        ("result", lambda lines: [line.replace("100", "101") for line in lines], r"parallel_result.json.*checksum"),
    ],
)
def test_a_damaged_file_is_named(copy, kind, change, message):
    edit(official_file(copy, kind, "control", "parallel"), change)
    with pytest.raises(ElmError, match=message):
        elm("bench", "report", "--root", copy)


def test_a_later_format_is_refused(copy):
    edit(copy / "manifest.json", lambda lines: [line.replace('"format": 1', '"format": 2') for line in lines])
    with pytest.raises(ElmError, match="has format 2"):
        elm("bench", "report", "--root", copy)


def test_reading_a_run_executes_nothing_in_it(foreign, tmp_path):
    code = f"f(x=open({str(tmp_path / 'ran')!r}, 'w'))"

    def plant(line):
        row = json.loads(line)
        return json.dumps(row | {"model_result_decoded": [[[code]]] * 9} if "id" in row else row) + "\n"

    edit(official_file(foreign, "score", "control", "multi_turn_base"), lambda lines: map(plant, lines))
    assert "open(" in json.dumps(elm_json("bench", "report", "--root", foreign)["failures"])
    assert not (tmp_path / "ran").exists()


def test_a_crash_that_the_runner_counted_as_a_refusal_is_pointed_out(foreign):
    path = official_file(foreign, "result", "control", "irrelevance")
    edit(path, lambda lines: [*lines[:-1], json.dumps(json.loads(lines[-1]) | {"traceback": "..."})])
    assert "counted 1 crashes as right refusals" in elm("bench", "report", "--root", foreign)


def test_compare_counts_entries_won_and_warns_of_differences(control, foreign):
    scores = official_file(foreign, "score", "control", "parallel")
    scores.write_text(json.dumps({"accuracy": 1, "correct_count": SAMPLE, "total_count": SAMPLE}))
    official_file(foreign, "score", "control", "irrelevance").unlink()
    result = elm_json("bench", "compare", control.root, foreign)
    parallel, unchanged = result["categories"]["parallel"], result["categories"]["simple_python"]
    assert (len(parallel["won"]), parallel["lost"], parallel["p"]) == (7, [], 2 / 2**7)
    assert (unchanged["difference"], unchanged["kappa"]) == (0, 1)
    assert "The entries differ" in result["warnings"][0]


def test_compare_warns_of_other_versions(control, copy):
    edit(copy / "manifest.json", lambda lines: [line.replace("2026.3.23", "2025.1.1") for line in lines])
    warnings = elm_json("bench", "compare", control.root, copy)["warnings"]
    assert warnings == ["The versions differ: bfcl-eval 2026.3.23 and 2025.1.1"]


def test_an_export_reads_as_the_run_does(control, tmp_path):
    elm("bench", "export", tmp_path, "--root", control.root)
    whole, compact = (elm_json("bench", "report", "--root", root) for root in (control.root, tmp_path))
    assert compact["failures"] == whole["failures"]
    assert json.loads((tmp_path / "summary.json").read_text())["categories"] == whole["categories"]


def test_an_export_never_replaces_a_run(control, copy):
    with pytest.raises(ElmError, match="not an export"):
        elm("bench", "export", copy, "--root", control.root)


def test_a_run_never_writes_into_another_tools_root(control, foreign):
    with pytest.raises(ElmError, match="did not make"):
        elm(*control.command, "--root", foreign)


def test_rows_of_other_settings_are_set_aside_and_not_reused(control, copy):
    # A single entry is refused after the folder has been opened, which spares this test a start of the runner.
    with pytest.raises(ElmError, match="single entry"):
        elm(*control.command, "--root", copy, "--control-model", "another", "--categories", "parallel", "--sample", 1)
    assert not (copy / "result").exists()
    assert elm_json("bench", "report", "--root", copy / "previous")["model"] == "7b+instruct"


def test_a_smaller_sample_keeps_a_copy_of_the_run_and_leaves_no_stale_page(control, copy, monkeypatch):
    monkeypatch.setattr("elm.bench._run._complete", lambda *_: None)  # Spares a start of the runner.
    before = elm_json("bench", "report", "--root", copy)["categories"]
    assert (copy / "report.html").exists()
    with suppress(ElmError):  # Nothing was scored, so the closing table may have nothing to show.
        elm(*control.command, "--root", copy, "--categories", "parallel", "--sample", 2, env=control.env)
    assert len(official_file(copy, "result", "control", "parallel").read_text().splitlines()) == 2
    assert not (copy / "report.html").exists()
    assert elm_json("bench", "report", "--root", copy / "previous")["categories"] == before


def test_a_failed_write_is_reported_as_one(tmp_path):
    pytest.importorskip("resource")
    code = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9000, 9000)); from elm._cli import main; main()"
    with generator(lambda *_: "No. " * 5_000) as url:
        command = [sys.executable, "-c", code, "bench", "run", "--root", tmp_path, "--categories", "irrelevance"]
        command += ["--split", "dev", "--sample", "2", "--control-url", url, "--control-model", "m"]
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
    assert done.returncode == 1
    assert f"Could not write to {tmp_path}: File too large" in done.stderr


def test_a_second_sample_can_exclude_the_first(control):
    from elm.bench._run import Selection, _choose

    first, _ = _choose(Selection(["parallel"], "dev", SAMPLE))
    second, parts = _choose(Selection(["parallel"], "dev", SAMPLE, exclude=[control.root]))
    assert len({*first["parallel"], *second["parallel"]}) == 2 * SAMPLE
    assert parts["parallel"].excluded == SAMPLE
