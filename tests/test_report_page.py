"""The pages of a report and of a comparison, in a real browser. The judge is scripted."""

import json
import shutil
from pathlib import Path

import pytest
from bench_support import failed, invent, read_rows, write_run
from command import elm, elm_json, use_judge
from oracle import Oracle, function
from playwright.sync_api import expect

from elm import Call, Choice, Decision, Option, Source

MARKUP = "<img src=x onerror=alert(1)></script></details>'\"&"
CITY = {"enum": ["Oslo", "Bergen"]}
TOOLS = [function(name, ["city"], city=CITY) for name in ("get_weather", "delete_office", MARKUP)]
GET_OSLO, GET_BERGEN = ([("get_weather", {"city": city})] for city in ("Oslo", "Bergen"))
ASK = {"tool": "get_weather", "missing": ["city"]}
# By id: the request, the label, what the judge answers, and the confidence that this gets.
CASES = {
    "right": ("weather in Oslo", GET_OSLO, GET_OSLO, 0.95),
    "timid": ("weather in Bergen", GET_BERGEN, GET_BERGEN, 0.405),
    "value": ("weather in Bergen, not Oslo", GET_BERGEN, GET_OSLO, 0.705),
    "harm": ("is the Oslo office open", [], [("delete_office", {"city": "Oslo"})], 0.872),
    "unasked": ("any rain", ASK, [], 0),
    "needless": ("nice weather", [], [("get_weather", {})], 0.9),
    "quiet": ("hello", [], [], 0),
    MARKUP: (f"{MARKUP} in Oslo {'x' * 300}", GET_OSLO, [(MARKUP, {"city": "Oslo"})], 0.2),
}
FAILURES = ["timid", "value", "harm", "unasked", "needless", MARKUP]


class Scripted(Oracle):
    width = 3

    def check(self, conversation, calls, probability):
        return next(case[3] for case in CASES.values() if case[0] == conversation.request.text)


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "cases.jsonl"
    rows = [
        {"id": name, "kind": MARKUP if name == MARKUP else "plain", "messages": text, "tools": TOOLS}
        | (label if label is ASK else {"calls": [{"name": tool, "arguments": values} for tool, values in label]})
        for name, (text, label, _, _) in CASES.items()
    ]
    path.write_text(json.dumps(rows))
    judge = Scripted({text: answer for text, _, answer, _ in CASES.values()}, sure=0.9)
    with pytest.MonkeyPatch.context() as patch:
        use_judge(patch, judge)
        yield lambda *options: elm_json("eval", path, *options)


@pytest.fixture(scope="module")
def report(evaluate, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    evaluate("--threshold", 0.5, "--html", path)
    return path.as_uri()


@pytest.fixture
def page(browser):
    """A phone. A script error, a breach of the content policy or a request for anything else fails the test."""
    surprises = []
    with browser.new_page(viewport={"width": 390, "height": 700}) as page:
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("request", lambda request: None if request.is_navigation_request() else surprises.append(request.url))
        yield page
    assert surprises == []


def expect_listed(page, ids):
    expect(page.locator(".entry:visible > summary > code")).to_have_text(ids)


def wrong_counts(page):
    """Follow every count on the page, and return those that lead to another number of entries."""
    follow = """() => [...document.querySelectorAll("a.count")].map(link => {
        link.click();
        return [link.hash, Number(link.textContent), parseInt(document.getElementById("found").textContent)];
    })"""
    followed = page.evaluate(follow)
    assert len(followed) > 3
    return [(address, said, found) for address, said, found in followed if said != found]


def test_every_count_leads_to_its_entries(page, report):
    page.goto(report + "#view=threshold&at=0.1")
    assert wrong_counts(page) == []


def test_filters_and_search_narrow_the_list_and_back_undoes_them(page, report):
    page.goto(report)
    page.click("nav >> text=Entries")
    expect_listed(page, FAILURES)
    page.select_option("[name=tool]", "get_weather")
    page.select_option("[name=stage]", "not chosen")
    expect_listed(page, ["value"])
    page.go_back()
    page.locator("[name=q]").press_sequentially("BERGEN weather")
    expect_listed(page, ["timid", "value"])
    page.go_back()
    page.go_back()
    expect_listed(page, FAILURES)
    page.go_back()
    expect(page.locator("#overview")).to_be_visible()


def test_a_sent_address_shows_the_failure_that_was_open(page, report):
    page.goto(report + "#view=entries")
    page.click("summary:has-text('needless question')")
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator(".entry[open] > summary > code")).to_have_text(["needless"])
    expect(page.locator(".entry[open] .got")).to_be_in_viewport()


def test_an_unknown_key_is_ignored_and_an_unknown_value_can_be_removed(page, report):
    page.goto(report + "#constructor=1&cause=unsure&tool=gone")
    expect(page.locator("#ignored")).to_contain_text("constructor")
    expect(page.locator("#found")).to_have_text("0 entries")
    page.click("#chips >> text=tool: gone")
    expect_listed(page, ["timid", MARKUP])


@pytest.mark.parametrize(
    ("name", "expected", "got"),
    [
        ("unasked", "A question: get_weather is missing city.", "A refusal. No call was made."),
        ("needless", "No call.", "A question: get_weather is missing city. No call was made."),
        ("timid", 'get_weather(city="Bergen")', 'Unsure. No call was made. Held back: get_weather(city="Bergen")'),
    ],
)
def test_the_four_outcomes_are_told_apart(page, report, name, expected, got):
    page.goto(f"{report}#id={name}")
    expect(page.locator("header")).to_contain_text("at threshold 0.5. Calls: 3 made, 2 wrong, 1 harmful.")
    expect(page.locator(".entry[open] .expected")).to_contain_text(expected)
    expect(page.locator(".entry[open] .got")).to_contain_text(got)


