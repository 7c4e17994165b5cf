"""The playground, in a real browser. A scripted judge decides, which proves the wiring and nothing about accuracy."""

import json
import os
import random
import re
import runpy
import shutil
import subprocess
import threading
from functools import partial

import httpx
import pytest
from command import elm_json, use_judge
from oracle import Oracle, exchange, function, user
from playwright.sync_api import expect
from serving import ScriptedJudge, serving

from elm import Selector

KEY = "sesame"
LONG = 1234567890123456789
MARKUP = "🌧️🙂 <img src=x onerror=alert(1)> weather in Oslo"
AWKWARD = f'it\'s $(touch made) `touch made` \\n "é🙂"\nJSON\ntrack {LONG}'
OSLO = ("get_weather", {"city": "Oslo"})
TRACK = function(
    "track", ["order_id"], "Track an order.", order_id="integer", fast={"type": "boolean", "default": False}
)
FIND = function("find_order", ["item"], "Find an order's id.", item="string")
SCRIPT = {
    "What's the weather in Oslo and Lisbon tomorrow, in celsius?": [OSLO, ("get_weather", {"city": "Lisbon"})],
    "What's the weather tomorrow?": [("get_weather", {"day": "2026-03-07"})],
    "Oslo, please": [("get_weather", {"city": "Oslo", "day": "2026-03-07"})],
    "weather in Oslo and also start a timer": [OSLO, ("set_timer", {})],
    "weather in Oslo and a timer for 90 seconds": [OSLO, ("set_timer", {"seconds": 90})],
    "set a timer": [("set_timer", {})],
    "find the kettle": [("find_order", {"item": "kettle"})],
    **{said: [OSLO] for said in ("Oslo", "weather there?", MARKUP)},
    **{said: [("track", {"order_id": LONG})] for said in ("track it", AWKWARD)},
}
READ = """async ([file, name, texts]) => {
    const [module, json] = await Promise.all([import(`/playground/${file}.js`), import("/playground/json.js")]);
    return texts.map(text => {
        try { return json.write(module[name](text)); } catch (error) { return {problem: error.message}; }
    });
}"""


class HeldJudge(ScriptedJudge):
    """Answers only while `free` is set."""

    free = threading.Event()

    def answer(self, questions):
        self.free.wait(30)
        return super().answer(questions)


@pytest.fixture(scope="module")
def url():
    with serving(HeldJudge(SCRIPT), api_key=KEY) as address:
        yield address


@pytest.fixture
def page(browser, url):
    """A first visit. A script error, a breach of the content policy or a request to elsewhere fails the test."""
    surprises = []
    HeldJudge.free.set()
    with browser.new_context(timezone_id="Europe/Oslo", permissions=["clipboard-read", "clipboard-write"]) as context:
        context.on("weberror", lambda error: surprises.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and surprises.append(line.text))
        context.on("request", lambda request: url in request.url or surprises.append(request.url))
        page = context.new_page()
        page.goto(url)
        page.fill("#key", KEY)
        yield page
        HeldJudge.free.set()
    assert surprises == []


def say(page, text):
    page.fill("#message", text)
    page.press("#message", "Enter")


def reply_to(page, text):
    say(page, text)
    expect(page.locator(".pending")).to_have_count(0)
    return page.locator(".reply").last


def press(place, name):
    place.get_by_role("button", name=name, exact=True).last.click()


def exported(page, form):
    if not page.is_visible("#export"):
        press(page, "Export")
    page.get_by_role("radio", name=form).check()
    return page.input_value("#exported")


def test_calls_spans_and_probabilities(page):
    page.locator("#prompts button").first.click()
    expect(page.locator(".signature")).to_have_text(['get_weather(city="Oslo")', 'get_weather(city="Lisbon")'])
    expect(page.locator(".user mark")).to_have_text(["Oslo", "Lisbon"])
    expect(page.locator(".choice").first).to_have_text('city"Oslo"99%')


