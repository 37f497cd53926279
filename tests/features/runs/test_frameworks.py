from tbdesk.charts.shapes import Symbol
from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.charts import XAxis
from tbdesk.ui.load_rules_dialog import LoadRulesDialog
from tests.support.places import DATA


def names(app):
    return [run.name for run in app.workbench.selection.runs]


def test_joining_is_offered_kept_and_undone(app):
    folder = DATA / "frameworks/lightning/csv"
    app.drop(folder)
    app.until(lambda: app.panel("scalars") and app.panel("runs").suggestions.joining.isVisible())
    app.click(app.panel("runs").suggestions.joining.button)
    app.until(lambda: names(app) == ["lightning_logs"])
    chart = app.grid.charts["train_loss"]
    (layer,) = chart.figure.layers
    (mark,) = [shape for shape in layer.marks(chart.frame) if shape.symbol is Symbol.RESTART]
    assert (
        layer.size,
        round(chart.frame.x.value(mark.x.item())),
        app.panel("runs").suggestions.joining.isVisible(),
    ) == (
        20,
        11,
        False,
    )
    app.keys("Ctrl+Z")
    app.until(lambda: len(names(app)) == 2)
    app.keys("Ctrl+Shift+Z")
    app.window.close_sources()
    app.until(lambda: not names(app))
    app.drop(folder)
    assert names(app) == ["lightning_logs"]
    app.panel("scalars").controls.change(x=XAxis.WALL)
    app.until(lambda: app.grid.charts["train_loss"].figure.notes == ("20 points without a time not shown",))


def test_differing_hyperparameters_come_first_in_the_table_and_the_axes(app):
    app.drop(DATA / "frameworks/trainer")
    app.until(lambda: app.panel("runs") and len(app.panel("runs").model.columns) > 9)
    assert app.panel("runs").model.columns[1].title in ("Points", "Status")
    app.drop(DATA / "frameworks/hydra")
    assert [axis.title for axis in sweep_of(app.workbench.selection, SweepOptions()).axes[:-1]] == ["seed", "optim.lr"]


def test_excluding_takes_effect_at_once(app, logs):
    app.drop(logs)
    dialog = LoadRulesDialog(app.workbench.context, app.window)
    dialog.exclude.setPlainText("run[01]\n")
    dialog.join.setPlainText("(")
    dialog.accept()
    assert "not a valid regular expression" in dialog.error_label.text()
    dialog.join.clear()
    dialog.accept()
    app.until(lambda: names(app) == ["run2"])
    app.workbench.views.go(-1)
    app.until(lambda: len(names(app)) == 3)
