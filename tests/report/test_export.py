"""File > Export Report."""

import re
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from tbdesk.storage.resources import RESOURCES
from tbdesk.ui.theme import DARK, LIGHT
from tests.support.places import DATA
from tests.support.reports import Report, lines_of
from tests.support.window import menu_of


@pytest.mark.parametrize("way", ["button", "Esc"])
def test_the_window_exports_what_it_shows_and_can_cancel(app, logs, tmp_path, way):
    app.drop(logs, DATA / "traces/torch-compute-bound")
    app.workbench.select(lambda selection: selection.tick([selection.runs[1].key], False))
    app.workbench.linked.filter_tags("b/z")
    file_menu, export = menu_of(app.window.menuBar().actions()[0]), app.window.report
    proposed = app.answer_file_dialog(path := tmp_path / "shared.html")
    app.choose(file_menu, "Export Report")
    app.until(lambda: export.dialog is None)
    report = Report(path)
    assert proposed[0].endswith("logs-report.html") and app.window.status.message.text().startswith(f"Saved {path}")
    assert [name[-4:] for name in lines_of(report.chart("b/z"))] == ["run0", "run2"]
    assert "a/x" not in [chart["title"] for chart in report.charts]
    assert "Compute is the bottleneck" in report.texts("p", "headline")

    path.write_text("old")
    may_start = threading.Event()
    app.workbench.tasks.run(may_start.wait, print, print)
    app.choose(file_menu, "Export Report")
    app.until(export.dialog.isVisible)
    assert not export.is_possible
    if way == "button":
        app.click(export.dialog.findChild(QPushButton))
    else:
        export.dialog.activateWindow()
        app.until(export.dialog.isActiveWindow)
        QTest.keyClick(export.dialog.windowHandle(), Qt.Key.Key_Escape)
    may_start.set()
    app.until(lambda: export.dialog is None)
    assert path.read_text() == "old" and app.window.status.message.text() == "The report was not saved"
    assert export.is_possible and not list(tmp_path.glob(".tbdesk-*"))


def test_a_report_has_the_colours_of_the_window():
    _, *blocks = (RESOURCES / "report/theme.css").read_text().split(":root")
    for block, theme in zip(blocks, (LIGHT, DARK), strict=True):
        colours = dict(re.findall(r"--(\w+): (#\w+);", block))
        assert len(colours) == 12 and colours.items() <= theme._asdict().items()
