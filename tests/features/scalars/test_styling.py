from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog

from tbdesk.charts import palette
from tbdesk.features.scalars.ui.lines_dialog import LinesDialog
from tbdesk.model.annotations import ReferenceLine, StepNote
from tbdesk.ui.charts.annotation_dialogs import NotesDialog, ReferencesDialog
from tbdesk.ui.charts.dialogs import LabelsDialog


def test_every_dialog_changes_the_chart_in_one_step_that_can_be_undone(app, logs, monkeypatch):
    app.drop(logs)
    chart, other = app.grid.charts["a/x"], app.grid.charts["b/z"]

    def use(entry, kind, fill):
        def run(dialog):
            fill(dialog)
            dialog.accept()
            assert dialog.result() == QDialog.DialogCode.Accepted
            return dialog.result()

        monkeypatch.setattr(kind, "exec", run)
        place = app.at(chart, 40, 135).toPoint()
        QApplication.sendEvent(chart.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place))
        app.choose(QApplication.activePopupWidget(), entry)

    def restyle(dialog):
        dialog.list.setCurrentRow(1)
        app.qtbot.keyClicks(dialog.label, r"$\beta_1$")
        dialog.colour.activated.emit(dialog.colour.findText("Black"))
        dialog.dash.activated.emit(dialog.dash.findText("Dotted"))
        dialog.up.click()

    def add_reference(dialog):
        dialog.rows[0].position.setText("high")
        dialog.accept()
        assert "“high” is not a valid position" in dialog.hint.problem.text()
        dialog.rows[0].position.setText("1k")
        dialog.findChild(QCheckBox).setChecked(True)

    use("Lines", LinesDialog, restyle)
    top = other.figure.layers[-1]
    assert (top.label, palette.colour(top.slot, False), palette.dashes(top.slot)) == ("β₁", "#000000", (2, 3))
    use("Title", LabelsDialog, lambda dialog: dialog.title.text.setText(r"Mine $\pi$"))
    assert (chart.title, other.title) == ("Mine π", "b/z")
    use("Reference", ReferencesDialog, add_reference)
    assert chart.view.references == (ReferenceLine("y", 1000),) and other.frame.y.high < 1000 <= chart.frame.y.high
    assert app.grid.charts["a/y"].view.references == chart.view.references  # It is in the same section.

    plain = other.grab().toImage()
    use("Add a Note", NotesDialog, lambda dialog: dialog.rows[0].text.setText("lowered the rate"))
    assert other.figure.step_notes == (StepNote(40, "lowered the rate"),) and other.grab().toImage() != plain
    use("Edit Notes", NotesDialog, lambda dialog: dialog.remove_row(dialog.rows[0]))
    assert other.figure.step_notes == ()

    app.window.activateWindow()
    app.until(app.window.isActiveWindow)
    app.keys("Ctrl+Z")
    assert other.figure.step_notes
    app.keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (chart.title, chart.view.references, other.figure.layers[-1].label) == ("a/x", (), "β₁")
    app.keys("Ctrl+Z")
    assert [layer.label for layer in other.figure.layers] == ["run0", "run1", "run2"]