def test_an_answer_to_a_question_keeps_the_day_by_the_clock(page):
    page.fill("#now", "2026-03-06T09:30")
    question = reply_to(page, "What's the weather tomorrow?")
    expect(question.locator(".outcome")).to_have_text("missing")
    expect(question.locator(".reasons")).to_have_text("city: not given")
    expect(question.locator(".signature")).to_have_text('get_weather(day="2026-03-07", city=?)')
    answer = reply_to(page, "Oslo, please")
    expect(answer.locator(".signature")).to_have_text('get_weather(city="Oslo", day="2026-03-07")')
    expect(page.locator(".user mark")).to_have_text(["tomorrow", "Oslo"])


def test_none_and_unsure_and_deciding_again(page):
    expect(reply_to(page, "hello")).to_contain_text("No tool call is needed")
    reply = reply_to(page, "maybe Oslo")
    expect(reply.locator(".outcome")).to_have_text("unsure")
    expect(reply.locator(".signature")).to_have_text('get_weather(city="Oslo")')
    expect(page.locator(".results")).to_have_count(0)
    page.fill("#threshold", re.search(r"threshold of (0\.\d+)", reply.inner_text())[1])
    press(page, "Decide again")
    expect(page.locator(".outcome")).to_have_text(["none", "call"])


def test_decisions_without_a_guess_or_with_the_apps_values(page):
    def doubted(route):
        reply = route.fetch().json()
        reply["elm"] |= {"outcome": "unsure", "missing": [], "choices": [], "reasons": {}}
        route.fulfill(json=reply)

    page.route("**/decide", doubted, times=1)
    expect(reply_to(page, "set a timer")).to_contain_text("It may be set_timer")
    page.fill(
        "#tools", json.dumps(function("get_weather", city="string", me="string") | {"x-elm": {"bind": {"me": "u7"}}})
    )
    expect(reply_to(page, "Oslo")).to_contain_text('"u7" from the app')


def test_a_typed_result_gives_a_long_number_exactly(page):
    page.fill("#tools", json.dumps([FIND, TRACK]))
    reply_to(page, "find the kettle")
    page.get_by_label("What find_order returns").fill(json.dumps({"order_id": LONG}))
    page.keyboard.press("Enter")
    expect(page.locator(".reply").last).to_contain_text("Nothing is left to call")
    expect(reply_to(page, "track it").locator(".signature")).to_have_text(f"track(order_id={LONG})")
    expect(page.locator(".message mark")).to_have_text(["kettle", str(LONG)])


def test_half_a_request_does_not_vanish(page):
    reply = reply_to(page, "weather in Oslo and also start a timer")
    expect(reply.locator(".outcome")).to_have_text("call, in part")
    expect(reply.locator(".waiting li")).to_have_text("set_timer needs seconds from the user.")
    press(page, "Send result")
    expect(page.locator(".reasons")).to_have_text("seconds: not given")
    expect(page.locator(".reply").last.locator(".tools")).to_have_count(0)


def test_a_second_tool_is_not_shown_as_an_unlikely_one(page):
    reply = reply_to(page, "weather in Oslo and a timer for 90 seconds")
    expect(reply.locator(".tools .odds")).to_have_text(["get_weather99%", "set_timeranother step", "no tool1%"])


def test_whole_answers_that_came_close_are_shown(page, monkeypatch):
    monkeypatch.setattr(HeldJudge, "width", 4)
    monkeypatch.setattr(HeldJudge, "answer", Oracle(SCRIPT, sure=0.7).answer)
    page.fill("#tools", json.dumps(function("get_weather", city={"enum": ["Oslo", "Rome"]})))
    answers = reply_to(page, "Oslo").locator(".answers code")
    expect(answers.first).to_have_text('get_weather(city="Oslo")')
    expect(answers.filter(has_text="Rome").first).to_be_attached()


def test_text_stays_text_and_spans_survive_emoji(page):
    tag = "<img src=x onerror=alert(1)>"
    page.fill("#tools", json.dumps([function("get_weather", city="string", **{tag: "string"}), function(tag)]))
    page.fill("#system", tag)
    reply_to(page, MARKUP)
    expect(page.locator(".user .text")).to_have_text(MARKUP)
    expect(page.locator(".user mark")).to_have_text("Oslo")
    exported(page, "Test row")
    expect(page.locator("#label")).to_contain_text(tag)
    expect(page.locator("img")).to_have_count(0)


