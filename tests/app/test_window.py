import gc
import threading
import weakref

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QTextDocument
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QLineEdit, QPushButton, QWidget

from tbdesk.storage import volumes
from tbdesk.storage.local import LocalVolume
from tests.support import wire
from tests.support.places import DATA
from tests.support.systems import IS_WINDOWS
from tests.support.window import menu_of


def titles(app):
    return [dock.kind.title for dock in app.window.docks.available if dock.isVisible()]


def drawn(app, tag="a/x"):
    return [layer.label for layer in app.grid.charts[tag].figure.layers]


def row(app, index, x):
    table = app.panel("runs").table
    return table.viewport(), QPoint(x, table.rowViewportPosition(index) + 10)


def test_from_empty_to_charts_and_back(app, logs):
    assert (app.window.windowTitle(), titles(app), app.window.start_page.isVisible()) == ("tbdesk", [], True)
    app.drop(logs)
    assert (app.window.windowTitle(), titles(app)) == (
        "logs — tbdesk",
        ["Sources", "Runs", "Scalars", "Results"],
    )
    assert (app.window.status.totals.text(), app.window.start_page.isVisible()) == (
        "3 runs · 3 tags · 909 points",
        False,
    )
    assert (drawn(app), app.panel("runs").width()) == (["run0", "run1", "run2"], 300)
    run = weakref.ref(app.workbench.selection.runs[0])
    gc.disable()
    try:
        app.keys("Ctrl+W")
        app.until(lambda: not titles(app) and run() is None)
    finally:
        gc.enable()
    assert app.window.start_page.heading.text() == "Drop a folder of logs here"


def test_drops_land_anywhere_and_keep_colours(app, logs):
    app.drop(logs)
    app.drop(DATA / "resume", on=app.panel("runs").filter)
    app.drop(DATA / "mindspore", next(DATA.glob("tf2_summary/events*")), on=next(iter(app.grid.charts.values())))
    app.panel("scalars").parentWidget().setFloating(True)
    app.drop(DATA / "keras_fit", on=app.grid)
    assert [(shown.run.name, shown.slot) for shown in app.workbench.selection.shown[:2]] == [
        ("logs/run0", 0),
        ("logs/run1", 1),
    ]
    assert len(app.workbench.selection.runs) == 3 + 6 + 1 + 1 + 2


def test_nothing_found_says_why_and_a_later_log_appears(app, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "notes.txt").touch()
    app.drop(tmp_path)
    text = app.window.start_page.explanation.text()
    assert app.window.start_page.heading.text() == "No logs found"
    assert all(part in text for part in ("1 folder, 1 file", "Skipped .git: version control", "tbdesk opens"))
    wire.write(tmp_path, wire.scalar(0))
    app.until(lambda: "Scalars" in titles(app))


def test_an_empty_drop_beside_open_logs_is_explained_too(app, logs):
    app.drop(logs)
    app.drop(DATA / "settings")
    assert app.window.status.message.text().startswith("No logs in")


def test_tick_solo_filter_and_hover_in_the_runs(app, logs):
    app.drop(logs)
    app.click(*row(app, 1, 18))
    assert (drawn(app), app.panel("runs").count.text()) == (["run0", "run2"], "2 of 3 shown")
    for expected in (["run2"], ["run0", "run2"]):
        app.double_click(*row(app, 2, 100))
        assert drawn(app) == expected
    app.click(*row(app, 0, 100))
    app.keys("Down", "Space")
    assert drawn(app) == ["run0", "run1", "run2"]
    app.hover(*row(app, 2, 100))
    assert app.workbench.linked.highlighted == str(logs / "run2")
    app.keys("Ctrl+Shift+F")
    app.qtbot.keyClicks(QApplication.focusWidget(), "n[01]")
    app.settle()
    assert drawn(app) == ["run0", "run1"]


def test_many_runs_start_with_the_newest_and_offer_all(app, tmp_path):
    for n in range(70):
        wire.write(tmp_path / f"r{n}", wire.scalar(0, time=1000 - n))
    app.drop(tmp_path)
    runs = app.panel("runs")
    assert (drawn(app, "loss"), runs.notice.isVisible()) == ([f"r{n}" for n in range(50)], True)
    app.workbench.select(lambda selection: selection.tick([runs.model.rows[-1].key], True))
    assert (runs.count.text(), runs.notice.findChild(QLabel).text()) == ("51 of 70 shown", "19 older runs not shown.")
    app.click(runs.notice.button)
    assert (len(drawn(app, "loss")), runs.notice.isVisible()) == (70, False)


def test_saving_no_chart_says_so(app, logs, tmp_path):
    app.drop(logs)
    proposed = app.answer_file_dialog(tmp_path / "none.png")
    announced = []
    app.workbench.announced.connect(announced.append)
    app.panel("scalars").exports.save([])
    assert (proposed, announced) == ([], ["There is no chart to save."])


