"""The flags and the drawing that `tbdesk plot` and `Logs.plot` share."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from tbdesk.console import pictures, reading
from tbdesk.console.figure_flags import add_figure_flags, check_figure_flags, with_figure_flags
from tbdesk.console.formulas import add_formula_flags, apply_formula_flags, check_formula_flags
from tbdesk.console.grouping import add_grouping, grouping_from
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, Plotter
from tbdesk.loading.session import Session
from tbdesk.model.charts import MAX_WEIGHT, XAxis
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.view import View, Workspace

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents

_SCALAR_FLAGS = ("label", "colour", "dash", "order", "note")


class PlotCommand:
    """One picture. Making this object refuses the flags that are wrong whatever the logs hold."""

    def __init__(self, parser: argparse.ArgumentParser, plotters: list[Plotter], flags: argparse.Namespace) -> None:
        self._parser, self._plotters, self._flags = parser, plotters, flags
        check_formula_flags(parser, flags)
        check_figure_flags(parser, flags)
        self._picture_options = pictures.options_from(parser, flags)

    def save(self, session: Session, snapshot: Snapshot, workspace: Workspace | None, path: str) -> None:
        flags, plotters = self._flags, self._plotters
        panel = _panel_names(plotters).get(flags.panel or (workspace.front if workspace else ""))
        view = workspace.view if workspace else View()
        grouping = grouping_from(self._parser, flags, view.runs.grouping)
        snapshot = apply_formula_flags(snapshot, flags, view.runs.formulas)
        view = replace(view, runs=replace(view.runs, formulas=()))  # They are tags of the snapshot now.
        request = PlotRequest(session, snapshot, flags, panel, grouping, view, workspace is not None)
        pictures.save(_draw(_candidates(plotters, request), request, self._parser), self._picture_options, path)


def _panel_names(plotters: list[Plotter]) -> dict[str, str]:
    """Maps each name that `--panel` takes to the name of its panel."""
    names = {name: name for plotter in plotters for name in plotter.panels}
    return names | {alias: name for plotter in plotters for alias, name in plotter.aliases.items()}


def _candidates(plotters: list[Plotter], request: PlotRequest) -> list[Plotter]:
    """Returns the plotters to try. If none has data, returns the first possible one, which reports what is missing."""
    possible = [plotter for plotter in plotters if request.panel is None or request.panel in plotter.panels]
    possible.sort(key=lambda plotter: plotter.is_last_choice)
    with_data = [plotter for plotter in possible if plotter.has_data(request.snapshot, request.panel)]
    return with_data or possible[:1]


def _draw(plotters: list[Plotter], request: PlotRequest, parser: argparse.ArgumentParser) -> "PictureContents":
    for plotter in plotters:
        if request.flags.x is not None:
            try:
                request.flags.x = plotter.x_axis(request)
            except ValueError as error:
                parser.error(str(error))
        if request.grouping and not plotter.can_group:
            parser.error("only scalars can be grouped")
        if request.grouping.facets and not plotter.can_group:
            parser.error("only scalars can be split into facets")
        if not plotter.can_group and (given := [name for name in _SCALAR_FLAGS if getattr(request.flags, name, None)]):
            parser.error(f"--{given[0]} applies only to the charts of scalars")
        contents = plotter.draw(request)
        if contents is not None:
            charts = [chart._replace(view=with_figure_flags(chart.view, request.flags)) for chart in contents.charts]
            return contents._replace(charts=charts)
    needed = (noun for plotter in plotters for name, noun in plotter.panels.items() if request.panel in (None, name))
    message = f"found no {' or '.join(dict.fromkeys(needed))}"
    raise CommandError(f"{message} that matches --runs" if request.flags.runs else message)


def add_plot_flags(parser: argparse.ArgumentParser, plotters: list[Plotter]) -> None:
    """Each of these flags is also a keyword argument of `Logs.plot`."""
    add = parser.add_argument
    add(
        "--panel",
        choices=list(_panel_names(plotters)),
        type=str.lower,
        help="the panel to draw (default: the one that fits the logs)",
    )
    step = pictures.number_between(int, 1 - 2**63, 2**63 - 1)
    add("--step", type=step, metavar="N", help="show the last value logged up to this step (default: the latest)")
    add_chart_flags(parser, plotters)
    pictures.add_options(parser)


def add_chart_flags(parser: argparse.ArgumentParser, plotters: list[Plotter]) -> None:
    """Adds the flags that say what the charts show. `tbdesk report` has them too."""
    add = parser.add_argument
    reading.add_filters(parser)
    weight = pictures.number_between(float, 0, MAX_WEIGHT)
    weight_help = (
        "from 0 (none) to 0.999; by default, 0.6 where a run has 100 points or more, and automatic for cpu and gpu"
    )
    add("--smoothing", type=weight, metavar="W", help=weight_help)
    axes = ", ".join(axis for axis in XAxis if axis is not XAxis.TAG)
    add("--x", metavar="AXIS", help=f"the x axis: {axes}, batch, a tag or a hyperparameter")
    add("--baseline", metavar="NAME", help="the run, group or scheduling policy to compare with")
    add("--log-x", action="store_true", help="use a logarithmic x axis")
    add("--log-y", action="store_true", help="use a logarithmic y axis")
    add(
        "--clip-outliers",
        action="store_true",
        help="fit the y axis to the middle 90%% of the values, and mark the rest",
    )
    add_figure_flags(parser)
    add_formula_flags(parser)
    add_grouping(parser)
    for plotter in plotters:
        plotter.add_flags(parser)
