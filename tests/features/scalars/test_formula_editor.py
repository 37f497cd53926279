"""Formulas in the window."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tbdesk.features.scalars.ui.formula_dialog import FormulaDialog
from tbdesk.model.metrics import Metric
from tests.support import wire


def dialog_of(app):
    app.until(lambda: app.window.findChild(FormulaDialog))
    return app.window.findChild(FormulaDialog)


def enter(app, dialog, text):
    dialog.box.setPlainText(text)
    QTest.keyClick(dialog.box, Qt.Key.Key_Return)
    app.until(lambda: not app.window.findChild(FormulaDialog))


def test_a_formula_is_typed_previewed_followed_renamed_and_undone(app, tmp_path):
    log = wire.write(tmp_path / "logs" / "both", wire.scalars(range(5)) + wire.scalars(range(9), "val/loss"))
    wire.write(tmp_path / "logs" / "one", wire.scalars(range(5)))
    app.drop(tmp_path / "logs")
    app.until(lambda: "loss" in app.grid.keys)
    app.keys("Ctrl+Shift+N")
    dialog = dialog_of(app)

    QTest.keyClicks(dialog.box, "sum = loss + va")
    app.until(lambda: "no scalar" in dialog.message.text())
    assert [mark.cursor.selectedText() for mark in dialog.box.extraSelections()] == ["va"]
    QTest.keyClick(dialog.box.completer.popup(), Qt.Key.Key_Tab)
    assert dialog.box.toPlainText() == "sum = loss + val/loss" and dialog.focusWidget() is dialog.box
    app.until(lambda: dialog.preview.figure and dialog.preview.figure.layers)
    assert not dialog.box.extraSelections()
    enter(app, dialog, "sum = loss + val/loss")

    app.until(lambda: "sum" in app.grid.charts and app.grid.charts["sum"].figure)
    assert app.grid.charts["sum"].figure.notes == ("No line for 1 run with no val/loss",)
    wire.append(log, wire.scalars(range(5, 7), since=wire.START + 50))
    app.until(lambda: [layer.size for layer in app.grid.charts["sum"].figure.layers] == [7])

    panel, selection = app.panel("scalars"), app.workbench.selection
    panel.formulas.edit()
    enter(app, dialog_of(app), "twice = 2 * sum")
    app.workbench.select(lambda selection: selection.change_table(metrics=(Metric("sum"),), sort="last(sum)"))
    panel.formulas.edit(selection.formulas[0])
    enter(app, dialog_of(app), "all losses = loss + val/loss")
    app.until(lambda: "all losses" in app.grid.keys)
    assert (selection.formulas[1].expression, selection.table.sort) == ('2 * "all losses"', "last(all losses)")

    app.workbench.views.go(-1)
    app.until(lambda: "sum" in app.grid.keys and "all losses" not in app.grid.keys)
    assert list(map(str, app.workbench.views.view.runs.formulas)) == ["sum = loss + val/loss", "twice = 2 * sum"]
