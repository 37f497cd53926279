"""The heat map of a family."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.bars import RowLayer, boxes, row_height
from tbdesk.charts.board import Board, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Pick, Unit
from tbdesk.charts.heat_map import resampled
from tbdesk.charts.numbers import value_text
from tbdesk.charts.palette import DARK_GREY, PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Markers, Raster, Shape, Symbol
from tbdesk.features.layers.options import RowOrder
from tbdesk.features.layers.reading import FamilyMap, PeakTable
from tbdesk.features.layers.wording import anomaly_rank, in_order_of_anomaly, layers_verdict, what_happened
from tbdesk.model.colours import custom_colour_slot
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

_RATIO_EDGES = np.array([0.1, 0.5, 2, 5, 20, 100])
_BANDS = (
    ("< 0.1×", custom_colour_slot("#4a94d0")),
    ("0.1–0.5×", custom_colour_slot("#9cc7e8")),
    ("Usual", PALE),
    ("2–5×", custom_colour_slot("#f7d878")),
    ("5–20×", custom_colour_slot("#f5a33a")),
    ("20–100×", custom_colour_slot("#e8642c")),
    ("> 100×", custom_colour_slot("#c2262e")),
    ("NaN or ∞", custom_colour_slot("#6f2dbd")),
)
_PRIORITIES = np.array([3, 2, 1, 4, 5, 6, 7, 8], np.uint8)
"""For each band. Where cells share a pixel, the highest is drawn."""
_SLOTS = tuple(_BANDS[band][1] for band in _PRIORITIES.argsort())


def cell_colours(peaks: Floats, usual: float) -> NDArray[np.uint8]:
    with np.errstate(all="ignore"):
        ratios = peaks / usual if usual else np.ones(len(peaks))
    bands = np.where(np.isinf(peaks), len(_BANDS) - 1, _RATIO_EDGES.searchsorted(ratios, "right"))
    return np.where(np.isnan(peaks), 0, _PRIORITIES[bands]).astype(np.uint8)


class FamilyLayer(RowLayer):
    def __init__(self, found: FamilyMap, order: list[int], cells: list[NDArray[np.uint8]]) -> None:
        """`order` has the index of each drawn row. `cells` has the colours of the whole map, and of its detail."""
        super().__init__(len(order))
        self._found, self._order, self._cells = found, order, cells
        self.tags = [found.rows[index].tag for index in order]
        self.x_range = found.step_range
        self._first = in_order_of_anomaly(found)[:1]

    def _table_for(self, frame: Frame) -> tuple[PeakTable, NDArray[np.uint8]]:
        if detail := self._found.detail:
            (low, high), (first, last) = detail.columns.step_range, self._found.step_range
            if low <= max(first, frame.x.low) and min(last, frame.x.high) <= high:
                return detail, self._cells[1]
        return self._found.whole, self._cells[0]

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        box = frame.box
        (columns, _), cells = self._table_for(frame)
        row_edges = frame.y.values(np.linspace(box.top, box.bottom, max(1, round(box.bottom - box.top)) + 1))
        column_edges = frame.columns / columns.width - columns.first + 0.5
        yield Raster(box, resampled(resampled(cells, row_edges).T, column_edges, has_gaps=False).T, _SLOTS)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        for tag, anomaly in self._first:
            x = frame.x.pixels(np.array([float(anomaly.step)]))
            y = frame.y.pixels(np.array([self.tags.index(tag) + 1.0]))
            if frame.box.contains(x, y).all():
                yield Markers(x - 9, y, Symbol.ONWARD, DARK_GREY)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        (columns, peaks), _ = self._table_for(frame)
        x = min(x, frame.box.right - 0.5)  # The End key puts the pointer on the edge, just after the last cell.
        place, column = self.row_at(frame, y), int(columns.at(frame.x.value(x)))
        if place is None or not 0 <= column < columns.size:
            return None
        row, peak = self._found.rows[self._order[place]], peaks.item(self._order[place], column)
        step = columns.step_of(column)
        is_one_step = columns.width == 1
        facts = [("Step", f"{step:,}") if is_one_step else ("Steps", f"{step:,} to {step + columns.width - 1:,}")]
        if math.isfinite(peak):
            facts.append(("Magnitude" if is_one_step else "Largest magnitude", value_text(peak, 4)))
            if row.usual:
                facts.append(("Times the usual level", value_text(peak / row.usual, 3)))
        else:
            facts.append(("Value", "none" if math.isnan(peak) else "NaN or ∞"))
        facts.append(("Usual level (median)", value_text(row.usual, 4)))
        if row.anomaly:
            facts.append(("First anomaly", f"{what_happened(row.anomaly)} at step {row.anomaly.step:,}"))
        return Pick(row.tag, row.tag, facts, step)

    def outline(self, frame: Frame, key: str) -> Shape | None:
        if key not in self.tags:
            return None
        middle = frame.y.pixels(np.array([self.tags.index(key) + 1.0]))
        low, high = np.array(self._found.step_range).reshape(2, 1)
        return boxes(frame, low, high, middle, max(1, row_height(frame) - 4), None)


def layers_board(found: FamilyMap, run_label: str, order: RowOrder) -> Board:
    if not found.rows:
        return Board(empty_message=" ".join(found.notes) or f"{found.family.name} has no values.")
    title = f"{found.family.name} in {run_label}"
    section = Section("", {title: partial(_figure, found, title, order)}, SectionLayout(1, 220, 4000))
    return Board([section], verdict=" ".join(layers_verdict(found)), timeline=title)


def _figure(found: FamilyMap, title: str, row_order: RowOrder, view: ChartView) -> Pausable[Figure]:
    order = list(range(len(found.rows)))
    if row_order is RowOrder.ANOMALY:
        order.sort(key=lambda index: anomaly_rank(found.rows[index]))
    cells = []
    for table in filter(None, (found.whole, found.detail)):
        cells.append(np.empty(table.peaks.shape, np.uint8))
        for place, index in enumerate(order):
            cells[-1][place] = cell_colours(table.peaks[index], found.rows[index].usual)
            yield
    layer = FamilyLayer(found, order, cells)
    measure = "root mean square" if found.family.is_histograms else "magnitude"
    captions = [f"Colour shows the largest {measure} in a cell, as a multiple of the row’s median"]
    if any(row.anomaly for row in found.rows):
        captions.append("The triangle points at the first anomaly")
    return Figure(
        title,
        Axis("Step", Unit.COUNT, extent=layer.x_range, is_named_on_screen=True),
        layer.axis("", lambda row: found.family.row_name(layer.tags[row])),
        (layer,),
        notes=found.notes,
        captions=tuple(captions),
        mark_captions=tuple(captions[1:]),
        has_legend=True,
        picker=layer,
        swatches=_BANDS,
    )
