"""Paints a chart on screen. The figure is painted once into a picture, and hover marks are painted over it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPaintEvent, QPen, QRegion, QResizeEvent
from PySide6.QtWidgets import QWidget

from tbdesk.charts.figure import Figure
from tbdesk.charts.hover import HoverEntry, samples_at
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.model.math_text import formatted
from tbdesk.model.pausing import Pausable, finish
from tbdesk.ui.charts.bundles import LayerBundles
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.images import paintable_image
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget, paint_shape
from tbdesk.ui.charts.plot import paint_plot
from tbdesk.ui.charts.scheduler import PaintPriority
from tbdesk.ui.charts.text import chart_font, draw_centred, fitted
from tbdesk.workspace.charts import ChartView

if TYPE_CHECKING:  # pyqtgraph has no type hints. Without this, no Qt call on a canvas would be checked.
    from PySide6.QtWidgets import QGraphicsItem, QGraphicsView

    class GraphicsView(QGraphicsView):
        def __init__(self, parent: QWidget, useOpenGL: bool, background: None) -> None: ...
        def setCentralItem(self, item: QGraphicsItem | None) -> None: ...
        def resizeEvent(self, event: QResizeEvent | None) -> None: ...

else:
    from pyqtgraph import GraphicsView

FigureMaker = Callable[[ChartView], Pausable[Figure]]

_MAX_CURSOR_DOTS = 24
_MAX_UNFADED_LAYERS = 8  # With more layers than this, highlighting one fades the others.


class Canvas(GraphicsView):
    """A canvas exists only for a chart on screen, and is reused for another key when it scrolls out of view.

    Items added to `scene()` are painted above the picture, in pixel coordinates. They stay when the key changes.
    As in any QGraphicsView, `viewport()` is the widget that is painted and gets the mouse events.
    """

    def __init__(self, group: ChartGroup, parent: QWidget) -> None:
        super().__init__(parent, useOpenGL=False, background=None)
        self.group = group
        self.key: str | None = None
        self.figure: Figure | None = None
        self.frame: Frame | None = None
        self.is_current = False
        self.pointed: list[HoverEntry] | None = None
        """The points under the pointer, while it is over this chart."""
        self.box: QRectF | None = None
        self.title_room = 0
        """The width that the buttons leave for the title."""
        self._make_figure: FigureMaker | None = None
        self._picture: QImage | None = None
        self._bundles = LayerBundles()
        self._highlight: tuple[str, list[Shape]] | None = None
        self._next_priority: PaintPriority | None = None
        """Set if the chart must be drawn again after the current drawing."""
        self._title_font = chart_font(PaintTarget.SCREEN, 13, bold=True)
        self.title_height = round(QFontMetricsF(self._title_font).height()) + 18
        self.setCentralItem(None)  # The default item is empty, but would be visited on every repaint.
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # A cached background would cover the picture.
        viewport = self.viewport()
        viewport.setAutoFillBackground(False)
        viewport.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        # The focus and touch scrolling belong to the grid, and drops to the window.
        viewport.ungrabGesture(Qt.GestureType.PanGesture)
        for widget in (self, viewport):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            widget.setAcceptDrops(False)

    @property
    def view(self) -> ChartView:
        return ChartView() if self.key is None else self.group.view(self.key)

    @property
    def title(self) -> str:
        """The title that the user typed, or else the chart's own, shortened to fit."""
        key = self.key or ""
        title = formatted(self.view.title or "") or self.group.titles.get(key, key)
        return fitted(title, QFontMetricsF(self._title_font), self.title_room)

    def bind(self, key: str | None, make: FigureMaker | None) -> None:
        """Binding to None releases all data."""
        self.group.scheduler.cancel(self)
        self.key, self._make_figure = key, make
        self.figure = self.frame = self._picture = self._highlight = self.pointed = self.box = None
        self._bundles = LayerBundles()
        self.redraw()
        self.viewport().update()

    def redraw(self, new_data: bool = False, priority: PaintPriority = PaintPriority.NORMAL) -> None:
        # Data and drags may come faster than a slow chart is painted. Restarting each time would never show a picture.
        if (new_data or self.group.is_panning) and self.group.scheduler.is_working_for(self):
            requested = PaintPriority.LOW if new_data else PaintPriority.NORMAL
            self._next_priority = min(self._next_priority or PaintPriority.LOW, requested)
            return
        self._next_priority = None
        if self._make_figure:
            self.group.scheduler.start(
                self, self._draw(self._make_figure, new_data), PaintPriority.LOW if new_data else priority
            )

    def redraw_soon(self) -> None:
        """Redraws after the current drawing ends, so that pictures still appear while a slider keeps moving."""
        if self.group.scheduler.is_working_for(self):
            self._next_priority = PaintPriority.NORMAL
        else:
            self.redraw()

    def drawn(self) -> None:
        """Called when a new picture is ready."""

    def resized(self) -> None:
        """Called when the size has changed."""
        self.redraw()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph passes None when it sets the central item, first in its constructor.
            self.resized()

    def _paint_style(self) -> PaintStyle:
        return PaintStyle(self.group.context.theme, PaintTarget.SCREEN, self.devicePixelRatioF())

    def _draw(self, make: FigureMaker, new_data: bool) -> Pausable[None]:
        view, paint_style = self.view, self._paint_style()
        figure = (yield from make(view)).with_typed_labels(view)
        if not (new_data and figure == self.figure):
            keeps_y = new_data and view.x.is_set and not (figure.y.names or (self.figure and self.figure.scene))
            fixed_frame = self.frame if keeps_y else None
            picture = paintable_image(self.size() * paint_style.density, QImage.Format.Format_RGB32)
            picture.setDevicePixelRatio(paint_style.density)
            picture.fill(QColor(paint_style.theme.card))
            area = QRectF(self.rect()).adjusted(10, self.title_height - 3, -10, -8)
            with QPainter(picture) as painter:
                frame = yield from paint_plot(
                    painter, area, figure, view, paint_style, fixed_frame, bundles=self._bundles
                )
            self.figure, self.frame, self._picture = figure, frame, picture
            self._highlight = None
            self.drawn()
            self.viewport().update()
        if (priority := self._next_priority) is not None:
            self._next_priority = None
            self.group.scheduler.start(self, self._draw(make, new_data=priority is PaintPriority.LOW), priority)

    def paintEvent(self, event: QPaintEvent) -> None:
        self._paint_chart()
        # Needed for an empty scene too. Otherwise Qt would not repaint when an item is added.
        super().paintEvent(event)

    def _paint_chart(self) -> None:
        theme = self.group.context.theme
        if self._picture and self._picture.devicePixelRatio() != self.devicePixelRatioF():
            self.redraw()  # The window has moved to another screen.
        with QPainter(self.viewport()) as painter:
            inside = self.rect().adjusted(1, 6, -1, -6)
            if self._picture and self._picture.deviceIndependentSize().toSize() == self.size():
                painter.setClipRegion(QRegion(self.rect()) - QRegion(inside))  # The picture covers the rest.
            painter.fillRect(self.rect(), QColor(theme.canvas))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.accent if self.is_current else theme.border))
            painter.setBrush(QColor(theme.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            painter.setClipRect(inside)
            if self._picture:
                painter.drawImage(0, 0, self._picture)
            painter.setFont(self._title_font)
            painter.setPen(QColor(theme.text))
            draw_centred(painter, 14, 3 + self.title_height / 2, self.title)
            if self.group.is_arrangeable and self.underMouse():
                painter.setPen(QColor(theme.faint))
                x, y = self.width() - 5, self.height() - 7
                painter.drawLines([QLineF(x - length, y, x, y - length) for length in (3, 7)])
            if self.figure and self.frame:
                self._paint_highlight(painter, self.figure, self.frame)
                self._paint_step(painter, self.figure, self.frame)
                self._paint_cursor(painter, self.figure, self.frame)
            if self.box:
                tint = QColor(theme.accent)
                painter.setPen(tint)
                tint.setAlphaF(0.12)
                painter.setBrush(tint)
                painter.drawRect(self.box)

    def _paint_highlight(self, painter: QPainter, figure: Figure, frame: Frame) -> None:
        key = self.group.context.linked.highlighted
        if key in (None, self.group.context.linked.pinned):
            key = self.group.selected
        if figure.picker:
            for outlined_key in {key, self.group.selected}:
                if outlined_key and (outline := figure.picker.outline(frame, outlined_key)):
                    finish(paint_shape(painter, outline, self._paint_style()))
        if key is None or len(figure.layers) < 2:
            return
        if self._highlight is None or self._highlight[0] != key:
            shapes: list[Shape] = []
            for layer in figure.layers:
                if layer.key == key:
                    layer_frame = figure.frame_for(layer, frame)
                    shapes += [*layer.shapes(layer_frame), *layer.marks(layer_frame)]
            self._highlight = key, shapes
        if self._highlight[1] and (
            len(figure.layers) > _MAX_UNFADED_LAYERS or (figure.has_legend and key == self.group.selected)
        ):
            box = frame.box
            fade = QColor(self.group.context.theme.card)
            fade.setAlphaF(0.6)
            painter.fillRect(QRectF(QPointF(box.left, box.top), QPointF(box.right + 1, box.bottom + 1)), fade)
        paint_style = self._paint_style()._replace(width=2.5, shows_points=False)
        for shape in self._highlight[1]:
            finish(paint_shape(painter, shape, paint_style))

    def _paint_step(self, painter: QPainter, figure: Figure, frame: Frame) -> None:
        step, box = self.group.context.linked.step, frame.box
        if step is None or not figure.x.is_step:
            return
        pixel_x = frame.x.pixel(step)
        if box.left - 1 <= pixel_x <= box.right + 1:
            painter.setPen(QPen(QColor(self.group.context.theme.accent), 1))
            painter.drawLine(QLineF(math.floor(pixel_x) + 0.5, box.top, math.floor(pixel_x) + 0.5, box.bottom))

    def _paint_cursor(self, painter: QPainter, figure: Figure, frame: Frame) -> None:
        cursor = self.group.cursor(self.key or "")
        if cursor is None or figure.is_brushed or figure.scene:
            return
        pixel_x, box = frame.x.pixel(cursor), frame.box
        if not box.left - 1 <= pixel_x <= box.right + 1:
            return
        paint_style = self._paint_style()
        painter.setPen(QPen(QColor(paint_style.theme.faint), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(math.floor(pixel_x) + 0.5, box.top, math.floor(pixel_x) + 0.5, box.bottom))
        entries = self.pointed
        if entries is None:
            entries = samples_at(figure, cursor, 0) if len(figure.layers) <= _MAX_CURSOR_DOTS else []
        painter.setPen(QColor(paint_style.theme.card))
        for layer, sample in entries:
            if len(entries) <= _MAX_CURSOR_DOTS or layer.key == self.group.context.linked.highlighted:
                x, y = frame.x.pixel(sample.x), figure.frame_for(layer, frame).y.pixel(sample.drawn)
                if box.left - 1 <= x <= box.right + 1 and box.top - 1 <= y <= box.bottom + 1:
                    painter.setBrush(paint_style.colour(layer.slot))
                    painter.drawEllipse(QPointF(x, y), 4, 4)
