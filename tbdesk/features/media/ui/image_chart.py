"""A chart of images, which zooms x and y together and shows the value of the pixel under the pointer."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent

from tbdesk.charts.figure import Pick
from tbdesk.charts.navigation import MIN_DRAG
from tbdesk.features.media.ui.content.decoding import DecodedImage
from tbdesk.features.media.ui.content.images import Tiles, visible_part
from tbdesk.ui.charts.chart import Chart
from tbdesk.workspace.charts import ChartView, Limits


class _ImageDrag(NamedTuple):
    """The pointer's position, the tile under it, and the visible part of the image when a drag began."""

    start: QPointF
    tile: QRectF
    window: QRectF
    pans: bool


class ImageChart(Chart):
    _image_drag: _ImageDrag | None = None

    @property
    def tiles(self) -> Tiles | None:
        return self.figure.scene if self.figure and isinstance(self.figure.scene, Tiles) else None

    def tile_at(self, place: QPointF | None) -> tuple[int, DecodedImage, QRectF] | None:
        """Returns the number, image and rectangle of the tile nearest to `place`, or to the centre for None."""
        if not (self.tiles and self.frame):
            return None
        box = self.frame.box
        area = QRectF(box.left, box.top, box.right - box.left - 1, box.bottom - box.top - 1)
        decoded = [
            (n, image, rect)
            for n, (image, rect) in enumerate(self.tiles.places(area))
            if isinstance(image, DecodedImage)
        ]
        return min(
            decoded, key=lambda tile: (tile[2].center() - (place or area.center())).manhattanLength(), default=None
        )

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        at = at or self.key_pointer.place
        if tile := self.tile_at(at):
            _, picture, rect = tile
            window = visible_part(self.view)
            across, down = _relative_position(at or rect.center(), rect)
            min_side = min(window.width(), 2 / max(picture.frames[0].size().toTuple()))
            side = min(1, max(window.width() / factor, min_side))
            shrinkage = window.width() - side
            self._show(window.left() + across * shrinkage, window.top() + down * shrinkage, side)

    def pan(self, dx: float, dy: float) -> None:
        if tile := self.tile_at(None):
            self._shift(visible_part(self.view), tile[2], QPointF(dx, dy))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
        if event.button() != Qt.MouseButton.RightButton and (tile := self.tile_at(event.position())):
            pans = event.button() == Qt.MouseButton.MiddleButton or bool(
                event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            self._image_drag = _ImageDrag(event.position(), tile[2], visible_part(self.view), pans)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._image_drag is None:
            super().mouseMoveEvent(event)
            return
        start, tile, window, pans = self._image_drag
        self.forget_pointer()
        if pans:
            self.group.is_panning = True
            self._shift(window, tile, event.position() - start)
        else:
            self.box = QRectF(start, event.position()).normalized().intersected(tile)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, box = self._image_drag, self.box
        self._image_drag = self.box = None
        self.group.is_panning = False
        if drag and box and max(box.width(), box.height()) >= MIN_DRAG:
            tile, window = drag.tile, drag.window
            side = window.width() * max(box.width() / tile.width(), box.height() / tile.height())
            across, down = (fraction * window.width() - side / 2 for fraction in _relative_position(box.center(), tile))
            self._show(window.left() + across, window.top() + down, side)
        self.viewport().update()

    def _shift(self, window: QRectF, tile: QRectF, moved: QPointF) -> None:
        side = window.width()
        self._show(
            window.left() - moved.x() / tile.width() * side, window.top() - moved.y() / tile.height() * side, side
        )

    def _show(self, left: float, top: float, side: float) -> None:
        """Shows a square part of every image. The arguments are fractions of the image's size."""
        left, top = (min(max(start, 0), 1 - side) for start in (left, top))
        x, y = Limits(left, left + side), Limits(top, top + side)
        self.group.set_view(self.key or "", ChartView(x, y) if side < 1 else ChartView())

    def cancel_drag(self) -> None:
        self._image_drag = None
        super().cancel_drag()

    def pick(self, place: QPointF) -> Pick | None:
        tile = self.tile_at(place)
        if not (tile and self.tiles and tile[2].contains(place)):
            return None
        number, picture, rect = tile
        window = visible_part(self.view)
        image = picture.frames[picture.frame_at(self.tiles.last_paint_time)]
        across, down = _relative_position(place, rect)
        x = min(int((window.left() + across * window.width()) * image.width()), image.width() - 1)
        y = min(int((window.top() + down * window.width()) * image.height()), image.height() - 1)
        facts = _channels(image, x, y)
        if len(self.tiles.samples) > 1:
            facts.insert(0, ("Sample", f"{number + 1:,}"))
        return Pick("", f"x {x:,}, y {y:,}", facts)


def _relative_position(place: QPointF, tile: QRectF) -> tuple[float, float]:
    """Returns the position within `tile`, from 0 to 1 in each direction."""
    across, down = (place.x() - tile.left()) / tile.width(), (place.y() - tile.top()) / tile.height()
    return min(max(across, 0), 1), min(max(down, 0), 1)


def _channels(image: QImage, x: int, y: int) -> list[tuple[str, str]]:
    """Returns the pixel's values as logged, whatever the brightness and contrast."""
    colour = image.pixelColor(x, y)
    is_grey = image.format() in (QImage.Format.Format_Grayscale8, QImage.Format.Format_Grayscale16)
    max_value = 255 if image.depth() in (8, 32) else 65535
    fractions = (
        {"Grey": colour.redF()} if is_grey else {"Red": colour.redF(), "Green": colour.greenF(), "Blue": colour.blueF()}
    )
    if image.hasAlphaChannel():
        fractions["Alpha"] = colour.alphaF()
    return [(name, str(round(fraction * max_value))) for name, fraction in fractions.items()]
