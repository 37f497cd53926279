"""Choosing the step, run and time columns: with flags, in `load`, and in the preview."""

import pytest

import tbdesk
from tbdesk import cli
from tbdesk.app.previews.files import FilePreviews
from tbdesk.app.previews.metrics_dialog import MetricsDialog
from tbdesk.model.previews import MetricsChoice
from tests.support.expected import table_of
from tests.support.tables import curves_of, written

TEXT = "step,tokens,seconds,loss,gpu,note\n1,64,5,4,0,<b>a\n2,128,6,3,1,b\n3,192,7,2,0,c\n4,256,8,1,1,d\n"


@pytest.fixture
def table(tmp_path):
    return written(tmp_path, "log.csv", TEXT)


def test_the_arguments_of_load(table):
    logs = tbdesk.load(table, step_column="Tokens", run_column="gpu", time_column="seconds")
    assert curves_of(logs)["gpu=1:loss"] == [(128, 3), (256, 1)]
    assert list(logs.scalars(tags="loss").wall_time) == [5, 7, 6, 8]
    assert curves_of(tbdesk.load(table, step_column=""))["loss"][0] == (0, 4)
    assert curves_of(tbdesk.load(table))["loss"][0] == (1, 4)
    with pytest.raises(ValueError, match="no table of metrics has the column 'nope'; the columns are step, tokens"):
        tbdesk.load(table, run_column="nope")


def test_the_run_column_may_be_none_or_one_that_is_otherwise_a_prefix(tmp_path):
    path = written(tmp_path, "a.csv", "seed,step,loss,model\n1,1,1,a\n1,1,2,b\n1,2,3,a\n1,2,4,b\n")
    assert tbdesk.load(path).runs == ["a", "b"]
    assert curves_of(tbdesk.load(path, run_column="")).keys() == {"1/loss"}
    assert curves_of(tbdesk.load(path, run_column="seed")).keys() == {"seed=1:loss"}


def test_flags_are_remembered_until_they_are_forgotten(table, capsys):
    def last_step(*flags):
        return table_of(table, *flags).step.max()

    assert (last_step("--step-column", "tokens"), last_step()) == (256, 256)
    assert cli.run(["info", str(table), "--forget-columns"]) == 0 and last_step() == 4
    assert set(table_of(table, "--run-column", "gpu").run) == {"gpu=0", "gpu=1"}
    assert cli.run(["info", str(table), "--step-column", "nope"]) != 0
    assert "no table of metrics has the column 'nope'" in capsys.readouterr().err


def test_a_table_that_is_not_recognised_opens_with_a_step_column(tmp_path):
    path = written(tmp_path, "a.csv", "id,height\n5,1.5\n7,1.75\n")
    assert tbdesk.load(path).runs == []
    for opened in (path, tmp_path):
        assert curves_of(tbdesk.load(opened, step_column="id")) == {"height": [(5, 1.5), (7, 1.75)]}


def preview_in(app):
    previews = app.window.findChild(FilePreviews)
    previews.button.click()
    assert isinstance(previews.dialog, MetricsDialog)
    return previews.dialog


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def test_the_preview(app, table):
    def runs():
        return [run.name for run in app.window.workbench.snapshot.runs]

    app.drop(table)
    dialog = preview_in(app)
    uses = [dialog.table.item(0, column).text() for column in range(6)]
    assert uses == ["Step", "Curve", "Curve", "Curve", "Curve", "Left out: text"]
    assert dialog.table.item(1, 5).text() == "<b>a" and not dialog.reset.isEnabled()
    step, run, _ = dialog.boxes
    assert step.currentText() == "Detected: step"
    choose(step, "gpu")
    choose(run, "gpu")
    assert not dialog.read.isEnabled()
    choose(step, "tokens")
    dialog.read.click()
    app.until(lambda: runs() == ["gpu=0", "gpu=1"])
    app.settle()
    assert table_of(table).step.max() == 256

    dialog = preview_in(app)
    assert dialog.choice == MetricsChoice("tokens", "gpu")
    dialog.reset.click()
    dialog.read.click()
    app.until(lambda: runs() == ["."])
    app.settle()
    assert table_of(table).step.max() == 4
