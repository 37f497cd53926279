import shutil

import numpy as np
import pytest

import tbdesk
from tbdesk.features.registry import FEATURES
from tbdesk.report.building import write_view_report
from tbdesk.report.packing import ChartPacker
from tbdesk.workspace.view import View
from tests.benchmarks.make_logdirs import SPIKE, Workload, write_run
from tests.support.reading import snapshot_of
from tests.support.reports import Report, arrays_of, lines_of, report_of


def write_runs(folder, runs, tags, steps):
    """Each series is noisy, and has one spike of one step."""
    for run in range(runs):
        write_run(folder / f"run{run}" / "events.out.tfevents.1.host", Workload(runs, tags, steps), steps, seed=run)
    return folder


def small_report(tmp_path, logs, max_bytes):
    path = tmp_path / "report.html"
    write_view_report(FEATURES, snapshot_of(logs), View(), str(path), lambda done, total: None, max_bytes)
    return Report(path)


def data_size(report):
    return sum(map(len, report.texts("script", "chart-data")))


@pytest.mark.parametrize(
    "values",
    [
        [0, 5, 2**40 + 1, 2**51],
        np.float32([0.1, 1e-30, 3e38]),
        [1e9 + 0.001, 1e9 + 0.002],
        [1e-300, 1e300, -1e308],
        [np.nan, np.inf, -np.inf, 0.5],
        [],
    ],
)
def test_values_that_a_short_form_would_change_stay_exact(values):
    packer = ChartPacker(str)
    number = packer.array(np.array(values, float))
    np.testing.assert_array_equal(arrays_of({"packed": packer.packed()})[number], values)


@pytest.mark.parametrize(
    "steps", [20_000, pytest.param(300_000, marks=pytest.mark.slow)], ids=["in memory", "overviews"]
)
def test_reduced_curves_keep_their_spikes_and_only_logged_points(tmp_path, steps):
    logs = write_runs(tmp_path / "logs", 2, 1, steps)
    report = small_report(tmp_path, logs, 60_000)
    logged = tbdesk.load(logs).scalars()
    lines = lines_of(report.charts[0])
    assert list(lines) == ["run0", "run1"] and data_size(report) < 60_000
    for name, line in lines.items():
        values = logged[logged.run == name].set_index("step").value
        assert 500 < len(line["x"]) < steps / 4 and (line["x"][0], line["x"][-1]) == (1, steps)
        np.testing.assert_array_equal(line["values"], values[line["x"].astype(int)])
        assert (line["values"].min(), line["values"].max()) == (values.min(), SPIKE)
    kept = sum(len(line["x"]) for line in lines.values())
    assert f"The curves hold {kept:,} of their {2 * steps:,} points." in report.text


def test_charts_that_do_not_fit_are_left_out_and_counted(tmp_path):
    report = small_report(tmp_path, write_runs(tmp_path / "logs", 5, 30, 300), 100_000)
    scalars = [chart for chart in report.charts if "/metric" in chart["title"]]
    assert 8 < len(scalars) < 20 and data_size(report) < 100_000
    assert f"{30 - len(scalars)} charts are left out (of group001, group002)" in report.text
    assert all(line["values"].max() == SPIKE for chart in scalars for line in lines_of(chart).values())


def test_short_curves_are_kept_whole(tmp_path):
    report = report_of(tmp_path, write_runs(tmp_path / "logs", 2, 1, 1000))
    assert [len(line["x"]) for line in lines_of(report.charts[0]).values()] == [1000, 1000]
    assert "The curves hold" not in report.text and "left out" not in report.text


@pytest.mark.slow
def test_a_chart_with_limits_spends_its_points_within_them(tmp_path):
    report = report_of(tmp_path, write_runs(tmp_path / "logs", 1, 1, 300_000), "--x-limits", "1000:1200")
    assert lines_of(report.charts[0])["run0"]["x"].tolist() == list(range(999, 1202))


@pytest.mark.slow
@pytest.mark.parametrize(("runs", "tags", "steps"), [(100, 1, 1_000_000), (100, 300, 500), (3000, 5, 200)])
def test_large_logs_stay_under_10_mb(tmp_path, runs, tags, steps):
    logs = write_runs(tmp_path / "logs", runs, tags, steps)
    try:
        report = report_of(tmp_path, logs, "--no-cache")
    finally:
        shutil.rmtree(logs)  # The first has 5 GB.
    assert report.path.stat().st_size < 10_000_000
    lines = lines_of(report.chart("group000/metric0"))
    assert len(lines) == runs and all(line["values"].max() == SPIKE for line in lines.values())
