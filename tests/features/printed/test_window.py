"""The Log panel, the error in the Runs panel, and the preview."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from tbdesk.ui.charts.chart import Chart
from tests.support.places import DATA
from tests.support.printed import steps_text, written


def marked_line(panel):
    return panel.lines.textCursor().block().text()


def log_panel(app):
    app.until(lambda: app.panel("log"))
    app.window.docks.bring_forward("log")
    return app.panel("log")


def test_the_error_is_shown_with_the_run_and_the_step_cursor_leads_to_a_line(app):
    app.drop(DATA / "printed/crashed")
    panel = log_panel(app)
    app.until(lambda: marked_line(panel).startswith("torch.OutOfMemoryError"))
    assert panel.failure.isVisible() and "out of memory" in panel.failure.text()
    assert "CUDA out of memory" in app.panel("runs").model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    panel.context.linked.set_step(21)
    app.until(lambda: panel.place.text() == "slurm-77.out, line 3, step 20")
    assert marked_line(panel) == "step 20 | loss 1.87 | lr 0.001"
    panel.kind_box.activated.emit(2)
    app.until(lambda: marked_line(panel) == "validation at step 30 | loss 1.61")


def test_the_panel_follows_the_highlighted_run(app, tmp_path):
    written(tmp_path, steps_text([1, 2, 3]), "a.log")
    written(tmp_path, steps_text([7, 8, 9]), "b.log")
    app.drop(tmp_path)
    app.settle()
    panel = log_panel(app)
    for run, step in zip(sorted(panel.context.snapshot.runs, key=lambda run: run.name), (3, 9), strict=True):
        panel.context.linked.highlight(run.key)
        app.until(lambda step=step: marked_line(panel) == f"step {step} loss {step}.5")


def test_a_pattern_is_previewed_as_it_is_typed_and_then_used(app, tmp_path):
    app.drop(written(tmp_path, "start\n<1> 0.5\n<2> 0.25\n"))
    previews = app.window.previews
    app.until(lambda: previews.all() and not app.window.workbench.snapshot.loading)
    previews.show(previews.all()[0])
    dialog = previews.dialog
    app.until(lambda: "0 curves" in dialog.summary.text())
    for text, complaint in (("<(?P<step>", "unterminated subpattern"), (r"<(\d)>", "needs a named group")):
        dialog.field.setText(text)
        app.until(lambda complaint=complaint: complaint in dialog.error.text())
        assert not dialog.read.isEnabled()
    dialog.field.setText(r"<(?P<step>\d+)> (?P<cost>\S+)")
    app.until(dialog.read.isEnabled)
    assert [dialog.model.index(row, 2).data() for row in range(3)] == ["", "step 1: cost = 0.5", "step 2: cost = 0.25"]
    assert dialog.detail.toPlainText() == "Read: step 1: cost = 0.5\nFrom: <1> 0.5"
    dialog.table.selectRow(0)
    assert dialog.detail.toPlainText() == "Read: nothing\nFrom: start"
    dialog.read.click()
    app.until(lambda: [run.points for run in app.window.workbench.snapshot.runs] == [2])


def test_a_point_of_a_chart_leads_to_its_line(app, tmp_path):
    app.drop(written(tmp_path, steps_text(range(10))))
    app.until(lambda: app.panel("scalars") and app.panel("log"))
    app.settle()
    chart = next(chart for chart in app.grid.findChildren(Chart) if chart.key == "loss")
    messages = []
    app.window.workbench.announced.connect(messages.append)
    app.click(chart, app.at(chart, 4, 4.5).toPoint())
    app.until(lambda: "The Log tab shows line 5: step 4 loss 4.5" in messages)

    def choose():
        menu = QApplication.activePopupWidget()
        next(action for action in menu.actions() if action.text() == "Show Line in Lo&g").trigger()
        menu.close()

    QTimer.singleShot(0, choose)
    place = app.at(chart, 7, 7.5).toPoint()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, chart.mapToGlobal(place))
    QApplication.sendEvent(chart.viewport(), event)
    app.until(lambda: app.panel("log").is_in_view and marked_line(app.panel("log")) == "step 7 loss 7.5")
