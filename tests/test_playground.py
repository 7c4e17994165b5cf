"""The playground page, in a real browser."""

import json
import shutil
from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright
from serving import Script, ScriptedJudge, serving

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

MARKUP = "🌧️🙂 <img src=x onerror=alert(1)> weather in Oslo"
OSLO = [("get_weather", {"city": "Oslo"})]
SCRIPT: Script = {
    "What's the weather in Oslo and Lisbon tomorrow, in celsius?": [*OSLO, ("get_weather", {"city": "Lisbon"})],
    "set a timer": [("set_timer", {})],
    "Oslo": OSLO,
    "weather there?": OSLO,
    MARKUP: OSLO,
}


@pytest.fixture(scope="module")
def site() -> Iterator[tuple[Browser, str]]:
    with serving(ScriptedJudge(SCRIPT), api_key="sesame") as url, sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM), url


@pytest.fixture
def page(site: tuple[Browser, str]) -> Iterator[Page]:
    browser, url = site
    surprises: list[object] = []
    with browser.new_page() as page:
        expect.set_options(timeout=30_000)
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("request", lambda request: None if request.url.startswith(url) else surprises.append(request.url))
        page.goto(url)
        page.fill("#key", "sesame")
        yield page
    assert surprises == []


def decide(page: Page, request: str) -> None:
    expect(page.locator("button")).to_be_enabled()
    page.fill("#request", request)
    page.press("#request", "Enter")


def test_calls_spans_and_probabilities(page: Page) -> None:
    page.click("button")
    expect(page.locator("#outcome")).to_have_text("call")
    expect(page.locator(".said mark")).to_have_text(["Oslo", "Lisbon"])
    expect(page.locator(".call-card > code")).to_have_text(['get_weather(city="Oslo")', 'get_weather(city="Lisbon")'])
    expect(page.locator(".choice").first).to_have_text('city"Oslo"98%')
    expect(page.locator(".tool")).to_have_text(["get_weather98%", "set_timer1%"])


def test_the_other_outcomes(page: Page) -> None:
    for request, outcome, words in [
        ("set a timer", "missing", "Still needed: seconds"),
        ("hello", "none", "No tool call"),
        ("maybe Oslo", "unsure", 'get_weather(city="Oslo")'),
    ]:
        decide(page, request)
        expect(page.locator("#outcome")).to_have_text(outcome)
        expect(page.locator("#result")).to_contain_text(words)
    page.fill("#threshold", "0")
    decide(page, "maybe Oslo")
    expect(page.locator("#outcome")).to_have_text("call")


def test_text_stays_text_and_spans_survive_emoji(page: Page) -> None:
    decide(page, MARKUP)
    expect(page.locator(".said")).to_have_text(MARKUP)
    expect(page.locator(".said mark")).to_have_text("Oslo")
    expect(page.locator("img")).to_have_count(0)


def test_a_value_from_an_earlier_message_is_marked_there(page: Page) -> None:
    decide(
        page, json.dumps([{"role": "system", "content": "Home: Oslo"}, {"role": "user", "content": "weather there?"}])
    )
    expect(page.locator(".said")).to_have_text(["Home: Oslo", "weather there?"])
    expect(page.locator(".said mark")).to_have_text("Oslo")


def test_errors_are_shown(page: Page) -> None:
    for field, text, message in [
        ("#tools", "[{", "The tools are not valid JSON"),
        ("#tools", '{"name": "t", "parameters": {"type": "obj"}}', "Tool 't', parameters.type"),
        ("#key", "barley", "Send the server's key"),
    ]:
        page.fill(field, text)
        decide(page, "hello")
        expect(page.locator("#error")).to_contain_text(message)
