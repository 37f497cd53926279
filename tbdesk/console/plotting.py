"""How a feature draws its panels for `tbdesk plot`. Flags take precedence over a workspace."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tbdesk.charts.board import Board
from tbdesk.console import pictures
from tbdesk.console.messages import CommandError, warn
from tbdesk.expressions.filtering import matcher, refusal
from tbdesk.loading.session import Session
from tbdesk.model.patterns import safe_pattern
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import listed_by_table
from tbdesk.workspace.charts import SWITCHES, ChartView, PanelView, view_of
from tbdesk.workspace.runs import Grouping
from tbdesk.workspace.view import View

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


class PlotRequest(NamedTuple):
    session: Session
    """Reads the files that are loaded on demand."""
    snapshot: Snapshot
    flags: argparse.Namespace
    panel: str | None
    """None if neither a flag nor the workspace names a panel."""
    grouping: Grouping
    view: View
    has_workspace: bool

    @property
    def panel_view(self) -> PanelView:
        return self.view.panels.get(self.panel or "", PanelView())

    def matches_runs(self, name: str) -> bool:
        return safe_pattern(self.flags.runs).search(name) is not None

    def matches_tags(self, title: str) -> bool:
        return safe_pattern(self.flags.tags).search(title) is not None

    def with_switches(self, view: ChartView) -> ChartView:
        switches: dict[str, Any] = {name: True for name in SWITCHES if getattr(self.flags, name)}
        return replace(view, **switches)


class Plotter:
    """Several plotters may draw a panel of the same name. The first that has data for it is used."""

    panels: Mapping[str, str]
    """Maps each panel's name to the data that it needs, for messages such as "found no job log"."""
    aliases: Mapping[str, str] = {}
    """Other names that `--panel` accepts."""
    is_last_choice = False
    """If True and there is no `--panel`, this plotter is used only when no other has data."""
    can_group = False
    problems: Sequence[Problem] = ()
    """What `draw` found wrong in data that is read only when it is shown."""

    def add_flags(self, parser: argparse.ArgumentParser) -> None:
        """Adds the flags that only this feature needs."""

    def has_data(self, snapshot: Snapshot, panel: str | None) -> bool:
        raise NotImplementedError

    def x_axis(self, request: PlotRequest) -> str:
        """Returns the value of `--x` as `draw` expects it. Raises ValueError if these charts have no such axis."""
        return one_of_axes(request.flags.x, [])

    def draw(self, request: PlotRequest) -> "PictureContents | None":
        """Returns None if there is no log for the panel, or none that matches `--runs`. Raises CommandError."""
        raise NotImplementedError


def one_of_axes(name: str, axes: list[str], others: str = "") -> str:
    """Returns `name` in lower case. Raises ValueError, which lists `axes` and then `others`, if it is not an axis."""
    if name.lower() not in axes:
        raise ValueError(f"these charts have no axis {name!r}; --x takes {', '.join(axes) or 'no value here'}{others}")
    return name.lower()


def board_picture(board: Board, request: PlotRequest, is_linked: bool = False) -> "PictureContents":
    """`is_linked` says that the board's charts share one x axis."""
    if not board.charts:
        raise CommandError(board.empty_message)
    titles = [title for title in board.charts if request.matches_tags(title)]
    if not titles:
        raise CommandError(f"no chart's title matches --tags; the titles are: {', '.join(board.charts)}")
    pictures.start_qt()
    from tbdesk.ui.charts.board_sheet import board_contents

    axes = {
        title: section.axis or title for section in board.sections for title in section.charts if section.axis != ""
    }

    def chart_view(title: str) -> ChartView:
        return request.with_switches(view_of(request.panel_view, title, axes.get(title, ""), is_linked))

    return board_contents(board, titles, chart_view)


def checked_matcher(text: str) -> Callable[[str], bool]:
    """Like `matcher`, for a workspace's tag filter. The test raises CommandError if the filter is refused."""
    matches = matcher(text)

    def check(name: str) -> bool:
        is_match = matches(name)
        if cause := refusal(text):
            raise CommandError(f"the workspace's tag filter cannot be applied: {cause}; use --tags instead")
        return is_match

    return check


def selection_for(request: PlotRequest) -> RunSelection:
    """With no workspace, every run is shown, however many there are."""
    selection = RunSelection(listed_by_table)
    selection.restore(request.view.runs)
    selection.update(request.snapshot)
    if request.flags.runs or not request.has_workspace:
        selection.restore(replace(selection.view(), filter="", table=replace(selection.table, best=0), ticked={}))
        wanted = (run for run in request.snapshot.runs if request.matches_runs(run.name))
        selection.narrow({(selection.run_configs[run.key].owner or run).key for run in wanted})
    elif filter_error := selection.listing.filter_error:
        raise CommandError(f"the workspace's run filter cannot be applied: {filter_error}; use --runs instead")
    facets = request.grouping.facets or selection.grouping.facets
    selection.set_grouping(replace(request.grouping or selection.grouping, facets=facets))
    if request.grouping and selection.grouping_error:
        raise CommandError(selection.grouping_error)
    if selection.grouping_error:
        warn(f"the workspace's grouping is not applied: {selection.grouping_error}")
    return selection
