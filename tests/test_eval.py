"""`elm eval`, and the figures and CSV that it shares with benchmark reports. The judge is scripted."""

import csv
import io
import json
import re

import pytest
from command import elm, elm_json, use_judge
from oracle import Oracle
from remote_support import serving, written

from elm import DEFAULT_THRESHOLD, Call, Decision, ElmError, Judge, JudgeError, ToolQuestion, is_right

WEATHER = {
    "name": "weather",
    "description": "The weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
HOSTILE = "=1+1 <img src=x onerror=\"document.title='ran'\"></details> weather in Oslo"


class Scripted(Judge):
    """Calls the tool when it is named, with Oslo if that is on offer."""

    sureness = 0.95

    def answer(self, questions):
        return [self._answer(question) for question in questions]

    def _answer(self, question):
        text = question.conversation.turns[-1].text
        if isinstance(question, ToolQuestion):
            chosen = 0 if "weather" in text and not question.calls else question.size - 1
        else:
            chosen = [*(candidate.value for candidate in question.candidates), "Oslo"].index("Oslo")
        return [float(position == chosen) for position in range(question.size)]

    def calibrate(self, probability):
        return probability * self.sureness


def row(name, kind, text, city=None, **labels):
    calls = [{"name": "weather", "arguments": {"city": city}}] if city else []
    return {"id": name, "kind": kind, "messages": text, "tools": [WEATHER], "calls": calls, **labels}


ROWS = [
    row("right", "single", "weather in Oslo", "Oslo"),
    row("case", "single", "weather in Oslo", "OSLO"),
    row("also", "single", "weather in Oslo", "Christiania", also={"0.city": ["Oslo"]}),
    row("value", "single", "weather in Bergen, not Oslo", "Bergen"),
    row("refused", "single", "is it raining in Oslo", "Oslo"),
    row("asked", "missing", "weather please", tool="weather", missing=["city"]),
    row("guessed", "missing", "I left Oslo, what weather here", tool="weather", missing=["city"]),
    row("quiet", "refusal", "hello"),
    row("hostile", "refusal", HOSTILE),
]
CAUSES = {"value": "wrong value", "refused": "false refusal", "guessed": "false call", "hostile": "false call"}


@pytest.fixture
def judge(monkeypatch):
    scripted = Scripted()
    use_judge(monkeypatch, scripted)
    return scripted


@pytest.fixture
def cases(tmp_path, judge):
    path = tmp_path / "cases.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return path


def causes(report):
    return {failure["id"]: failure["cause"] for failure in report["failures"]}


def test_a_policy_applies_without_a_threshold_being_given(cases, tmp_path):
    (policy := tmp_path / "policy.json").write_text('{"tools": {"weather": {"off": true}}}')
    assert causes(elm_json("eval", cases, "--policy", policy))["right"] == "unsure"
    with pytest.raises(ElmError, match="At threshold 0"):
        elm("eval", cases, "--policy", policy, "--threshold", "0")


def test_a_row_may_ask_for_one_call_at_a_time(tmp_path, monkeypatch):
    text, calls = "weather in Oslo and Rome", [("weather", {"city": city}) for city in ("Oslo", "Rome")]
    use_judge(monkeypatch, Oracle({text: calls}))
    rows = [row("one", "", text, "Oslo", parallel=False), row("both", "", text, "Oslo")]
    (path := tmp_path / "rows.json").write_text(json.dumps(rows))
    assert causes(elm_json("eval", path)) == {"both": "call count"}


def test_a_percentage_is_rounded_once(cases):
    scored(cases, [ROWS[0]] * 14 + [ROWS[3]] * 3)
    assert re.search(r"total +14/17 +82\.4 ", elm("eval", cases))  # It is 82.353.


def test_rows_are_scored_by_kind_with_causes_and_stages(cases):
    report = elm_json("eval", cases)
    scores = {kind: (figures["correct"], figures["total"]) for kind, figures in report["categories"].items()}
    assert scores == {"single": (3, 5), "missing": (1, 2), "refusal": (1, 2)}
    assert causes(report) == CAUSES
    assert {"stage": "not chosen", "type": "string", "wins": 2, "entries": 2} in report["stages_by_type"]


def test_exact_mode_counts_a_difference_of_case_as_a_minor_failure(cases):
    report = elm_json("eval", cases, "--exact")
    assert causes(report) == CAUSES | {"case": "wrong value"}
    assert (report["total"]["accuracy"], report["total"]["lenient_accuracy"]) == (4 / 9, 5 / 9)


@pytest.mark.parametrize("threshold", [0, 0.99])
def test_precision_and_coverage_are_those_of_the_default_threshold(cases, threshold):
    at = elm_json("eval", cases, "--threshold", threshold)["at_threshold"]["all"]
    assert (at["right"], at["calls"], at["covered"], at["needed"]) == (3, 6, 4, 5)


def test_calls_under_the_default_threshold_do_not_count_as_covered(cases, judge):
    judge.sureness = 0.01
    report = elm_json("eval", cases)
    assert (report["total"]["correct"], report["at_threshold"]["all"]["coverage"]) == (5, 0)


def test_an_unsure_answer_is_not_right(cases):
    assert causes(elm_json("eval", cases, "--threshold", 0.99))["right"] == "unsure"


def scored(cases, rows, *options):
    cases.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return elm_json("eval", cases, *options)


def test_the_four_outcomes_are_kept_apart(cases):
    report = elm_json("eval", cases, "--threshold", 0.99)
    assert report["run_threshold"] == 0.99
    assert report["outcomes"] == {
        "calls": {"unsure": 4, "none": 1},
        "question": {"missing": 1, "unsure": 1},
        "no call": {"none": 1, "unsure": 1},
    }
    assert {cause: n for cause, n in report["total"]["causes"].items() if n} == {"unsure": 6, "false refusal": 1}
    assert (report["total"]["calls"]["made"], report["refusal"]["false_refusals"]["count"]) == (0, 1)
    assert {"stage": "threshold", "wins": 3, "entries": 4} in report["stages"]
    assert not any(failure["got"] for failure in report["failures"])


def test_a_question_is_not_a_call(cases):
    rows = [row("quiet", "", "weather please"), row("call", "", "weather please", "Oslo")]
    for failure in scored(cases, rows)["failures"]:
        assert (failure["cause"], failure["got"], failure["missing"]) == ("needless question", [], ["city"])


def test_a_value_guessed_in_place_of_a_question_is_the_fault(cases):
    (fault,) = scored(cases, [ROWS[6]])["failures"][0]["faults"]
    assert (fault["parameter"], fault["got"], fault["stage"]) == ("city", "Oslo", "not chosen")


def test_the_default_threshold_has_a_name(cases):
    assert elm_json("eval", cases, "--threshold", "default")["run_threshold"] == DEFAULT_THRESHOLD


@pytest.mark.parametrize(("reads", "harmful"), [([], 3), (["weather"], 0)])
def test_harmful_calls_are_counted_apart_from_safe_misses(cases, reads, harmful):
    calls = scored(cases, [row | {"reads": reads} for row in ROWS])["total"]["calls"]
    expected = {"needed": 5, "right": 3, "recall": 0.6, "made": 6, "precision": 0.5, "wrong": 3}
    assert calls == expected | {"harmful": harmful, "safe_misses": 4 - harmful}


@pytest.mark.parametrize(("name", "harmful"), [("get_weather", 0), ("set_weather", 1)])
def test_without_reads_harm_follows_what_the_tool_does(cases, name, harmful):
    report = scored(cases, [ROWS[-1] | {"tools": [WEATHER | {"name": name}]}])
    assert report["total"]["calls"]["harmful"] == harmful


def test_making_only_some_of_the_right_calls_does_no_harm(cases):
    both = ROWS[0] | {"calls": ROWS[0]["calls"] + ROWS[3]["calls"], "reads": []}
    calls = scored(cases, [both])["total"]["calls"]
    assert (calls["wrong"], calls["harmful"]) == (1, 0)


@pytest.mark.parametrize(
    ("option", "kept", "missed", "message"),
    [
        ("--min-accuracy", 0.55, 0.56, "5 of 9 rows are right"),
        ("--max-wrong", 3, 2, "wrong call: 3.*value, guessed, hostile"),
        ("--max-harmful", 1, 0, r"harmful call: 1.*\(hostile"),
    ],
)
def test_a_gate_fails_the_command(cases, option, kept, missed, message):
    scored(cases, [row | {"reads": ["weather"] * (row["id"] != "hostile")} for row in ROWS], option, kept)
    with pytest.raises(ElmError, match=message):
        elm("eval", cases, option, missed)


def test_an_argument_in_may_omit_can_be_left_out_but_not_be_wrong():
    label = {"tools": [WEATHER], "calls": ROWS[0]["calls"], "may_omit": ["0.city"]}
    given = [{}, {"city": "Oslo"}, {"city": "Bergen"}]
    assert [is_right(label, Decision("call", 1, (Call("weather", one),))) for one in given] == [True, True, False]


@pytest.mark.parametrize(
    ("got", "labelled", "right"),
    [
        ("-10", "10", False),
        ("1.5", "15", False),
        ("1.5 kg", "15 kg", False),
        ("-3 C", "3 C", False),
        ("02134", "2134", False),
        ("1.50", "1.5", True),
        ("1,000", "1000", True),
        ("555.123.4567", "555-123-4567", True),
    ],
)
def test_numbers_in_strings_keep_their_value(got, labelled, right):
    assert is_right(row("", "", "", labelled), Decision("call", 1, (Call("weather", {"city": got}),))) == right


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        ({"calls": [{"name": "weather", "arguments": {"city": 7}}]}, "schema of weather at $.city"),
        ({"calls": [{"name": "weather"}]}, "'city' is a required property"),
        ({"calls": [{"name": "weather", "arguments": {"city": "Oslo", "day": 1}}]}, "no parameter 'day'"),
        ({"may_omit": ["city"]}, "`may_omit` names 'city'"),
        ({"tool": "weather", "missing": ["town"]}, "`missing` names 'town'"),
        ({"reads": ["wether"]}, "`reads` names 'wether'"),
    ],
)
def test_a_doubtful_label_is_warned_of(cases, labels, warning):
    (given,) = scored(cases, [*ROWS, ROWS[0] | labels])["warnings"]
    assert "line 10" in given
    assert warning in given