def test_long_run_names_are_shown_without_their_common_parts(app, tmp_path):
    for rate in ("0.1", "0.3"):
        wire.write(tmp_path / f"WIDE_MODEL_WWW_lr{rate}_MOMENTUM_WWWWW", wire.scalar(0))
    app.drop(tmp_path)
    app.until(lambda: [app.panel("runs").model.index(row, 0).data() for row in (0, 1)] == ["lr0.1", "lr0.3"])


def test_problems_open_in_a_background_tab_and_from_the_status_bar(app):
    app.drop(DATA / "degenerate")
    assert (app.window.active_panel(), app.window.status.problems.text()) == (app.panel("scalars"), "1 problem")
    app.click(app.window.status.problems)
    assert app.window.active_panel() is app.panel("problems")
    assert app.panel("problems").detail.toPlainText() == str(app.workbench.snapshot.problems[0])
    app.keys("Ctrl+C")
    assert "at byte 194" in QApplication.clipboard().text()
    app.drop(DATA / "resume")
    assert app.window.active_panel() is app.panel("scalars")


def test_progress_cancel_and_quitting_while_a_read_hangs(app, logs):
    release = threading.Event()

    class HangingVolume(LocalVolume):
        def open_file(self, path):
            if "run1" in path:
                release.wait()
            return super().open_file(path)

    status = app.window.status
    with volumes.mount(logs, HangingVolume()):
        app.window.open([str(logs)])
        app.until(lambda: status.progress.value() == 666)
        assert drawn(app) == ["run0", "run2"]
        app.click(status.cancel)
        app.until(lambda: not status.progress.isVisible())
        assert (status.following.text(), drawn(app)) == ("Stopped. Load the rest", ["run0", "run2"])
        app.window.close()
        release.set()


def test_pause_and_refresh(app, logs):
    app.drop(logs)
    app.keys("Ctrl+P")
    assert app.window.status.following.text() == "Paused"
    wire.write(logs / "run3", wire.scalar(0, tag="a/x"))
    app.keys("F5")
    app.until(lambda: len(drawn(app)) == 4)
    app.click(app.window.status.following)
    assert app.window.status.following.text().startswith("Following")


def test_closing_floating_and_resetting_docks(app, logs):
    app.drop(logs)
    app.panel("runs").parentWidget().setFloating(True)
    app.panel("scalars").parentWidget().close()
    app.panel("alerts").parentWidget().close()
    app.panel("results").parentWidget().close()
    app.settle()
    assert "closed" in app.window.start_page.heading.text()
    app.window.docks.reset()
    app.settle()
    assert (titles(app), app.panel("runs").window(), app.panel("runs").width()) == (
        ["Sources", "Runs", "Scalars", "Results"],
        app.window,
        300,
    )


def test_recent_sources_and_theme_are_remembered(start, logs):
    first = start()
    first.drop(logs)
    first.window.preferences.set_theme("dark")
    first.settle()
    assert first.grid.charts["a/x"].grab().toImage().pixelColor(5, 100).lightness() < 60
    first.window.close()
    second = start()
    assert second.workbench.theme.dark
    second.click(next(link for link in second.window.start_page.findChildren(QPushButton) if link.text() == "logs"))
    second.until(lambda: second.workbench.selection.runs)


def test_settings_from_a_later_release_are_left_alone(start, logs, fresh_settings):
    path = wire.write(fresh_settings / "config" / "tbdesk", b'{"version": 99}', "settings.json")
    app = start()
    assert "Settings will not be saved" in app.window.status.message.text()
    app.drop(logs)
    app.window.close()
    assert path.read_bytes() == b'{"version": 99}'


