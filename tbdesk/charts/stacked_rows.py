"""A layer with one horizontal bar in each row, made of parts that lie end to end."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tbdesk.charts.bars import RowLayer, boxes, row_height
from tbdesk.charts.figure import Pick
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.series.reduction import Floats

_MAX_THICKNESS = 26
_MIN_HEIGHT_FOR_GAPS = 4


class StackedRowLayer(RowLayer):
    def __init__(
        self, names: Sequence[str], parts: Sequence[tuple[str, int]], values: Floats, text: Callable[[float], str]
    ) -> None:
        """`values` has a row for each name, and a column for each label and slot of `parts`. Names are keys too."""
        super().__init__(len(names))
        self._names = list(names)
        self._parts = parts
        self._values = values
        self._text = text
        self._edges = np.pad(values, [(0, 0), (1, 0)]).cumsum(axis=1)
        self.x_range = 0.0, float(self._edges.max(initial=0) * 1.02) or 1.0

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        for part, (_, slot) in enumerate(self._parts):
            rows = np.flatnonzero(self._values[:, part])
            begins, ends = self._edges[rows, part], self._edges[rows, part + 1]
            yield boxes(frame, begins, ends, frame.y.pixels(rows + 1.0), _thickness(frame), slot)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        if (row := self.row_at(frame, y)) is None:
            return None
        total = float(self._edges[row, -1])
        facts = [
            (label, f"{self._text(value)} ({value / total:.0%})")
            for (label, _), value in zip(self._parts, self._values[row].tolist(), strict=True)
            if value
        ]
        return Pick(self._names[row], self._names[row], [("Total", self._text(total)), *facts])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        if key not in self._names:
            return None
        row = self._names.index(key)
        middle = frame.y.pixels(np.array([row + 1.0]))
        return boxes(frame, np.zeros(1), self._edges[row, -1:], middle, _thickness(frame), None)


def _thickness(frame: Frame) -> float:
    height = row_height(frame)
    return min(_MAX_THICKNESS, 0.76 * height) if height >= _MIN_HEIGHT_FOR_GAPS else height
