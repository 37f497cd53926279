"""A layer that colours each cell of a table by its value."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.bars import RowLayer, boxes, row_height
from tbdesk.charts.figure import Pick
from tbdesk.charts.palette import PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Raster, Shape
from tbdesk.charts.ticks import round_step
from tbdesk.model.colours import custom_colour_slot
from tbdesk.series.reduction import Floats, Indices

_SLOTS = (PALE, *map(custom_colour_slot, ("#f7e3a1", "#f9c85f", "#f59b3a", "#e8642c", "#d3352f", "#ad1457")))
_MIN_SIZE_FOR_GAPS = 7


class HeatMapLayer(RowLayer):
    """Rows and columns are numbered from 1. If several cells share a pixel, the largest value is drawn."""

    def __init__(
        self,
        names: Sequence[str],
        values: Floats,
        describe: Callable[[int, int], list[tuple[str, str]]],
        min_top: float = 0,
    ) -> None:
        """`values` has a row for each name. Names are keys too. A cell that is NaN stays empty.

        `describe` gives the facts of a cell, from the indices of its row and column. The colours cover the values from
        0 to the largest, or to `min_top` if that is larger, so that noise does not look like a finding.
        """
        super().__init__(len(names))
        self._names = list(names)
        self._describe = describe
        self._column_count = values.shape[1]
        self.x_range = 0.5, max(1, self._column_count) + 0.5
        top = max(min_top, float(np.nanmax(values, initial=0))) or 1.0
        self._step = round_step(top / len(_SLOTS))
        self._band_count = max(2, min(len(_SLOTS), int(np.ceil(top / self._step))))
        bands = (values / self._step).clip(0, self._band_count - 1)
        self._cells = np.nan_to_num(bands + 1).astype(np.uint8)
        # The highest band always has one of the strongest colours.
        self._slots = (PALE, *(_SLOTS[round(at)] for at in np.linspace(len(_SLOTS) - 1, 1, self._band_count - 1)[::-1]))

    @property
    def swatches(self) -> tuple[tuple[str, int], ...]:
        """The legend's entries."""
        edges = [f"{self._step * band:g}" for band in range(1, self._band_count + 1)]
        labels = [f"< {edges[0]}", *(f"{low}–{high}" for low, high in pairwise(edges))]
        return tuple(zip(labels, self._slots, strict=True))

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        if not self._cells.size:
            return
        box = frame.box
        row_edges = frame.y.values(np.linspace(box.top, box.bottom, max(1, round(box.bottom - box.top)) + 1))
        cells = resampled(resampled(self._cells, row_edges).T, frame.columns).T
        yield Raster(box, cells, self._slots)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        row, column = self.row_at(frame, y), round(frame.x.value(x)) - 1
        if row is None or not 0 <= column < self._column_count:
            return None
        return Pick(self._names[row], self._names[row], self._describe(row, column))

    def outline(self, frame: Frame, key: str) -> Shape | None:
        if key not in self._names:
            return None
        middle = frame.y.pixels(np.array([self._names.index(key) + 1.0]))
        ends = np.array([0.5]), np.array([self._column_count + 0.5])
        return boxes(frame, *ends, middle, max(1, row_height(frame) - 4), None)


def resampled(cells: NDArray[np.uint8], edges: Floats, has_gaps: bool = True) -> NDArray[np.uint8]:
    """Returns a row for each pixel. `edges` are the positions of the pixels' edges, as numbers of rows."""
    padded = np.pad(cells, [(1, 1), (0, 0)])
    rows: Indices = np.floor(edges + 0.5).clip(0, len(padded) - 1).astype(np.intp)
    pixels: NDArray[np.uint8] = np.maximum.reduceat(padded[: rows[-1] + 1], rows[:-1])
    if has_gaps and len(edges) >= _MIN_SIZE_FOR_GAPS * (edges[-1] - edges[0]):
        pixels[np.diff(rows) > 0] = 0
    return pixels