def test_a_value_is_marked_in_the_system_prompt_that_gave_it(page):
    page.fill("#system", "Home: Oslo")
    reply_to(page, "weather there?")
    expect(page.locator("#instructions mark")).to_have_text("Oslo")
    page.fill("#system", "Home: Rome")
    expect(page.locator("#instructions mark")).to_have_count(0)


def test_pasted_messages_and_rows_become_the_conversation(page):
    parts = [{"type": "text", "text": "Home:"}, {"type": "text", "text": "Oslo"}]
    listed = [{"type": "message", "role": "system", "content": parts}, {"type": "message", **user("weather there?")}]
    reply_to(page, json.dumps(listed))
    expect(page.locator(".message mark")).to_have_text("Oslo")
    messages = [
        user("find the kettle"),
        *exchange("find_order", {"item": "kettle"}, {"order_id": LONG}),
        user("track it"),
    ]
    row = {"messages": messages, "tools": [FIND, TRACK], "now": "2026-03-06T23:30:00Z", "timezone": "Asia/Tokyo"}
    expect(reply_to(page, json.dumps(row)).locator(".signature")).to_have_text(f"track(order_id={LONG})")
    expect(page.locator("#now")).to_have_value("2026-03-07T08:30")
    expect(page.locator("#system")).to_have_value("")
    say(page, '[{"role": "user" "content": "x"}]')
    expect(page.locator("#notice")).to_contain_text("Line 1, column 18")
    press(page, "Send as text")
    expect(page.locator(".user .text").last).to_have_text('[{"role": "user" "content": "x"}]')


def test_a_reload_keeps_everything_but_the_key(page, url):
    page.fill("#tools", tools := json.dumps([TRACK]))
    page.fill("#system", f"order_id: {LONG}")
    reply_to(page, "track it")
    other = page.context.new_page()
    other.goto(url)
    expect(other.locator("#tools")).to_have_value(tools)
    other.fill("#tools", "[]")
    page.reload()
    expect(page.locator("#tools")).to_have_value(tools)
    expect(page.locator(".signature")).to_have_text(f"track(order_id={LONG})")
    expect(page.locator("#instructions mark")).to_have_text(str(LONG))
    assert KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_what_loses_work_can_be_undone(page):
    reply_to(page, "Oslo")
    page.fill("#tools", "my tools")
    for names in (["Edit"], ["New chat"], ["Examples", "A shop: ids from results"]):
        for name in names:
            press(page, name)
        expect(page.locator(".reply")).to_have_count(0)
        press(page, "Undo")
        expect(page.locator(".outcome")).to_have_text("call")
    expect(page.locator("#tools")).to_have_value("my tools")
    expect(page.locator("#message")).to_have_value("Oslo")


def test_every_example_has_tools_that_elm_reads(page):
    for example in page.locator("#examples button").all_text_contents():
        press(page, "Examples")
        press(page, example)
        expect(reply_to(page, "hello").locator(".outcome")).to_have_text("none")


def test_requests_wait_their_turn_and_can_be_stopped(page):
    HeldJudge.free.clear()
    for text in ("hello", "set a timer", "Oslo"):
        say(page, text)
    expect(page.locator(".pending")).to_have_count(3)
    page.get_by_role("button", name="Stop").first.click()
    HeldJudge.free.set()
    expect(page.locator(".outcome")).to_have_text(["missing", "call"])
    expect(page.locator(".failed")).to_contain_text("Stopped")
    roles = [message["role"] for message in json.loads(exported(page, "Test row"))["messages"]]
    assert roles == ["user", "user", "assistant", "user"]


def test_an_error_leads_to_its_field(page):
    for field, wrong, message in [
        ("#tools", '[\n  {"name": "a"}\n  {"name": "b"}]', "Line 3, column 3: expected a comma or ]"),
        ("#tools", '{"name": "t", "parameters": {"type": "obj"}}', "Tool 't', parameters.type"),
        ("#timezone", "Mars/Olympus", "is not a time zone"),
        ("#locale", "klingon", "is not a locale"),
        ("#threshold", "60", "from 0 to 1"),
        ("#key", "sésame🙂", "no key can have"),
        ("#key", "barley", "in the API key field"),
    ]:
        right = page.input_value(field)
        page.fill(field, wrong)
        expect(reply_to(page, "hello").locator(".problem")).to_contain_text(message)
        expect(page.locator(f"{field}[aria-invalid]")).to_be_focused()
        expect(page.locator(".field", has=page.locator(field))).to_contain_text(message)
        page.fill(field, right)
    page.keyboard.press("Enter")
    expect(page.locator(".outcome")).to_have_text("none")
    expect(page.locator("[aria-invalid], #complaint")).to_have_count(0)


