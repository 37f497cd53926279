"""A panel's charts in sections, for the window and the command line alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tbdesk.charts.figure import Figure
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView

Charts = dict[str, Callable[[ChartView], Pausable[Figure]]]
"""By title, which no other chart of the panel has."""


class SectionLayout(NamedTuple):
    """How a section's charts are laid out. Between the two heights, they share the panel's."""

    columns: int
    lowest: int
    highest: int


class Section(NamedTuple):
    name: str
    charts: Charts
    form: SectionLayout | None = None
    axis: str | None = ""
    """Charts with the same one zoom together in x. "" is the panel's; with None, each has its own."""


class Board(NamedTuple):
    sections: Sequence[Section] = ()
    empty_message: str = ""
    """Why there is no chart."""
    table: list[list[str]] | None = None
    """Figures to show above them. The first row is the heading."""
    verdict: str = ""
    timeline: str = ""
    """The title of a chart that is saved as high as its rows need."""

    @property
    def charts(self) -> Charts:
        return {title: make for section in self.sections for title, make in section.charts.items()}
