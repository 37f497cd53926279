"""What is shown before the user has chosen anything must not mislead."""

import json

import numpy as np
import pytest
from PySide6.QtCore import QItemSelectionModel, Qt

from tbdesk import cli
from tbdesk.charts.palette import ALARM
from tbdesk.charts.shapes import Symbol
from tbdesk.features.runs.ui.cells import NAME_LEFT
from tbdesk.features.scalars.figures import scalar_figure
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.sweeps.analysis import sweep_of
from tbdesk.features.sweeps.figures import sweep_board
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.charts import ChartSpec
from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.pausing import finish
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.workspace.charts import ChartView
from tbdesk.workspace.runs import Grouping
from tbdesk.writers import SummaryWriter
from tests.support import wire
from tests.support.rl_sweep import write_run
from tests.support.series import Drawing, run_with
from tests.support.sweeps import selection_of


def test_until_a_weight_is_set_a_tag_is_smoothed_in_all_runs_or_in_none():
    runs = run_with(range(99), name="sparse"), run_with(range(100), name="dense")
    figure = Drawing(*runs, smoothing=0.6, auto_smoothing=True).figure
    assert [layer.nearest(50, 0).smoothed is None for layer in figure.layers] == [False, False]
    assert figure.captions[0].startswith("Smoothing 0.6, except where all runs have under 100 points")
    assert Drawing(runs[0], smoothing=0.6, auto_smoothing=True).figure.captions == ()
    assert Drawing(runs[0], smoothing=0.6).figure.layers[0].nearest(50, 0).smoothed == pytest.approx(48.5)


def test_a_flag_or_an_older_workspace_still_smooths_a_sparse_line(tmp_path, application):
    def picture(*arguments):
        assert cli.run(["plot", *map(str, arguments), "-o", str(tmp_path / "a.png"), "--size", "500x300"]) == 0
        return (tmp_path / "a.png").read_bytes()

    logs, older = tmp_path / "logs", tmp_path / "older.tbdesk"
    wire.write(logs, wire.scalars(range(20)))
    view = {"scalars": {"options": {"smoothing": 0.6}}}
    older.write_text(json.dumps({"version": 1, "sources": ["logs"], "view": view}))
    assert picture(logs) == picture(logs, "--smoothing", 0) != picture(logs, "--smoothing", 0.6) == picture(older)


def test_setting_a_weight_in_the_window_smooths_a_sparse_line(app, tmp_path):
    wire.write(tmp_path / "logs", wire.scalars(range(20)))
    app.drop(tmp_path / "logs")
    app.until(lambda: app.grid.charts and app.grid.charts["loss"].figure)
    chart, controls = app.grid.charts["loss"], app.panel("scalars").controls
    assert not chart.figure.layers[0].is_smoothed
    assert controls.weight.text() == "Auto"
    controls.weight.selectAll()
    app.qtbot.keyClicks(controls.weight, "0.6")
    app.qtbot.keyClick(controls.weight, Qt.Key.Key_Return)
    app.until(lambda: chart.figure.layers[0].is_smoothed)
    app.choose(controls.menu, "Automatic Smoothing")
    app.until(lambda: not chart.figure.layers[0].is_smoothed)


def test_short_lines_are_smoothed_once_another_run_has_grown():
    def figure(points):
        shown = [short, ShownRun(run_with(range(points), name="growing"), 1)]
        return finish(scalar_figure(ChartSpec.of("loss"), shown, ScalarsView().options, cache))

    short, cache = ShownRun(run_with(range(50), name="short"), 0), {}
    assert [[layer.is_smoothed for layer in figure(points).layers] for points in (99, 100)] == [[False] * 2, [True] * 2]


@pytest.mark.parametrize(("shortest", "end", "marks"), [(99, 98, 0), (60, 100, 1)])
def test_a_group_ends_with_its_first_run_if_all_end_close_together(shortest, end, marks):
    members = tuple(GroupMember(run_with(range(size), name=str(size)), None) for size in (shortest, 101))
    figure = Drawing(ShownGroup(Group("group", members), 0, Grouping(all_but_seed=True))).figure
    assert figure.layers[0].x_range == (0, end) and len(figure.mark_captions) == marks


def test_a_papers_figure_explains_its_marks(tmp_path, application):
    def text(*flags):
        assert cli.run(["plot", str(tmp_path), "--group-seeds", "--preset", "page", "-o", str(picture), *flags]) == 0
        return picture.read_text()

    picture = tmp_path / "a.svg"
    for seed, size in enumerate((10, 20)):
        write_run(tmp_path / f"seed{seed}", {"loss": [(step, step) for step in range(size)]})
    assert len(text("--no-captions")) < len(text()) < len(text("--captions"))


