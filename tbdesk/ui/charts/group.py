"""What the charts of one panel share: their views, the cursor, and time on the GUI thread."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from tbdesk.ui.charts.scheduler import Scheduler
from tbdesk.ui.workbench import Workbench
from tbdesk.workspace.charts import ChartView, Limits


class ChartGroup(QObject):
    view_changed = Signal(object)
    """With the chart's key, or None for all of them."""
    cursor_moved = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.bench = bench
        self.scheduler = Scheduler(self)
        self.cursor: float | None = None
        self.linked = False
        self._views: dict[str, ChartView] = {}
        self._shared = ChartView()
        """The view of every chart that has none of its own. While linked, its x is everyone's."""
        self._latest_x = Limits()

    def view(self, key: str) -> ChartView:
        view = self._views.get(key, self._shared)
        return replace(view, x=self._shared.x) if self.linked else view

    def set_view(self, key: str, view: ChartView) -> None:
        moves_all = self.linked and view.x != self._shared.x
        self._views[key], self._latest_x = view, view.x
        if moves_all:
            self._shared = replace(self._shared, x=view.x)
        self.view_changed.emit(None if moves_all else key)

    def change_all(self, change: Callable[[ChartView], ChartView]) -> None:
        self._views = {key: change(view) for key, view in self._views.items()}
        self._latest_x = change(ChartView(x=self._latest_x)).x
        self._shared = change(self._shared)
        self.view_changed.emit(None)

    def fit(self, key: str) -> None:
        self.set_view(key, self.view(key).fitted())

    def fit_all(self) -> None:
        self.change_all(ChartView.fitted)

    def set_linked(self, linked: bool) -> None:
        """Either way, every chart starts from the range that was zoomed to last."""
        self.linked, x = linked, self._latest_x
        self.change_all(lambda view: replace(view, x=x))

    def move_cursor(self, x: float | None) -> None:
        if x != self.cursor:
            self.cursor = x
            self.cursor_moved.emit()
