"""The timeline's widget. Its rows keep a readable height and scroll, and a drag can select a range without zooming."""

from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QHelpEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QToolTip, QWidget

from tbdesk.charts.figure import Figure
from tbdesk.features.traces.figures.rows import DrawnRow
from tbdesk.features.traces.figures.timeline import TITLE, SpanLayer, row_axis
from tbdesk.features.traces.ui.timeline_rows import TimelineRows
from tbdesk.model.pausing import Pausable
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.pens import PaintTarget
from tbdesk.ui.charts.readout import Readout
from tbdesk.ui.charts.text import chart_font
from tbdesk.ui.keys import with_key_names
from tbdesk.workspace.charts import ChartView, Limits

_MIN_ROWS = 14
"""With fewer rows, room is left empty, so that the rows do not become very high."""
_ROWS_PER_NOTCH = 3
_LABEL_GAP = 4


class TimelineChart(Chart):
    """For any key but the timeline's, this is an ordinary chart."""

    def __init__(self, rows: TimelineRows, group: ChartGroup, readout: Readout, parent: QWidget) -> None:
        super().__init__(group, readout, parent)
        self._rows = rows
        self._is_selecting = False
        self._wheel_rows = 0.0
        self._pan_start: tuple[float, int] | None = None
        """The pointer's y and the top row when a pan began."""
        self._line_height = QFontMetricsF(chart_font(PaintTarget.SCREEN)).height()
        self.rows_bar = QScrollBar(Qt.Orientation.Vertical, self.viewport())
        self.rows_bar.setAccessibleName("Rows of the timeline")
        self.rows_bar.hide()
        self.rows_bar.valueChanged.connect(self._scroll_to)
        self.fold_button = widgets.button(
            "Fold All", self._toggle_folding, "link", "Show each thread as one row. To fold only one, click its name."
        )
        self.range_button = widgets.button(
            "Select Range",
            lambda: rows.set_drag_selects(not rows.drag_selects),
            "link",
            with_key_names("Let a drag select a range for the tables, without zooming (or hold Ctrl while you drag)"),
        )
        self.range_button.setCheckable(True)
        self.buttons = [self.fold_button, self.range_button]
        for button in self.buttons:
            button.setParent(self.viewport())
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    @property
    def view(self) -> ChartView:
        return self._without_row_zoom(super().view)

    @property
    def pointer_area(self) -> QRectF:
        """The keyboard's pointer can also reach the names of the rows, to fold them."""
        area = super().pointer_area
        return area.adjusted(-2 * _LABEL_GAP, 0, 0, 0) if self._layer else area

    def cancel_drag(self) -> None:
        super().cancel_drag()
        self._pan_start, self._is_selecting = None, False

    def bind(self, key: str | None, make: FigureMaker | None) -> None:
        self.rows_bar.hide()
        super().bind(key, partial(self._visible_part, make) if make and key == TITLE else make)

    def arrange(self) -> None:
        layout = self._rows.layout if self.key == TITLE else None
        can_fold = bool(layout) and self._rows.can_fold
        self.fold_button.setText("Fold All" if can_fold else "Unfold All")
        has_folds = bool(layout and (can_fold or any(row.is_folded for row in layout.rows)))
        # A narrow chart needs the room for its title. Its menu has these commands too.
        width_in_lines = self.width() / self._line_height
        self.fold_button.setVisible(has_folds and width_in_lines > 26)
        self.range_button.setChecked(self._rows.drag_selects)
        self.range_button.setVisible(bool(layout) and width_in_lines > 19)
        super().arrange()

    def drawn(self) -> None:
        super().drawn()
        if not (self.frame and (layer := self._layer)):
            return
        bar, box = self.rows_bar, self.frame.box
        count = round(self.frame.y.high - self.frame.y.low)
        bar.blockSignals(True)
        bar.setRange(0, max(0, len(layer.layout.rows) - count))
        bar.setPageStep(count)
        bar.setValue(self._rows.top_row)
        bar.blockSignals(False)
        bar.setGeometry(round(box.right) + 4, round(box.top), bar.sizeHint().width(), round(box.bottom - box.top))
        bar.setVisible(bar.maximum() > 0)

    def pan(self, dx: float, dy: float) -> None:
        super().pan(dx, dy)
        if self._layer:
            self.rows_bar.setValue(self.rows_bar.value() - round(dy / self._min_row_height))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The page scrolls once the rows have reached their end."""
        bar, angle = self.rows_bar, event.angleDelta().y()
        can_scroll = bar.value() > 0 if angle > 0 else angle < 0 and bar.value() < bar.maximum()
        if not (self._layer and can_scroll) or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        # A touchpad turns the wheel by small angles, which must add up.
        self._wheel_rows -= _ROWS_PER_NOTCH * angle / 120
        rows = int(self._wheel_rows)
        self._wheel_rows -= rows
        bar.setValue(bar.value() + rows)
        event.accept()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        modifiers, place = event.modifiers(), event.position()
        is_left = event.button() == Qt.MouseButton.LeftButton
        pans = event.button() == Qt.MouseButton.MiddleButton or bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        if is_left and (row := self._label_at(place)) and row.fold_key:
            self.pressed.emit()
            self._rows.fold({row.fold_key: not row.is_folded})
            return
        super().mousePressEvent(event)
        selects = self._rows.drag_selects or bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        self._pan_start = (place.y(), self._rows.top_row) if self._layer and pans else None
        self._is_selecting = bool(self._layer) and is_left and selects and not pans

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        place = event.position()
        if self._pan_start:
            start_y, top_row = self._pan_start
            self.rows_bar.setValue(top_row - round((place.y() - start_y) / self._min_row_height))
        elif self.box and self.frame and self._layer:
            # Only time is zoomed or selected, so the box covers all rows.
            box = self.frame.box
            is_upright = self.box.width() >= box.right - box.left and self.box.height() < box.bottom - box.top
            self.box = None if is_upright else QRectF(self.box.left(), box.top, self.box.width(), box.bottom - box.top)
        elif not event.buttons() and (row := self._label_at(place)) and row.fold_key:
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        box, selects = self.box, self._is_selecting
        self._pan_start, self._is_selecting = None, False
        if selects and box and self.frame:
            self._drag = self.box = None
            self._rows.range_selected.emit(self.frame.x.value(box.left()), self.frame.x.value(box.right()))
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._label_at(event.position()):
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            request = cast(QHelpEvent, event)
            if row := self._label_at(QPointF(request.pos())):
                hint = f"\nClick to {'unfold' if row.is_folded else 'fold'}" if row.fold_key else ""
                QToolTip.showText(request.globalPos(), widgets.tooltip(row.label.removesuffix(":") + hint), self)
                return True
        return super().viewportEvent(event)

    @property
    def _layer(self) -> SpanLayer | None:
        return self.figure.picker if self.figure and isinstance(self.figure.picker, SpanLayer) else None

    @property
    def _min_row_height(self) -> float:
        return self._line_height + 2

    def _label_at(self, place: QPointF) -> DrawnRow | None:
        layer, frame = self._layer, self.frame
        if not layer or not frame or place.x() >= frame.box.left - _LABEL_GAP:
            return None
        number = layer.row_at(frame, place.y())
        return None if number is None else layer.layout.rows[number]

    def _without_row_zoom(self, view: ChartView) -> ChartView:
        return replace(view, y=Limits(), typed=False) if self.key == TITLE else view

    def _set_view(self, view: ChartView) -> None:
        super()._set_view(self._without_row_zoom(view))

    def _toggle_folding(self) -> None:
        if self._rows.can_fold:
            self._rows.fold_all()
        else:
            self._rows.unfold_all()

    def _scroll_to(self, row: int) -> None:
        self._rows.top_row = row
        self.redraw_soon()

    def _visible_part(self, make: FigureMaker, view: ChartView) -> Pausable[Figure]:
        figure = yield from make(view)
        if not isinstance(figure.picker, SpanLayer):
            return figure
        layout, rows = figure.picker.layout, self._rows
        lines_of_text = 3.5 + len(figure.notes) + figure.has_legend
        room = self.height() - self.title_height - lines_of_text * self._line_height
        count = max(1, min(int(room / self._min_row_height), max(len(layout.rows), _MIN_ROWS)))
        top, wanted = rows.top_row, rows.row_to_show
        if wanted is not None and not top <= wanted < top + count:
            top = wanted - count * 2 // 3
        rows.top_row, rows.row_to_show = max(0, min(top, len(layout.rows) - count)), None
        return figure._replace(y=row_axis(layout, rows.top_row, count))
