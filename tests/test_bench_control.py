"""One official run of a scripted generator, and everything that reads a run. This proves wiring, not accuracy."""

import ast
import csv
import io
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from bench_support import data_folder, entries, read_rows, run_file
from command import EXECUTABLE, elm, elm_json
from remote_support import Raw, serving, written

from elm import ElmError

pytest.importorskip("bfcl_eval")

SAMPLE = 9
# The dev entries that seed 0 draws, on any machine.
NUMBERS = {
    "simple_python": [110, 124, 162, 185, 244, 250, 257, 274, 363],
    "parallel": [21, 55, 56, 73, 123, 129, 148, 149, 163],
    "irrelevance": [17, 55, 59, 77, 90, 102, 141, 151, 166],
    "multi_turn_base": [31, 69, 77, 81, 87, 121, 156, 176, 184],
}
DRAWN = {category: [f"{category}_{number}" for number in numbers] for category, numbers in NUMBERS.items()}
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


def first_accepted(gold):
    """Gold lists the values for each key of an object, with `""` if it may be left out."""
    if isinstance(gold, dict):
        listed = {key: [value for value in values if value != ""] for key, values in gold.items()}
        return {key: first_accepted(values[0]) for key, values in listed.items() if values}
    return [first_accepted(item) for item in gold] if isinstance(gold, list) else gold


def parsed(text):
    """Return the name and arguments of a multi-turn entry's call, which is Python source."""
    call = ast.parse(text, mode="eval").body
    functions = (row for path in data_folder().glob("multi_turn_func_doc/*.json") for row in read_rows(path))
    order = call.args and next(f["parameters"]["properties"] for f in functions if f["name"] == call.func.id)
    nodes = dict(zip(order, call.args, strict=False)) | {part.arg: part.value for part in call.keywords}
    return call.func.id, {name: ast.literal_eval(node) for name, node in nodes.items()}


def failing_turn(entry):
    return max(turn for turn, calls in enumerate(entry["ground_truth"]) if any("=" in call for call in calls))


class Script:
    """Replays gold, but for one planned mistake in each of a category's first entries."""

    def __init__(self):
        self.planned, self.entries, self.asked, self.down = {}, {}, [], set()
        for category, ids in DRAWN.items():
            self.planned |= dict(zip(ids, PLANS[category], strict=False))
            self.entries |= {e["question"][0][0]["content"]: e for name, e in entries(category).items() if name in ids}

    def __call__(self, body):
        entry = self.entries[body["messages"][0]["content"]]
        self.asked.append(entry["id"])
        if entry["id"] in self.down:
            return Raw(401, {"error": {"message": f"refused Bearer {KEY}"}})
        reply = self.reply(entry, body["messages"], self.planned.get(entry["id"]))
        if isinstance(reply, str):
            return written(content=reply)
        return written(*((name.replace(".", "_"), arguments) for name, arguments in reply))

    def reply(self, entry, messages, mistake):
        if entry["id"] in DRAWN["irrelevance"]:
            return [(entry["function"][0]["name"], {})] if mistake else "No."
        if entry["id"] in DRAWN["multi_turn_base"]:
            turn = sum(message["role"] == "user" for message in messages) - 1
            if messages[-1]["role"] == "tool":
                return "Done."
            calls = [parsed(text) for text in entry["ground_truth"][turn]]
            if mistake == "missing argument" and turn == failing_turn(entry):
                return [(name, {}) for name, _ in calls]
            return MISTAKES[mistake](calls) if mistake and turn == failing_turn(entry) else calls
        calls = [(name, first_accepted(gold)) for call in entry["ground_truth"] for name, gold in call.items()]
        return MISTAKES[mistake](calls) if mistake else calls


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    """A run in which two entries crash and the last line is cut short, then the same command twice more."""
    root, script = tmp_path_factory.mktemp("control"), Script()
    down = DRAWN["irrelevance"][-2:]
    script.down = set(down)
    with serving(script) as server:
        command = ["bench", "run", "--root", root, "--categories", ",".join(DRAWN), "--split", "dev"]
        command += ["--sample", SAMPLE, "--control-url", server.url, "--control-model", "7b+instruct"]
        env = {"ELM_GENERATOR_API_KEY": KEY, "OPENAI_API_KEY": "meant-for-someone-else"}
        with pytest.raises(ElmError) as crash:
            elm(*command, env=env)
        left = {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}
        results = run_file(root, "result", "parallel")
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
    assert {headers["Authorization"] for headers in control.server.headers} == {f"Bearer {KEY}"}
    assert {body["model"] for body in control.server.bodies} == {"7b+instruct"}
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
        official = json.loads(run_file(control.root, "score", name).read_text().splitlines()[0])
        assert (figures["correct"], figures["total"]) == (official["correct_count"], official["total_count"])
        assert sum(figures["causes"].values()) == figures["total"] - figures["correct"]
    assert report["refusal"]["false_refusals"] == {"count": 2, "total": 18, "share": 2 / 18}


