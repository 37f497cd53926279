"""Graphs for tests: as GraphDef bytes, and as drawings."""

from functools import cache
from random import Random

from tbdesk.features.graphs.choices import GraphChoices
from tbdesk.features.graphs.drawing import drawing_of
from tbdesk.features.graphs.sources import GraphSource
from tbdesk.formats.events.graphs import graph_at
from tbdesk.model.graph import ModelGraph, Node
from tbdesk.model.run import GRAPHS
from tbdesk.runs.tracks import tracks
from tests.support import wire
from tests.support.reading import snapshot_of


def graph_def(nodes):
    """Takes the name, op and inputs of each node."""

    def encoded(name, op, *inputs):
        sources = b"".join(wire.field(3, source.encode()) for source in inputs)
        return wire.field(1, wire.field(1, name.encode()) + wire.field(2, op.encode()) + sources)

    return b"".join(encoded(*node) for node in nodes)


def graph_record(data, step=0):
    return wire.record(wire.event(step, wire.field(4, data)))


def graph_of(nodes):
    return ModelGraph([Node(name, op, tuple(inputs), list) for name, op, *inputs in nodes])


@cache
def graph_in(folder):
    (run,) = snapshot_of(folder).runs
    track = next(track for kind in GRAPHS for track in tracks(run, kind))
    return graph_at(track.point(0), track.kind)


def drawn(graph, revealed=(), query="", **choices):
    return drawing_of(GraphSource("graph", None, lambda: graph), GraphChoices(**choices), query, revealed)


def titles(drawing, numbers=None):
    """The title and badge of each box, or of the boxes with these numbers."""
    boxes = drawing.diagram.boxes
    numbers = range(1, len(boxes)) if numbers is None else sorted(numbers)
    return [f"{boxes[number].text.title} {boxes[number].text.badge}".strip() for number in numbers]


def write_large_graph(folder, blocks=200):
    """Blocks of 100 nodes with skips. The ops are random, so that nothing is folded and every node is laid out."""
    random = Random(0)
    names = [f"net/b{number // 100}/n{number % 100}" for number in range(100 * blocks)]
    nodes = [(names[0], "Placeholder")]
    for number, name in enumerate(names[1:], 1):
        skip = [names[number - 5]] if number % 5 == 0 else []
        nodes.append((name, random.choice(["MatMul", "Conv2D", "Relu", "Add", "Tanh"]), names[number - 1], *skip))
    wire.write(folder, graph_record(graph_def(nodes)))
