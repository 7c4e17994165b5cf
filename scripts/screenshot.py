"""Retakes docs/playground.png with the shipped judge. Needs chromium on PATH; options go to `elm serve`."""

import shutil
import sys
from pathlib import Path

from _serving import elm_serve
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs" / "playground.png"

if __name__ == "__main__":
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on PATH")
    with elm_serve(*sys.argv[1:]) as (url, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 720}, timezone_id="Europe/Oslo")
        page.goto(url)
        page.click("button")
        page.wait_for_selector("#outcome")
        page.screenshot(path=PICTURE, full_page=True)
        print(page.inner_text("#result"))
