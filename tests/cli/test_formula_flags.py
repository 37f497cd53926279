"""`--formula` and `--where`, and the same in Python."""

import json

import numpy as np
import pandas as pd
import pytest

import tbdesk
from tbdesk import cli
from tests.support import wire

GAP = "gap = val/loss - train/loss"


@pytest.fixture
def export(tmp_path, capsys):
    def run(*arguments):
        output = tmp_path / "out.csv"
        try:
            status = cli.run(["export", *map(str, arguments), "-o", str(output)])
        except SystemExit as end:
            status = end.code
        table = pd.read_csv(output) if status == 0 else None
        return status, capsys.readouterr().err, table

    return run


def test_export_and_python_give_the_same_table(sweep, export):
    formulas = ["scaled = gap / lr", GAP]
    where = "optimizer == adam and min(gap) > 0.95"
    status, messages, table = export(sweep, *(f"--formula={text}" for text in formulas), "--where", where, "--wide")
    assert (status, messages) == (0, "")
    assert table.dropna(subset="gap").groupby("run")["scaled"].max().to_dict() == {"best_seed0": 1e4, "fast_seed0": 1e3}
    frame = tbdesk.load(sweep).scalars(formulas=formulas, where=where, wide=True)
    assert list(frame.run) == list(table.run)
    np.testing.assert_array_equal(frame["scaled"], table["scaled"])


def test_groups_have_formulas_and_only_the_runs_that_match(sweep, export):
    _, _, table = export(sweep, "--formula", GAP, "--tags", "gap", "--group-seeds", "--where", "name ~ best")
    assert (len(table), set(table["count"])) == (11, {2}) and np.allclose(table["mean"], 0.95)


def test_a_workspace_brings_its_formulas_and_runs_that_lack_a_name_are_counted(tmp_path, export):
    wire.write(tmp_path / "logs" / "both", wire.scalars(range(3)) + wire.scalars(range(1, 5), "val"))
    wire.write(tmp_path / "logs" / "one", wire.scalars(range(3)))
    view = {"runs": {"formulas": [{"name": "sum", "expression": "loss + val"}]}}
    path = tmp_path / "view.tbdesk"
    path.write_text(json.dumps({"version": 1, "sources": [str(tmp_path / "logs")], "view": view}))
    _, messages, table = export(path, "--tags", "sum")
    assert table[["run", "step", "value"]].values.tolist() == [["both", 1, 2], ["both", 2, 4]]
    assert "sum has no points for 1 run with no val" in messages


@pytest.mark.parametrize(
    ("flag", "text", "status", "message"),
    [
        ("--formula", "exp(val/loss)", 2, "NAME = EXPRESSION"),
        ("--formula", "a = 1 + * 2", 2, "at character 9: expected a name"),
        ("--formula", "a = a + 1", 2, "cycle: a → a"),
        ("--formula", "step = 1", 2, "has a meaning already"),
        ("--formula", "a = val/los", 1, "did you mean “val/loss”"),
        ("--formula", "a = val/loss-train/loss", 1, "needs spaces"),
        ("--formula", "tokens = step", 1, "needs another name"),
        ("--where", "lr", 2, "expected a comparison"),
        ("--where", "speed > 1", 1, "no hyperparameter or scalar “speed”"),
        ("--where", "lr > 1", 1, "no run matches --where"),
    ],
)
def test_mistakes_are_explained(sweep, export, flag, text, status, message):
    found, messages, _ = export(sweep, flag, text)
    assert found == status and message in messages


def test_python_raises_value_errors(sweep):
    logs = tbdesk.load(sweep)
    assert logs.scalars(where="lr > 1").empty
    for arguments in ({"formulas": "a = missing"}, {"where": "lr <"}):
        with pytest.raises(ValueError):
            logs.scalars(**arguments)


@pytest.mark.integration
def test_plot_draws_a_formula_over_another(sweep, tmp_path):
    from tests.support.commands import tbdesk as command

    formulas = "--formula", GAP, "--formula", "seen = step * 512"
    flags = "--tags", "gap", "--x", "seen", "--where", "lr < 0.01"
    assert command("plot", sweep, *formulas, *flags, "-o", tmp_path / "gap.svg").returncode == 0
    picture = (tmp_path / "gap.svg").read_text()
    assert all(word in picture for word in ("gap", "seen", "fast_seed1")) and "base_seed" not in picture
