import json
from random import Random

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from tbdesk.features.graphs.ui.painter import badge_of, header_of, sign_of
from tbdesk.features.graphs.ui.scene import transform_of, visible_area
from tests.support import touring, wire
from tests.support.graphs import graph_def, graph_record, titles
from tests.support.mouse import Mouse
from tests.support.places import DATA
from tests.support.window import LEFT, PLAIN


def explorer_for(app, path):
    app.drop(path)
    app.until(lambda: app.panel("graphs"))
    app.window.docks.bring_forward("graphs")
    explorer = app.panel("graphs").explorer
    app.until(lambda: explorer.drawing and explorer.chart.projection)
    return explorer


def test_a_graph_is_explored_by_mouse_and_keys_and_kept_in_a_workspace(app, tmp_path):
    explorer = explorer_for(app, DATA / "graphs/gpt")
    chart = explorer.chart
    mouse = Mouse(app, chart)

    def click(place):
        mouse.move(place)
        QTest.mouseClick(mouse.handle, LEFT, PLAIN, mouse.in_window(place))
        app.settle()

    def pixel(title, area_of):
        box = next(box for box in explorer.drawing.diagram.boxes if box.text.title == title)
        return transform_of(chart.projection).map(area_of(box).center()).toPoint()

    click(pixel("Attn[attn]", sign_of))
    assert "Linear[qkv]" in titles(explorer.drawing)
    app.keys("Return", "F")
    assert "Linear[qkv]" not in titles(explorer.drawing)
    click(pixel("Linear[0]", header_of))
    assert ("Op", "aten::linear") in explorer.details.facts.rows
    app.keys("Down", "T")
    assert "GELU[1]" in explorer.drawing.selected_name
    assert "Linear[head]" not in (traced := titles(explorer.drawing, explorer.drawing.marks.traced)) and "i" in traced
    width = chart.width()
    app.keys("Return")
    assert chart.width() > width and not explorer.tree.isVisible()
    app.keys("Esc")
    assert chart.width() == width and explorer.details.isVisible()
    app.keys("Backspace", "F")
    assert "GELU[1]" not in titles(explorer.drawing)
    click(pixel("Block[0 … 11]", badge_of))
    assert "Block[11]" in titles(explorer.drawing)
    app.keys("U")
    assert "Block[11]" not in titles(explorer.drawing)

    app.keys("Ctrl+F")
    explorer.search.setText("gelu")
    app.keys("Return", "F3", "+")
    assert explorer.drawing.selected_name.startswith("GPT/Block[1]/") and len(explorer.tree.rows) > 12
    explorer.search.clear()
    chart.setFocus()
    app.keys("+", "+")
    minimap = chart.graph_scene.minimap_area(chart.projection)
    click((minimap.bottomRight() - QPointF(2, 2)).toPoint())
    assert visible_area(chart.projection).bottom() > explorer.drawing.diagram.height
    before = visible_area(chart.projection)
    mouse.wheel(QPoint(100, 200), 1)
    assert visible_area(chart.projection).top() < before.top()
    assert visible_area(chart.projection).width() == pytest.approx(before.width())

    choices, view = explorer.choices, chart.view
    touring.save(app.window, app.window.workspaces.save_as, tmp_path / "a.tbdesk")
    assert json.loads((tmp_path / "a.tbdesk").read_text())["view"]["panels"]["graphs"]["choices"]["traced"]
    app.panel("graphs").context.end_undo_step()
    app.keys("Esc", "F")
    assert not explorer.details.isVisible() and not chart.view.is_zoomed
    app.keys("Ctrl+Z")
    assert (explorer.choices, chart.view) == (choices, view)


def test_the_details_lead_to_the_neighbours(app):
    explorer = explorer_for(app, DATA / "keras_fit")
    explorer.search.setText("inputlayer")
    app.qtbot.keyClick(explorer.search, Qt.Key.Key_Return)
    app.settle()
    view = explorer.details.neighbours
    (box,) = [box for _, box, column in view.scene.boxes(view.area) if column == 1]
    app.click(view, box.center().toPoint())
    assert {("Op", "Dense"), ("Consumer", "sequential/dense_1")} <= set(explorer.details.facts.rows)
    explorer.search.clear()
    app.settle()
    assert explorer.tree.rows[explorer.tree.currentIndex().row()] == "sequential/dense"


def test_a_larger_diagram_is_shown_whole(app):
    explorer = explorer_for(app, DATA / "graphs/lstm_step")
    before = explorer.drawing.diagram.height
    explorer.open_all(True)
    app.settle()
    assert explorer.drawing.diagram.height > 2 * before and not explorer.chart.view.is_zoomed


def test_a_deep_model_opens_with_text_that_can_be_read(start, tmp_path):
    def chain(names):
        ops = Random(0).choices(["MatMul", "Conv2D", "Relu", "Tanh"], k=len(names))
        inputs = ["x", *names[:-1]]
        return graph_record(graph_def([("x", "Placeholder"), *zip(names, ops, inputs, strict=True)]))

    wire.write(tmp_path / "a", chain([f"net/block{n // 8}/{'a_long_name_' * 3}{n % 8}/op" for n in range(40)]))
    wire.write(tmp_path / "b", chain([f"net/layer_number_{n}" for n in range(300)]))
    app = start(size=(1280, 720))
    explorer = explorer_for(app, tmp_path)
    chart = explorer.chart
    assert "block4" in titles(explorer.drawing) and chart.projection.scale > 0.6 and not chart.view.is_zoomed

    app.panel("graphs").choose("Graph · b")
    app.settle()
    first = next(box for box in explorer.drawing.diagram.boxes if box.text.title == "x")
    assert chart.projection.scale > 0.8 and visible_area(chart.projection).contains(header_of(first))
    assert not explorer.group.view(chart.key).is_zoomed  # The workspace has not changed.
    app.click(chart.fit_button)
    assert chart.projection.scale < 0.5 and not chart.fit_button.isVisible()


def test_no_key_press_is_lost_while_a_search_runs(app):
    explorer = explorer_for(app, DATA / "graphs/gpt")
    explorer.search.setText("gelu")
    for _ in range(3):
        QTest.keyClick(explorer.search, Qt.Key.Key_Return)
    app.until(lambda: explorer.drawing.selected_name.startswith("GPT/Block[2]/"))


def test_the_step_cursor_and_the_debugger_choose_the_graph(app, tmp_path):
    records = [graph_record(graph_def([(name, "Placeholder")]), step) for step, name in ((1, "early"), (9, "late"))]
    wire.write(tmp_path / "run", graph_record(b"\xff", 0) + b"".join(records))
    explorer = explorer_for(app, tmp_path / "run")
    assert titles(explorer.drawing) == ["late"]
    linked = app.panel("graphs").context.linked
    linked.set_step(5)
    app.settle()
    assert titles(explorer.drawing) == ["early"]
    linked.set_step(0)
    app.settle()
    assert "not a valid graph" in explorer.chart.figure.scene.text

    app.drop(DATA / "tfdbg/full_tensor")
    app.until(lambda: app.panel("debugger") and app.panel("debugger").shown)
    app.click(app.panel("debugger").links.graph_button)
    assert explorer.drawing.selected_name == "train_step/log_loss/Log"
    assert explorer.drawing.marks.selected == explorer.drawing.marks.origin
