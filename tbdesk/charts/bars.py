"""Layers of horizontal bars in named rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tbdesk.charts.figure import Axis, Pick, Range, Sample
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Boxes, Shape
from tbdesk.series.reduction import Floats

_MAX_THICKNESS = 22


class RowLayer:
    """The base of layers with rows. Hovering uses the figure's `Picker`, not the nearest x."""

    key = label = ""
    slot = 0
    x_range: Range | None = None

    def __init__(self, rows: int) -> None:
        self.size = rows

    def axis(self, label: str, names: Callable[[int], str], room: str = "") -> Axis:
        return Axis(
            label,
            extent=(0.5, max(1, self.size) + 0.5),
            names=lambda row: names(row - 1) if self.size else "",
            room=room,
        )

    def rows_in(self, frame: Frame) -> range:
        first = int(np.clip(frame.y.low - 0.5, 0, self.size))
        end = int(np.clip(np.ceil(frame.y.high - 0.5), 0, self.size))
        return range(first, end)

    def row_at(self, frame: Frame, y: float) -> int | None:
        row = round(frame.y.value(y)) - 1
        return row if 0 <= row < self.size else None

    def y_range(self, within: Range | None) -> Range | None:
        return None

    def y_sample(self, within: Range | None, stride: int) -> Floats:
        return np.empty(0)

    def background(self, frame: Frame) -> Iterator[Shape]:
        return iter(())

    def marks(self, frame: Frame) -> Iterator[Shape]:
        return iter(())

    def nearest(self, x: float, y: float) -> Sample | None:
        return None

    def extremes(self, within: Range) -> list[Sample]:
        return []


def row_height(frame: Frame) -> float:
    return (frame.box.bottom - frame.box.top) / (frame.y.high - frame.y.low)


def boxes(frame: Frame, begins: Floats, ends: Floats, middles: Floats, thickness: float, slot: int | None) -> Boxes:
    """Returns bars that are clipped to the frame and at least one pixel wide. `middles` are in pixels."""
    box = frame.box
    shown = (
        (ends >= frame.x.low)
        & (begins <= frame.x.high)
        & (middles > box.top - thickness / 2)
        & (middles < box.bottom + thickness / 2)
    )
    lefts, rights = (frame.x.pixels(edge[shown].clip(frame.x.low, frame.x.high)) for edge in (begins, ends))
    tops, bottoms = ((middles[shown] + side * thickness / 2).clip(box.top, box.bottom) for side in (-1, 1))
    return Boxes(lefts, tops, np.maximum(rights, lefts + 1), bottoms, slot)


class BarLayer(RowLayer):
    """A group of bars in each row, one for each series. NaN means that the value is unknown."""

    def __init__(
        self,
        names: Sequence[str],
        series: Sequence[tuple[str, int]],
        values: Floats,
        text: Callable[[float], str],
        keys: Sequence[str] = (),
    ) -> None:
        """`values` has a row for each name, and a column for each label and slot of `series`."""
        super().__init__(len(names))
        self._names = names
        self._series = series
        self.bars_per_row = len(series)
        self._values = values
        self._text = text
        self._keys = list(keys or names)
        self.x_range = 0.0, float(np.nan_to_num(values).max(initial=0) * 1.02) or 1.0

    def _thickness(self, frame: Frame) -> float:
        return min(_MAX_THICKNESS, row_height(frame) * 0.76 / len(self._series))

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        middles = frame.y.pixels(np.arange(1.0, self.size + 1))
        thickness = self._thickness(frame)
        for index, (_, slot) in enumerate(self._series):
            shift = (index - (len(self._series) - 1) / 2) * thickness
            yield boxes(frame, np.zeros(self.size), self._values[:, index], middles + shift, thickness * 0.9, slot)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        if (row := self.row_at(frame, y)) is None:
            return None
        values = zip(self._series, self._values[row].tolist(), strict=True)
        facts = [(label, "unknown" if np.isnan(value) else self._text(value)) for (label, _), value in values]
        return Pick(self._keys[row], self._names[row], facts)

    def outline(self, frame: Frame, key: str) -> Shape | None:
        if key not in self._keys:
            return None
        row = self._keys.index(key)
        end = np.nan_to_num(self._values[row]).max(keepdims=True)
        middle = frame.y.pixels(np.array([row + 1.0]))
        return boxes(frame, np.zeros(1), end, middle, self._thickness(frame) * len(self._series), None)
