"""A stacked bar for each day, week or month."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tbdesk.charts.figure import Pick, Range
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Boxes, Shape
from tbdesk.series.reduction import Floats

_GAP = 0.12  # A fraction of a period, on each side of its bar.
_MIN_WIDTH_FOR_GAPS = 4
_MAX_WIDTH = 120
_BARS_PER_SHAPE = 500


class PeriodBarLayer(LineLayer):
    def __init__(
        self,
        edges: Floats,
        labels: Sequence[str],
        parts: Sequence[tuple[str, int]],
        values: Floats,
        text: Callable[[float], str],
    ) -> None:
        """`values` has a row for each of the periods' `labels`, and a column for each label and slot of `parts`."""
        super().__init__("", "", 0, [])
        self._edges, self._labels, self._parts, self._values, self._text = edges, labels, parts, values, text
        self._levels = np.pad(values, [(0, 0), (1, 0)]).cumsum(axis=1)
        self.size = len(labels)
        self.x_range = float(edges[0]), float(edges[-1])

    def _between(self, low: float, high: float) -> range:
        first, end = self._edges.searchsorted(low, "right") - 1, self._edges.searchsorted(high)
        return range(max(0, int(first)), min(self.size, int(end)))

    def y_range(self, within: Range | None) -> Range | None:
        shown = self._between(*within) if within else range(self.size)
        return 0.0, float(self._levels[shown.start : shown.stop, -1].max(initial=0))

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        box, shown = frame.box, self._between(frame.x.low, frame.x.high)
        for start in shown[::_BARS_PER_SHAPE]:
            stop = min(start + _BARS_PER_SHAPE, shown.stop)
            edges = frame.x.pixels(self._edges[start : stop + 1])
            widths = np.diff(edges)
            gaps = np.where(widths < _MIN_WIDTH_FOR_GAPS, 0, np.maximum(widths * _GAP, (widths - _MAX_WIDTH) / 2))
            lefts, rights = (edges[:-1] + gaps).clip(box.left, box.right), (edges[1:] - gaps).clip(box.left, box.right)
            heights = frame.y.pixels(np.maximum(self._levels[start:stop], 1e-300)).clip(box.top, box.bottom)
            for part, (_, slot) in enumerate(self._parts):
                bottoms, tops = heights[:, part], heights[:, part + 1]
                drawn = (tops < bottoms) & (lefts < rights)
                yield Boxes(lefts[drawn], tops[drawn], np.maximum(rights, lefts + 1)[drawn], bottoms[drawn], slot)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        period = int(self._edges.searchsorted(frame.x.value(x), "right")) - 1
        if not 0 <= period < self.size:
            return None
        values = zip(self._parts, self._values[period].tolist(), strict=True)
        facts = [(label, self._text(value)) for (label, _), value in values if value]
        total = ("Total", self._text(float(self._levels[period, -1])))
        return Pick(self._labels[period], self._labels[period], [total, *reversed(facts)])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None
