"""What people expect of any desktop program."""

import json
import shutil
import sys
import threading

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from tbdesk.app.about import AboutDialog
from tbdesk.app.errors import ErrorReporter
from tbdesk.app.panels.registry import PANELS
from tbdesk.loading.workers import WorkerPool
from tbdesk.storage.places import config_file, log_file
from tbdesk.ui.panels.panel import PanelAction
from tests.support import touring
from tests.support.places import DATA


def stored_settings():
    with open(config_file("settings.json")) as file:
        return json.load(file)


def dock(app, name):
    return app.panel(name).parentWidget()


def test_the_layout_is_restored(start, logs):
    first = start()
    first.drop(logs, DATA / "minddata/even")
    first.window.resize(760, 540)
    dock(first, "cpu").setFloating(True)
    dock(first, "pipeline").close()
    first.window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock(first, "device-queue"))
    first.settle()
    size = first.window.size()
    first.window.close()

    second = start(size=None)
    assert second.window.size() == size and not second.window.docks.available
    second.drop(logs, DATA / "minddata/even")
    second.until(lambda: second.panel("pipeline"))
    assert dock(second, "cpu").isFloating() and dock(second, "pipeline").isHidden()
    assert second.window.dockWidgetArea(dock(second, "device-queue")) == Qt.DockWidgetArea.BottomDockWidgetArea
    second.window.docks.reset()
    assert not dock(second, "cpu").isFloating() and not dock(second, "pipeline").isHidden()


@pytest.mark.parametrize("damage", [{}, {"docks": "AAAA"}, {"geometry": "é!", "closed": 3, "side_width": -1}])
def test_a_layout_of_version_1_opens(start, fresh_settings, damage):
    settings = json.loads((DATA / "settings/version-1-with-window.json").read_text())
    settings["window"] |= damage
    (fresh_settings / "config/tbdesk").mkdir(parents=True)
    (fresh_settings / "config/tbdesk/settings.json").write_text(json.dumps(settings))
    app = start()
    app.drop(DATA / "minddata/even")
    app.until(lambda: app.panel("pipeline"))
    assert not app.window.preferences.load_error
    assert dock(app, "cpu").isFloating() == ("docks" not in damage)
    assert dock(app, "pipeline").isHidden() == (not damage)


def test_two_windows_keep_each_others_settings(start, logs):
    first, second = start(), start()
    first.drop(logs / "run0")
    first.window.preferences.set_theme("light")
    first.window.close()
    second.drop(logs / "run1")
    second.window.close()
    settings = stored_settings()
    assert (settings["theme"], settings["recent"]) == ("light", [str(logs / "run1"), str(logs / "run0")])


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_is_shown_and_logged_and_the_window_keeps_running(app, logs, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    reporter = ErrorReporter(app.window)
    reporter.install()
    for _ in range(3):
        QTimer.singleShot(0, lambda: {}["<b>on the GUI thread"])
    app.until(lambda: reporter.dialog)
    threading.Thread(target=lambda: 1 / 0).start()
    app.until(lambda: "ZeroDivisionError" in reporter.dialog.details.toPlainText())
    reporter.dialog.copy.click()
    with open(log_file()) as file:
        for text in (QApplication.clipboard().text(), file.read()):
            assert text.count("KeyError: '<b>on the GUI thread'") == text.count("ZeroDivisionError") == 1
    app.qtbot.keyClick(reporter.dialog, Qt.Key.Key_Escape)
    assert reporter.dialog.isHidden()
    app.drop(logs)
    app.until(lambda: app.panel("scalars"))


@pytest.mark.qt_no_exception_capture
def test_an_error_saves_the_workspace_and_more_errors_open_no_more_dialogs(start, logs, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    app, now, announced = start(), [0], []
    reporter = ErrorReporter(app.window, lambda: now[0])
    reporter.install()
    app.drop(logs)
    app.workbench.announced.connect(announced.append)
    app.workbench.linked.filter_tags("a/x")
    pool = WorkerPool("test", 1)
    pool.submit(lambda: 1 / 0, "")
    app.until(lambda: reporter.dialog)
    touring.settle(app.window)
    after_a_crash = start()
    after_a_crash.window.workspaces.reopen_last()
    assert after_a_crash.workbench.linked.tags == "a/x"

    reporter.dialog.reject()
    pool.submit(lambda: [][0], "")
    app.until(lambda: any("IndexError" in text for text in announced))
    assert reporter.dialog.isHidden()
    now[0] += 60
    pool.submit(lambda: int("x"), "")
    app.until(lambda: reporter.dialog.isVisible())
    with open(log_file()) as file:
        assert file.read().count("Traceback") == 3


def test_about_has_a_licence_for_each_part(app):
    dialog = AboutDialog(app.window)
    app.until(dialog.names.count)
    texts = {}
    for row in range(dialog.names.count()):
        dialog.names.setCurrentRow(row)
        texts[dialog.names.item(row).text().split()[0].lower()] = dialog.text.toPlainText()
    assert {"tbdesk", "qt", "numpy", "pandas", "protobuf", "pyqtgraph", "pygments", "crcmod"} <= texts.keys()
    assert min(len(text) for name, text in texts.items() if name != "tbdesk") > 200
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in texts["qt"] and "GNU GENERAL PUBLIC LICENSE" in texts["qt"]


@pytest.mark.parametrize(
    "source", ["minddata/even", "jobs/unfinished", "jobs/sacct", "jobs/memory", "jobs/gpu", "tfdbg/full_tensor"]
)
def test_each_panel_exports_its_data(app, tmp_path, source):
    app.drop(shutil.copytree(DATA / source, tmp_path / "logs"))
    kinds = [
        kind
        for kind in PANELS
        if kind.has_data(app.workbench.snapshot) and not kind.at_side and kind.name != "problems"
    ]
    assert kinds
    for kind in kinds:
        app.until(lambda kind=kind: app.panel(kind.name))
        app.window.docks.bring_forward(kind.name)
        app.until(lambda kind=kind: PanelAction.SAVE_DATA in app.panel(kind.name).panel_actions())
        path = tmp_path / f"{kind.name}.csv"
        app.answer_file_dialog(path)
        app.panel(kind.name).panel_actions()[PanelAction.SAVE_DATA]()
        app.until(path.exists)
        assert path.read_text().count("\n") > 1
