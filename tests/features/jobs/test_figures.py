import numpy as np
import pytest

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import brief_duration, parse_position
from tbdesk.charts.palette import PALE
from tbdesk.charts.scale import Scale, make_frame
from tbdesk.charts.shapes import Boxes, Markers, Polyline, Raster
from tbdesk.charts.steps import StepLayer
from tbdesk.charts.ticks import ticks
from tbdesk.features.jobs.analysis.policies import Policy, policies
from tbdesk.features.jobs.analysis.statistics import DurationStatistics, JobFigures
from tbdesk.features.jobs.analysis.throughput import speed_curve, total
from tbdesk.features.jobs.figures.comparison import comparison
from tbdesk.features.jobs.figures.gpus import gpu_sections
from tbdesk.features.jobs.figures.memory import memory_board
from tbdesk.features.jobs.figures.summary import comparison_rows
from tbdesk.features.jobs.figures.verdict import policy_verdict
from tbdesk.features.jobs.model import IterationLog, JobLog
from tbdesk.features.jobs.options import Colouring, JobField, JobOptions
from tbdesk.model.clock import Clock
from tbdesk.model.pausing import finish
from tbdesk.workspace.charts import ChartView
from tests.support.jobs import JOB_DATA, TABLE, only, written
from tests.support.reading import snapshot_of


def compared(folder, **options):
    return comparison(policies(snapshot_of(folder)), JobOptions(**options))


def figure(board, title):
    return finish(board.charts[title](ChartView()))


def frame_of(seconds, rows, height=100):
    """Returns a frame in which one pixel is one second."""
    return make_frame(Scale(0, seconds, False, 0, seconds), Scale(0.5, rows + 0.5, False, 0, height), 1, False)


