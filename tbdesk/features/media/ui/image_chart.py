"""A chart of images, which zooms both ways at once and tells the pixel under the pointer."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent

from tbdesk.charts.figure import Pick
from tbdesk.charts.navigation import MIN_DRAG
from tbdesk.features.media.ui.content.decoding import DecodedImage
from tbdesk.features.media.ui.content.images import Tiles, window_of
from tbdesk.ui.charts.chart import Chart
from tbdesk.workspace.charts import ChartView, Limits


class ImageChart(Chart):
    _grip: tuple[QPointF, QRectF, QRectF, bool] | None = None
    """Where a drag began, on which tile, the window at that time, and whether it pans."""

    @property
    def tiles(self) -> Tiles | None:
        return self.figure.scene if self.figure and isinstance(self.figure.scene, Tiles) else None

    def tile_at(self, place: QPointF | None) -> tuple[int, DecodedImage, QRectF] | None:
        """The nearest."""
        if not (self.tiles and self.frame):
            return None
        box = self.frame.box
        area = QRectF(box.left, box.top, box.right - box.left - 1, box.bottom - box.top - 1)
        found = [
            (n, one, rect) for n, (one, rect) in enumerate(self.tiles.places(area)) if isinstance(one, DecodedImage)
        ]
        return min(
            found, key=lambda tile: (tile[2].center() - (place or area.center())).manhattanLength(), default=None
        )

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        if tile := self.tile_at(at):
            window, (across, down) = window_of(self.view), _shares(at or tile[2].center(), tile[2])
            side = min(
                1, max(window.width() / factor, min(window.width(), 2 / max(tile[1].frames[0].size().toTuple())))
            )
            self._show(
                window.left() + across * (window.width() - side), window.top() + down * (window.width() - side), side
            )

    def pan(self, dx: float, dy: float) -> None:
        if tile := self.tile_at(None):
            self._shift(window_of(self.view), tile[2], QPointF(dx, dy))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
        if event.button() != Qt.MouseButton.RightButton and (tile := self.tile_at(event.position())):
            pans = event.button() == Qt.MouseButton.MiddleButton or bool(
                event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            self._grip = event.position(), tile[2], window_of(self.view), pans

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            super().mouseMoveEvent(event)
            return
        start, tile, window, pans = self._grip
        self.forget_pointer()
        if pans:
            self.group.is_panning = True
            self._shift(window, tile, event.position() - start)
        else:
            self.box = QRectF(start, event.position()).normalized().intersected(tile)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        grip, box, self._grip, self.box, self.group.is_panning = self._grip, self.box, None, None, False
        if grip and box and max(box.width(), box.height()) >= MIN_DRAG:
            _, tile, window, _ = grip
            side = window.width() * max(box.width() / tile.width(), box.height() / tile.height())
            across, down = (share * window.width() - side / 2 for share in _shares(box.center(), tile))
            self._show(window.left() + across, window.top() + down, side)
        self.viewport().update()

    def _shift(self, window: QRectF, tile: QRectF, moved: QPointF) -> None:
        side = window.width()
        self._show(
            window.left() - moved.x() / tile.width() * side, window.top() - moved.y() / tile.height() * side, side
        )

    def _show(self, left: float, top: float, side: float) -> None:
        x, y = (Limits(low := min(max(start, 0), 1 - side), low + side) for start in (left, top))
        self.group.set_view(self.key or "", ChartView(x, y) if side < 1 else ChartView())

    def _hover(self) -> str | None:
        pointer, tile = self._pointer, self.tile_at(self._pointer)
        if not (pointer and tile and self.tiles and tile[2].contains(pointer)):
            self._end_hover()
            return None
        (number, picture, place), window = tile, window_of(self.view)
        image, (across, down) = picture.frames[picture.frame_at(self.tiles.clock)], _shares(pointer, place)
        x = min(int((window.left() + across * window.width()) * image.width()), image.width() - 1)
        y = min(int((window.top() + down * window.width()) * image.height()), image.height() - 1)
        facts = [("Sample", f"{number + 1:,}")] * (len(self.tiles.samples) > 1) + _channels(image, x, y)
        self.pointed = []
        at = self.mapTo(self._readout.parentWidget() or self, pointer.toPoint())
        self._readout.present_pick(Pick("", f"x {x:,}, y {y:,}", facts), self.group.context.theme, at)
        return None


def _shares(place: QPointF, tile: QRectF) -> tuple[float, float]:
    across, down = (place.x() - tile.left()) / tile.width(), (place.y() - tile.top()) / tile.height()
    return min(max(across, 0), 1), min(max(down, 0), 1)


def _channels(image: QImage, x: int, y: int) -> list[tuple[str, str]]:
    """As logged, whatever the brightness and contrast."""
    colour, is_grey = (
        image.pixelColor(x, y),
        image.format() in (QImage.Format.Format_Grayscale8, QImage.Format.Format_Grayscale16),
    )
    top = 255 if image.depth() in (8, 32) else 65535
    shares = (
        {"Grey": colour.redF()} if is_grey else {"Red": colour.redF(), "Green": colour.greenF(), "Blue": colour.blueF()}
    )
    shares |= {"Alpha": colour.alphaF()} if image.hasAlphaChannel() else {}
    return [(name, str(round(share * top))) for name, share in shares.items()]
