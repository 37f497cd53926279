"""Places texts beside points so that no two overlap. Any thread may use it."""

from collections import defaultdict

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from tbdesk.ui.charts.text import fitted

_MAX_WIDTH = 180


class LabelPlacer:
    """A label that finds no room is left out, so add the important ones first."""

    def __init__(self, area: QRectF, metrics: QFontMetricsF) -> None:
        self.placed: list[tuple[QRectF, str]] = []
        self._area, self._metrics, self._height = area, metrics, metrics.height()
        self._taken: defaultdict[int, list[QRectF]] = defaultdict(list)
        """The boxes that reach into each strip, which is one line high."""

    def add(self, text: str, x: float, y: float, gap: float, tries_all_sides: bool = False) -> None:
        """`gap` is the distance from the point."""
        height = self._height
        if not tries_all_sides and not self._is_free(QRectF(x + gap, y - height / 2, height, height)):
            return  # Measuring the text takes far longer than this test.
        text = fitted(text, self._metrics, _MAX_WIDTH)
        width = self._metrics.horizontalAdvance(text) + 4
        corners = [(x + gap, y - height / 2), (x - gap - width, y - height / 2)]
        if tries_all_sides:
            corners += [(x - width / 2, y - gap - height), (x - width / 2, y + gap)]
        for left, top in corners:
            box = QRectF(left, top, width, height)
            if self._area.contains(box) and self._is_free(box):
                self.placed.append((box, text))
                self.reserve(box.adjusted(-3, -1, 3, 1))
                return

    def reserve(self, box: QRectF) -> None:
        for strip in self._strips(box):
            self._taken[strip].append(box)

    def paint(self, painter: QPainter, colour: QColor, background: QColor, start: int = 0) -> None:
        """Paints the labels from number `start` on."""
        painter.setPen(colour)
        ascent = self._metrics.ascent()
        for box, text in self.placed[start:]:
            painter.fillRect(box.toRect(), background)
            painter.drawText(QPointF(round(box.left()) + 2, round(box.top() + ascent)), text)

    def _strips(self, box: QRectF) -> range:
        return range(int(box.top() // self._height), int(box.bottom() // self._height) + 1)

    def _is_free(self, box: QRectF) -> bool:
        return not any(box.intersects(other) for strip in self._strips(box) for other in self._taken[strip])
