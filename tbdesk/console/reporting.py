"""How a feature gives its parts of an HTML report. They are plain text, tables and figures, and never markup."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, partial
from typing import NamedTuple, TypeVar, cast

from tbdesk.charts.board import Board, SectionLayout
from tbdesk.charts.figure import Figure
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest, one_of_axes, selection_for
from tbdesk.model.pacing import paced
from tbdesk.model.pausing import Pausable
from tbdesk.model.run import Run
from tbdesk.runs.selection import RunSelection
from tbdesk.workspace.charts import ChartView, PanelView, view_of

T = TypeVar("T")


class ReportRequest:
    """One thread makes the whole report, and it is never the GUI thread."""

    def __init__(self, plot: PlotRequest, progress: Callable[[int, int], None]) -> None:
        self.plot = plot
        """Its session has no sources. A feature opens in it the files that are read on demand."""
        self.progress = progress
        """Call this during long work, with the amount done and the total. It raises if the user has cancelled."""
        self.lines: dict[str, ReportLine] = {}
        """The runs or groups that the reader can switch off, by the key of their layers. A feature may add some."""
        self.remarks: list[str] = []
        """Whole sentences that say what was left out, for the end of the report."""

    @cached_property
    def selection(self) -> RunSelection:
        """The runs that flags leave out are hidden in it. All features share it, so do not change it."""
        selection = selection_for(self.plot)
        if self.plot.flags.runs:
            selection.mark("hidden", [key for key, is_ticked in selection.ticked.items() if not is_ticked], True)
        if not self.plot.has_workspace:
            selection.recolour()
        return selection

    @property
    def runs(self) -> list[Run]:
        """The runs that the report may name: those that the run table lists."""
        return self.selection.listed

    def without_chart_flags(self, axes: list[str]) -> PlotRequest:
        """If there are scalars, `--x` and `--baseline` are about them. Otherwise `--x` must be one of `axes`."""
        flags = copy(self.plot.flags)
        if any(run.points for run in self.plot.snapshot.runs):
            flags.x = flags.baseline = None
        elif flags.x is not None:
            try:
                flags.x = one_of_axes(flags.x, axes)
            except ValueError as error:
                raise CommandError(error) from None
        return self.plot._replace(flags=flags)

    def first(self, items: Sequence[T], limit: int, plural: str) -> Sequence[T]:
        """Returns at most `limit` items, and remarks on the rest."""
        if len(items) > limit:
            self.remarks.append(f"Only {limit} of the {len(items):,} {plural} are included.")
        return items[:limit]

    def finish(self, work: Pausable[T]) -> T:
        """Runs the work to its end. At each pause it gives way to the GUI thread, and can be cancelled."""
        try:
            while True:
                for _ in paced([None]):
                    self.progress(0, 1)
                    next(work)
        except StopIteration as end:
            return cast(T, end.value)
        finally:
            work.close()


class ReportVerdict(NamedTuple):
    headline: str
    evidence: str = ""
    caveat: str = ""


class ReportCell(NamedTuple):
    text: str
    number: float | None = None
    """What the cell is sorted by. Without it, the cell is sorted by its text."""
    is_bold: bool = False


class ReportTable(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | ReportCell]]
    lines: Sequence[str] = ()
    """For each row, the key of the line that shows it in the charts."""
    caption: str = ""


class ReportListing(NamedTuple):
    """Lines of text in a fixed-width font, such as a stack with its source lines."""

    title: str
    lines: Sequence[str]


class ReportChart(NamedTuple):
    make: Callable[[], Pausable[Figure]]
    view: ChartView
    axis: str | None = None
    """Charts of one part that have the same axis name zoom together in x."""
    is_detailed: bool = False
    """Its bars are kept at a finer resolution, because the reader must zoom far into them."""


class ReportGrid(NamedTuple):
    title: str
    charts: Sequence[ReportChart]
    layout: SectionLayout | None = None
    has_facets: bool = False
    """Its charts all have one size, and a narrow page has fewer columns than the layout."""


class ReportLine(NamedTuple):
    label: str
    slot: int
    badge: str = ""
    is_group: bool = False


ReportBlock = ReportVerdict | ReportTable | ReportListing | ReportGrid


class ReportPart(NamedTuple):
    title: str
    blocks: Sequence[ReportBlock]
    subject: str = ""
    """The name of the log that the part is about."""
    is_main: bool = False
    """It is made last, and gets all the room that the other parts have left. Its figures must not hold files open."""


def board_grids(
    board: Board, request: ReportRequest, panel: str, is_linked: bool = False, detailed: str | None = None
) -> list[ReportGrid]:
    """Returns the charts of a board, with the views that they have in this panel.

    `is_linked` says that the panel's charts share one x axis. `detailed` is the title of a chart that `is_detailed`.
    """
    panel_view = request.plot.view.panels.get(panel, PanelView())
    grids = []
    for section in board.sections:
        charts = []
        for title, make in section.charts.items():
            view = view_of(panel_view, title, title if section.axis is None else section.axis, is_linked)
            axis = panel if section.axis == "" and is_linked else section.axis or None
            charts.append(ReportChart(partial(make, view), view, axis, title == detailed))
        if charts:
            grids.append(ReportGrid(section.name, charts, section.layout))
    return grids


def board_blocks(board: Board, request: ReportRequest, panel: str, is_linked: bool = False) -> list[ReportBlock]:
    """Returns the board's verdict, table and charts."""
    blocks: list[ReportBlock] = [ReportVerdict(board.verdict if board.charts else board.empty_message)]
    if board.table:
        headings, *rows = board.table
        blocks.append(ReportTable("", [heading.replace("\n", " ") for heading in headings], rows))
    return [*blocks, *board_grids(board, request, panel, is_linked)]
