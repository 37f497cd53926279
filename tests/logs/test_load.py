"""What `tbdesk.load` takes, and how its result describes itself."""

import pytest

import tbdesk
from tbdesk.model.formulas import Formula
from tbdesk.model.load_rules import LoadRules
from tbdesk.workspace.runs import RunsView
from tbdesk.workspace.view import View, Workspace
from tests.support import wire
from tests.support.workspaces import write_workspace


@pytest.fixture
def workspace(tmp_path):
    for run in ("runs/a", "runs/b", "runs/scratch", "others/c", "others/scratch"):
        wire.write(tmp_path / run, wire.scalar(0, 3))
    view = View(scope=LoadRules(exclude=("scratch",)), runs=RunsView(formulas=(Formula("twice", "2 * loss"),)))
    write_workspace(Workspace((str(tmp_path / "runs"),), view), tmp_path / "paper.tbdesk")
    return tmp_path / "paper.tbdesk"


def test_a_workspace_brings_its_sources_rules_and_formulas(workspace):
    logs = tbdesk.load(workspace)
    assert (logs.runs, logs.problems) == (["a", "b"], [])
    assert logs.scalars(wide=True).values.tolist() == [["a", 0, 3, 6], ["b", 0, 3, 6]]
    assert tbdesk.load(workspace, exclude="b").runs == ["a"]


def test_a_workspace_is_applied_to_other_logs(workspace, tmp_path):
    assert tbdesk.load(workspace, tmp_path / "others").scalars(wide=True).values.tolist() == [["c", 0, 3, 6]]


def test_a_workspace_that_cannot_be_read_is_a_problem(workspace, tmp_path):
    workspace.write_text("{")
    logs = tbdesk.load(workspace, tmp_path / "others")
    assert logs.runs == ["c", "scratch"] and [problem.path for problem in logs.problems] == [str(workspace)]
    missing = tbdesk.load(tmp_path / "missing.tbdesk")
    assert missing.problems == [tbdesk.Problem(str(tmp_path / "missing.tbdesk"), "no such file")]
    with pytest.raises(ValueError, match=r"nothing to draw: .*missing\.tbdesk: no such file"):
        missing.plot()
    with pytest.raises(ValueError, match="only one workspace"):
        tbdesk.load(workspace, tmp_path / "missing.tbdesk")


def test_the_remote_logs_of_a_workspace_need_consent(serve, tmp_path):
    host = serve("asyncssh")
    wire.write(host.folder / "a", wire.scalar(0, 3))
    write_workspace(Workspace((host.url,)), tmp_path / "far.tbdesk")
    with pytest.raises(ValueError, match="add `connect=True`"):
        tbdesk.load(tmp_path / "far.tbdesk")
    assert tbdesk.load(tmp_path / "far.tbdesk", connect=True).runs == ["a"]


def test_the_repr_has_the_names_that_the_methods_take(tmp_path):
    for number in range(40):
        wire.write(tmp_path / f"sweep/trial{number}", wire.scalar(0, 3) + wire.scalar(0, 3, "two\nlines"))
    (tmp_path / "sweep/trial0/params.json").write_text('{"lr": 0.1, "depth": 2}')
    lines = repr(tbdesk.load(tmp_path / "sweep", tmp_path / "missing")).splitlines()
    assert lines[:2] == ["<Logs: runs=40, points=80, problems=1>", "  in sweep: Runs: 40; Scalars: 2 tags"]
    assert lines[3].startswith("  runs: sweep/trial0, sweep/trial1, sweep/trial2, ") and lines[3].endswith("34 more")
    assert lines[4].startswith("  scalars: loss, two") and lines[5] == "  hparams: depth, lr"
    assert len(lines) == 7 and lines[6].startswith(f"  problem: {tmp_path / 'missing'}: ")


def test_dir_lists_the_public_names():
    assert [name for name in dir(tbdesk) if not name.startswith("_")] == ["Logs", "Plot", "Problem", "load", "show"]