def bars(layer, frame):
    shapes = [shape for shape in layer.shapes(frame) if isinstance(shape, Boxes)]
    return sorted(
        (int(top // 20), round(left), round(right), shape.slot)
        for shape in shapes
        for left, top, right, _ in zip(*shape[:4], strict=True)
    )


def test_the_timeline_is_grey_then_coloured_and_open_where_unfinished(tmp_path):
    ((_, layer),) = compared(written(tmp_path, TABLE)).timelines.values()
    frame = frame_of(200, 5)
    assert bars(layer, frame) == (
        [
            (0, 0, 10, PALE),
            (0, 10, 100, 1),
            (1, 20, 100, PALE),
            (1, 100, 120, 2),
            (2, 30, 120, PALE),
            (2, 120, 150, 3),
            (3, 40, 60, PALE),
            (4, 150, 151, PALE),
        ]
    )
    assert sorted(y for shape in layer.shapes(frame) if isinstance(shape, Markers) for y in shape.y) == [50, 90]
    assert dict(layer.pick(frame, 110, 30).facts)["Queuing"] == "80 s"


def test_a_job_keeps_its_colour_in_any_order_and_under_any_policy(tmp_path):
    header, *rows = TABLE.replace("\n", "\nj")[:-1].splitlines(keepends=True)
    written(tmp_path, header + "".join(rows), "a.csv")
    written(tmp_path, header + "".join(reversed(rows)), "b.csv")
    for colouring in Colouring.JOB, Colouring.USER:
        first, second = (
            bars(layer, frame_of(200, 5)) for _, layer in compared(tmp_path, colouring=colouring).timelines.values()
        )
        assert first == second
    assert len({slot for *_, slot in first}) == 3


def test_sorting_and_filtering(tmp_path):
    path = written(tmp_path, TABLE)
    assert compared(path, order=JobField.QUEUING, descending=True).schedules[0].rows.tolist() == [2, 1, 0, 3, 4]
    (schedule,) = compared(path, filter="BOB|cancel", order=JobField.USER).schedules
    assert (schedule.rows.tolist(), schedule.figures.jct.mean) == ([1, 4, 3], 100)


def test_counts_over_time_and_distributions(tmp_path):
    board = compared(written(tmp_path, TABLE)).board
    for title, times, values in (
        ("Jobs waiting", (5, 15, 45, 70, 110, 130, 150), (1, 0, 3, 2, 1, 0, 1)),
        ("Jobs running", (5, 50, 100, 150), (0, 1, 1, 1)),
        ("GPUs in use", (5, 50, 110, 150), (0, 2, 1, 4)),
        ("CDF of queuing", (9, 10, 85, 90), (0, 1 / 3, 2 / 3, 1)),
        ("CDF of JCT", (99, 100), (0, 1)),
    ):
        assert tuple(figure(board, title).layers[0].nearest(at, 0).value for at in times) == values, title


def test_one_long_job_is_visible_among_many_short_ones():
    size = 50_000
    submit, end = np.arange(size) / 500, np.arange(size) / 500 + 0.1
    end[25_100] = 180
    log = JobLog("", Clock.RELATIVE, np.full(size, None), np.arange(size) * 1.0, submit, submit, end)
    ((_, layer),) = comparison([Policy("", "", log)], JobOptions()).timelines.values()
    frame = frame_of(200, size)
    cells = np.concatenate([shape.cells for shape in layer.shapes(frame) if isinstance(shape, Raster)])
    assert cells.shape == (100, 200)
    assert np.flatnonzero(cells[:, 150]).tolist() == [50]
    assert cells.any(axis=1).all()
    assert layer.pick(frame, 150, 52).title == "25100"


def steps_at(times, durations):
    times, durations = np.array(times, float), np.array(durations, float)
    log = IterationLog("", "a_1", 0, 1, np.arange(len(times)), times, durations, 1 / durations, None, False, False)
    return speed_curve(log, log.speeds, 0, pauses=True)


def test_the_total_counts_each_job_between_its_steps_but_not_while_it_is_paused():
    steady, late = steps_at(range(40), [1] * 40), steps_at([0.25, 0.75, 1.25, 1.75, 30.25, 30.75], [0.5] * 6)
    assert np.interp([0.1, 1, 1.5, 15, 30.5, 35], *total([steady, late])) == pytest.approx([1, 3, 3, 1, 3, 1])


def test_steps_have_no_slopes():
    layer = StepLayer("", 0, np.array([0.0, 50, 150]), np.array([1.0, 4, 2]), False, False)
    (line,) = [shape for shape in layer.shapes(frame_of(200, 5)) if isinstance(shape, Polyline)]
    assert len(line.x) == 5 and not (np.diff(line.x) * np.diff(line.y)).any()
    assert layer.y_range((60, 70)) == (4, 4)


def test_memory_and_gpu_charts():
    trace = only(JOB_DATA / "memory/vgg16_25_output.txt.bz2")
    board = memory_board([("a", trace), ("b", trace)])
    labels = ["In use", "Persistent 71.72 MiB", "Average 1.046 GiB", "Peak 3.18 GiB", "Iteration mark"]
    assert [layer.label for layer in figure(board, "a").layers] == labels
    assert len(board.charts) == 3
    (section,) = gpu_sections([("", snapshot_of(JOB_DATA / "gpu").sources[0].datasets[0].parts[0])])
    load = figure(section, "GPU load (%)")
    assert (len(load.layers), load.notes) == (3, ("Not reported by GPU 3",))
    assert list(section.charts) == ["GPU load (%)", "GPU memory", "GPU power (W)"]


def entries(*means, finished=(5, 5, 5)):
    return [
        (name, JobFigures(5, count, None, DurationStatistics(mean, mean, mean), mean))
        for name, mean, count in zip("abc", means, finished, strict=False)
    ]


@pytest.mark.parametrize(
    ("policies", "ending"),
    [
        (entries(100, 62, 70), "b has the shortest mean job completion time (JCT), 38% shorter than a"),
        (entries(50, 62, 50), "a and c have the shortest mean job completion time (JCT)"),
        (entries(100, 100.1), "The mean job completion time (JCT) is about the same for all policies"),
        (entries(100, 1, finished=(5, 1)), "are only roughly comparable"),
    ],
)
def test_the_verdict_names_a_winner_only_if_there_is_one(policies, ending):
    assert policy_verdict(policies, 0).endswith(ending)
    assert not policy_verdict(policies[:1], 0)


def test_similar_times_share_a_unit():
    assert [row[2] for row in comparison_rows(entries(1800, 600), 0, brief_duration)[1:]] == ["30 min", "10 min"]


def test_an_extreme_ratio_is_shown_as_a_bound():
    assert [row[5] for row in comparison_rows(entries(0.0005, 108), 0, brief_duration)[1:]] == ["1.00×", ">1,000×"]


def test_a_short_time_beside_a_long_one_does_not_round_to_zero():
    assert [row[2] for row in comparison_rows(entries(864_000, 43_200, 13), 0, brief_duration)[1:]] == [
        "10 d",
        "12 h",
        "13 s",
    ]


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        ("2024-03-01 21:00", "2024-03-02 07:00", ["Mar 1 21:00", "Mar 2", "03:00", "06:00"]),
        ("2024-02-01", "2024-02-29", ["Feb 5, 2024", "Feb 12", "Feb 19", "Feb 26"]),
        ("2023-11-20", "2024-03-05", ["Dec 2023", "Jan 2024", "Feb 2024", "Mar 2024"]),
        ("2019-06-01", "2023-02-01", ["2020", "2021", "2022", "2023"]),
    ],
)
def test_dates_are_marked_as_the_log_states_them(first, last, labels):
    scale = Scale(parse_position(first, Unit.DATE), parse_position(last, Unit.DATE), False, 0, 400)
    assert [tick.label for tick in ticks(scale, Unit.DATE, 100, lambda _: 50)] == labels
