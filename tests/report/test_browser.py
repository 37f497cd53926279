"""Reports in a real Chromium. After each test, the page must have asked for nothing and logged nothing."""

import base64
import io
import math
import subprocess

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.common.keys import Keys

from tbdesk.charts import numbers, ticks
from tbdesk.charts.figure import Unit
from tbdesk.charts.scale import Scale
from tbdesk.demo import write_demo
from tests.support import wire
from tests.support.browser import chromium
from tests.support.logs import SPIKE, SPIKE_AT
from tests.support.places import DATA
from tests.support.reports import HOSTILE_RUNS, report_of, write_hostile, write_methods

pytestmark = pytest.mark.slow
BLUE, ORANGE, GREEN = (0, 114, 178), (230, 159, 0), (0, 158, 115)


@pytest.fixture(scope="module")
def shared_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser, tmp_path):
    yield shared_browser
    assert set(shared_browser.requests()) <= {(tmp_path / "report.html").as_uri()}
    assert shared_browser.messages() == []


def pixels_of(element, colour):
    pixels = np.asarray(Image.open(io.BytesIO(element.screenshot_as_png)).convert("RGB"), int)
    return int((abs(pixels - colour).sum(axis=2) < 60).sum())


def ranges_of(browser, plot):
    script = (
        "const {x, y} = charts.find((one) => one.plot === arguments[0]).frame; return [x.low, x.high, y.low, y.high]"
    )
    return browser.run(script, plot)


def drag(browser, plot, start, end):
    browser.point_at(plot, *start).click_and_hold().perform()
    browser.point_at(plot, *end).release().perform()


def test_hovering_shows_the_logged_values(browser, logs, tmp_path):
    browser.open(report_of(tmp_path, logs, "--smoothing", "0").path)
    assert browser.requests() == [(tmp_path / "report.html").as_uri()]
    browser.point_at(browser.plot("a/x"), 40, 140).perform()
    assert browser.table(".readout") == [["Step 40", "Value"], ["run2", "240"], ["run1", "140"], ["run0", "40"]]
    assert browser.find(".readout .nearest").text.startswith("run1")
    assert browser.find("aside .highlighted").text == "run1"
    browser.actions().move_to_element(browser.find("h1")).perform()
    assert not browser.find(".readout").is_displayed()


def test_a_spike_of_one_step_can_be_seen_and_read(browser, spiky, tmp_path):
    browser.open(report_of(tmp_path, spiky).path)
    browser.point_at(browser.plot("loss"), SPIKE_AT + 300, SPIKE - 1).perform()
    heading, row = browser.table(".readout")
    assert (heading[0], row[2]) == (f"Step {SPIKE_AT:,}", "50")


def test_zooming_and_going_back(browser, logs, tmp_path):
    browser.open(report_of(tmp_path, logs, "--smoothing", "0").path)
    plot = browser.plot("a/x")
    first = ranges_of(browser, plot)
    drag(browser, plot, (20, 100), (40, 200))
    assert ranges_of(browser, plot) == pytest.approx([20, 40, 100, 200], abs=1.5)
    assert pixels_of(plot, GREEN) == 0 < pixels_of(plot, ORANGE)
    browser.actions().key_down(Keys.SHIFT).perform()
    drag(browser, plot, (35, 150), (25, 150))
    browser.actions().key_up(Keys.SHIFT).perform()
    assert ranges_of(browser, plot)[:2] == pytest.approx([30, 50], abs=1)
    browser.actions().double_click(plot).perform()
    assert ranges_of(browser, plot) == first
    drag(browser, plot, (50, 100), (60, 100))
    assert ranges_of(browser, plot) == pytest.approx([50, 60, 42, 268], abs=2)
    browser.find(".reset:not([hidden])").click()
    assert ranges_of(browser, plot) == first
    plot.send_keys("+", Keys.ARROW_RIGHT)
    assert ranges_of(browser, plot)[:2] == pytest.approx([100 / 6, 500 / 6], abs=1)
    assert browser.table(".readout")[0][0] == "Step 51"
    width = plot.size["width"]
    plot.send_keys("f", Keys.ENTER)
    browser.settle()
    assert ranges_of(browser, plot) == first and plot.size["width"] > 1.5 * width