def test_a_table_of_epochs_names_its_axis_and_single_points_come_last(app, tmp_path):
    (tmp_path / "a.csv").write_text("epoch,accuracy,loss\n1,0.5,\n2,0.6,\n3,0.7,1.5\n")
    app.drop(tmp_path / "a.csv")
    app.until(lambda: "accuracy" in app.grid.charts and app.grid.charts["accuracy"].figure)
    charts = app.grid.charts
    assert (charts["accuracy"].figure.x.label, charts["accuracy"].figure.x.is_named_on_screen) == ("Epoch", True)
    assert charts["accuracy"].x() < charts["loss"].x()


def test_nan_marks_lie_above_every_curve():
    drawing = Drawing(run_with([5] * 10 + [np.nan] * 90, name="bad"), run_with(np.linspace(9, 1, 100), name="good"))
    crosses = np.concatenate([shape.y for shape in drawing.shapes if getattr(shape, "symbol", 0) is Symbol.NAN])
    assert len(crosses) and crosses.max() <= min(line.y.min() for line in drawing.lines)


@pytest.fixture
def search(tmp_path):
    for name, losses in {"good": [3, 2, 1], "recovered": [3, np.inf, 2], "went_bad": [3, 0.5, np.nan]}.items():
        with SummaryWriter(str(tmp_path / "search" / name)) as writer:
            writer.add_hparams({"lr": len(name)}, {}, name=".")
            for step, loss in enumerate(losses):
                writer.add_scalar("val/loss", loss, 1000 * step)
                writer.add_scalar("never_defined", np.nan, 5000)
    return tmp_path / "search"


def test_a_diverged_run_stands_out_among_hyperparameters(search):
    sweep = sweep_of(selection_of(search), SweepOptions(result=Metric("val/loss", Statistic.MIN)))
    assert [trial.divergence for trial in sweep.trials] == ["", "", "val/loss is NaN at step 2,000"]
    _importance, scatter, parallel = sweep_board(sweep, {}, None).charts.values()
    for make in (scatter, parallel):
        figure = finish(make(ChartView()))
        assert [layer.slot == ALARM for layer in figure.layers[:3]] == [False, False, True]
        assert "1 run that ended in NaN" in figure.notes[0]


def test_the_finding_names_tag_and_step(app, search):
    app.drop(search / "went_bad")
    sources, runs = app.panel("sources").model, app.panel("runs").model
    app.until(lambda: sources.rows[-1].finding)
    last = len(sources.rows) - 1
    assert [sources.index(last, column).data().strip() for column in (0, 1)] == ["val/loss", "step 2,000"]
    assert "val/loss is NaN at step 2,000" in runs.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)


def test_a_note_leaves_room_for_the_name(app, tmp_path):
    for name in ("resnet50_baseline", "transformer_wide_model"):
        wire.write(tmp_path / "logs" / name, wire.scalars(range(3)))
    app.drop(tmp_path / "logs")
    panel = app.panel("runs")
    panel.menus.mark("notes", panel.model.rows[:1], "This run had a long note, which needs a lot of room to be shown")
    app.settle()
    assert panel.model.index(1, 0).data() == "transformer_wide_model"
    assert panel.table.columnWidth(0) >= NAME_LEFT + panel.fontMetrics().horizontalAdvance("transformer_wide_model")


def test_undo_after_join_brings_the_selection_back(app, logs):
    app.drop(logs)
    panel, selection = app.panel("runs"), app.workbench.selection
    rows = panel.table.selectionModel()
    app.workbench.select(lambda selection: selection.tick([selection.runs[0].key], False))
    before = [(shown.key, shown.slot) for shown in selection.shown]
    flags = QItemSelectionModel.SelectionFlag
    for row in (0, 2):
        rows.select(panel.model.index(row, 0), flags.Select | flags.Rows)
    panel.menus.join([[panel.model.rows[0], panel.model.rows[2]]])
    app.until(lambda: len(panel.model.rows) == 2)
    app.keys("Ctrl+Z")
    app.until(lambda: len(panel.model.rows) == 3)
    assert sorted(index.row() for index in rows.selectedRows()) == [0, 2]
    assert [(shown.key, shown.slot) for shown in selection.shown] == before


def test_a_column_is_wide_enough_for_its_one_long_value(app, tmp_path):
    for number in range(16):
        write_run(tmp_path / "logs" / f"run{number:02}", {"loss": [(0, 1)]}, lr=0.00125 if number == 7 else number)
    app.drop(tmp_path / "logs")
    table = app.panel("runs").table
    column = [title for title, _ in table.model().HEADERS].index("lr")
    assert table.columnWidth(column) > table.fontMetrics().horizontalAdvance("0.00125") + 20
