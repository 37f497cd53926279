from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbdesk.features.graphs.folding import Folding
from tbdesk.features.graphs.layout.layers import LayoutBox, LayoutLink, layered
from tbdesk.features.graphs.layout.scope import arranged
from tbdesk.features.graphs.outline import Outline
from tbdesk.features.graphs.roles import Clutter
from tbdesk.features.graphs.wiring import Wiring
from tests.support.graphs import drawn, graph_in, graph_of, titles
from tests.support.places import DATA

SLACK = 0.6


def opened_fully(graph):
    keys = frozenset(Outline(Wiring(graph), ()).parts)
    return drawn(graph, shown=frozenset(Clutter), folding=Folding(keys, frozenset(), keys))


def check_geometry(diagram):
    """Boxes nest or lie apart, no line runs through a closed box, and each edge is drawn from its start to its end."""
    for first, second in combinations(diagram.boxes, 2):
        if first.part.start <= second.part.start and second.part.stop <= first.part.stop:
            assert first.left - SLACK <= second.left and second.right <= first.right + SLACK
            assert first.top - SLACK <= second.top and second.bottom <= first.bottom + SLACK
        else:
            apart = first.left - second.right, second.left - first.right, first.top - second.bottom
            assert max(*apart, second.top - first.bottom) > 0
    closed = [box for box in diagram.boxes[1:] if not box.is_open]
    pieces = {}
    for line in diagram.lines:
        for (x, y), (next_x, next_y) in pairwise(line.points):
            (left, right), (top, bottom) = sorted([x, next_x]), sorted([y, next_y])
            for box in closed:
                assert max(box.left - right, left - box.right, box.top - bottom, top - box.bottom) > -SLACK
        for edge in line.edges:
            pieces.setdefault(edge, {})[id(line)] = line
    for edge, lines in pieces.items():
        source, target = (diagram.boxes[diagram.box_of_leaf[leaf]] for leaf in edge[:2])
        place = (source.left + source.right) / 2, source.bottom
        for _ in lines:
            (line,) = [line for line in lines.values() if line.points[0] == pytest.approx(place, abs=2)]
            place = line.points[-1]
        assert line.has_arrow and place == pytest.approx(((target.left + target.right) / 2, target.top), abs=2)


NAMES = st.lists(st.sampled_from(["a", "b", "c", "a*", "", "(functions)"]), min_size=1, max_size=3).map("/".join)
OPS = st.sampled_from(["Add", "Add", "Const", "Placeholder", "Argument", "While", "IO Node", "Assign"])
NODES = st.tuples(NAMES, OPS, st.lists(NAMES | NAMES.map("^".__add__), max_size=3))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(NODES, max_size=25))
def test_any_graph_is_drawn_whole_and_without_overlaps(nodes):
    graph = graph_of([(name, op, *inputs) for name, op, inputs in nodes])
    drawing = opened_fully(graph)
    assert sorted(box.part.name for box in drawing.diagram.boxes[1:] if not box.is_open) == sorted(graph.nodes)
    drawn_edges = {edge for line in drawing.diagram.lines for edge in line.edges}
    assert drawn_edges == {edge for edge in drawing.outline.edges if edge.source != edge.target}
    check_geometry(drawing.diagram)
    check_geometry(drawn(graph).diagram)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), max_size=5), st.integers(3, 40))
def test_a_tall_graph_with_skips_and_loops_keeps_its_edges_in_columns(extra, scope_size):
    names = [f"s{number // scope_size}/n{number}" for number in range(40)]
    inputs = [[names[number - 1]] if number else [] for number in range(40)]
    for source, target in extra:
        inputs[target].append(names[source])
    check_geometry(
        opened_fully(graph_of([(name, name, *each) for name, each in zip(names, inputs, strict=True)])).diagram
    )


@pytest.mark.parametrize("folder", ["gpt", "keras3", "lstm_step", "while_loop"])
def test_real_graphs_have_no_overlaps(folder):
    check_geometry(drawn(graph_in(DATA / "graphs" / folder)).diagram)


def test_a_tangled_order_is_undone():
    pairs = [(0, 5), (1, 3), (2, 4), (0, 3), (1, 4), (3, 7), (4, 8), (5, 6)]
    tops = layered([LayoutBox(40, 20)] * 9, [LayoutLink(source, 0, target, 0) for source, target in pairs]).tops
    for (a, b), (c, d) in combinations(pairs, 2):
        assert tops[a][1] != tops[c][1] or (tops[a][0] - tops[c][0]) * (tops[b][0] - tops[d][0]) >= 0


@pytest.mark.parametrize("is_cycle", [False, True])
def test_a_chain_deeper_than_the_stack(is_cycle):
    count = 1500
    links = [LayoutLink(box, 0, (box + 1) % count, 0) for box in range(count if is_cycle else count - 1)]
    layout = arranged([LayoutBox(80, 24)] * count, links)
    assert len(set(layout.tops)) == count
    assert is_cycle or 1 < layout.width / layout.height < 2


def test_scopes_and_calls_nested_without_end():
    deep = [("/".join(["s"] * depth) + "/n", "Add") for depth in range(1, 61)]
    calls = [(f"(functions)/f{n}/s/call", "While", f"(functions)/f{(n + 1) % 50}") for n in range(50)]
    others = [(f"(functions)/f{n}/x", "Add") for n in range(50)]
    drawing = opened_fully(graph_of(deep + calls + others))
    assert titles(drawing).count("x") == 50 and len(drawing.outline.leaves) == 160
