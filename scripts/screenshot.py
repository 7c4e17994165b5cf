"""Retakes docs/playground.png with the shipped judge. Needs chromium on PATH; options go to `elm serve`."""

import shutil
import sys
from pathlib import Path

from _serving import elm_serve
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs" / "playground.png"
MESSAGES = ["What's the weather tomorrow?", "Oslo, in celsius"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

if __name__ == "__main__":
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on PATH")
    with elm_serve(*sys.argv[1:]) as (url, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 840}, timezone_id="Europe/Oslo")
        page.goto(url)
        page.fill("#now", "2026-03-06T09:30")
        for number, message in enumerate(MESSAGES):
            page.fill("#message", message)
            page.press("#message", "Enter")
            page.locator(".outcome").nth(number).wait_for()
        page.screenshot(path=PICTURE)
        print(page.inner_text("#thread"))
