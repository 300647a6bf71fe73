"""One browser for each file. SCREENSHOTS=DIR keeps a picture of each test's end."""

import os

import pytest
from browser import start_browser
from console_page import ConsolePage


@pytest.fixture(scope="module")
def driver():
    driver = start_browser()
    yield driver
    driver.quit()


@pytest.fixture
def page(driver, request):
    """The test fails if a script does, or if the page breaks its Content-Security-Policy."""
    driver.get_log("browser")
    page = ConsolePage(driver)
    page.emulate()
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        driver.save_screenshot(f"{folder}/{request.node.name}.png")
    driver.get("about:blank")
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []
