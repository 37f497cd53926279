"""A headless Chromium that opens reports, and records every request and console message."""

import json
import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

_ARGUMENTS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--hide-scrollbars"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, size=(1400, 900), is_dark=False, is_phone=False):
        command = self.driver.execute_cdp_cmd
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 2 if is_phone else 1, "mobile": is_phone}
        command("Emulation.setDeviceMetricsOverride", metrics)
        command("Emulation.setTouchEmulationEnabled", {"enabled": is_phone})
        scheme = {"name": "prefers-color-scheme", "value": "dark" if is_dark else "light"}
        command("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.driver.get("about:blank")
        self.requests(), self.messages()
        self.driver.get(path.as_uri())
        WebDriverWait(self.driver, 60).until(lambda _: self.find_all("body.ready"))
        self.settle()

    def settle(self):
        """Waits until the page has drawn what is in view."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))"
        )

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def plot(self, title):
        """Scrolls to the chart whose title starts with this text, and returns its plot."""
        card = next(card for card in self.find_all(".chart") if card.get_attribute("textContent").startswith(title))
        self.run("arguments[0].scrollIntoView({block: 'center'})", card)
        self.settle()
        return card.find_element(By.CSS_SELECTOR, ".plot")

    def point_at(self, plot, x, y):
        """Returns actions that move the pointer to these values of the plot's axes."""
        script = """const [plot, x, y] = arguments, {frame} = charts.find((chart) => chart.plot === plot);
            return [frame.x.pixel(x) - plot.clientWidth / 2, frame.y.pixel(y) - plot.clientHeight / 2]"""
        return self.actions().move_to_element_with_offset(plot, *map(round, self.run(script, plot, x, y)))

    def table(self, selector):
        script = "return [...arguments[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.run(script, self.find(selector))

    def requests(self):
        """Returns the addresses that the page has asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]

    def messages(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in _ARGUMENTS:
        options.add_argument(argument)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # With the driver's path given, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield Browser(driver)
