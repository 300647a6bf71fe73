"""The console in a browser, as a test or benchmark drives it."""

from urllib.parse import parse_qsl, urlsplit

from harness import eventually
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

SETTLED = "document.querySelector('h1') && !document.querySelector('[aria-busy=true], .moving')"


class ConsolePage:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, server, query=""):
        self.driver.get(f"{server.url}/?{query}")
        self.settle()

    def settle(self):
        """Until nothing is loading, over two frames."""
        script = f"const a = {SETTLED}; requestAnimationFrame(() => setTimeout(() => arguments[0](!!(a && {SETTLED}))))"
        eventually(lambda: self.driver.execute_async_script(script))

    def emulate(self, width=1440, height=1000, scheme="light"):
        phone = width < 500
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": phone})
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )

    @property
    def place(self):
        return dict(parse_qsl(urlsplit(self.driver.current_url).query))

    def find(self, selector, text=None):
        """The first whose whole text is `text`."""
        script = """const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)].find(e => text === null || e.textContent.trim() === text)"""
        return eventually(lambda: self.run(script, selector, text) or False)

    def click(self, selector, text=None):
        def attempt():
            try:
                self.find(selector, text).click()
            except (StaleElementReferenceException, ElementClickInterceptedException) as error:
                raise AssertionError from error

        eventually(attempt)
        self.settle()

    def fill(self, name, text):
        """A filter, which is in the URL soon after."""
        self.find(f"input[name={name}]").send_keys(text)
        eventually(lambda: self.place[name] == text)
        self.settle()

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)
        self.settle()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def mouse(self, action, share, row=".plot"):
        """`action` is Pressed, Moved or Released, at a share of the chart's width."""
        box = self.run("return document.querySelector('#capacity ' + arguments[0]).getBoundingClientRect()", row)
        where = {"x": box["left"] + share * (box["width"] - 8), "y": box["top"] + box["height"] / 2}
        event = {"type": "mouse" + action, "button": "left", "buttons": int(action != "Released"), "clickCount": 1}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event | where)

    def drag(self, start, end, row=".plot"):
        for action, share in (("Pressed", start), ("Moved", (start + end) / 2), ("Moved", end), ("Released", end)):
            self.mouse(action, share, row)
        self.settle()

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.trim())", selector)

    def shows(self, selector, *texts):
        def check():
            shown = "\n".join(self.texts(selector))
            assert all(text in shown for text in texts), shown

        eventually(check)

    def lists(self, selector, texts):
        def check():
            assert self.texts(selector) == texts

        eventually(check)

    def column(self, panel, title):
        return self.texts(f"#{panel} td[data-title='{title}']")