def test_runs_are_switched_off_in_every_chart(browser, logs, tmp_path):
    browser.open(report_of(tmp_path, logs, "--smoothing", "0").path)
    plots = browser.find_all(".plot")
    assert all(pixels_of(plot, GREEN) > 50 for plot in plots)
    browser.find_all("aside li input")[2].click()
    browser.actions().move_to_element(browser.find("h1")).perform()
    assert all(pixels_of(plot, GREEN) == 0 < pixels_of(plot, BLUE) for plot in plots)
    assert browser.find("summary .count").text == "2 of 3 shown" and ranges_of(browser, plots[0])[3] < 210
    browser.point_at(browser.plot("a/x"), 40, 140).perform()
    assert [row[0] for row in browser.table(".readout")[1:]] == ["run1", "run0"]
    browser.find("[data-shows=false]").click()
    browser.find("[type=search]").send_keys("n2")
    browser.find("[data-shows=true]").click()
    assert pixels_of(plots[0], BLUE) == 0 < pixels_of(plots[0], GREEN)


def test_a_method_is_switched_off_in_every_facet(browser, tmp_path):
    flags = "--group-by-hparam", "algo", "--facet-by", "env", "--label", "sac=$\\beta_2$", "--note", "50=here"
    browser.open(report_of(tmp_path, write_methods(tmp_path / "logs"), *flags).path)
    plots = browser.find_all(".plot")[:2]
    browser.point_at(plots[0], 50, 101).perform()
    assert browser.table(".readout")[1] == ["β2 (3 runs)", "101", "100 to 102", "3"]
    assert browser.find(".readout sub").text == browser.find("aside sub").text == "2"
    browser.find_all("aside li input")[1].click()
    assert all(pixels_of(plot, ORANGE) == 0 < pixels_of(plot, BLUE) for plot in plots)


def test_the_run_table_sorts_by_value(browser, tmp_path):
    for name, value in {"a": 10, "b": math.nan, "c": 9, "d": -2e-5}.items():
        wire.write(tmp_path / "logs" / name, wire.scalar(1, value))
    browser.open(report_of(tmp_path, tmp_path / "logs").path)
    for order in ("dcab", "acdb"):
        browser.find_all("table th button")[1].send_keys(Keys.ENTER)
        assert "".join(row[0] for row in browser.table(".table table")[1:]) == order


def test_hostile_names_stay_text(browser, tmp_path):
    browser.open(report_of(tmp_path, write_hostile(tmp_path / "logs")).path)
    assert sorted(name.text for name in browser.find_all("aside .name")) == sorted(HOSTILE_RUNS)
    browser.point_at(browser.plot("</script><script>"), 2, 4).perform()
    assert sorted(row[0] for row in browser.table(".readout")[1:]) == sorted(HOSTILE_RUNS)
    for plot in browser.find_all(".plot"):
        browser.run("arguments[0].scrollIntoView({block: 'center'})", plot)
        browser.settle()
        browser.actions().move_to_element(plot).perform()
    assert browser.find_all("img, b, i, sub") == []
    assert browser.run("return document.documentElement.scrollWidth <= innerWidth")


def test_the_policy_refuses_a_script_that_is_not_ours(browser, logs, tmp_path):
    path = report_of(tmp_path, logs).path
    path.write_text(path.read_text("utf-8").replace("<main>", "<main><script>window.ran = true</script>"), "utf-8")
    browser.open(path)
    assert browser.run("return window.ran") is None
    (message,) = browser.messages()
    assert "Content Security Policy" in message


