import pandas as pd
import pytest
from PySide6.QtCore import QPoint

from tbdesk.features.traces.figures.texts import kernel_name
from tbdesk.features.traces.files import traces_in
from tests.support.places import DATA
from tests.support.traces import GPU_STEP, span, written


def cells(table):
    model = table.model()
    return [[model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())]


@pytest.fixture
def panel(app, tmp_path):
    written(tmp_path, GPU_STEP, "a.json")
    written(tmp_path, [span("other", 0, 5)], "b.json")
    app.drop(tmp_path)
    app.until(lambda: app.panel("trace") and app.panel("trace").charts)
    assert app.window.active_panel() is app.panel("trace")
    return app.panel("trace")


def test_a_click_shows_arguments_and_the_arrow_from_the_launch(app, panel):
    assert panel.verdict.headline.text() == "Input loading is the bottleneck"
    chart = panel.grid.charts["Timeline"]
    app.click(chart, app.at(chart, 0.06, 2).toPoint())
    assert {("Name", "gemm"), ("Delay after launch", "8 µs"), ("grid", "[4, 1, 1]")} <= set(
        map(tuple, cells(panel.tables.details.table))
    )
    assert panel.state.trace.starts[list(*panel.highlight.arrows)].tolist() == [41_000, 50_000]
    app.keys("Esc")
    assert cells(panel.tables.details.table) == []


def test_keys_zoom_and_the_tables_sum_up_the_range(app, panel):
    rows = cells(panel.tables.operators)
    assert rows[0] == ["DataLoader", "1", "40 µs", "40 µs"]
    assert [row for row in rows if "aten" in row[0]] == [
        ["aten::add", "1", "20 µs", "20 µs"],
        ["aten::mm", "1", "6 µs", "4 µs"],
    ]
    chart = panel.grid.charts["Timeline"]
    app.drag(chart, app.at(chart, 0.055, 5), app.at(chart, 0.095, 5))
    assert [row[0] for row in cells(panel.tables.operators)] == ["aten::add"]
    assert cells(panel.tables.kernels) == [["gemm", "1", "10 µs"]]
    panel.grid.setFocus()
    limits = [panel.group.view("Timeline").x]
    for key in "WADS":
        app.qtbot.keyClicks(panel.grid, key.lower())
        limits.append(panel.group.view("Timeline").x)
    widths = [limit.high - limit.low for limit in limits]
    assert widths == pytest.approx([widths[0], *[widths[0] / 1.5] * 3, widths[0]])
    assert limits[2].low < limits[1].low == pytest.approx(limits[3].low)


def test_a_search_or_a_row_leads_to_spans(app, panel):
    app.qtbot.keyClicks(panel.search.box, "GEM")
    assert panel.search.count.text() == "2 spans"
    for start in (50_000, 70_000, 50_000):
        panel.search.box.returnPressed.emit()
        assert panel.state.trace.starts[panel.highlight.selected] == start
    panel.group.fit_all()
    app.settle()
    app.click(panel.tables.operators.viewport(), QPoint(9, 9))
    assert (panel.search.box.text(), panel.search.count.text()) == ("enumerate(DataLoader)#next", "1 span")


def test_the_other_panels_zoom_with_the_timeline(app, panel):
    chart = panel.grid.charts["Timeline"]
    app.drag(chart, app.at(chart, 0.055, 5), app.at(chart, 0.095, 5))
    app.window.docks.bring_forward("cpu")
    app.settle()
    assert app.panel("cpu").grid.charts["GPU busy (%)"].frame.x[:2] == pytest.approx((0.055, 0.095))
    app.panel("cpu").group.fit("GPU busy (%)")
    app.window.docks.bring_forward("trace")
    app.settle()
    assert panel.grid.charts["Timeline"].frame.x.low == 0 and panel.tables.range.text().startswith("Whole trace")


def test_a_kernel_name_loses_its_return_type_and_namespaces():
    name = "void at::native::(anonymous namespace)::max_pool<4, at::native::Add<float>>(int)"
    assert kernel_name(name) == "max_pool<4, Add<float>>(int)"


def test_the_other_panels_show_the_chosen_trace(app, panel, tmp_path):
    for name, title in (("cpu", "GPU busy (%)"), ("device-queue", "Kernels waiting")):
        app.window.docks.bring_forward(name)
        app.settle()
        assert title in app.panel(name).grid.charts
    saved = tmp_path / "spans.csv"
    with saved.open("wb") as file:
        app.panel("device-queue").data_writer(["Kernels waiting"])(".csv", file, lambda *_: None)
    assert len(pd.read_csv(saved)) == len(GPU_STEP)
    panel.chooser.activated.emit(1)
    app.until(lambda: panel.state.trace)
    assert "no GPU kernel" in app.panel("device-queue").board.empty_message
    assert (app.workbench.views.view.options["trace"], panel.state.trace.names) == ("b.json", ["other"])