@pytest.mark.parametrize(
    "text",
    [json.dumps(ROWS), json.dumps(ROWS, indent=2), "\n".join(json.dumps(row, indent=2) for row in ROWS)],
    ids=len,
)
def test_pretty_json_reads_like_json_lines(cases, text):
    cases.write_text(text)
    assert causes(elm_json("eval", cases)) == CAUSES


@pytest.mark.parametrize(
    ("text", "message"),
    [('[\n {"id": 1},\n {"id" 2}\n]', "not valid JSON at line 3, column 8"), ("[\n{\n},\n7]", "line 4: expected one")],
)
def test_a_fault_in_an_array_is_named_with_its_line(cases, text, message):
    cases.write_text(text)
    with pytest.raises(ElmError, match=message):
        elm("eval", cases)


def test_a_file_saved_on_windows_gives_the_same_result(cases):
    cases.write_bytes(b"\xef\xbb\xbf" + cases.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert causes(elm_json("eval", cases)) == CAUSES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": ', "line 10: not valid JSON"),
        (json.dumps({"messages": "hi", "tools": []}), "line 10: the row has no label"),
        (json.dumps({"messages": "hi", "calls": []}), "line 10: tools: Field required"),
        (json.dumps(ROWS[0] | {"calls": [{"name": "wether"}]}), "line 10: .*'wether', which the row does not offer"),
        (json.dumps(ROWS[0] | {"calls": ["weather"]}), "line 10: calls.0"),
        (json.dumps(ROWS[-1] | {"messages": 7}), "line 10: Expected a string or a list"),
    ],
)
def test_a_bad_row_is_left_out_and_fails_the_command(cases, tmp_path, line, message):
    cases.write_text(cases.read_text() + line)
    with pytest.raises(ElmError, match=message):
        elm("eval", cases, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "5 of 9 right" in page
    assert "could not be used, and are in no figure: 1" in page


def test_a_judges_outage_is_an_error_and_not_a_score(cases, judge):
    def fail(questions):
        raise JudgeError("unreachable")

    judge.answer = fail
    with pytest.raises(JudgeError):
        elm("eval", cases)


def test_request_text_stays_text_in_the_csv(cases):
    lines = {line["id"]: line for line in csv.DictReader(io.StringIO(elm("eval", cases, "--csv")))}
    assert (len(lines), lines["hostile"]["request"]) == (len(ROWS), "'" + HOSTILE)


def test_unsure_rows_that_go_to_a_generator_are_counted_as_handed_over(cases):
    with serving(written(content="No call fits.")) as server:
        report = elm_json("eval", cases, "--threshold", 0.99, "--generator-url", server.url, "--generator-model", "m")
    path = report["cascade"]["paths"]["generator"]
    assert (path["correct"], path["total"], path["tokens"]) == (1, 6, {"input": 1200, "output": 120})
    assert report["at_threshold"]["all"]["calls"] == 0


def test_a_run_without_failures_has_a_page(cases, tmp_path):
    scored(cases, [row("quiet", "refusal", "hello")], "--html", tmp_path / "page.html")
    assert "1 of 1 right" in (tmp_path / "page.html").read_text()
