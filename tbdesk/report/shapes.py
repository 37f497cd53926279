"""Records what any layer draws, so that a report needs no code for each kind of chart.

A layer is drawn once into a large frame. Positions are stored as fractions of that frame, so the browser can zoom.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.figure import Layer, Picker
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import (
    Area,
    BarCaption,
    BarLabels,
    Boxes,
    LineLabels,
    Markers,
    Polyline,
    Raster,
    Shading,
    Shape,
)
from tbdesk.model.pausing import Pausable
from tbdesk.report.packing import ChartPacker
from tbdesk.series.reduction import Floats

_MAX_FACTS = 12
_MAX_FACT_LENGTH = 300
_CELLS_IN_A_ROW = 80
_PLACES_TO_PICK = (0.5, 0.25, 0.75)


class _PickTarget(NamedTuple):
    """The items of one shape that the reader can hover over."""

    layer: Layer
    shape: dict[str, Any]
    x: Floats
    y: Floats
    sizes: Floats
    """The largest items get their details first."""


class ShapeRecorder:
    def __init__(self, packer: ChartPacker, style_of: Callable[[int], int], cell_picker: Picker | None) -> None:
        """`cell_picker` is the picker of a chart whose bitmaps have cells with details, such as a heat map."""
        self._packer, self._style_of, self._cell_picker = packer, style_of, cell_picker
        self._targets: list[_PickTarget] = []
        self.items = 0
        """The number of bars, points and labels so far."""
        self.items_without_details = 0

    def record(self, layer: Layer, shapes: Iterable[Shape], frame: Frame) -> Pausable[list[dict[str, Any]]]:
        """Boxes of one colour that follow each other become one shape."""
        recorded: list[dict[str, Any]] = []
        boxes: dict[int | None, list[Boxes]] = {}
        labels: list[BarLabels] = []
        for shape in shapes:
            if isinstance(shape, Boxes):
                boxes.setdefault(shape.slot, []).append(shape)
            elif isinstance(shape, Raster):
                for part in boxes_of(shape):
                    if self._cell_picker:
                        part = yield from _split_into_cells(part, self._cell_picker, frame)
                    boxes.setdefault(part.slot, []).append(part)
            elif isinstance(shape, BarLabels):
                labels.append(shape)
            elif np.size(shape.y if isinstance(shape, LineLabels) else shape[0]):
                recorded.append(self._other(layer, shape, frame))
            yield
        below = [self._boxes(layer, parts, frame) for parts in boxes.values() if any(len(one.lefts) for one in parts)]
        return [*below, *recorded, *([self._bar_labels(labels, frame)] if labels else [])]

    def _positions(self, frame: Frame, x: dict[str, Floats], y: dict[str, Floats]) -> dict[str, int]:
        self.items += len(next(iter(y.values() or x.values())))
        return {
            name: self._packer.fractions((pixels - scale.start) / (scale.end - scale.start))
            for scale, arrays in ((frame.x, x), (frame.y, y))
            for name, pixels in arrays.items()
        }

    def _boxes(self, layer: Layer, parts: list[Boxes], frame: Frame) -> dict[str, Any]:
        lefts, tops, rights, bottoms = np.concatenate([part[:4] for part in parts], axis=1)
        slot = parts[0].slot
        shape = {
            "kind": "boxes",
            "style": None if slot is None else self._style_of(slot),
            "arrays": self._positions(frame, {"lefts": lefts, "rights": rights}, {"tops": tops, "bottoms": bottoms}),
        }
        sizes = np.maximum(rights - lefts, 0) * np.sqrt(abs(bottoms - tops))
        self._targets.append(_PickTarget(layer, shape, (lefts + rights) / 2, (tops + bottoms) / 2, sizes))
        return shape

    def _bar_labels(self, labels: list[BarLabels], frame: Frame) -> dict[str, Any]:
        x = {
            "lefts": np.concatenate([row.lefts for row in labels]),
            "rights": np.concatenate([row.rights for row in labels]),
        }
        arrays = self._positions(frame, x, {"y": np.concatenate([np.full(len(row.texts), row.y) for row in labels])})
        arrays["texts"] = self._texts(text for row in labels for text in row.texts)
        arrays["onPale"] = self._packer.array(np.concatenate([row.on_pale for row in labels]))
        return {"kind": "barLabels", "arrays": arrays}

    def _texts(self, texts: Iterable[str]) -> int:
        return self._packer.array(np.array([self._packer.text(text[:_MAX_FACT_LENGTH]) for text in texts]))

    def _other(self, layer: Layer, shape: Shape, frame: Frame) -> dict[str, Any]:
        recorded: dict[str, Any]
        match shape:
            case Polyline(x, y, joined, slot, faint):
                arrays = self._positions(frame, {"x": x}, {"y": y}) | {"joined": self._packer.array(joined)}
                recorded = {"kind": "polyline", "style": self._style_of(slot), "faint": faint, "arrays": arrays}
                if layer.key and len(x) > 1:
                    shares = np.array(_PLACES_TO_PICK)
                    places = (edge[-2] + (edge[-1] - edge[-2]) * shares for edge in (x, y))
                    self._targets.append(_PickTarget(layer, recorded, next(places), next(places), shares + np.inf))
            case Markers(x, y, symbol, slot, faint):
                arrays = self._positions(frame, {"x": x}, {"y": y})
                recorded = {"kind": "markers", "style": self._style_of(slot), "faint": faint, "arrays": arrays}
                recorded["symbol"] = symbol.name
                self._targets.append(_PickTarget(layer, recorded, x, y, np.full(len(x), np.inf)))
            case Area(x, lower, upper, slot, faint, strength):
                arrays = self._positions(frame, {"x": x}, {"lower": lower, "upper": upper})
                recorded = {"kind": "area", "style": self._style_of(slot), "faint": faint, "arrays": arrays}
                recorded["strength"] = strength
            case Shading(lefts, rights, _, _, strengths):
                arrays = self._positions(frame, {"lefts": lefts, "rights": rights}, {})
                recorded = {"kind": "shading", "arrays": arrays | {"strengths": self._packer.array(strengths)}}
            case LineLabels(x, y, texts, width):
                arrays = self._positions(frame, {"x": np.array([x, x - width])}, {"y": y})
                recorded = {"kind": "lineLabels", "arrays": arrays | {"texts": self._texts(texts)}}
            case BarCaption(_, end, _, middle, text, is_faint):
                arrays = self._positions(frame, {"x": np.array([end])}, {"y": np.array([middle])})
                recorded = {"kind": "barCaption", "arrays": arrays, "text": self._packer.text(text), "faint": is_faint}
            case _:
                raise TypeError(f"a report cannot show a {type(shape).__name__}")
        return recorded

    def add_details(self, picker: Picker, frame: Frame, limit: int) -> Pausable[list[list[int]]]:
        """Asks the picker about at most `limit` items. Returns the title and the facts of each, as numbers of texts."""
        sizes = np.concatenate([np.empty(0), *(target.sizes for target in self._targets)])
        is_chosen = np.zeros(len(sizes), np.bool_)
        is_chosen[np.argsort(-sizes, kind="stable")[:limit]] = True
        self.items_without_details = max(0, len(sizes) - limit)
        details: dict[tuple[int, ...], int] = {}
        start = 0
        for layer, shape, x, y, _ in self._targets:
            numbers = np.full(len(x), -1)
            for index in np.flatnonzero(is_chosen[start : start + len(x)]).tolist():
                pick = picker.pick(frame, x.item(index), y.item(index))
                if pick and (shape["kind"] == "boxes" or layer.key in ("", pick.key)):
                    texts = (pick.title, *(text for fact in pick.facts[:_MAX_FACTS] for text in fact))
                    entry = tuple(self._packer.text(text[:_MAX_FACT_LENGTH]) for text in texts)
                    numbers[index] = details.setdefault(entry, len(details))
                yield
            start += len(x)
            if (numbers >= 0).any():
                is_line = shape["kind"] == "polyline"
                shape["arrays"]["details"] = self._packer.array(numbers.max(keepdims=True) if is_line else numbers)
        return [list(entry) for entry in details]


def boxes_of(raster: Raster) -> Iterator[Boxes]:
    """Turns a bitmap into boxes, in the order of its colours. Equal neighbours share a box."""
    cells, box = raster.cells, raster.box
    if raster.is_shaded or not cells.size:  # Only a selection in the window is shaded.
        return
    height, width = cells.shape
    first_rows = np.flatnonzero(np.r_[True, (cells[1:] != cells[:-1]).any(axis=1)])
    bands = np.pad(cells[first_rows], [(0, 0), (1, 1)])
    rows, columns = np.nonzero(bands[:, 1:] != bands[:, :-1])
    colours: NDArray[np.uint8] = bands[rows, columns + 1]
    row_edges = box.top + np.r_[first_rows, height] * (box.bottom - box.top) / height
    x = box.left + columns * (box.right - box.left) / width
    for number, slot in enumerate(raster.slots, 1):
        starts = np.flatnonzero(colours == number)
        yield Boxes(x[starts], row_edges[rows[starts]], x[starts + 1], row_edges[rows[starts] + 1], slot)


def _split_into_cells(boxes: Boxes, picker: Picker, frame: Frame) -> Pausable[Boxes]:
    """A box shows the details of its middle. So a wide one is cut into pieces if its ends have different details."""
    counts = np.ceil((boxes.rights - boxes.lefts) * _CELLS_IN_A_ROW / (frame.x.end - frame.x.start)).astype(np.intp)
    for index in np.flatnonzero(counts > 1).tolist():
        y = (boxes.tops.item(index) + boxes.bottoms.item(index)) / 2
        left, right = boxes.lefts.item(index) + 1, boxes.rights.item(index) - 1
        if picker.pick(frame, left, y) == picker.pick(frame, right, y):
            counts[index] = 1
        yield
    owners = np.arange(len(counts)).repeat(counts)
    numbers = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    widths = ((boxes.rights - boxes.lefts) / counts)[owners]
    lefts = boxes.lefts[owners] + numbers * widths
    return Boxes(lefts, boxes.tops[owners], lefts + widths, boxes.bottoms[owners], boxes.slot)
