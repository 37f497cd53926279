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
    """Carries the chart's key, or None for all charts."""
    cursor_moved = Signal()
    clicked = Signal(str, object)
    """Carries the chart's key, and the key of the clicked line or bar, or None."""
    brushed = Signal(str, object)
    """Carries the chart's key, and the Box of values that was dragged over."""
    fitted = Signal()
    grabbed = Signal(str, bool, QPoint)
    """Carries the chart's key, whether its corner (not its title) was pressed, and the position on the screen."""

    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self.context = context
        self.scheduler = PaintScheduler(self, lambda: context.snapshot.loading)
        self.linked = False
        self._views: dict[str, ChartView] = {}
        self._default_view = ChartView()
        self._named_axes: dict[str, SharedAxis] = {}
        self._chart_axes: dict[str, SharedAxis] = {}
        self._shared_axis: SharedAxis | None = None
        self.is_panning = self.is_arrangeable = self._is_joined = False
        self.is_linear = False
        """Whether the charts offer no log scales."""
        self.shares_view = False
        """Whether all charts zoom and pan together."""
        self.view_key: Callable[[str], str] = lambda key: key
        """Charts for which it returns the same key have one view."""
        self.titles: Mapping[str, str] = {}
        """By key, for the charts whose title is not their key."""
        self._selected: str | None = None
        self.axis = SharedAxis(self)
        """The panel's x axis, with the limits of the latest zoom. While `linked` is set, every chart uses them."""
        self._listen(self.axis)

    @property
    def selected(self) -> str | None:
        """The key that is highlighted while the pointer is not on another line."""
        return self._selected or self.context.linked.pinned

    def select(self, key: str | None) -> None:
        self._selected = key
        self.cursor_moved.emit()

    def cursor(self, key: str) -> float | None:
        return self._chart_axes.get(key, self.axis).cursor

    def assign_axes(self, names: Mapping[str, str]) -> None:
        """`names` maps chart keys to axis names. Those charts share the named x axis instead of the panel's."""
        self._chart_axes = {key: self._named_axis(name) for key, name in names.items()}

    def _named_axis(self, name: str) -> SharedAxis:
        if name not in self._named_axes:
            self._named_axes[name] = SharedAxis(self)
            self._named_axes[name].cursor_moved.connect(self.cursor_moved)
        return self._named_axes[name]

    def share(self, name: str, axis: SharedAxis) -> None:
        """Makes `name` refer to an axis that other panels use too. Call this before `assign_axes`."""
        self._named_axes[name] = self._shared_axis = axis
        axis.range_changed.connect(self._follow_shared_range)
        axis.cursor_moved.connect(self.cursor_moved)

    def _follow_shared_range(self) -> None:
        for key in [key for key, axis in self._chart_axes.items() if axis is self._shared_axis]:
            self.view_changed.emit(key)

    def join(self, axis: SharedAxis) -> None:
        """Replaces the panel's x axis with one that other panels use too."""
        if axis is not self.axis:
            self.axis.range_changed.disconnect(self._follow_range)
            self.axis.cursor_moved.disconnect(self.cursor_moved)
            self._listen(axis)
            self.axis = axis
            self.linked = self._is_joined = True
            self.view_changed.emit(None)

    def view(self, key: str) -> ChartView:
        view = self._views.get(self.view_key(key), self._default_view)
        return (
            replace(view, x=self._chart_axes.get(key, self.axis).limits)
            if self.linked or key in self._chart_axes
            else view
        )

    def set_view(self, key: str, view: ChartView) -> None:
        if self.shares_view:
            self.change_all(lambda _: view)
            return
        self._views[self.view_key(key)] = view
        self._chart_axes.get(key, self.axis).set_limits(view.x)
        on_same_axis = [other for other, axis in self._chart_axes.items() if axis is self._chart_axes.get(key)]
        for other in on_same_axis or [key]:
            self.view_changed.emit(other)

    def change_all(self, change: Callable[[ChartView], ChartView]) -> None:
        self._views = {key: change(view) for key, view in self._views.items()}
        self._default_view = change(self._default_view)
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
        charts = {key: view for key, view in self._views.items() if view != self._default_view}
        axes = {name: axis.limits for name, axis in self._named_axes.items() if axis.limits.is_set}
        return PanelView(charts, self._default_view, self.linked and not self._is_joined, self.axis.limits, axes)

    def restore(self, zooms: PanelView) -> None:
        self._views = dict(zooms.charts)
        self._default_view = zooms.others
        self.linked = zooms.linked or self._is_joined
        self.axis.set_limits(zooms.x)
        for name in {*self._named_axes, *zooms.axes}:
            self._named_axis(name).set_limits(zooms.axes.get(name, Limits()))
        self.view_changed.emit(None)

    def set_linked(self, linked: bool) -> None:
        """Both linking and unlinking give every chart the x range of the latest zoom."""
        self.linked = linked
        x = self.axis.limits
        self.change_all(lambda view: replace(view, x=x))

    def move_cursor(self, key: str, x: float | None) -> None:
        axis = self._chart_axes.get(key, self.axis)
        if x != axis.cursor:
            axis.cursor = x
            axis.cursor_moved.emit()

    def _listen(self, axis: SharedAxis) -> None:
        axis.range_changed.connect(self._follow_range)
        axis.cursor_moved.connect(self.cursor_moved)

    def _follow_range(self) -> None:
        if self.linked:
            self.view_changed.emit(None)
