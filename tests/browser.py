"""A page in the system's Chromium, for tests marked `browser`: `from browser import chromium, page`."""

import shutil

import pytest

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-background-networking"]


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, f"browser tests need one of these on PATH: {', '.join(PROGRAMS)}"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=OFFLINE) as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """`page.errors` collects console errors and uncaught exceptions; `page.requests`, every address asked for."""
    with chromium.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.errors, page.requests = [], []
        page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: page.requests.append(request.url))
        yield page
