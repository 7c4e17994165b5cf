"""`elm eval`, and the page and CSV that it shares with benchmark reports. The judge is scripted."""

import csv
import io
import json
import shutil
from dataclasses import replace

import pytest
from bench_support import elm, elm_json, generator

from elm import Call, Choice, Decision, ElmError, Judge, JudgeError, Option, Source, ToolQuestion, Usage
from elm.bench._entries import Entry, Failure, Fault, Scored
from elm.bench._page import to_html
from elm.bench._summary import summarise
from elm.bench._tables import tables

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
    monkeypatch.setattr("elm._cli._eval.make_judge", lambda *_, **__: scripted)
    return scripted


@pytest.fixture
def cases(tmp_path, judge):
    path = tmp_path / "cases.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return path


def causes(report):
    return {failure["id"]: failure["cause"] for failure in report["failures"]}


def test_rows_are_scored_by_kind_with_causes_and_stages(cases):
    report = elm_json("eval", cases)
    scores = {kind: (figures["correct"], figures["total"]) for kind, figures in report["categories"].items()}
    assert scores == {"single": (3, 5), "missing": (1, 2), "refusal": (1, 2)}
    assert causes(report) == CAUSES
    assert {"stage": "not chosen", "type": "string", "wins": 1, "entries": 1} in report["stages_by_type"]


def test_exact_mode_counts_a_difference_of_case_as_a_minor_failure(cases):
    report = elm_json("eval", cases, "--exact")
    assert causes(report) == CAUSES | {"case": "wrong value"}
    assert (report["total"]["accuracy"], report["total"]["lenient_accuracy"]) == (0.4444, 0.5556)


@pytest.mark.parametrize("threshold", [0, 0.99])
def test_precision_and_coverage_are_those_of_the_default_threshold(cases, threshold):
    at = elm_json("eval", cases, "--threshold", threshold)["at_threshold"]["all"]
    assert (at["right"], at["calls"], at["covered"], at["needed"]) == (3, 6, 4, 5)


def test_calls_under_the_default_threshold_do_not_count_as_covered(cases, judge):
    judge.sureness = 0.01
    report = elm_json("eval", cases)
    assert (report["total"]["correct"], report["at_threshold"]["all"]["coverage"]) == (5, 0)


def test_an_unsure_answer_is_not_right(cases):
    assert causes(elm_json("eval", cases, "--threshold", 0.99))["right"] == "false refusal"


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
def test_a_bad_row_is_a_crash_that_fails_the_command(cases, tmp_path, line, message):
    cases.write_text(cases.read_text() + line)
    with pytest.raises(ElmError, match=message):
        elm("eval", cases, "--html", tmp_path / "page.html")
    assert "5 of 10 right" in (tmp_path / "page.html").read_text()


def test_a_judges_outage_is_an_error_and_not_a_score(cases, judge):
    def fail(questions):
        raise JudgeError("unreachable")

    judge.answer = fail
    with pytest.raises(JudgeError):
        elm("eval", cases)


def test_request_text_stays_text_in_the_csv(cases):
    lines = {line["id"]: line for line in csv.DictReader(io.StringIO(elm("eval", cases, "--csv")))}
    assert (len(lines), lines["hostile"]["request"]) == (len(ROWS), "'" + HOSTILE)


def test_a_cascade_is_reported_by_path():
    generated = Call("weather", {"city": "Oslo"}, (Choice(("city",), Option("Oslo", 1, Source("generator"))),))
    own = Entry("a", "single", "", "calls", None, decisions=(Decision("call", 1, (Call("weather", {}),)),))
    handed = replace(own, decisions=(Decision("call", 1, (generated,)),), usage=Usage(70, 9))
    wrong = replace(handed, failure=Failure("wrong value", (Fault("wrong value"),)))
    assert summarise(Scored("ELM", (own,)))["cascade"] is None
    summary = summarise(Scored("ELM", (own, own, handed, wrong)))
    paths = summary["cascade"]["paths"]
    assert (paths["selector"]["accuracy"], paths["generator"]["accuracy"]) == (1, 0.5)
    assert paths["generator"]["tokens"] == {"input": 140, "output": 18}
    assert "Cascade: 50.0% handed over" in [table.title for table in tables(summary)]


def test_unsure_rows_that_go_to_a_generator_are_counted_as_handed_over(cases):
    with generator(lambda *_: "No call fits.") as url:
        report = elm_json("eval", cases, "--threshold", 0.99, "--generator-url", url, "--generator-model", "m")
    path = report["cascade"]["paths"]["generator"]
    assert (path["correct"], path["total"], path["tokens"]) == (1, 6, {"input": 600, "output": 60})
    assert report["at_threshold"]["all"]["calls"] == 0


def test_a_run_without_failures_has_a_page():
    run = Scored("ELM", (Entry("a", "refusal", "", "no call", None, decisions=(Decision("none", 1),)),))
    assert "1 of 1 right" in to_html(run, summarise(run))


def test_the_page_works_in_a_browser_with_no_network(cases, tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if browser is None:
        pytest.skip("No Chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    path = tmp_path / "report.html"
    elm("eval", cases, "--html", path)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())

        def shown():
            return page.locator("details:visible").evaluate_all("all => all.map(one => one.dataset.id)")

        assert (shown(), page.locator("svg:visible").count()) == (list(CAUSES), 4)
        page.select_option("[name=cause]", "false call")
        assert shown() == ["guessed", "hostile"]
        page.select_option("[name=category]", "refusal")
        assert (shown(), page.inner_text("output")) == (["hostile"], "1 shown")
        page.click("details:visible summary")
        assert page.inner_text("details:visible .message") == f"user: {HOSTILE}"
        assert page.inner_text("details:visible mark") == "Oslo"
        assert '"Oslo" 100.0%' in page.inner_text("details:visible")
        assert (requests, errors, page.locator("img").count()) == ([path.as_uri()], [], 0)
