"""The results table and the ranking, from commands, from Python and in the window."""

import io
import json

import pandas as pd
import PySide6
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

import tbdesk
from tbdesk import cli
from tbdesk.features.sweeps.figures import scatter_title
from tbdesk.features.sweeps.importance.figure import IMPORTANCE
from tbdesk.ui.metric_chooser import MetricChooser
from tests.support import wire
from tests.support.rl_sweep import write_rl_sweep, write_run

BY_ALGO_AND_ENV = ("--group-by", "^(.)/", "--facet-by", "env")


@pytest.fixture
def table(benchmark_logs, capsys):
    def run(*flags, status=0, path=benchmark_logs):
        assert cli.run(["table", str(path), *map(str, flags)]) == status
        return capsys.readouterr()

    return run


def cells(markdown):
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines() if line.startswith("|")]
    return rows[:1] + rows[2:]


def test_the_csv_is_long_and_python_gives_the_same(table, benchmark_logs):
    out, err = table("--result", "last(acc)", "--result", "max(acc)", *BY_ALGO_AND_ENV, "-o", "-")
    assert out.splitlines()[:5] == [
        "group,facet,result,mean,std,count",
        "a,x,last(acc),11.0,1.0,3",
        "a,y,last(acc),111.0,1.0,3",
        "a,x,max(acc),22.0,2.0,3",
        "a,y,max(acc),222.0,2.0,3",
    ]
    assert f"b,y,last(acc),120.5,{0.5**0.5},2" in out and "left out 1 result that is missing or not finite" in err
    with pytest.warns(UserWarning, match="left out 1 result"):
        frame = tbdesk.load(benchmark_logs).table(["acc", "max(acc)"], group_by="^(.)/", facet_by="env")
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.StringIO(out)))


def test_a_table_that_is_too_wide_for_an_article_gets_a_warning(table, tmp_path):
    write_rl_sweep(tmp_path / "rl", seeds=2, points=5)
    flags = "--group-by-hparam", "algo", "--facet-by", "env", "--result", "episode/return", "--format", "latex"
    assert "a plain article has 345 pt; --transpose makes it fit" in table(*flags, path=tmp_path / "rl").err
    assert table(*flags, "--transpose", path=tmp_path / "rl").err == ""


def test_the_default_result_is_one_that_most_runs_have_and_a_diverged_run_is_named(table, tmp_path):
    write_run(tmp_path / "other", {"eval_accuracy": [(1, 0.5)]})
    for name, loss in (("a", 1), ("b", 2), ("c", float("nan"))):
        write_run(tmp_path / name, {"val_loss": [(1, 3)], "loss": [(1, 3), (2, loss)]})
    err = table(path=tmp_path).err
    assert "shows last(val_loss)" in err and "the run c ended in NaN or infinity, but its finite result is used" in err


def test_rows_are_runs_without_groups(table):
    flags = "--result", "at(acc, 1)", "--result", "mean(val loss (%), 2)", "--where", "seed == 0 and env == x"
    assert table(*flags, "-o", "-").out.splitlines()[1:3] == [
        'a/x/seed0,,"at(acc, 1)",20.0,,1',
        'a/x/seed0,,"mean(val loss (%), 2)",2.5,,1',
    ]
    assert cells(table(*flags).out) == [
        ["Run", "at(acc, 1) ↑", "mean(val loss (%), 2) ↓"],
        ["a/x/seed0", "20", "**2.500**"],
        ["b/x/seed0", "**40**", "5.000"],
    ]


def test_the_best_is_bold_and_a_cell_with_a_failed_run_is_marked(table):
    flags = "--result", "acc", "--group-by-hparam", "algo", "--facet-by", "env"
    out = table(*flags).out
    assert cells(out) == [
        ["algo", "x", "y"],
        ["a", "11.0 ± 1.0", "111.00 ± 1.00"],
        ["b", "**21.0 ± 1.0**", "**120.50 ± 0.71** †"],
    ]
    assert "Mean ± standard deviation of last(acc) over 2 to 3 runs. The highest is bold." in out
    others = "--best", "low", "--transpose", "--decimals", 0, "--centre", "median", "--band", "min-max"
    assert cells(table(*flags, *others).out)[:2] == [["", "a", "b"], ["x", "**11 [10, 12]**", "21 [20, 22]"]]
    # Student's t for two degrees of freedom is 4.303.
    assert cells(table(*flags, "--band", "ci95").out)[1][1] == "11.0 ± 2.5"


def test_rows_get_labels_and_an_order(table):
    flags = "--result", "max(acc)", "--group-by-hparam", "algo", "--where", "env == x", "--format", "latex"
    out = table(*flags, "--label", "b=Ours, $x^2$ 5%", "--order", "b").out
    assert out.splitlines()[6:8] == [r"Ours, $x^{2}$ 5\% & \textbf{42.0 $\pm$ 2.0} \\", r"a & 22.0 $\pm$ 2.0 \\"]


