"""The base class of panels that show the charts of a `Board`."""

from PySide6.QtWidgets import QWidget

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
    """A subclass provides `data_writer`, and a `refresh` that calls `show_board`."""

    def __init__(self, context: PanelContext, name: str, columns: int | None = None) -> None:
        super().__init__(context, name, "Charts", columns)
        self.board = Board()
        self.charts: Charts = {}
        self.save = widgets.button("Save PNG…", self.save_all, tip="Save all of this panel’s charts as one picture")
        self.save.setEnabled(False)

    def lay_out(self, *above: widgets.Item, body: QWidget) -> None:
        """`above` is the verdict, the toolbar and the like. `body` has the charts, and takes the remaining height."""
        layout = widgets.column(widgets.column(*above, margins=(12, 10, 12, 2), spacing=9), body, margins=(0, 1, 0, 0))
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        """Called when the panel comes into view or leaves it. A panel that is out of view should release its board."""

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self.refresh()

    def show_board(self, board: Board, new_data: bool = False) -> None:
        self.board, self.charts = board, board.charts
        sections = [section for section in board.sections if section.charts]
        self.group.assign_axes(
            {title: section.axis or title for section in sections if section.axis != "" for title in section.charts}
        )
        layouts = {section.name: section.layout for section in sections if section.layout}
        self.grid.headings = {section.name: section.heading for section in sections if section.heading}
        self.grid.show_sections(
            [(section.name, list(section.charts)) for section in sections], board.empty_message, layouts
        )
        self.grid.redraw(new_data)
        self.save.setEnabled(bool(self.charts))

    def figure_maker(self, key: str) -> FigureMaker:
        cached: tuple[object, Figure] | None = None

        def make(view: ChartView) -> Pausable[Figure]:
            nonlocal cached
            if key not in self.charts:  # The chart has left the board, but the grid has not removed it yet.
                return Figure(key, Axis(""), Axis(""), ())
            # Zooming needs no new figure.
            inputs = self.charts[key], view.log_x, view.log_y, bool(view.clip_outliers)
            if cached is None or cached[0] != inputs:
                figure = yield from self.charts[key](view)
                cached = inputs, figure
            return cached[1]

        return make

    def contents(self, keys: list[str]) -> PictureContents:
        return board_contents(self.board, keys, self.group.view)
