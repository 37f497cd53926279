import io
import json

import pandas as pd
import pytest
from PySide6.QtCore import QPoint

from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.ranks.board import TIMES, WAITS
from tests.features.traces.test_panel import cells
from tests.support.places import DATA
from tests.support.ranks import rank_events, written_rank, written_run


def opened(app, folder):
    app.drop(folder)
    app.until(lambda: app.panel("ranks") and app.panel("ranks").charts)
    app.settle()
    return app.panel("ranks")


def exported(panel, titles):
    file = io.BytesIO()
    panel.data_writer(titles)(".csv", file, lambda *_: None)
    return pd.read_csv(io.BytesIO(file.getvalue()))


def test_a_folder_of_ranks_names_its_straggler_and_leads_to_its_trace(app, tmp_path):
    written_run(tmp_path, [1000, 1000, 3000], world_size=4)
    panel = opened(app, tmp_path)
    assert (app.window.active_panel(), panel.verdict.headline.text()) == (panel, "Rank 2 is the straggler")
    assert panel.verdict.caveat.text().startswith("These are 3 of 4 ranks")
    assert list(panel.charts) == [TIMES, WAITS, "Lateness in each step (ms)", "Lateness in each collective (ms)"]
    app.until(lambda: not any(file.trace for file in traces_in(app.workbench.snapshot).values()))
    assert exported(panel, [TIMES]).compute_us.tolist() == [3000, 3000, 9000]

    chart = panel.grid.charts["Lateness in each collective (ms)"]
    place = app.at(chart, 2, 3)
    facts = dict(chart.figure.picker.pick(chart.frame, place.x(), place.y()).facts)
    assert (facts["Step"], facts["Lateness"], facts["Duration"]) == ("ProfilerStep#1", "2 ms", "200 µs")
    app.click(chart, app.at(chart, 2, 2).toPoint())
    header = panel.table.horizontalHeader()
    app.click(header.viewport(), QPoint(header.sectionPosition(1) + 20, 8))
    assert (cells(panel.table)[0][:2], panel.table.current_rank) == (["2", "9.00 ms"], 1)
    app.click(panel.open_trace)
    app.until(lambda: app.panel("trace").charts)
    assert (app.window.active_panel(), app.panel("trace").state.name) == (app.panel("trace"), "worker1.json")
    assert app.panel("trace").chooser.currentText() == "Rank 1 · worker1"


@pytest.mark.slow
def test_the_verdicts_agree_with_the_bars_and_with_each_other(app, tmp_path):
    written_run(tmp_path / "job", [500, 1000, 1500, 4000])
    panel = opened(app, tmp_path / "job")
    assert exported(panel, [WAITS]).wait_us.tolist() == [10_500, 9000, 7500, 0]
    assert "never waits, while the others wait for 9 ms on average." in panel.verdict.evidence.text()
    app.window.docks.bring_forward("trace")
    trace = app.panel("trace")
    app.until(lambda: trace.charts)
    assert trace.verdict.headline.text() == "Communication takes long, but rank 3 is the straggler"
    assert "start with the Ranks panel" in trace.verdict.evidence.text()
    app.answer_file_dialog(picture := tmp_path / "trace.svg")
    app.click(trace.save)
    app.until(picture.exists)
    assert "rank 3 is the straggler" in picture.read_text() and "is the bottleneck" not in picture.read_text()

    app.drop(DATA / "minddata/slow-source")
    app.until(lambda: app.panel("pipeline"))
    app.window.docks.bring_forward("cpu")
    cpu = app.panel("cpu")
    app.until(lambda: len(cpu.board.sections) == 2)
    assert [section.name for section in cpu.board.sections] == ["CPU", "job/worker0.json"]  # Workspaces store these.
    assert cpu.grid.headings == {"CPU": "CPU of slow-source"}
    assert cpu.verdict.headline.text().startswith("slow-source: Generator")


