"""The baseline, and Compare."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QMenu

from tbdesk import cli
from tbdesk.features.runs.differences import differences_of
from tbdesk.features.runs.ui.compare_dialog import CompareRunsDialog
from tbdesk.features.scalars.figures import scalar_figure
from tbdesk.model.charts import ChartSpec, Relation
from tbdesk.model.colours import BASELINE_SLOT
from tbdesk.model.groups import Centre, GroupMember
from tbdesk.model.metrics import Metric
from tbdesk.model.pausing import finish
from tbdesk.runs.baseline import BaselineRuns, baseline_of
from tbdesk.runs.parting import parting_of
from tbdesk.runs.positions import by_step
from tbdesk.runs.selection import ShownRun
from tbdesk.runs.table import columns_of
from tbdesk.workspace.charts import ScalarOptions
from tbdesk.workspace.runs import Grouping
from tbdesk.workspace.view import View, Workspace
from tests.support import wire
from tests.support.series import run_with
from tests.support.sweeps import selection_of
from tests.support.workspaces import read_workspace, write_workspace


def relative_figure(run, baselines, relation):
    baseline = BaselineRuns(tuple(map(GroupMember, baselines)), (), frozenset(), Centre.MEAN)
    options = ScalarOptions(0, vs_baseline=relation)
    return finish(scalar_figure(ChartSpec.of("loss"), [ShownRun(run, 0)], options, None, baseline))


def parting(*rows):
    return finish(parting_of([by_step(run_with(row, chunk_size=700), "loss") for row in rows]))


def key_of(selection, name):
    return next(run.key for run in selection.runs if run.name == name)


def test_the_baseline_is_interpolated_and_gives_no_point_beyond_its_steps():
    run, base = run_with([10, 10, 10, 10, 10, 10]), run_with([0, 8], steps=[0, 4])
    (layer,) = (figure := relative_figure(run, [base], Relation.DIFFERENCE)).layers
    assert [layer.nearest(x, 0).value for x in range(5)] == [10, 8, 6, 4, 2] and layer.x_range == (0, 4)
    assert (figure.subtitle, figure.y.label) == ("Difference from the baseline", "loss − baseline")
    (layer,) = relative_figure(run, [base], Relation.RATIO).layers
    assert layer.x_range == (1, 4) and layer.nearest(2, 0).value == 2.5
    far = relative_figure(run, [run_with([1, 1], steps=[50, 60])], Relation.RATIO)
    assert far.notes == ("Not shown: 1 line at whose steps the baseline has no value",)


def test_a_long_run_against_the_mean_of_several():
    steps = np.arange(100_000.0)
    lost = np.where(steps < 50_000, 3 * steps, np.nan)
    (layer,) = relative_figure(run_with(5 * steps), [run_with(steps), run_with(lost)], Relation.DIFFERENCE).layers
    samples = [layer.nearest(x, 0) for x in (7777, 77_777)]
    assert layer.size == 100_000 and [sample.value / sample.step for sample in samples] == [3, 4]


def test_a_group_is_the_baseline_of_table_and_chart(sweep):
    selection = selection_of(sweep)
    selection.set_grouping(Grouping(all_but_seed=True))
    selection.change_table(metrics=(Metric("train/loss"), Metric("score")))
    selection.set_baseline([key_of(selection, "base_seed1")])
    columns = {column.title: column.read for column in columns_of(selection)}
    best = selection.catalog.by_key[key_of(selection, "best_seed0")]
    assert (columns["Δ last(train/loss)"](best), columns["Δ last(score)"](best)) == pytest.approx((1 - 3.05, 2))
    options = ScalarOptions(0, vs_baseline=Relation.DIFFERENCE)
    work = scalar_figure(ChartSpec.of("train/loss"), selection.shown_groups, options, None, baseline_of(selection))
    layers = finish(work).layers
    assert [layer.nearest(5, 0).value for layer in layers] == pytest.approx([0, -2, -1], abs=1e-6)
    assert layers[0].slot == BASELINE_SLOT and "baseline, 2 runs" in layers[0].label


def test_a_validation_run_is_compared_with_the_baselines(tmp_path):
    for name, value in {"a/train": 1, "a/validation": 5, "b/train": 2, "b/validation": 9}.items():
        wire.write(tmp_path / name, wire.scalar(0, value))
    selection = selection_of(tmp_path)
    selection.change_table(metrics=(Metric("loss"),))
    selection.set_baseline([key_of(selection, "a/validation")])
    assert list(map(columns_of(selection)[2].read, selection.runs)) == [0, 0, 1, 4]


def test_plot_takes_the_baseline_from_flags_or_a_workspace(sweep, tmp_path, capsys, application):
    def picture(*arguments):
        path = tmp_path / "a.png"
        status = cli.run(["plot", *map(str, arguments), "--tags", "train/loss", "--size", "500x300", "-o", str(path)])
        return path.read_bytes() if status == 0 else capsys.readouterr().err

    selection = selection_of(sweep)
    selection.set_baseline([key_of(selection, "base_seed0")])
    path = str(tmp_path / "a.tbdesk")
    write_workspace(Workspace((str(sweep),), View(runs=selection.view())), path)
    assert read_workspace(path).view.runs.baseline == selection.baseline
    ratio = picture(path, "--vs-baseline", "ratio")
    assert picture(path) != ratio == picture(path, "--vs-baseline", "ratio", "--baseline", "base_seed0")
    assert ratio != picture(path, "--vs-baseline", "ratio", "--baseline", "best_seed0")
    assert picture(sweep, "--group-seeds", "--baseline", "base") != picture(sweep, "--group-seeds")
    assert "needs a baseline" in picture(sweep, "--vs-baseline", "ratio")
    assert "such as: base_seed0" in picture(sweep, "--baseline", "nothing")


@pytest.mark.parametrize("size", [40, 400, 4000])
def test_noise_alone_does_not_part_curves_and_a_lasting_gap_does(size):
    random, trend = np.random.default_rng(size), 1 + 3 * np.exp(-5 * np.arange(size) / size)
    for _ in range(10):
        first, second = trend + random.normal(0, 0.05, (2, size))
        assert parting(first, second) == (True, 0, None)
        second[size // 2 :] += 1
        assert parting(first, second).parting == pytest.approx(size // 2, abs=size / 200)


def test_identical_curves_and_one_that_goes_nan():
    values = np.linspace(2, 1, 1000)
    assert parting(values, values, values[:300]) == (True, None, None)
    assert parting(values, values, np.where(np.arange(1000) < 600, values, np.nan)) == (True, 600, 600)
    assert not finish(parting_of([by_step(run_with([1], steps=[step]), "loss") for step in (1, 2)])).shares_steps


def test_only_what_differs_is_listed(sweep):
    selection = selection_of(sweep)
    runs = [selection.catalog.by_key[key_of(selection, name)] for name in ("fast_seed0", "best_seed0")]
    found = finish(differences_of(selection, runs))
    assert [row[:2] for row in found.hparams] == [("lr", [1e-3, 1e-4])]
    assert {row.tag for row in found.results} == {"score", "train/loss", "train/lr", "val/loss"}
    assert found.sentences()[1].startswith("1 of 4 hyperparameters and 4 of 5 scalars differ.")


def test_in_the_window(app, logs, tmp_path):
    app.drop(logs)
    panel, scalars = app.panel("runs"), app.panel("scalars")

    def choose(row, text):
        menu = QMenu()
        panel.menus.fill_for_rows([panel.model.rows[row]], menu)
        app.choose(menu, text)

    def values():
        return [layer.nearest(50, 0).value for layer in app.grid.charts["a/x"].figure.layers]

    choose(1, "Set as the Baseline")
    assert [panel.model.index(row, 2).data() for row in range(3)] == ["-100", "0", "+100"]
    app.workbench.views.end_step()
    app.choose(scalars.controls.menu, "Difference from the Baseline")
    app.until(lambda: values() == [-100, 0, 100])
    app.answer_file_dialog(tmp_path / "gain.csv")
    scalars.exports.save_data(["a/x"])
    app.until((tmp_path / "gain.csv").exists)
    saved = pd.read_csv(tmp_path / "gain.csv").query("step == 50")
    assert set(saved.tag) == {"a/x - baseline"} and list(saved.value) == [-100, 0, 100]
    choose(0, "Set as the Baseline")
    app.until(lambda: values() == [0, 100, 200])
    app.keys("Ctrl+Z")
    app.until(lambda: values() == [-100, 0, 100])
    choose(2, "Compare with the Baseline")
    dialog = panel.findChild(CompareRunsDialog)
    app.until(lambda: dialog.rows)
    assert [dialog.model.index(0, column).data() for column in range(5)] == ["last(a/x)", "200", "300", "0", "0"]
    dialog.close()
    choose(1, "Clear the Baseline")
    app.until(lambda: values() == [50, 150, 250])