def test_a_timeline_names_its_spans_and_zooms_its_neighbours(browser, tmp_path):
    browser.open(report_of(tmp_path, DATA / "ranks/straggler").path)
    browser.point_at(browser.plot("Time of each rank"), 30, 3).perform()
    assert browser.table(".readout")[0] == ["Rank 2"]
    timeline = browser.plot("Timeline")
    rows = browser.run("return charts.find((one) => one.plot === arguments[0]).figure.y.rows", timeline)
    row = next(number for number, name in rows if name.startswith("thread"))
    browser.point_at(timeline, 25, row).perform()
    assert browser.table(".readout")[0] == ["ProfilerStep#4"]
    drag(browser, timeline, (20, row), (30, row))
    assert ranges_of(browser, browser.plot("Kernels waiting"))[:2] == pytest.approx([20, 30], abs=0.2)


@pytest.mark.parametrize("is_phone", [False, True])
def test_every_chart_of_every_kind_is_drawn_and_fits(browser, tmp_path, is_phone):
    write_demo(str(tmp_path / "demo"))
    sources = ("before-after", "jobs/gpu", "jobs/memory", "memory_snapshot", "resume", "degenerate")
    path = report_of(tmp_path, tmp_path / "demo", *(DATA / source for source in sources)).path
    browser.open(path, (390, 800) if is_phone else (1280, 720), is_dark=is_phone, is_phone=is_phone)
    assert browser.run("return [document.documentElement.scrollWidth, isDark()]") == [
        390 if is_phone else 1280,
        is_phone,
    ]
    script = """const canvas = arguments[0].firstChild, {width, height} = canvas;
        return canvas.getContext("2d").getImageData(0, 0, width, height).data.slice().filter(Boolean).length"""
    plots = browser.find_all(".plot")
    assert len(plots) > 50
    for plot in plots:
        browser.run("arguments[0].scrollIntoView({block: 'center'})", plot)
        browser.settle()
        browser.actions().move_to_element(plot).perform()
        assert browser.run(script, plot) > 1000


def test_printing_draws_every_chart_in_the_light_theme(browser, logs, tmp_path):
    browser.open(report_of(tmp_path, logs, DATA / "ranks/straggler").path, (1280, 400), is_dark=True)
    (pdf := tmp_path / "report.pdf").write_bytes(base64.b64decode(browser.driver.print_page()))
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True, check=True).stdout
    assert "ProfilerStep#4" in text  # Only the timeline draws this, far below the part of the page that is in view.
    subprocess.run(["pdftoppm", "-r", "60", "-singlefile", "-png", pdf, tmp_path / "page"], check=True)
    assert np.asarray(Image.open(tmp_path / "page.png").convert("L")).mean() > 235
    assert browser.run("return isDark()")


def test_numbers_and_ticks_are_written_as_in_the_window(browser, logs, tmp_path):
    browser.open(report_of(tmp_path, logs).path)
    values = [0, 1, -2.5, 0.1234567, 3e-4, 1234.5, 123456789, 1.5e20, 86461.25]
    for unit in (Unit.NUMBER, Unit.DURATION, Unit.BYTES):
        written = browser.run(
            "return arguments[0].map((one) => positionText(one, arguments[1]))", values[:-2], unit.name
        )
        assert written == [numbers.position_text(value, unit) for value in values[:-2]]
    for low, high, log, unit in (
        (0, 1, False, Unit.NUMBER),
        (-3e-5, 7e-4, False, Unit.NUMBER),
        (0, 4.2e6, False, Unit.COUNT),
        (1e-6, 30, True, Unit.NUMBER),
        (0, 9000, False, Unit.DURATION),
        (0, 3e9, False, Unit.BYTES),
    ):
        script = "return ticksFor(new Scale(arguments[0], arguments[1], 0, 400), arguments[2], 50, () => 20)"
        expected = ticks.ticks(Scale(low, high, log, 0, 400), unit, 50, lambda _: 20)
        assert [label for _, label in browser.run(script, [low, high], log, unit.name)] == [
            one.label for one in expected
        ]
