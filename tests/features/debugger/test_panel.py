import pandas as pd
import pytest
from PySide6.QtCore import QPoint

from tbdesk import writers
from tests.support.dumps import DUMPS, declare, trace


@pytest.fixture
def opened(app):
    def open_dump(path):
        app.drop(path)
        app.until(lambda: app.panel("debugger") and app.panel("debugger").shown)
        return app.panel("debugger")

    return open_dump


def marked_line(panel):
    return panel.inspector.source.textCursor().block().text().strip()


def click_row(app, table, row):
    app.click(table.viewport(), QPoint(30, table.rowViewportPosition(row) + 5))


def column(model, index):
    return [model.text(row, index) for row in range(model.size)]


def test_the_panel_opens_on_the_line_of_the_first_bad_tensor(app, opened, tmp_path):
    panel = opened(DUMPS / "full_tensor")
    assert marked_line(panel).startswith("log_p = tf.math.log(p)")
    assert panel.verdict.evidence.text().startswith("The first NaN comes later, from Mul (mul:0 in log_loss), at train")
    assert panel.inspector.source.textCursor().block().layout().formats()
    assert [button.text() for button in panel.filter.alerts.values() if button.isVisible()] == [
        "NaN  15",
        "+∞  0",
        "−∞  3",
    ]
    stack = panel.inspector.stack
    assert column(stack.model(), 0)[2:] == ["train.py:38, in <module>", "Show 26 library frames"]
    click_row(app, stack, 1)
    assert marked_line(panel) == "loss = log_loss(p)"
    click_row(app, stack, 3)
    assert stack.model().size == 30
    panel.inspector.tabs.setCurrentIndex(1)
    app.settle()
    assert column(panel.inspector.values_model, 1)[0] == "−∞"
    path = tmp_path / "timeline.png"
    app.answer_file_dialog(path)
    app.click(panel.save)
    app.until(path.exists)


def test_stepping_through_bad_tensors(app, opened):
    panel = opened(DUMPS / "eager_nan")
    first = panel.selected
    assert column(panel.links.model, 1) == ["finite", "finite", "NaN ×1"]
    click_row(app, panel.links.table, 1)
    assert panel.links.title.text() == "Max (eager): finite"
    app.keys("F3", "F3", "F3", "F3", "Shift+F3")
    assert panel.links.title.text().startswith("Sum (Sum:0 in energy)") and "reduce_sum" in marked_line(panel)
    app.keys("Ctrl+G")
    assert panel.selected == first and "inputs were finite" in panel.links.origin_note.text()
    chart = panel.grid.charts["Timeline"]
    app.click(chart, app.at(chart, 2, 1).toPoint())
    assert (panel.links.title.text(), panel.table.currentIndex().row()) == ("Sub (eager): finite", 1)


def test_filters_and_export(app, opened, tmp_path):
    panel = opened(DUMPS / "two_hosts")
    panel.filter.text.setText("surprise inf")
    app.settle()
    assert column(panel.model, 2) == ["Log", "Neg"]
    path = tmp_path / "bad.csv"
    app.answer_file_dialog(path)
    app.keys("Ctrl+E")
    app.until(path.exists)
    assert pd.read_csv(path)[["host", "num_neg_inf"]].to_numpy().tolist() == [["host2", 1], ["host2", 0]]
    for _ in range(2):
        app.click(panel.next)
    assert panel.model.size == 30


def test_a_mode_without_health_is_not_called_healthy(opened):
    panel = opened(DUMPS / "shape")
    assert "does not record whether tensors contain NaN" in panel.verdict.headline.text() and not panel.next.isVisible()


def test_a_live_dump_keeps_the_selection(app, opened, tmp_path):
    with writers.DebugEventsWriter(tmp_path, "run", 0) as writer:
        panel = opened(tmp_path)
        declare(writer, a=[], b=["a"])
        for op, count in (("a", 1), ("b", 2)):
            writer.WriteGraphExecutionTrace(writers.DebugEvent(wall_time=9 - count, graph_execution_trace=trace(op, 1)))
            writer.FlushExecutionFiles()
            app.until(lambda count=count: panel.model.size == count)
        app.until(lambda: panel.links.title.text().startswith("A (a:0 in g)"))
        assert panel.table.currentIndex().row() == 1


def test_a_summary_lists_the_bad_counts_first(app, opened):
    inspector = opened(DUMPS / "two_hosts").inspector
    inspector.tabs.setCurrentIndex(1)
    app.settle()
    assert column(inspector.values_model, 0)[:5] == ["−∞", "+∞", "NaN", "rank", "elements"]
    assert column(inspector.values_model, 1)[:5] == ["1", "0", "0", "1", "2"]


def test_the_panel_does_not_widen_a_small_window(start):
    app = start((1100, 650))
    app.drop(DUMPS)
    app.until(lambda: app.panel("debugger") and app.panel("debugger").shown)
    assert app.window.width() == 1100


def test_the_verdict_names_its_dump_beside_other_logs(app, opened):
    app.drop(DUMPS.parent / "keras_fit")
    panel = opened(DUMPS / "full_tensor")
    assert panel.verdict.headline.text().startswith(f"{panel.shown.dump.name}: ")
