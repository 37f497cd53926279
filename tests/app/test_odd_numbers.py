"""Values at the edge of what an axis can show."""

import json
from unittest import mock

import numpy as np
import pytest

from tbdesk import cli
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.scale import Scale, make_frame
from tbdesk.features.scalars.figures import X_AXES
from tbdesk.features.sweeps.figures import _TrialPicker
from tbdesk.features.sweeps.model import Sweep
from tbdesk.writers import DebugEvent, DebugEventsWriter
from tests.support import dumps, media, touring, wire
from tests.support.places import DATA


@pytest.fixture
def plot(application, tmp_path):
    return lambda path, *flags: cli.run(["plot", str(path), *flags, "-o", str(tmp_path / "a.svg")])


def test_the_smallest_number_on_a_log_axis(plot, tmp_path):
    (tmp_path / "metrics.csv").write_text("step,loss\n1,5e-324\n2,5e-324\n")
    assert plot(tmp_path, "--log-y") == 0


def test_stacked_areas_on_log_axes(plot):
    assert plot(DATA / "minddata/slow-source", "--panel", "cpu", "--stacked", "--log-x", "--log-y") == 0


@pytest.mark.parametrize("axis", X_AXES)
def test_times_as_far_apart_as_possible(plot, tmp_path, axis):
    wire.write(tmp_path, b"".join(wire.scalar(step, time=time) for step, time in enumerate([-1.7e308, 5, 1.7e308])))
    assert plot(tmp_path, "--x", axis) == 0


def test_a_restart_as_far_from_the_origin_as_possible():
    layer = LineLayer("a", "a", 0, [], origin=np.float64(-1.7e308), restarts=[(np.float64(1.7e308), 1.0)])
    assert layer.size == 0 and layer._restarts.tolist() == [[np.inf, 1.0]]


def test_a_dump_whose_times_are_absurd(plot, tmp_path):
    with DebugEventsWriter(tmp_path / "dump", "run") as writer:
        dumps.declare(writer, a=[], b=["a"])
        for op, time in (("a", -1.7e308), ("b", 1.7e308)):
            trace = dumps.trace(op, nan=op == "b")
            writer.WriteGraphExecutionTrace(DebugEvent(wall_time=time, graph_execution_trace=trace))
    assert dumps.history_at(tmp_path / "dump").times.tolist() == [0, 0]
    assert plot(tmp_path / "dump") == 0


def test_a_hyperparameter_whose_only_number_is_a_large_integer(plot, tmp_path):
    for run, seed in enumerate([2**31, "none"]):
        wire.write(tmp_path / str(run), wire.scalars(range(2)))
        (tmp_path / str(run) / "params.json").write_text(json.dumps({"seed": seed, "lr": run}))
    assert plot(tmp_path, "--panel", "hyperparameters") == 0


def test_pointing_at_a_sweep_with_no_trials():
    picker = _TrialPicker(mock.Mock(Sweep, trials=[]), [], np.empty((0, 1)), np.empty((0, 1)))
    assert picker.pick(make_frame(Scale(0, 1), Scale(0, 1), 1, False), 0, 0) is None


def test_saving_text_prints_no_qt_warning(app, tmp_path, qtlog):
    touring.load(app.window, wire.write(tmp_path, media.text(1, "a *word*\n\n" * 500)))
    for _, panel in touring.each_panel(app.window):
        for action, suffixes in touring.ways_to_save(panel):
            touring.save(app.window, action, tmp_path / f"a{suffixes[0]}")
    assert (tmp_path / "a.svg").exists() and not [
        record.message for record in qtlog.records if "Timer" in record.message
    ]


def test_drawing_a_chart_that_was_removed(app):
    touring.load(app.window, DATA / "jobs/memory")
    panel = app.panel("memory")
    (chart,) = panel.grid.charts.values()
    panel.charts = {}
    chart.redraw()
    app.settle()
    assert chart.figure.layers == ()
