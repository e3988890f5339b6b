"""Chromium, for the pages that the product writes. Import both fixtures into a test module."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """An offline tab. The test fails if its page asks the network, opens a dialog or throws."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 800})
    tab, faults = context.new_page(), []
    local = ("file:", "data:", "blob:")
    tab.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield tab
    context.close()
    assert not faults