def test_tools_are_read_from_what_people_paste(page):
    tools = [FIND, TRACK]
    reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}})
    first = {"jsonrpc": "2.0", "id": 1, "result": {"tools": [FIND], "nextCursor": "2"}}
    pastes = [
        reply,
        f"event: message\nid: 7\ndata: {reply}\n\n",
        f"```json\n{reply}\n```\n",
        json.dumps({"tools": tools}),
    ]
    pastes += ["\ufeff" + json.dumps(tools, indent="\t").replace("\n", "\r\n")]
    pastes += [json.dumps([first, {"jsonrpc": "2.0", "id": 2, "result": {"tools": [TRACK]}}])]
    for read in page.evaluate(READ, ["pastes", "readTools", pastes]):
        assert json.loads(read) == {"tools": tools, "hasMore": False}
    page.fill("#tools", json.dumps(first))
    expect(page.locator("#tools-note")).to_contain_text("has more tools")
    page.fill("#tools", '{"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "Method not found"}}')
    expect(page.locator("#tools-note")).to_contain_text("Method not found")


def test_broken_json_gets_its_place_and_cause(page):
    broken = {
        '[{"a": 1},\n]': "Line 1, column 10: remove this comma",
        "[{'a': 1}]": "Line 1, column 3: JSON takes straight double quotes",
        "[{“a”: 1}]": "Line 1, column 3: JSON takes straight double quotes",
        '{"a":\n True}': "Line 2, column 2: JSON spells these true",
        "[\n// mine\n]": "Line 2, column 1: JSON has no comments",
        '{\nid: 1,\n"a": 2}': "Line 2, column 1: expected a name in double quotes",
        '{"🙂": "\\d"}': "Line 1, column 8: a backslash",
        '{"a": "b\nc"}': "Line 1, column 9: expected a closing quote",
        '[{"a":\u00a01}]': "Line 1, column 7: this is a special space",
        '[{"a": 1}': "Line 1, column 10: the text ends early",
        "{} {}": "Line 1, column 4: expected the end",
        "[" * 9999: "Line 1, column 202: more than 200 levels",
    }
    read = page.evaluate(READ, ["pastes", "readTools", list(broken)])
    assert [got["problem"][: len(start)] for got, start in zip(read, broken.values(), strict=True)] == [
        *broken.values()
    ]


def test_json_is_read_as_python_reads_it(page):
    chance = random.Random(1)
    whole = json.dumps(
        {"__proto__": [LONG, -0.5, 1.0, 1e-7, True, None], "a\n": {"é🙂": 'x"\\', "": [[], {}]}}, indent=1
    )
    texts = [whole]
    for _ in range(1000):
        at = chance.randrange(len(whole))
        texts.append(whole[:at] + chance.choice(["", *'{}[],:"\\ \n0-.eu']) + whole[at + chance.randrange(3) :])
    for text, read in zip(texts, page.evaluate(READ, ["json", "parse", texts]), strict=True):
        try:
            value = json.loads(text)
        except ValueError:
            assert read["problem"].startswith("Line "), text
        else:
            assert json.dumps(json.loads(read), sort_keys=True) == json.dumps(value, sort_keys=True)