def test_a_formula_is_a_result_and_the_ending_chooses_the_format(table, tmp_path):
    for name, part in (("t.TEX", r"a & 22.0 $\pm$ 2.0 &"), ("t.md", "| 22.0 ± 2.0 |"), ("t.csv", ",22.0,2.0,3")):
        table("--formula", "twice = 2 * acc", "--result", "twice", *BY_ALGO_AND_ENV, "-o", tmp_path / name)
        assert part in " ".join((tmp_path / name).read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--result", "last(ac)"], "no run has the scalar 'ac'; the scalars are acc, val loss (%)"),
        (["--result", "best(acc)"], "'best(acc)' is not a result; write a tag, last(TAG), min(TAG)"),
        (["--result", "mean(acc)"], "(expected “,” before “)”)"),
        (["--result", "mean(acc, 0)"], "needs at least 1 point"),
        (["--result", "max(acc * 2)"], "A formula can compute such a tag"),
        (["--result", "at(acc, 99)"], "none of the selected runs has a value for at(acc, 99)"),
        (["--best", "ac=low"], "--best: no run has the scalar 'ac'"),
        (["--facet-by", "task"], "no run has the hyperparameter 'task'; these would work: algo, env, seed"),
        (["--group-by-hparam", "task"], "no run has the hyperparameter 'task'"),
        (["--group-by", "^(.)/", "--order", "c"], "names no row of the table; the rows are"),
        (["--runs", "zzz"], "no run matches --runs"),
    ],
)
def test_bad_input_is_named(table, flags, message):
    out, err = table(*flags, status=1)
    assert message in err and not out


def test_importance_from_python_and_from_plot(benchmark_logs, application, tmp_path, capsys):
    logs = tbdesk.load(benchmark_logs)
    with pytest.warns(UserWarning, match="Too few runs to be sure|failed run"):
        frame = logs.importance("max(acc)", best="low")
    assert list(frame) == ["hparam", "importance"] and frame["importance"].is_monotonic_decreasing
    assert (frame["hparam"][0], frame.attrs["effects"]["env"]) == ("env", "best: x") and frame["importance"][0] > 0.9
    with pytest.warns(UserWarning, match="Too few runs to tell: 6"):
        assert logs.importance("acc", where="env == x").empty
    with pytest.raises(ValueError, match="no run has the scalar 'ac'"):
        logs.importance("ac")
    plot = ["plot", str(benchmark_logs), "--panel", "importance", "--result", "max(acc)", "-o", str(tmp_path / "i.svg")]
    assert cli.run(plot) == 0 and "best: y" in (tmp_path / "i.svg").read_text(encoding="utf-8")
    assert cli.run([*plot, "--runs", "^a"]) == 1 and "Too few runs to tell" in capsys.readouterr().err


def test_the_window_shows_copies_and_keeps_the_table(app, table, benchmark_logs, tmp_path):
    labels = {f"0:b/{env}/seed{seed}": r"Ours ($\alpha_1$)" for env in "xy" for seed in range(3)}
    runs = {"grouping": {"keys": ["algo"], "facets": {"keys": ["env"]}}, "group_aliases": labels}
    runs["order"] = {"0:b/x/seed0": 1}
    runs["table"] = {"metrics": [{"tag": "acc"}]}
    workspace = tmp_path / "w.tbdesk"
    content = {"version": 1, "sources": [str(benchmark_logs)], "view": {"runs": runs}, "front": "results"}
    workspace.write_text(json.dumps(content))
    app.drop(workspace)
    panel = app.panel("results")
    app.until(lambda: panel.table)
    best = panel.model.index(0, 1)
    assert [panel.model.index(0, 0).data(), best.data()] == ["Ours (\N{GREEK SMALL LETTER ALPHA}₁)", "21.0 ± 1.0"]
    assert best.data(Qt.ItemDataRole.FontRole).bold()
    metrics = QFontMetrics(best.data(Qt.ItemDataRole.FontRole))
    if PySide6.__version_info__ >= (6, 8, 3):  # Older versions cannot choose digits of equal width.
        assert metrics.horizontalAdvance("1111") == metrics.horizontalAdvance("8080")
    app.choose(panel.results.menu(), "Choose Another")
    dialog = panel.findChild(MetricChooser)
    dialog.tag.setCurrentText("acc")
    dialog.statistic.setCurrentText("Highest value")
    dialog.accept()
    app.settle()
    app.choose(panel.looks.menu(), "Lowest Is Best")
    app.choose(panel.copy_button.menu(), "As LaTeX")
    app.until(lambda: "tabular" in QApplication.clipboard().text())
    copied = QApplication.clipboard().text()
    assert r"Ours ($\alpha" in copied and r"a & \textbf{22.0 $\pm$ 2.0}" in copied
    app.answer_file_dialog(tmp_path / "saved.csv")
    app.click(panel.save_button)
    app.until((tmp_path / "saved.csv").exists)
    app.answer_file_dialog(workspace)
    app.window.workspaces.save_as()
    app.until(lambda: '"low"' in workspace.read_text())
    assert table("--format", "latex", path=workspace).out == copied
    assert table("-o", "-", path=workspace).out == (tmp_path / "saved.csv").read_text(encoding="utf-8")

    app.window.docks.bring_forward("hyperparameters")
    charts = app.panel("hyperparameters")
    app.until(lambda: charts.ranking)
    assert charts.goal.currentText() == "Minimise" and charts.ranking.effects[0].title == "algo"
    bars = charts.grid.charts[IMPORTANCE]
    app.click(bars, app.at(bars, 5, 1).toPoint())
    scatter = charts.grid.charts[scatter_title(charts.sweep)].figure
    assert scatter.title == "last(acc) against algo"
    assert [text for _, text in scatter.colour_bar.ticks] == ["20", "40", "60", "80", "100", "120"]


def test_a_run_that_is_left_out_is_named(tmp_path):
    wire.write(tmp_path / "kept", wire.scalars(range(3)))
    wire.write(tmp_path / "other", wire.scalars(range(3), tag="lr"))
    with pytest.warns(UserWarning, match="left out 1 run without a value for any of these results: other$"):
        tbdesk.load(tmp_path).table("loss")