def test_the_overall_score_is_the_runners(control):
    (official,) = csv.DictReader(io.StringIO((control.root / "score/data_overall.csv").read_text()))
    score = elm_json("bench", "report", "--root", control.root)["overall"]["score"]
    assert f"{100 * score:.2f}%" == official["Overall Acc"] != "0.00%"


def test_the_first_failing_turn_is_found(control):
    report = elm_json("bench", "report", "--root", control.root)
    planned = [entry for name, entry in entries("multi_turn_base").items() if name in control.script.planned]
    turns = {failure["id"]: failure["turn"] for failure in report["failures"] if failure["turn"]}
    assert turns == {entry["id"]: failing_turn(entry) + 1 for entry in planned}


def test_a_sample_is_marked_as_partial_wherever_it_is_shown(control):
    shown = [control.table, elm("bench", "report", "--root", control.root), (control.root / "report.html").read_text()]
    assert all("parallel*" in text for text in (*shown, elm("bench", "compare", control.root, control.root)))
    lines = list(csv.DictReader(io.StringIO(elm("bench", "report", "--root", control.root, "--csv"))))
    assert Counter(line["partial"] for line in lines) == {"True": 4 * SAMPLE}


def test_cost_comes_only_from_a_given_price(control):
    command = ("bench", "report", "--root", control.root)
    assert elm_json(*command)["total"]["cost"] is None
    priced = elm_json(*command, "--input-price", 2, "--output-price", 10)
    assert priced["categories"]["parallel"]["cost"] == pytest.approx(SAMPLE * (200 * 2 + 20 * 10) / 1e6)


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
    edit(run_file(copy, kind, "parallel"), change)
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

    edit(run_file(foreign, "score", "multi_turn_base"), lambda lines: map(plant, lines))
    assert "open(" in json.dumps(elm_json("bench", "report", "--root", foreign)["failures"])
    assert not (tmp_path / "ran").exists()


def test_a_crash_that_the_runner_counted_as_a_refusal_is_pointed_out(foreign):
    path = run_file(foreign, "result", "irrelevance")
    edit(path, lambda lines: [*lines[:-1], json.dumps(json.loads(lines[-1]) | {"traceback": "..."})])
    assert "counted 1 crashes as right refusals" in elm("bench", "report", "--root", foreign)


def test_compare_counts_entries_won_and_warns_of_differences(control, foreign):
    scores = run_file(foreign, "score", "parallel")
    scores.write_text(json.dumps({"accuracy": 1, "correct_count": SAMPLE, "total_count": SAMPLE}))
    run_file(foreign, "score", "irrelevance").unlink()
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


def test_a_smaller_sample_keeps_a_copy_of_the_run_and_leaves_no_stale_page(control, copy):
    before = elm_json("bench", "report", "--root", copy)["categories"]
    assert (copy / "report.html").exists()
    elm(*control.command, "--root", copy, "--categories", "parallel", "--sample", 2, env=control.env)
    assert len(read_rows(run_file(copy, "result", "parallel"))) == 2
    assert not (copy / "report.html").exists()
    assert elm_json("bench", "report", "--root", copy / "previous")["categories"] == before


def test_a_failed_write_is_reported_as_one(tmp_path):
    pytest.importorskip("resource")
    limit = "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    limit += "; os.execv(sys.argv[1], sys.argv[1:])"
    with serving(written(content="No. " * 5_000)) as server:
        command = [sys.executable, "-c", limit, EXECUTABLE, "bench", "run", "--root", tmp_path, "--split", "dev"]
        command += ["--categories", "irrelevance", "--sample", "2", "--control-url", server.url, "--control-model", "m"]
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
    assert done.returncode == 1
    assert f"Could not write to {tmp_path}: File too large" in done.stderr


def test_a_second_sample_can_exclude_the_first(control, tmp_path):
    options = "--root", tmp_path, "--categories", "parallel", "--exclude", control.root
    with serving(Raw(400)) as server, pytest.raises(ElmError, match="crashed"):  # Spares the scoring.
        elm(*control.command, *options, "--control-url", server.url)
    second = {row["id"] for row in read_rows(run_file(tmp_path, "result", "parallel"))}
    assert len({*DRAWN["parallel"], *second}) == 2 * SAMPLE
    assert json.loads((tmp_path / "manifest.json").read_text())["categories"]["parallel"]["excluded"] == SAMPLE
