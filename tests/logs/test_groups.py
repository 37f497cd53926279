"""`Logs.groups`"""

import pandas as pd
import pytest

import tbdesk
from tbdesk import cli
from tbdesk.workspace.runs import Grouping, RunsView
from tbdesk.workspace.view import View, Workspace
from tests.support import wire
from tests.support.workspaces import write_workspace


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"group_seeds": True, "tags": "loss"}, ["--group-seeds", "--tags=loss"]),
        (
            {"group_by_hparam": ["net"], "facet_by": "optimizer", "band": "ci95", "end_at_shortest": True},
            ["--group-by-hparam=net", "--facet-by=optimizer", "--band=ci95", "--end-at-shortest"],
        ),
        (
            {"group_by": "(.*)_seed", "centre": "iqm", "formulas": "twice = 2 * val/loss", "where": "lr < 0.01"},
            ["--group-by=(.*)_seed", "--centre=iqm", "--formula=twice = 2 * val/loss", "--where=lr < 0.01"],
        ),
    ],
)
def test_it_is_the_table_of_export(sweep, tmp_path, options, flags):
    assert cli.run(["export", str(sweep), *flags, "-o", str(tmp_path / "groups.parquet")]) == 0
    exported = pd.read_parquet(tmp_path / "groups.parquet")
    texts = {name: str for name in ("group", "facet", "tag") if name in exported}
    pd.testing.assert_frame_equal(tbdesk.load(sweep).groups(**options), exported.astype(texts), check_exact=True)


def test_by_default_it_has_the_groups_that_the_workspace_shows(tmp_path):
    for name, value in {"a1": 1, "a2": 3, "a3": 50, "b1": 7}.items():
        wire.write(tmp_path / "runs" / name, wire.scalar(0, value))
    runs = RunsView(grouping=Grouping("(a|b)"), ticked={str(tmp_path / "runs/a3"): False})
    write_workspace(Workspace((str(tmp_path / "runs"),), View(runs=runs)), tmp_path / "paper.tbdesk")
    logs = tbdesk.load(tmp_path / "paper.tbdesk")
    assert logs.groups()[["group", "mean", "count"]].values.tolist() == [["a", 2, 2], ["b", 7, 1]]
    assert logs.groups("(a|b)")["count"].tolist() == [3, 1]


def test_mistakes_and_warnings_name_the_arguments(sweep, capsys):
    logs = tbdesk.load(sweep)
    with pytest.raises(ValueError, match="with `group_by`, `group_by_hparam` or `group_seeds`"):
        logs.groups()
    with pytest.raises(ValueError, match="no run has the hyperparameter 'depth'"):
        logs.groups(group_by_hparam="depth")
    with pytest.warns(UserWarning, match="do not match `group_by`"):
        empty = logs.groups("(best)", tags="nothing")
    assert empty.empty and list(empty) == ["group", "tag", "step", "mean", "std", "min", "max", "count"]
    assert capsys.readouterr() == ("", "")
