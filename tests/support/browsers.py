"""Chromium and Firefox, as the system has them, through WebDriver."""

import os
import shutil
from contextlib import contextmanager, suppress

import pytest
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains

from support.servers import wait_for
from vsum_core.render.summary import decode_picture

_QUIET = "--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"
_NOTE_FAULTS = """() => {
  const note = (text) => (sessionStorage.faults = [sessionStorage.faults, text].filter(Boolean).join());
  addEventListener("error", (event) => note(event.message));
  addEventListener("unhandledrejection", (event) => note(event.reason));
  window.alert = note;
}"""


@contextmanager
def launch(name):
    def find(*programs):
        return next(filter(None, map(shutil.which, programs)), None) or pytest.skip(f"{programs[0]} is not on the PATH")

    if name == "firefox":
        options, service = webdriver.FirefoxOptions(), webdriver.FirefoxService(find("geckodriver"))
        options.binary_location = os.path.realpath(find("firefox-esr", "firefox"))
        options.add_argument("-headless")
    else:
        options, service = webdriver.ChromeOptions(), webdriver.ChromeService(find("chromedriver"))
        options.binary_location = find("chromium", "chromium-browser", "google-chrome")
        for flag in ("--headless", *_QUIET, *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
    options.enable_bidi = True
    with (webdriver.Firefox if name == "firefox" else webdriver.Chrome)(options, service) as driver:
        driver.script.add_preload_script(_NOTE_FAULTS)
        yield driver


class Page:
    """A tab. Whatever looks at it waits a while for what it expects."""

    def __init__(self, driver):
        self.driver = driver
        self.resize(1200, 800)

    def resize(self, width, height):
        tab, tabs = self.driver.current_window_handle, self.driver.browsing_context
        wait_for(lambda: tab in [each.context for each in tabs.get_tree()], 60)  # a new one takes a moment to be known
        tabs.set_viewport(context=tab, viewport={"width": width, "height": height})

    def open(self, place):
        self.driver.get(place if isinstance(place, str) else place.as_uri())

    def evaluate(self, expression):
        return self.driver.execute_script("return window.eval(arguments[0])", expression)

    def expect(self, expression, wanted=True):
        def holds():
            with suppress(WebDriverException):
                return self.evaluate(expression) == wanted

        with suppress(AssertionError):
            wait_for(holds, 20)
        assert (found := self.evaluate(expression)) == wanted, found

    def shows(self, selector, *texts):
        self.expect(f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent.trim())", list(texts))

    def says(self, selector, words):
        self.expect(f"document.querySelector({selector!r}).innerText.includes({words!r}) || document.body.innerText")

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements("css selector", selector), 20)[0]

    def click(self, selector):
        self.find(selector).click()

    def hover(self, selector):
        ActionChains(self.driver, duration=0).move_to_element(self.find(selector)).perform()

    def press(self, key):
        ActionChains(self.driver).send_keys(key).perform()

    def fill(self, selector, value):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
        self.driver.execute_script(script, self.find(selector), value)

    def picture_of(self, selector):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element := self.find(selector))
        return decode_picture(element.screenshot_as_png)

    def pictures(self, selector):
        """How many there are, once all have loaded."""
        images = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(
            f"Promise.all({images}.map((i) => ((i.loading = 'eager'), i.decode()))).then((all) => all.length)"
        )