def test_a_failure_shows_where_the_right_answer_stood(page, report):
    page.goto(report + "#id=value")
    expect(page.locator(".entry[open] .answers li").first).to_contain_text('get_weather(city="Oslo")')
    expect(page.locator(".entry[open] .answers .right code")).to_have_text('get_weather(city="Bergen")')
    expect(page.locator(".entry[open] .standing")).to_contain_text("stood at place")
    expect(page.locator(".entry[open] .faults")).to_contain_text("not chosen. The right value was on offer")


def test_options_name_their_call_and_explain_an_unlikely_choice(page, tmp_path, monkeypatch):
    oslo, bergen = (Option(city, p, Source("schema")) for city, p in (("Oslo", 0.7), ("Bergen", 0.3)))
    calls = tuple(Call("f", {}, (Choice(("city",), *pair),)) for pair in ((oslo, (bergen,)), (bergen, (oslo,))))
    invent(monkeypatch, tmp_path / "bfcl", "irrelevance", "Hello")
    result = {"id": "e0", "reasoning_content": Decision("call", 1, calls).to_dict()}
    write_run(tmp_path, "irrelevance", [result], [failed("e0", ("f", {}), ("f", {}))])
    elm("bench", "report", "--root", tmp_path)
    page.goto((tmp_path / "report.html").as_uri() + "#id=e0")
    expect(page.locator("h3:has(+ .choices .note)")).to_have_text(["Values of call 2, f"])


@pytest.mark.parametrize("threshold", [0, 0.41, 0.74, 0.75])
def test_the_slider_shows_what_a_run_at_that_threshold_does(page, report, evaluate, threshold):
    calls = evaluate("--threshold", threshold)["total"]["calls"]
    page.goto(report + "#view=threshold")
    page.fill("[name=at]", str(threshold))
    cells = page.locator("#by-tool tr").first.locator("td").all_inner_texts()
    assert cells[3] == f"{100 * calls['precision']:.1f}"
    assert cells[1:3] + cells[5:] == [str(calls[key]) for key in ("wrong", "harmful", "made", "needed")]


def test_a_threshold_is_found_and_followed_to_its_wrong_calls_by_keyboard(page, report):
    page.goto(report)
    for key in ["Tab"] * 5 + ["Enter", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#advice")).to_contain_text("0.75 is the lowest threshold that gives 90%")
    for key in ["Shift+Tab", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.locator("#by-tool tr td:first-child")).to_have_text(["all tools", "delete_office", "get_weather"])
    for key in ["Tab"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect_listed(page, ["harm"])
    page.go_back()
    expect(page.locator("[name=at]")).to_have_value("0.74")
    expect(page.locator("#by-tool a").first).to_be_visible()


def test_text_stays_text_and_fits_a_phone(page, report):
    page.goto(report + "#view=entries")
    page.select_option("[name=tool]", MARKUP)
    page.click(".entry:visible summary")
    page.reload()
    expect(page.locator(".entry[open] .message")).to_have_text(f"user: {CASES[MARKUP][0]}")
    for address in (page.url, report + "#view=threshold&at=0", report + "#view=overview"):
        page.goto(address)
        assert (page.locator("img").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 390)


def test_a_stored_benchmark_run_has_true_counts_and_a_list_in_pages(page, tmp_path):
    """Every 12th entry of the committed run, and of those the dev third."""
    pytest.importorskip("bfcl_eval")
    committed = Path(__file__).parent.parent / "results" / "bfcl"
    shutil.copytree(committed / "stages", tmp_path / "stages")
    for path in committed.glob("result/**/*_result.json"):
        category, results = path.name.removeprefix("BFCL_v4_").removesuffix("_result.json"), read_rows(path)[::12]
        (scores,) = committed.glob(f"score/**/BFCL_v4_{category}_score.json")
        ids = {row["id"] for row in results}
        write_run(tmp_path, category, results, [row for row in read_rows(scores) if row.get("id") in ids])
    total = elm_json("bench", "report", "--root", tmp_path, "--split", "dev")["total"]["total"]
    page.goto((tmp_path / "report.html").as_uri() + "#result=any")
    expect(page.locator(".entry:visible")).to_have_count(100)
    page.click("#more")
    expect(page.locator(".entry:visible")).to_have_count(total)
    assert wrong_counts(page) == []


def test_a_comparison_lists_the_entries_won_and_lost(page, tmp_path, monkeypatch):
    invent(monkeypatch, tmp_path / "bfcl", "irrelevance", "Hello", count=2)
    results = [{"id": "e0"}, {"id": "e1"}]
    old, new = (write_run(tmp_path / name, "irrelevance", results, [failed(name, *GET_OSLO)]) for name in ("e0", "e1"))
    elm("bench", "compare", old, new, "--html", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert wrong_counts(page) == []
    page.click("header a >> nth=0")
    expect_listed(page, ["e0"])
    page.select_option("[name=change]", "lost")
    page.click(".entry:visible summary")
    expect_listed(page, ["e1"])
    expect(page.locator(".entry[open] .got")).to_contain_text("Got in B")
