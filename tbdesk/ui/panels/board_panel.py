"""The base of the panels whose charts are a board."""

from tbdesk.charts.board import Board, Charts
from tbdesk.charts.figure import Axis, Figure
from tbdesk.model.pausing import Pausable
from tbdesk.ui import widgets
from tbdesk.ui.charts.board_sheet import board_contents
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.saving import PictureContents
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.chart_panel import ChartPanel
from tbdesk.workspace.charts import ChartView


class BoardPanel(ChartPanel):
    """A subclass provides `data_writer`, and `refresh` to call `show_board`."""

    def __init__(self, context: PanelContext, name: str, columns: int | None = None) -> None:
        super().__init__(context, name, f"Charts of the {name} panel", columns)
        self.board = Board()
        self.charts: Charts = {}
        self.save = widgets.button("Save PNG…", self.save_all, tip="Save all of this panel’s charts as one picture")
        self.save.setEnabled(False)

    def refresh(self) -> None:
        """Called when the panel comes into view or leaves it. Out of sight, it should let go of its board."""

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self.refresh()

    def show_board(self, board: Board, new_data: bool = False) -> None:
        self.board, self.charts = board, board.charts
        sections = [section for section in board.sections if section.charts]
        self.group.set_apart({title: one.axis or title for one in sections for title in one.charts if one.axis != ""})
        forms = {section.name: section.form for section in sections if section.form}
        self.grid.show_sections(
            [(section.name, list(section.charts)) for section in sections], board.empty_message, forms
        )
        self.grid.redraw(new_data)
        self.save.setEnabled(bool(self.charts))

    def figure_maker(self, key: str) -> FigureMaker:
        kept: list[tuple[object, Figure]] = []

        def make(view: ChartView) -> Pausable[Figure]:
            if key not in self.charts:  # It has gone, and the grid has yet to let go of it.
                return Figure(key, Axis(""), Axis(""), ())
            # Zooming needs no new figure.
            basis = self.charts[key], view.log_x, view.log_y, bool(view.clip_outliers)
            if not kept or kept[0][0] != basis:
                kept[:] = [(basis, (yield from self.charts[key](view)))]
            return kept[0][1]

        return make

    def contents(self, keys: list[str]) -> PictureContents:
        return board_contents(self.board, keys, self.group.view)
