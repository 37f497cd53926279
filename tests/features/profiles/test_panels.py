import numpy as np
import pytest
from PIL import Image

import tbdesk
from tbdesk.charts.areas import StackedAreaLayer
from tbdesk.charts.figure import Axis
from tbdesk.features.profiles.figures.building import ProfileLine
from tbdesk.features.profiles.figures.building import chart as chart_of
from tbdesk.model.pausing import finish
from tbdesk.workspace.charts import ChartView
from tests.support.profiles import CPU, PIPELINE, RECORDED, TEXT, copy_of, edit_json


@pytest.fixture
def folder(tmp_path):
    copy_of("slow-consumer", tmp_path / "p")
    return copy_of("slow-first-map", tmp_path / "p", device=1)


def front(app, name):
    app.window.docks.bring_forward(name)
    app.settle()
    return app.panel(name)


def first_chart(panel):
    return panel.grid.charts[panel.grid.keys[0]]


def labels(chart):
    return [layer.label for layer in chart.figure.layers]


def pick(app, box, index):
    box.setCurrentIndex(index)
    box.activated.emit(index)
    app.settle()


def test_the_panels_open_together_on_one_time_axis(app, folder):
    app.drop(folder)
    assert app.window.active_panel() is app.panel("pipeline")
    assert app.panel("pipeline").verdict.headline.text() == "Device 1: Map (id 3) is the bottleneck"
    queue = front(app, "device-queue")
    chart = first_chart(queue)
    whole = chart.frame.x[:2]
    assert first_chart(front(app, "cpu")).frame.x[:2] == whole
    chart = first_chart(front(app, "device-queue"))
    low, high = whole[1] / 4, whole[1] / 2
    app.drag(chart, app.at(chart, low, 1), app.at(chart, high, 1))
    batches = tbdesk.load(folder).batches().query(f"device == 1 and {low} <= time <= {high}")
    waits = batches["batch_ms"]
    assert queue.statistics.rows[1][:2] == [
        f"{len(waits)} batches",
        f"{waits.mean():.1f} / {waits.median():.1f} / {np.percentile(waits, 95):.1f}",
    ]
    assert queue.statistics.rows[1][-2] == f"{(batches['depth'] == 0).mean():.1%}"
    for name in ("cpu", "pipeline"):
        assert first_chart(front(app, name)).frame.x[:2] == pytest.approx((low, high))


def test_a_healthy_device_points_to_the_device_with_a_bottleneck(app, folder):
    app.drop(folder)
    queue = front(app, "device-queue")
    assert queue.verdict.caveat.isHidden()
    pick(app, queue.chooser, 0)
    assert queue.verdict.caveat.text().startswith("But on device 1, Map (id 3) is the bottleneck.")


def test_a_chart_with_nothing_to_draw_says_so(app, folder):
    app.drop(folder)
    front(app, "device-queue")
    lines = [ProfileLine("a", 0, np.empty(0), np.empty(0))]
    (make,) = chart_of(app.panel("device-queue").state.shown_device, "a", Axis(""), lambda: lines).values()
    assert finish(make(ChartView())).notes == ("Too few samples to draw",)
    assert "Too few samples to draw" not in first_chart(app.panel("device-queue")).figure.notes


def test_choosing_and_overlaying_devices_and_batches_as_x(app, folder):
    app.drop(folder)
    queue = front(app, "device-queue")
    pick(app, queue.chooser, 0)
    assert "training loop" in front(app, "cpu").verdict.headline.text()
    front(app, "device-queue")
    app.click(queue.overlay)
    pick(app, queue.x_axis, 1)
    assert (labels(first_chart(queue)), first_chart(queue).frame.x[:2]) == (["Device 0", "Device 1"], (1, 100))
    assert [row[0] for row in queue.statistics.rows[1:]] == ["Device 0, 100 batches", "Device 1, 63 batches"]
    first_chart(queue).zoom(2)
    assert not first_chart(front(app, "cpu")).view.is_zoomed


@pytest.mark.parametrize(("kind", "pushes"), [("dataset_iterator", False), ("device_queue", True)])
def test_only_a_device_queue_has_a_push_time(app, tmp_path, kind, pushes):
    folder = copy_of("even", tmp_path / "p")
    (text,) = folder.glob("*.txt")
    text.rename(folder / f"{kind}_profiling_0.txt")
    app.drop(folder)
    queue = front(app, "device-queue")
    assert labels(first_chart(queue)) == (["Pipeline", "Push to device", "Batch"] if pushes else ["Pipeline", "Batch"])
    assert any("Push" in heading for heading in queue.statistics.rows[0]) == pushes