def test_a_trace_is_followed_and_its_damage_is_reported(app, panel, tmp_path):
    path = written(tmp_path, [*GPU_STEP, span("more", 200, 1), span("cut", 300, 1)], "a.json")
    path.write_text(path.read_text()[:-9])
    app.until(lambda: panel.verdict.caveat.text().startswith("a.json: the JSON text is cut off"))
    assert panel.state.trace.length == 201_000
    app.until(lambda: app.panel("problems"))
    ((file, problem),) = cells(app.panel("problems").table)
    assert file.endswith("a.json") and problem.startswith("The JSON text is cut off")
    assert app.window.statusBar().problems.text() == "1 problem"
    assert app.window.active_panel() is panel
    path.write_text('{"traceEvents": []}')
    app.until(lambda: "a.json cannot be read: the trace contains no spans" in panel.board.empty_message)
    assert cells(app.panel("problems").table) == [[file, "Cannot be read: the trace contains no spans"]]
    app.keys("Ctrl+W")
    app.until(lambda: not app.panel("problems"))


def test_a_trace_is_not_read_until_its_panel_is_in_view(app, logs):
    (logs / "vm.xplane.pb").write_bytes(next(DATA.glob("traces/**/*.xplane.pb")).read_bytes())
    app.drop(logs)
    app.until(lambda: app.panel("trace"))
    assert app.window.active_panel() is app.panel("scalars")
    assert [file.trace for file in traces_in(app.workbench.snapshot).values()] == [
        None
    ] and not app.workbench.snapshot.required
    app.window.docks.bring_forward("trace")
    app.until(lambda: app.panel("trace").charts)
    assert [file.trace for file in traces_in(app.workbench.snapshot).values()] == [app.panel("trace").state.trace]


def test_a_dropped_trace_replaces_the_shown_one_but_a_new_file_does_not(app, panel, tmp_path, tmp_path_factory):
    written(tmp_path, [span("first by name", 0, 5)], "0.json")
    app.until(lambda: len(panel.state.files) == 3)
    assert panel.state.name == "a.json"
    app.drop(written(tmp_path_factory.mktemp("other"), [span("dropped", 0, 5)]))
    app.until(lambda: panel.state.trace and panel.state.trace.names == ["dropped"])


def test_the_verdict_names_the_slowest_step_and_a_button_zooms_to_it(app, tmp_path):
    steps = [span(f"ProfilerStep#{at}", at, length, "user_annotation") for at, length in ((0, 10), (10, 50), (60, 20))]
    app.drop(written(tmp_path, [*steps, span("mark", 40, 0)]))
    app.until(lambda: app.panel("trace") and app.panel("trace").charts)
    panel = app.panel("trace")
    assert panel.verdict.evidence.text().endswith(
        "Step 2 of 3 (ProfilerStep#10) is the slowest, at 50 µs; the median is 20 µs."
    )
    panel.grid.collapse_all(True)
    app.click(panel.slowest)
    assert "Timeline" in panel.grid.charts
    assert tuple(panel.group.view("Timeline").x) == pytest.approx((0.0099, 0.0601))
    app.keys("Ctrl+F", *"MARK", "Return")
    assert panel.search.box.hasFocus()
    assert tuple(panel.group.view("Timeline").x) == pytest.approx((0.0392, 0.0408))


def test_the_saved_timeline_is_as_high_as_its_rows_need(app, tmp_path):
    app.drop(written(tmp_path, [span("deep", depth, 100 - 2 * depth) for depth in range(40)]))
    app.until(lambda: app.panel("trace") and app.panel("trace").charts)
    path = tmp_path / "trace.svg"
    app.answer_file_dialog(path)
    app.click(app.panel("trace").save)
    app.until(path.exists)
    assert (path.read_text().count(">deep<"), "Compute is the" in path.read_text()) == (40, True)


def test_a_heading_sorts_the_operators(app, panel):
    header = panel.tables.operators.horizontalHeader()
    app.click(header.viewport(), QPoint(20, 8))
    assert [title for title, _ in header.model().headers] == ["Name ↑", "Count", "Total", "Self"]


def opened(app, case):
    app.drop(DATA / "traces" / "cases" / case / "input")
    app.until(lambda: app.panel("trace") and app.panel("trace").charts)
    return app.panel("trace")


def test_a_note_is_shown_under_the_verdict(app):
    assert "lost the time of 1 span" in opened(app, "trace-kernel-at-zero").verdict.caveat.text()


def test_the_slowest_step_is_shown_until_its_last_kernel_ends(app):
    panel = opened(app, "trace-kernel-overrun")
    panel.slowest.click()
    app.settle()
    limits = panel.group.view("Timeline").x
    assert limits.high - limits.low == pytest.approx(22.649, abs=0.001)