def test_exported_python_and_curl_run(page, tmp_path, monkeypatch):
    page.fill("#tools", json.dumps([TRACK]))
    page.fill("#threshold", "0.3")
    page.fill("#locale", "en-GB")
    reply_to(page, AWKWARD)
    (tmp_path / "request.py").write_text(exported(page, "Python"), encoding="utf-8")
    monkeypatch.setattr("elm.Selector", partial(Selector, judge=ScriptedJudge(SCRIPT)))
    ran = runpy.run_path(tmp_path / "request.py")
    assert (ran["tools"], ran["messages"], ran["selector"].threshold) == ([TRACK], [user(AWKWARD)], 0.3)
    assert ran["decision"].calls[0].arguments == {"order_id": LONG}

    command = exported(page, "curl")
    press(page, "Copy")
    expect(page.locator("#copied")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == command
    assert KEY not in command
    if not shutil.which("curl"):
        pytest.skip("there is no curl on PATH")
    environment = {"PATH": os.environ["PATH"], "ELM_API_KEY": KEY}
    done = subprocess.run(["sh", "-c", command], cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout)["elm"]["calls"][0]["arguments"] == {"order_id": LONG}
    assert not (tmp_path / "made").exists()


def test_rows_are_corrected_and_scored(page, tmp_path, monkeypatch):
    reply_to(page, "Oslo")
    exported(page, "Test row")
    with page.expect_download() as download:
        press(page, "Download")
    lines = [download.value.path().read_text(encoding="utf-8")]
    page.get_by_label("city required").fill("")
    expect(page.locator("#label-problem")).to_have_text("get_weather needs a value for city.")
    expect(page.locator("#copy")).to_be_disabled()
    page.get_by_label("city required").fill("Bergen")
    press(page, "Add a call")
    page.locator(".calls select").last.select_option("set_timer")
    page.get_by_label("seconds required").fill(str(LONG))
    lines.append(page.input_value("#exported"))
    exported(page, "Ask for a value")
    page.get_by_role("checkbox", name="city").check()
    lines += [page.input_value("#exported"), exported(page, "No call")]
    rows = [json.loads(line) for line in lines]
    assert [([call["arguments"] for call in row["calls"]], row.get("tool"), row.get("missing")) for row in rows] == [
        ([{"city": "Oslo"}], None, None),
        ([{"city": "Bergen"}, {"seconds": LONG}], None, None),
        ([], "get_weather", ["city"]),
        ([], None, None),
    ]
    assert rows[0]["now"] and rows[0]["timezone"] == "Europe/Oslo"
    (tmp_path / "cases.jsonl").write_text("".join(lines), encoding="utf-8")
    use_judge(monkeypatch, ScriptedJudge(SCRIPT))
    scored = elm_json("eval", tmp_path / "cases.jsonl")
    assert [failure["id"] for failure in scored["failures"]] == ["line 2", "line 3", "line 4"]


def test_a_phone_shows_the_answer_and_whole_values(page):
    page.fill("#tools", json.dumps([TRACK]))
    page.fill("#system", f"order_id: {LONG}")
    page.set_viewport_size({"width": 390, "height": 664})
    for text in ("hello", "x" * 300, "track it"):
        reply = reply_to(page, text)
        expect(reply.locator(".outcome")).to_be_in_viewport(ratio=1)
    expect(page.locator("#message")).to_be_in_viewport(ratio=1)
    assert reply.locator(".choice .odds code").first.evaluate("node => node.getClientRects().length") == 1
    exported(page, "Test row")
    expect(page.locator("#copy")).to_be_in_viewport(ratio=1)
    for part in ("html", "#scroller", "#export"):
        assert page.locator(part).evaluate("node => node.scrollWidth <= node.clientWidth"), part
    press(page, "Close")
    page.click("#setup summary")
    page.fill("#key", "barley")
    reply_to(page, "hello")
    expect(page.locator("#complaint")).to_be_in_viewport(ratio=1)


def test_the_keyboard_alone_is_enough(page):
    def tab_to(name, key):
        for _ in range(12):
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        raise AssertionError(f"{name} was not reached")

    page.focus("header button")
    tab_to("Skip to the message field", "Shift+Tab")
    page.keyboard.type("Oslo\n")
    expect(page.locator(".outcome")).to_have_text("call")
    tab_to("Send result", "Shift+Tab")
    expect(page.locator(".outcome")).to_have_text(["call", "none"])
    expect(page.locator("#message")).to_be_focused()
    tab_to("Export", "Shift+Tab")
    page.keyboard.press("ArrowRight")
    assert page.input_value("#exported").startswith("curl")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Export").last).to_be_focused()


def test_the_routes(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        assert "unsafe" not in client.get("/").headers["content-security-policy"]
        assert client.get("/playground/app.js").headers["content-type"].startswith("text/javascript")
        assert client.get("/playground/server.py").status_code == 404
        assert client.post("/playground/decide", json={"messages": [user("Oslo")]}).status_code == 401
