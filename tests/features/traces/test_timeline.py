import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from tbdesk.charts.clipping import Box
from tbdesk.charts.shapes import BarLabels, Raster
from tbdesk.features.traces.figures.counter_rows import counter_bars
from tbdesk.features.traces.model import CounterSamples
from tbdesk.workspace.charts import ChartView, Limits
from tests.features.traces.test_panel import cells
from tests.support.commands import tbdesk
from tests.support.traces import FORWARD_AND_BACKWARD, names_of, span, span_named, written

DEEP = [span(f"call {depth}", depth, 400 - 2 * depth, "python_function") for depth in range(100)]


def opened(app, tmp_path, events):
    app.drop(written(tmp_path, events))
    app.until(lambda: app.panel("trace") and app.panel("trace").charts)
    return app.panel("trace"), app.panel("trace").grid.charts["Timeline"]


def labels(chart):
    return [text for _, text in chart.figure.y.headings]


def click_label(app, chart, label):
    (row,) = [row for row, text in chart.figure.y.headings if text == label]
    app.click(chart, QPointF(chart.frame.box.left - 20, chart.frame.y.pixel(row)).toPoint())


def click_span(app, panel, chart, name):
    trace = panel.state.trace
    number = span_named(trace, name)
    middle = (trace.starts[number] + trace.ends[number]) / 2e6
    app.click(chart, app.at(chart, middle, panel.rows.layout.row_of(0, number) + 1).toPoint())


def arrow_labels(chart):
    marks = chart.figure.picker.marks(chart.frame)
    return [text for shape in marks if isinstance(shape, BarLabels) for text in shape.texts]


def test_a_kernel_leads_to_its_launch_its_forward_operator_and_its_line(app, tmp_path):
    panel, chart = opened(app, tmp_path, FORWARD_AND_BACKWARD)
    details = panel.tables.details
    click_span(app, panel, chart, "backward_gemm")
    assert cells(details.table)[:4] == [
        ["Name", "backward_gemm"],
        ["Operator", "aten::mm"],
        ["Forward operator", "aten::addmm"],
        ["Source line", "model.py(21): forward"],
    ]
    assert ["", "train.py(40): main"] in cells(details.table)
    visited = []
    for go in (details.launch_button.click, lambda: app.keys("Ctrl+G")):
        go()
        app.settle()
        visited.append(panel.highlight.selected)
        assert chart.frame.x.low < panel.state.trace.starts[visited[-1]] / 1e6 < chart.frame.x.high < 0.1
    assert names_of(panel.state.trace, visited) == ["cuLaunchKernel", "aten::addmm"]
    details.table.entered_row.emit(details.table.model().index(1, 0))
    assert names_of(panel.state.trace, [panel.highlight.selected]) == ["model.py(21): forward"]


def test_an_arrow_from_out_of_view_starts_at_a_label(app, tmp_path):
    panel, chart = opened(app, tmp_path, FORWARD_AND_BACKWARD)
    click_span(app, panel, chart, "forward_gemm")
    assert arrow_labels(chart) == []
    click_label(app, chart, "▾ thread 9")
    assert arrow_labels(chart) == ["From cudaLaunchKernel, in a hidden row"]
    panel.group.set_view("Timeline", ChartView(Limits(0.9, 1.4)))
    app.settle()
    assert arrow_labels(chart) == ["From cudaLaunchKernel, 990 µs earlier"]
    app.click(panel.tables.details.launch_button)
    assert "▾ thread 9" in labels(chart) and arrow_labels(chart) == ["To forward_gemm, 990 µs later"]
    panel.group.set_view("Timeline", ChartView(Limits(0.4, 0.6)))
    app.settle()
    assert list(chart.figure.picker.marks(chart.frame)) == []


def test_many_rows_keep_their_height_and_scroll(app, tmp_path):
    _, chart = opened(app, tmp_path, DEEP)
    assert chart.frame.y.pixel(1) - chart.frame.y.pixel(0) >= 14 and chart.rows_bar.isVisible()
    assert app.wheel(chart, chart.rect().center(), -2) and chart.frame.y.low == 6.5
    assert labels(chart) == ["▾ thread 9"] and not chart.fit_button.isVisible()
    app.keys("Ctrl+F", *"99", "Return")
    assert chart.frame.y.high == 101.5
    assert not app.wheel(chart, chart.rect().center(), -1)


