"""A board as a saved picture: its table, and its charts stacked as in the window. Any thread may use it."""

from collections.abc import Callable, Collection

from tbdesk.charts.board import Board
from tbdesk.charts.figure import Figure
from tbdesk.model.pausing import Pausable, finish
from tbdesk.ui.charts.headers import TableHeader, TextHeader, TimelineHeader
from tbdesk.ui.charts.saving import Header, PictureContents, SavedChart
from tbdesk.workspace.charts import ChartView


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
        if board.timeline:
            headers.append(TimelineHeader(saved_chart(board.charts[board.timeline], view_of(board.timeline))))
            keys = set(keys) - {board.timeline}
    for section in board.sections:
        section_charts = [saved_chart(make, view_of(title)) for title, make in section.charts.items() if title in keys]
        columns = section.layout.columns if section.layout else 2
        charts += section_charts
        rows += [len(section_charts[start : start + columns]) for start in range(0, len(section_charts), columns)]
    is_narrow = len(charts) == 1 and any(
        section.layout and section.layout.columns > 1 and set(keys) & section.charts.keys()
        for section in board.sections
    )
    return PictureContents(charts, headers, () if is_narrow else rows)
