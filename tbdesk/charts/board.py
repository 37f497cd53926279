"""A panel's charts in sections, for the window and the command line alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tbdesk.charts.figure import Figure
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView

Charts = dict[str, Callable[[ChartView], Pausable[Figure]]]
"""The keys are titles, which are unique within a panel."""


class SectionLayout(NamedTuple):
    """How a section's charts are laid out. They share the panel's height, within these limits.

    In a saved picture they share the height in proportion to `max_height`.
    """

    columns: int
    min_height: int
    max_height: int
    min_width: int | None = None
    """For charts that may be narrower than usual."""


class Section(NamedTuple):
    name: str
    """Workspaces store it when the section is collapsed, so it never changes."""
    charts: Charts
    layout: SectionLayout | None = None
    axis: str | None = ""
    """Charts with the same axis name zoom together in x. "" is the panel's axis. With None, each chart zooms alone."""
    heading: str = ""
    """What the window shows in place of the name."""


class Board(NamedTuple):
    sections: Sequence[Section] = ()
    empty_message: str = ""
    """Says why there are no charts."""
    table: list[list[str]] | None = None
    """A table to show above the charts. The first row is the heading."""
    verdict: str = ""
    timeline: str = ""
    """The title of a chart that is saved as high as its rows need."""

    @property
    def charts(self) -> Charts:
        return {title: make for section in self.sections for title, make in section.charts.items()}
