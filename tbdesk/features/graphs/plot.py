"""Draws the Graphs panel for `tbdesk plot`."""

import argparse
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tbdesk.charts.figure import Figure
from tbdesk.console import pictures
from tbdesk.console.cards import chosen_cards
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, Plotter
from tbdesk.features.graphs.availability import has_graphs, held_graphs
from tbdesk.features.graphs.choices import GraphChoices
from tbdesk.features.graphs.drawing import GraphDrawing, drawing_of
from tbdesk.features.graphs.roles import Clutter
from tbdesk.features.graphs.sources import GraphEntry, GraphSource, graph_entries, source_at
from tbdesk.model.graph import ModelGraph
from tbdesk.model.media import MediaError
from tbdesk.model.problem import Problem
from tbdesk.model.run import GRAPHS
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, view_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class GraphPlotter(Plotter):
    panels: Mapping[str, str] = {"graphs": "graphs"}
    is_last_choice = True

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        """It is filled while the picture is saved."""

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("graphs").add_argument
        add("--open-scope", action="append", metavar="NAME", help="draw what is inside this scope; may be repeated")
        add("--trace-inputs", metavar="NAME", help="colour the path from the inputs to this node or scope")
        add("--all-nodes", action="store_true", help="also draw constants, weights, gradients and updates")
        add("--node", metavar="NAME", help="draw only this node or scope, between its inputs and consumers")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return has_graphs(snapshot)

    def draw(self, request: PlotRequest) -> "PictureContents":
        flags, maximised = request.flags, request.panel_view.maximised
        entries = _entries(request)
        titles = [maximised] if maximised in entries and not flags.tags else list(entries)
        step = request.view.step if flags.step is None else flags.step
        pictures.start_qt()
        from tbdesk.features.graphs.ui.figures import graph_sheet

        # The stored camera belongs to the stored diagram.
        keeps_camera = not (flags.open_scope or flags.trace_inputs or flags.all_nodes)
        charts = []
        for title in titles:
            make_figure = partial(_figure, source_at(title, entries[title], step), request, self.problems)
            charts.append((make_figure, view_of(request.panel_view, title) if keeps_camera else ChartView()))
        return graph_sheet(charts)


def _entries(request: PlotRequest) -> dict[str, GraphEntry]:
    dumps = (graph for graph in held_graphs(request.snapshot) if request.matches_runs(graph.name))
    held = [graph for graph in dumps if request.matches_tags("Dump")]
    try:
        cards = chosen_cards(request, GRAPHS, "graphs")
    except CommandError:
        if not held:
            raise
        cards = {}
    return graph_entries(cards, held)


def _figure(source: GraphSource, request: PlotRequest, problems: list[Problem]) -> Figure:
    from tbdesk.features.graphs.ui.figures import failure_figure, graph_figure
    from tbdesk.features.graphs.ui.neighbours import NeighbourDiagram
    from tbdesk.ui.charts.placeholder import scene_figure

    def report(causes: Sequence[str]) -> None:
        problems.extend(problem for problem in source.problems(causes) if problem not in problems)

    flags = request.flags
    try:
        graph = source.read()
    except MediaError as error:
        report([str(error)])
        if flags.node is None:
            return failure_figure(source, error)
        graph = ModelGraph([])
    report(graph.notes)
    for name in (flags.node, flags.trace_inputs, *(flags.open_scope or ())):
        if name is not None and not (name and name in graph):
            raise CommandError(f"{source.title} has no node or scope {name!r}; use --runs and --tags to choose a graph")
    if flags.node is not None:
        return scene_figure(source.title, NeighbourDiagram(graph, flags.node), flags.node)
    return graph_figure(_drawing(source._replace(read=lambda: graph), request))


def _drawing(source: GraphSource, request: PlotRequest) -> GraphDrawing:
    flags = request.flags
    choices = GraphChoices.from_stored(request.panel_view.choices)
    if flags.all_nodes:
        choices = choices._replace(shown=frozenset(Clutter))
    if flags.trace_inputs:
        choices = choices._replace(selected=flags.trace_inputs, is_tracing=True)
    scopes = flags.open_scope or []
    drawing = drawing_of(source, choices, revealed=[*scopes, *filter(None, [flags.trace_inputs])])
    folding = drawing.choices.folding
    for part in filter(None, map(drawing.outline.find_scope, scopes)):
        inside = part.children[0] if part.children else part
        folding = folding.revealing(drawing.outline, inside, drawing.default_open)
    return drawing_of(source, drawing.choices._replace(folding=folding), earlier=drawing)
