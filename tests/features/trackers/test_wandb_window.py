"""W&B runs in the window."""

import pytest

from tbdesk.features.trackers.figures import system_sections
from tbdesk.model.charts import XAxis
from tbdesk.model.pausing import finish
from tbdesk.runs.selection import RunSelection, ShownRun
from tbdesk.runs.table import columns_of, listed_by_table
from tbdesk.workspace.charts import ChartView
from tests.support import wandb_logs as logs
from tests.support import wire
from tests.support.reading import only_run, snapshot_of


@pytest.fixture
def project(tmp_path):
    for number, (group, tags) in enumerate([("a", ["big", "new"]), ("a", ["bigger"]), ("b", [])]):
        records = [logs.start(f"run{number}", group=group, tags=tags), logs.define("val", "epoch")]
        records += [logs.row(step, {"val": step, "epoch": 100 + step}) for step in range(3)]
        for second in range(3):
            records.append(
                logs.readings({"gpu.0.gpu": 50, "gpu.1.gpu": second, "proc.memory.rssMB": 2}, wire.START + second)
            )
        logs.write(tmp_path, [*records, logs.finish(number)], f"id{number}")
    return tmp_path


@pytest.mark.parametrize(
    ("condition", "numbers"),
    [
        ("state == failed", [1, 2]),
        ("group == a", [0, 1]),
        ("tags == big", [0]),
        ("tags ~ big", [0, 1]),
        ("tags != new", [1, 2]),
    ],
)
def test_filters_know_what_the_tracker_recorded(project, condition, numbers):
    selection = RunSelection(listed_by_table)
    selection.update(snapshot_of(project))
    selection.set_filter(condition)
    assert [run.name for run in selection.listed] == [f"wandb/run{number}" for number in numbers]


def test_the_table_has_columns_for_what_was_recorded(project):
    selection = RunSelection(listed_by_table)
    selection.update(snapshot_of(project))
    cells = {column.title: column.read(selection.listed[0]) for column in columns_of(selection)[1:]}
    del cells["Last point"], cells["Steps/s"]
    assert cells == {"Status": "finished", "Logged group": "a", "Tags": "big, new", "Points": 6}


def test_gpus_share_a_chart_and_memory_is_in_bytes(project):
    sections = system_sections([ShownRun(only_run(next(project.glob("wandb/*id0"))), 0)])
    figures = {title: finish(make(ChartView())) for section in sections for title, make in section.charts.items()}
    assert [layer.label for layer in figures["GPU use (%)"].layers] == ["GPU 0", "GPU 1"]
    (memory,) = figures["Memory of the process"].layers
    assert (memory.x_range, memory.nearest(1, 0).value) == ((0, 2), 2 * 2**20)


def test_a_defined_axis_is_used_until_another_is_chosen(app, project):
    app.drop(project)
    panel = app.panel("scalars")

    def x_range():
        app.settle()
        return finish(panel.figure_maker("val")(ChartView())).layers[0].x_range

    assert x_range() == (100, 102)
    panel.controls.change(x=XAxis.INDEX)
    assert x_range() == (0, 2)
    panel.controls.change(x=XAxis.STEP)
    assert x_range() == (100, 102)
    wire.write(project / "other", wire.scalars(range(3), "val"))  # It has no epochs, and must not be hidden.
    app.keys("F5")
    app.until(lambda: len(app.workbench.snapshot.runs) == 4)
    assert x_range() == (0, 2)


def test_charts_beyond_the_limit_are_counted(project, monkeypatch):
    runs = [ShownRun(only_run(next(project.glob("wandb/*id0"))), 0)]
    total = sum(len(section.charts) for section in system_sections(runs))
    monkeypatch.setattr("tbdesk.features.trackers.figures._MAX_CHARTS", 1)
    ((make,),) = [section.charts.values() for section in system_sections(runs)]
    assert finish(make(ChartView())).notes == (f"Only 1 of {total} charts are drawn",)
