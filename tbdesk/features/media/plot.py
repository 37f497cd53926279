"""Draws the media panels for `tbdesk plot`."""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tbdesk.charts.figure import Figure
from tbdesk.console import pictures
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, Plotter, checked_matcher, selection_for
from tbdesk.features.media.availability import MEDIA, MediaKind
from tbdesk.features.media.figures.cards import MediaCard, cards_of
from tbdesk.features.media.options import HistogramMode, MediaOptions
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, view_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class MediaPlotter(Plotter):
    panels: Mapping[str, str] = {name: kind.noun for name, kind in MEDIA.items()}
    is_last_choice = True

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("histograms, images, text, audio, pr-curves, tensors and graphs").add_argument
        step = pictures.number_between(int, 1 - 2**63, 2**63 - 1)
        add("--step", type=step, metavar="N", help="show the last value logged up to this step; default: the latest")
        add("--histograms", choices=[mode.value for mode in HistogramMode], type=str.lower, help="default: ridges")
        add("--node", metavar="NAME", help="the node or scope of a graph to draw")

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        return any(kind.is_in(snapshot.runs) for kind in MEDIA.values())

    def draw(self, request: PlotRequest) -> "PictureContents":
        flags, maximised = request.flags, request.panel_view.maximised
        panel = request.panel or next(name for name, kind in MEDIA.items() if kind.is_in(request.snapshot.runs))
        cards = _cards(MEDIA[panel], request)
        titles = [maximised] if maximised in cards and not flags.tags else list(cards)
        options = request.view.option("media", MediaOptions)
        options = replace(options, histograms=HistogramMode(flags.histograms or options.histograms))
        step = request.view.step if flags.step is None else flags.step
        pictures.start_qt()
        from tbdesk.features.media.ui.content.kinds import saved_figure
        from tbdesk.ui.charts.saving import PictureContents, SavedChart

        charts = []
        for title in titles:
            make_figure = saved_figure(panel, cards[title], step, options)
            if flags.node is not None:
                make_figure = partial(_around_node, make_figure, title, flags.node)
            charts.append(
                SavedChart(make_figure, ChartView() if flags.histograms else view_of(request.panel_view, title))
            )
        return PictureContents(charts)


def _cards(kind: MediaKind, request: PlotRequest) -> dict[str, MediaCard]:
    """Raises CommandError if there is no card to draw."""
    selection = selection_for(request)
    if not request.has_workspace:
        hparam_runs = selection.hparam_runs
        selection.narrow(
            {shown.key for shown in selection.shown if kind.is_in([shown.run, *hparam_runs.get(shown.key, ())])}
        )
        selection.recolour()
    matches = request.flags.tags.search if request.flags.tags else checked_matcher(request.view.tags)
    if cards := cards_of(selection.drawn, kind.kinds, matches, kind.overlaid).by_title:
        return cards
    if kind.is_in(request.snapshot.runs):
        raise CommandError(f"found no {kind.noun} for the chosen runs and tags; `tbdesk info` lists the names")
    raise CommandError(f"found no {kind.noun}")


def _around_node(make_figure: Callable[[], Figure], title: str, node: str) -> Figure:
    from tbdesk.features.media.ui.content.neighbours import NeighbourDiagram

    figure = make_figure()
    if not isinstance(figure.scene, NeighbourDiagram) or node not in figure.scene.graph:
        raise CommandError(f"{title} has no node or scope {node!r}; use --runs and --tags to choose a graph")
    return figure._replace(scene=NeighbourDiagram(figure.scene.graph, node), subtitle=node)