def test_names_from_logs_stay_text(app, tmp_path):
    name = "&lt;b&gt;&b" if IS_WINDOWS else "<img src=x>&b"  # Windows forbids angle brackets in a name.
    wire.write(tmp_path / name, wire.scalar(0, tag=name) + b"garbage at the end")
    app.drop(tmp_path / name)
    for panel in ("runs", "sources", "problems"):
        document = QTextDocument()
        document.setHtml(app.panel(panel).model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole))
        assert name in document.toPlainText()
    assert {label.textFormat() for label in app.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_every_control_has_a_name_and_tab_reaches_it(app):
    app.drop(DATA / "resume")
    reached = set()
    for _ in range(40):
        app.keys("Tab")
        reached.add(QApplication.focusWidget())
    controls = {
        widget
        for widget in app.window.findChildren(QWidget)
        if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    }
    controls = {control for control in controls if not app.window.docks.is_behind_tab(control)}
    assert len(controls) > 12
    assert controls <= reached
    for control in controls:
        assert control.accessibleName() or QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
    assert all(not box.acceptDrops() for box in app.window.findChildren(QLineEdit))


def test_every_menu_opens_and_help_shows(app, logs):
    app.drop(logs)
    menus = {action.text(): menu_of(action) for action in app.window.menuBar().actions()}
    for menu in menus.values():
        submenus = [menu_of(action) for action in menu.actions() if menu_of(action)]
        for opened in (menu, *submenus):
            opened.aboutToShow.emit()
            assert opened.actions()
            opened.aboutToHide.emit()
    for entry, expected in (("Shortcuts", "Ctrl+S"), ("About", "Native reader")):
        app.choose(menus["&Help"], entry)
        (dialog,) = [dialog for dialog in app.window.findChildren(QDialog) if dialog.isVisible()]
        assert any(expected in label.text() for label in dialog.findChildren(QLabel))
        dialog.close()


def test_the_demo_opens(app):
    app.window.open_demo()
    app.until(lambda: len(app.workbench.selection.runs) == 31 and not app.workbench.snapshot.loading)
    assert len(drawn(app, "train/loss")) == 7


def test_the_filter_keeps_the_focus_when_it_hides_the_maximised_chart(app, logs):
    app.drop(logs)
    app.grid.maximise("a/x")
    app.keys("Ctrl+F", "B", "/")
    assert (app.panel("scalars").controls.filter.text().lower(), app.grid.keys) == ("b/", ["b/z"])


def test_maximising_from_the_menu_of_a_removed_chart_does_nothing(app, logs):
    app.drop(logs)
    chart = app.grid.charts["b/z"]
    chart.menu_requested.emit(chart.mapToGlobal(chart.rect().center()))
    menu = QApplication.activePopupWidget()
    app.workbench.linked.filter_tags("a/")
    app.choose(menu, "Fill the Panel")
    assert list(app.grid.charts) == ["a/x", "a/y"]


def test_a_wide_side_leaves_room_in_a_window_that_shrinks(start, logs, qtlog):
    app = start((2400, 800))
    app.drop(logs)
    app.workbench.wide_side_toggled.emit()
    app.settle()
    app.window.resize(1200, 800)
    app.settle()
    assert app.panel("runs").width() <= 960
    assert not [record for record in qtlog.records if "resizeDocks" in record.message]


def test_many_skipped_folders_are_named_once_for_each_reason(app, tmp_path):
    for number in range(12):
        (tmp_path / f"p{number:02}" / ".git").mkdir(parents=True)
    app.drop(tmp_path)
    assert (
        "Skipped p00/.git, p01/.git, p02/.git and 9 more: version control." in app.window.start_page.explanation.text()
    )


def test_the_window_can_be_made_small(app):
    app.drop(DATA / "resume", DATA / "minddata" / "even")
    app.window.resize(760, 560)
    app.settle()
    assert app.window.size().toTuple() == (760, 560)


def test_the_tab_key_skips_panels_behind_other_tabs(app):
    app.drop(DATA / "torch_all")
    for name in ("histograms", "images", "text", "scalars"):
        app.until(lambda name=name: app.panel(name))
        app.window.docks.bring_forward(name)
    reached = set()
    for key in ["Tab"] * 30 + ["Shift+Tab"] * 30:
        app.keys(key)
        focus = app.window.focusWidget()
        reached |= {dock.kind.name for dock in app.window.docks.available if dock.isAncestorOf(focus)}
    assert reached == {"sources", "runs", "scalars"}


def test_undo_in_a_filter_with_no_typing_left_undoes_the_last_choice(app, logs):
    app.drop(logs)
    app.run_from_palette("Hide All Runs")
    assert not app.workbench.selection.drawn
    app.window.activateWindow()
    app.panel("scalars").controls.filter.setFocus()
    app.settle()
    app.keys("Ctrl+Z")
    assert app.workbench.selection.drawn


@pytest.mark.parametrize("count", [15, 40])
def test_the_list_of_runs_ends_with_a_whole_column(start, tmp_path, count):
    app = start((1440, 900))
    for n in range(count):
        wire.write(tmp_path / f"a-rather-long-name-of-run-{n}", wire.scalar(0))
    app.drop(tmp_path)
    table = app.panel("runs").table
    ends = [table.columnViewportPosition(column) + table.columnWidth(column) for column in range(3)]
    assert table.verticalScrollBar().isVisible() == (count == 40)
    assert min(abs(end - table.viewport().width()) for end in ends) <= 2


def test_a_chart_with_no_room_is_drawn_without_complaint(app, logs, qtlog):
    app.drop(logs)
    chart = app.grid.charts["a/x"]
    chart.setFixedSize(300, 0)
    chart.redraw()
    app.settle()
    assert [record.message for record in qtlog.records if "QPainter" in record.message] == []