def test_every_rank_is_in_view_in_a_low_window_and_in_a_high_one(app, tmp_path):
    def shows_all_rows():
        return panel.table.isVisible() and panel.table.verticalScrollBar().maximum() == 0

    def shows_all_charts():
        return panel.grid.isVisible() and panel.grid.verticalScrollBar().maximum() == 0

    written_run(tmp_path, [1000] * 7 + [3000], steps=2)
    app.window.resize(1280, 720)
    panel = opened(app, tmp_path)
    assert shows_all_charts()
    app.click(panel.body.table_button)
    app.until(shows_all_rows)
    app.window.resize(1280, 1000)
    app.until(lambda: shows_all_charts() and shows_all_rows() and panel.body.switch.isHidden())


def test_the_ranks_of_one_run_have_no_tab_for_before_and_after(app, tmp_path):
    written_run(tmp_path / "a", [1000, 1000])
    opened(app, tmp_path)
    comparison = app.panel("comparison")
    tab = comparison.parentWidget()
    assert tab.isHidden()
    comparison.restore_choices({"sides": ("a/worker0.json", "a/worker1.json")})
    assert not tab.isHidden()
    comparison.restore_choices({})
    assert tab.isHidden()
    written_run(tmp_path / "b", [1000, 1000])
    app.until(lambda: not tab.isHidden())


def test_ranks_are_followed_and_the_choices_are_kept(app, tmp_path):
    written_run(tmp_path / "a", [1000, 1000])
    panel = opened(app, tmp_path)
    assert (panel.verdict.headline.text(), panel.run_chooser.isHidden()) == ("No rank is a straggler", True)
    written_run(tmp_path / "b", [3000, 1000])
    app.until(lambda: panel.run_chooser.count() == 2)
    panel.run_chooser.activated.emit(1)
    panel.measure.activated.emit(2)
    assert (panel.verdict.headline.text(), "Compute in each step (ms)" in panel.charts) == (
        "b: Rank 0 is the straggler",
        True,
    )
    assert app.workbench.views.view.panels["rank-choices"].choices == {"run": ("b",), "measure": ("compute",)}
    written_run(tmp_path / "b", [1000, 3000], steps=4)
    app.until(lambda: panel.verdict.headline.text() == "b: Rank 1 is the straggler")


def test_other_panels_overlay_the_ranks_on_aligned_clocks(app, tmp_path):
    for rank, compute in enumerate((1000, 3000)):
        written_rank(tmp_path, rank, rank_events(compute, 3000), clock=48_000 * rank)
    opened(app, tmp_path)
    for name, title in (("device-queue", "Kernels waiting"), ("cpu", "Communication (%)")):
        app.window.docks.bring_forward(name)
        panel = app.panel(name)
        app.until(lambda panel=panel: panel.charts)
        (button,) = (one for one in panel.findChildren(type(panel.save)) if one.text() == "All ranks")
        app.click(button)
        app.settle()
        layers = panel.grid.charts[title].figure.layers
        assert [(layer.label, layer.x_range) for layer in layers] == [
            ("Rank 0", (0, 15)),
            ("Rank 1 (straggler)", (0, 15)),
        ]
    means = exported(panel, [title]).groupby("rank").value.mean()
    assert means.tolist() == pytest.approx([44, 4], abs=0.2)


def test_the_cycles_of_one_rank_open_the_trace_panel(app, tmp_path):
    for cycle in range(2):
        written_rank(tmp_path, 0, rank_events(1000, 1000), 8, name=f"{cycle}.json")
    app.drop(tmp_path)
    app.until(lambda: app.panel("trace") and app.panel("trace").charts)
    assert not app.panel("ranks")
    late_rank = {"traceEvents": rank_events(1000, 1000, steps=150), "distributedInfo": {"rank": 1}}
    (tmp_path / "late.json").write_text(json.dumps(late_rank))
    app.until(lambda: app.panel("ranks"))
    assert app.window.active_panel() is app.panel("trace")