def test_rows_fold_and_the_workspace_keeps_that(app, tmp_path):
    panel, chart = opened(app, tmp_path, [*DEEP, span("aten::mm", 150, 9), span("gemm", 170, 9, "kernel", 0, 7)])
    assert labels(chart) == ["▾ Process 0:", "thread 7", "▾ Process 9:", "▸ thread 9"]
    assert names_of(panel.state.trace, panel.rows.layout.rows[-1].spans.spans) == ["aten::mm"]
    click_label(app, chart, "▾ Process 0:")
    click_label(app, chart, "▸ thread 9")
    assert len(panel.rows.layout.rows) == 2 + 101
    app.until(lambda: "trace" in app.workbench.views.view.panels)
    stored = app.workbench.views.view.panels["trace"].choices
    app.click(chart.fold_button)
    assert labels(chart) == ["▸ Process 0:", "▾ Process 9:", "▸ thread 9"]
    app.click(chart.fold_button)
    assert len(panel.rows.layout.rows) == 3 + 101
    panel.restore_choices(stored)
    assert len(panel.rows.layout.rows) == 2 + 101


def test_a_range_is_selected_without_zooming(app, tmp_path):
    panel, chart = opened(app, tmp_path, FORWARD_AND_BACKWARD)
    control = Qt.KeyboardModifier.ControlModifier
    app.drag(chart, app.at(chart, 1.05, 3), app.at(chart, 1.15, 6), modifiers=control)
    assert cells(panel.tables.kernels) == [["backward_gemm", "1", "100 µs"]]
    assert panel.highlight.time_range == pytest.approx((1.05, 1.15)) and not chart.view.is_zoomed
    app.drag(chart, app.at(chart, 0.5, 3), app.at(chart, 1.39, 6))
    assert chart.view.x.is_set and not chart.view.y.is_set and len(cells(panel.tables.kernels)) == 1
    app.click(chart.range_button)
    app.drag(chart, app.at(chart, 1.15, 3), app.at(chart, 1.35, 3))
    assert [cells(table)[0][0] for table in panel.tables.totals[1:]] == ["bias_sum", "ncclDevKernel_AllReduce"]
    app.keys("Esc")
    assert len(cells(panel.tables.kernels)) == 3
    click_span(app, panel, chart, "bias_sum")
    app.qtbot.keyClicks(panel.grid, "m")
    assert panel.highlight.time_range == (1.2, 1.3)


def test_communication_has_a_colour_of_its_own(app, tmp_path):
    _, chart = opened(app, tmp_path, FORWARD_AND_BACKWARD)
    ((label, slot),) = chart.figure.swatches
    rows = [shape for shape in chart.figure.picker.shapes(chart.frame) if isinstance(shape, Raster)]
    columns = np.concatenate([np.flatnonzero(row.cells[0] == row.slots.index(slot) + 1) for row in rows])
    assert label == "Communication"
    assert chart.frame.columns[columns[[0, -1]]] == pytest.approx([1.3, 1.4], abs=0.01)


def test_a_counter_has_a_row_in_each_of_its_processes(app, tmp_path):
    counters = [{"ph": "C", "name": "queue", "pid": pid, "ts": 1, "args": {"n": pid}} for pid in (3, 9)]
    _, chart = opened(app, tmp_path, [span("op", 0, 10), *counters])
    assert labels(chart) == ["▾ Process 3:", "queue", "▾ Process 9:", "queue", "thread 9"]
    for row, value in ((2, "3"), (4, "9")):
        assert chart.figure.picker.pick(chart.frame, *app.at(chart, 0.005, row).toTuple()).facts[0] == ("Value", value)


def test_a_counter_row_keeps_a_spike_and_holds_the_last_value():
    samples = CounterSamples(np.array([12, 14, 15, 90]), np.array([0.0, 31.0, 10.0, 99.0]) / 99 * 31)
    heights = counter_bars(samples, np.arange(0.0, 50, 10), 99, Box(0, 0, 4, 9), 0).cells.sum(axis=0)
    assert heights.tolist() == [0, 11, 4, 4]


def test_a_picture_folds_the_deepest_threads_so_that_its_rows_can_be_read(tmp_path):
    shallow = [span("shallow", depth, 400 - 2 * depth, tid=2) for depth in range(30)]
    path = written(tmp_path, DEEP + shallow)
    for flags, shown, note in (((), 30, "1 thread is folded"), (("--preset", "slide"), 1, "2 threads are folded")):
        assert tbdesk("plot", path, *flags, "-o", tmp_path / "out.svg").returncode == 0
        drawing = (tmp_path / "out.svg").read_text()
        assert drawing.count(">shallow<") == shown and note in drawing