def test_ranks_in_separate_folders_are_overlaid(app, tmp_path):
    copy_of("slow-source", tmp_path / "r0")
    copy_of("slow-consumer", tmp_path / "r1", device=1)
    app.drop(tmp_path)
    queue = front(app, "device-queue")
    app.click(queue.overlay)
    assert (queue.verdict.headline.text()[:13], labels(first_chart(queue))) == (
        "r1: Device 1:",
        ["Device 0", "Device 1"],
    )
    assert first_chart(queue).figure.layers[1].nearest(1.5, 0).value >= 30


def test_a_selected_op_is_highlighted_in_the_other_panels(app, folder):
    app.drop(folder)
    cpu = front(app, "cpu")
    app.choose_below(cpu.more.menu(), "Ops to Show", "The Busiest 1")
    assert labels(first_chart(cpu)) == ["Map (id 3)"]
    tree = front(app, "pipeline").tree
    app.click(tree, tree.centre_of(tree.diagram.cards[2]).toPoint())
    app.keys("Right")
    chart = first_chart(front(app, "cpu"))
    assert labels(chart) == ["Map (id 3)", "Map (id 1)"]
    assert app.workbench.linked.highlighted == chart.figure.layers[1].key
    cpu.state.change(stacked=True, top=None)
    app.settle()
    assert [type(layer) for layer in first_chart(cpu).figure.layers] == [StackedAreaLayer] * 5


def test_a_panel_appears_when_its_file_arrives(app, tmp_path):
    folder = copy_of("slow-batch", tmp_path)
    (folder / TEXT).unlink()
    (folder / CPU).write_text('{"cpu_proc')
    app.drop(folder)
    assert app.window.active_panel() is app.panel("pipeline")
    assert not app.panel("device-queue") and not app.panel("cpu")
    copy_of("slow-batch", tmp_path)
    app.until(lambda: app.panel("device-queue") and app.panel("cpu") and not app.workbench.snapshot.problems)
    assert front(app, "cpu").grid.charts


def test_a_panel_says_which_file_one_device_lacks(app, folder):
    (folder / TEXT).unlink()
    (folder / CPU).write_text('{"cpu_proc')
    app.drop(folder)
    pick(app, app.panel("pipeline").chooser, 0)
    assert TEXT in front(app, "device-queue").grid._empty_message
    assert front(app, "cpu").grid._empty_message == f"{CPU} is cut off at byte 10."


def test_what_was_dropped_last_is_shown(app, logs):
    app.drop(RECORDED / "even")
    app.drop(logs)
    assert app.window.active_panel() is app.panel("scalars")
    app.drop(RECORDED / "slow-source")
    assert app.window.active_panel().verdict.headline.text().startswith("slow-source: Generator")
    app.keys("Ctrl+W")
    app.until(lambda: not app.window.docks.available)


def test_saving_a_panel_and_its_data(app, tmp_path):
    folder = copy_of("slow-batch", tmp_path / "=p")
    edit_json(folder / PIPELINE, lambda document: document["op_info"][0].update(op_type="<b>x</b>"))
    app.drop(tmp_path)
    panel = front(app, "pipeline")
    assert panel.verdict.headline.text().startswith("<b>x</b> (id 0)")
    png = tmp_path / "a.png"
    app.answer_file_dialog(png)
    app.click(panel.save)
    app.until(png.exists)
    assert Image.open(png).height > 300 * 400 / 96
    table = tmp_path / "a.csv"
    app.answer_file_dialog(table)
    app.keys("Ctrl+E")
    app.until(table.exists)
    assert table.read_text().startswith("profile,device,op_id,position,time,size,capacity,throughput\n'=p,0,0,1,")


def test_the_smoothing_of_cpu_use_is_chosen_and_kept_in_the_workspace(app, tmp_path):
    folder = copy_of("even", tmp_path / "p")

    def lengthen(document):
        document["time_stamp"] = list(range(0, 50_000, 10))
        document["process_info"] = {"user_utilization": [0, 100] * 2500, "sys_utilization": [5] * 5000}

    edit_json(folder / CPU, lengthen)
    app.drop(folder)
    panel = front(app, "cpu")

    def heights():
        chart = panel.grid.charts["Process (% of one core)"]
        (line,) = chart.figure.layers[0].shapes(chart.frame)
        values = chart.frame.y.values(line.y[len(line.y) // 2 :])
        return values.min(), values.max()

    assert panel.smoothing.currentText() == "Smoothing: auto" and heights() == pytest.approx((50, 50), abs=3)
    pick(app, panel.smoothing, 1)
    assert heights() == pytest.approx((0, 100), abs=0.01)
    pick(app, panel.smoothing, 2)
    assert heights() == pytest.approx((37.5, 62.5), abs=0.01)
    assert app.workbench.views.view.options["profile"].smoothing == 0.6
