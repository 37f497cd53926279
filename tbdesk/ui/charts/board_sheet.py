"""A board as a saved picture: its table, and its charts stacked as in the window. Any thread may use it."""

from collections.abc import Callable, Collection

from tbdesk.charts.board import Board
from tbdesk.charts.figure import Figure
from tbdesk.model.pausing import Pausable, finish
from tbdesk.ui.charts.headers import TableHeader, TextHeader
from tbdesk.ui.charts.page_charts import SavedChart
from tbdesk.ui.charts.saving import Header, PictureContents
from tbdesk.workspace.charts import ChartView

_DEFAULT_SHARE = 300


def saved_chart(make: Callable[[ChartView], Pausable[Figure]], view: ChartView) -> SavedChart:
    return SavedChart(lambda: finish(make(view)), view)


def board_contents(board: Board, keys: Collection[str], view_of: Callable[[str], ChartView]) -> PictureContents:
    """The verdict and the table are included only when the whole board is saved."""
    charts: list[SavedChart] = []
    rows: list[int] = []
    headers: list[Header] = []
    if board.charts.keys() <= set(keys):
        if board.verdict:
            headers.append(TextHeader(board.verdict))
        if board.table:
            headers.append(TableHeader(board.table))
    for section in board.sections:
        share = section.layout.max_height if section.layout else _DEFAULT_SHARE
        section_charts = [
            saved_chart(make, view_of(title))._replace(
                share=share, section=section.name, is_timeline=title == board.timeline
            )
            for title, make in section.charts.items()
            if title in keys
        ]
        columns = section.layout.columns if section.layout else 2
        charts += section_charts
        rows += [len(section_charts[start : start + columns]) for start in range(0, len(section_charts), columns)]
    is_narrow = len(charts) == 1 and any(
        section.layout and section.layout.columns > 1 and set(keys) & section.charts.keys()
        for section in board.sections
    )
    return PictureContents(charts, headers, () if is_narrow else rows)
