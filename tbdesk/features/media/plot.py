"""The panels of what is no scalar, for `tbdesk plot`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.charts.figure import Figure
from tbdesk.console import pictures
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import selection_for
from tbdesk.expressions.filtering import matcher
from tbdesk.features.media.figures.cards import MEDIA, cards_of
from tbdesk.features.media.options import HistogramMode
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.charts import ChartView, view_of
from tbdesk.workspace.view import View

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


def add_media_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("histograms, images, text, audio, pr-curves, tensors and graphs").add_argument
    add(
        "--step",
        type=pictures.within(int, 1 - 2**63, 2**63 - 1),
        metavar="N",
        help="the last one logged up to there; default: the latest",
    )
    add("--histograms", choices=[mode.value for mode in HistogramMode], type=str.lower, help="default: ridges")
    add("--node", metavar="NAME", help="the node or scope of a graph to draw")


def media_contents(snapshot: Snapshot, options: argparse.Namespace) -> "PictureContents":
    view: View = options.view
    name = options.panel or next(name for name, kind in MEDIA.items() if kind.is_in(snapshot.runs))
    kind, selection = MEDIA[name], selection_for(snapshot, options)
    if not options.has_workspace:
        selection.narrow(
            {one.key for one in selection.shown if kind.is_in([one.run, *selection.hparam_runs.get(one.key, ())])}
        )
        selection.recolour()
    cards = cards_of(
        selection.drawn, kind.kinds, options.tags.search if options.tags else matcher(view.tags), kind.overlaid
    ).by_title
    if not cards:
        raise CommandError(
            f"no {kind.noun} match; `tbdesk info` lists the names"
            if kind.is_in(snapshot.runs)
            else f"found no {kind.noun}"
        )
    titles = [options.zooms.maximised] if options.zooms.maximised in cards and not options.tags else list(cards)
    media = replace(view.media, histograms=HistogramMode(options.histograms or view.media.histograms))
    pictures.start_qt()
    from tbdesk.features.media.ui.content.kinds import saved_figure
    from tbdesk.features.media.ui.content.neighbours import NeighbourDiagram
    from tbdesk.ui.charts.saving import PictureContents, SavedChart

    def saved(title: str) -> SavedChart:
        def around_the_node() -> Figure:
            if not isinstance((figure := make()).scene, NeighbourDiagram) or options.node not in figure.scene.graph:
                raise CommandError(f"{title} has no node or scope {options.node!r}; --runs and --tags choose a graph")
            return figure._replace(scene=NeighbourDiagram(figure.scene.graph, options.node), subtitle=options.node)

        make = saved_figure(name, cards[title], view.step if options.step is None else options.step, media)
        own = ChartView() if options.histograms else view_of(options.zooms, title)
        return SavedChart(make if options.node is None else around_the_node, own)

    return PictureContents(list(map(saved, titles)))
