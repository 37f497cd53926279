"""What charts share: their views, the cursor, and time on the GUI thread."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PySide6.QtCore import QObject, QPoint, Signal

from tbdesk.ui.charts.scheduler import PaintScheduler
from tbdesk.ui.context import PanelContext
from tbdesk.workspace.charts import ChartView, Limits, PanelView


class SharedAxis(QObject):
    """An x axis that charts have in common, perhaps across several panels."""

    range_changed = Signal()
    cursor_moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.limits = Limits()
        self.cursor: float | None = None

    def set_limits(self, limits: Limits) -> None:
        if limits != self.limits:
            self.limits = limits
            self.range_changed.emit()


class ChartGroup(QObject):
    """The charts of one panel."""

    view_changed = Signal(object)
    """With the chart's key, or None for all of them."""
    cursor_moved = Signal()
    clicked = Signal(str, object)
    """With the chart's key, and that of the line or bar, or None."""
    brushed = Signal(str, object)
    """With the chart's key, and the Box of values that was dragged over."""
    fitted = Signal()
    grabbed = Signal(str, bool, QPoint)
    """With the chart's key, whether it is held by its corner and not its title, and where on the screen."""

    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self.context = context
        self.scheduler = PaintScheduler(self)
        self.linked = False
        self._views: dict[str, ChartView] = {}
        self._default = ChartView()
        self._named_axes: dict[str, SharedAxis] = {}
        self._apart: dict[str, SharedAxis] = {}
        self._shared: SharedAxis | None = None
        self.is_panning = self.is_arrangeable = self._is_joined = False
        self.is_linear = False
        """Its charts have no logarithmic form."""
        self.shares_view = False
        """All its charts zoom and pan as one."""
        self._selected: str | None = None
        self.axis = SharedAxis(self)
        """Its limits are those that were zoomed to last. While linked, they are every chart's."""
        self._listen(self.axis)

    @property
    def selected(self) -> str | None:
        """The key that stands out while the pointer is on nothing else."""
        return self._selected or self.context.linked.pinned

    def select(self, key: str | None) -> None:
        self._selected = key
        self.cursor_moved.emit()

    def cursor(self, key: str) -> float | None:
        return self._apart.get(key, self.axis).cursor

    def set_apart(self, names: Mapping[str, str]) -> None:
        """Gives these charts, by key, another x axis than the panel's; those of one name share it."""
        self._apart = {key: self._named(name) for key, name in names.items()}

    def _named(self, name: str) -> SharedAxis:
        if name not in self._named_axes:
            self._named_axes[name] = SharedAxis(self)
            self._named_axes[name].cursor_moved.connect(self.cursor_moved)
        return self._named_axes[name]

    def share(self, name: str, axis: SharedAxis) -> None:
        """Has the charts that are set apart under `name` follow other panels'. Call it before `set_apart`."""
        self._named_axes[name] = self._shared = axis
        axis.range_changed.connect(self._follow_shared_range)
        axis.cursor_moved.connect(self.cursor_moved)

    def _follow_shared_range(self) -> None:
        for key in [key for key, axis in self._apart.items() if axis is self._shared]:
            self.view_changed.emit(key)

    def join(self, axis: SharedAxis) -> None:
        if axis is not self.axis:
            self.axis.range_changed.disconnect(self._follow_range)
            self.axis.cursor_moved.disconnect(self.cursor_moved)
            self._listen(axis)
            self.axis, self.linked, self._is_joined = axis, True, True
            self.view_changed.emit(None)

    def view(self, key: str) -> ChartView:
        view = self._views.get(key, self._default)
        return replace(view, x=self._apart.get(key, self.axis).limits) if self.linked or key in self._apart else view

    def set_view(self, key: str, view: ChartView) -> None:
        if self.shares_view:
            self.change_all(lambda _: view)
            return
        self._views[key] = view
        self._apart.get(key, self.axis).set_limits(view.x)
        for other in [other for other, axis in self._apart.items() if axis is self._apart.get(key)] or [key]:
            self.view_changed.emit(other)

    def change_all(self, change: Callable[[ChartView], ChartView]) -> None:
        self._views = {key: change(view) for key, view in self._views.items()}
        self._default = change(self._default)
        for axis in (self.axis, *self._named_axes.values()):
            axis.set_limits(change(ChartView(x=axis.limits)).x)
        self.view_changed.emit(None)

    def fit(self, key: str) -> None:
        self.set_view(key, self.view(key).fitted())
        self.fitted.emit()

    def fit_all(self) -> None:
        self.change_all(ChartView.fitted)
        self.fitted.emit()

    def zooms(self) -> PanelView:
        charts = {key: view for key, view in self._views.items() if view != self._default}
        axes = {name: axis.limits for name, axis in self._named_axes.items() if axis.limits.is_set}
        return PanelView(charts, self._default, self.linked and not self._is_joined, self.axis.limits, axes)

    def restore(self, zooms: PanelView) -> None:
        self._views, self._default, self.linked = dict(zooms.charts), zooms.others, zooms.linked or self._is_joined
        self.axis.set_limits(zooms.x)
        for name in {*self._named_axes, *zooms.axes}:
            self._named(name).set_limits(zooms.axes.get(name, Limits()))
        self.view_changed.emit(None)

    def set_linked(self, linked: bool) -> None:
        """Either way, every chart starts from the range that was zoomed to last."""
        self.linked, x = linked, self.axis.limits
        self.change_all(lambda view: replace(view, x=x))

    def move_cursor(self, key: str, x: float | None) -> None:
        if x != (axis := self._apart.get(key, self.axis)).cursor:
            axis.cursor = x
            axis.cursor_moved.emit()

    def _listen(self, axis: SharedAxis) -> None:
        axis.range_changed.connect(self._follow_range)
        axis.cursor_moved.connect(self.cursor_moved)

    def _follow_range(self) -> None:
        if self.linked:
            self.view_changed.emit(None)
