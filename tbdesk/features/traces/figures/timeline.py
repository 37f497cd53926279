"""The timeline of a trace. A frame costs a search for each pixel of each row, however many spans there are."""

import math
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box, clip_line
from tbdesk.charts.figure import Axis, Figure, Pick
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.numbers import value_text
from tbdesk.charts.palette import ALARM, PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import BarLabels, Boxes, Polyline, Raster, Shape
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.model.caching import once_for_each
from tbdesk.model.colours import slot_of

TITLE, MS = "Timeline", 1e6
_COLOURS = ("#8fc1e8", "#f2c777", "#86d4b8", "#e3b0cd", "#b9a9ea", "#f0a882", "#b7d98b", "#9fd8e0")
_SLOTS = (*map(slot_of, _COLOURS), PALE)
_LEAST_ROWS, _NARROWEST_LABEL, _LOWEST_LABEL = 14, 34, 11
_NAMESPACE = re.compile(r"(?:\b\w++|\(anonymous namespace\))::")


class SpanHighlight(NamedTuple):
    matches: NDArray[np.bool_] | None = None
    """By name. The rest are pale."""
    selected: int | None = None
    arrows: tuple[tuple[int, int], ...] = ()


def time_axis(trace: Trace) -> Axis:
    return Axis("Time (ms)", extent=(0, trace.length / MS), is_named_on_screen=True)


def length_text(nanoseconds: float) -> str:
    size, unit = next(
        (size, unit)
        for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns"))
        if abs(nanoseconds) >= size or size == 1
    )
    return f"{value_text(nanoseconds / size, 4)} {unit}"


def operator_name(name: str) -> str:
    """Cut in the middle, the loader's own would lose the word that says what it is."""
    return "DataLoader" if name.startswith("enumerate(DataLoader)#") else name


def kernel_name(name: str) -> str:
    """Without its return type and namespaces, which most have in common and which would fill a column."""
    return _NAMESPACE.sub("", name.removeprefix("void "))


def facts_of(trace: Trace, span: int) -> list[tuple[str, str]]:
    start, end, thread = int(trace.starts[span]), int(trace.ends[span]), trace.raw.threads[trace.threads[span]]
    facts = [
        ("Start", f"{start / MS:,.6f}".rstrip("0").removesuffix(".") + " ms"),
        ("Duration", length_text(end - start)),
        ("Self time", length_text(int(trace.selfs[span]))),
    ]
    if (launch := trace.launches[span]) >= 0:
        facts.append(("After its launch", length_text(max(0, start - int(trace.ends[launch])))))
    category = trace.raw.sites[trace.raw.spans.sites[span]].category
    return [*facts, *[("Category", category)] * bool(category), ("Thread", f"{thread.process} · {thread.name}")]


@once_for_each
def _colours(trace: Trace) -> NDArray[np.uint8]:
    """By name, and the same in every trace."""
    return np.array([1 + zlib.crc32(name.encode(errors="replace")) % len(_COLOURS) for name in trace.names], np.uint8)


class _SpanLayer(LineLayer):
    def __init__(self, trace: Trace, emphasis: SpanHighlight) -> None:
        super().__init__("", "", PALE, [])
        self._trace, self._emphasis, colours = trace, emphasis, _colours(trace)
        self._colours = (
            colours if emphasis.matches is None else np.where(emphasis.matches, colours, len(_SLOTS)).astype(np.uint8)
        )

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        """A pixel has the colour of the span that holds its left edge, or else of the first to begin in it."""
        trace, box, edges = self._trace, frame.box, (frame.columns * MS).clip(-(2.0**62), 2.0**62)
        moments, height = np.ceil(edges).astype(np.int64), frame.y.pixel(1) - frame.y.pixel(0)
        first, end = max(0, math.floor(frame.y.low - 0.5)), min(len(trace.rows), math.ceil(frame.y.high - 0.5))
        stride, width = max(1, math.ceil(1 / height)), (box.right - box.left) / (len(edges) - 1)
        for number in range(first, end, stride):
            row, middle = trace.rows[number], frame.y.pixel(number + 1)
            top, bottom = (
                max(box.top, middle - height / 2 + (height > 5)),
                min(box.bottom, middle + height * (stride - 0.5)),
            )
            if not len(row.spans) or bottom <= top:
                continue
            places = row.ends.searchsorted(moments[:-1])
            spans = row.spans[near := places.clip(max=len(row.spans) - 1)]
            is_there = (places == near) & (row.starts[near] < edges[1:])
            heads = np.flatnonzero(np.diff(np.where(is_there, near, -1), prepend=-2, append=-2))
            lengths, cells = np.diff(heads), self._colours[trace.name_codes[spans]] * is_there
            cells[heads[1:][lengths > 3] - 1] = 0  # A hairline between neighbours.
            yield Raster(Box(box.left, top, box.right, bottom), cells[np.newaxis], _SLOTS)
            if bottom - top >= _LOWEST_LABEL and len(
                wide := np.flatnonzero((lengths * width >= _NARROWEST_LABEL) & is_there[heads[:-1]])
            ):
                codes = trace.name_codes[spans[heads[wide]]]
                yield BarLabels(
                    (box.left + heads[wide] * width).tolist(),
                    (box.left + heads[wide + 1] * width).tolist(),
                    (top + bottom) / 2,
                    [trace.names[code] for code in codes],
                    (self._colours[codes] == len(_SLOTS)).tolist(),
                )

    def marks(self, frame: Frame) -> Iterator[Shape]:
        trace = self._trace
        for pair in self._emphasis.arrows:
            x, y = frame.x.pixels(trace.starts[list(pair)] / MS), frame.y.pixels(trace.row_of[list(pair)] + 1.0)
            turn = math.atan2(y[0] - y[1], x[0] - x[1])
            barbs = np.array([turn - 0.4, turn + 0.4])
            across, down = x[1] + 9 * np.cos(barbs), y[1] + 9 * np.sin(barbs)
            line = clip_line(
                np.r_[x, across[0], x[1], across[1]], np.r_[y, down[0], y[1], down[1]], np.arange(5) < 4, frame.box
            )
            yield from [Polyline(*line, ALARM, faint=False)] * (len(line[0]) > 1)
        if self._emphasis.selected is not None and (outline := self.outline(frame, f"span {self._emphasis.selected}")):
            yield outline

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        trace, number = self._trace, round(frame.y.value(y)) - 1
        if not 0 <= number < len(trace.rows) or not len((row := trace.rows[number]).spans):
            return None
        moment, reach = frame.x.value(x) * MS, (frame.x.value(x + 3) - frame.x.value(x)) * MS
        at = int(row.ends.searchsorted(np.int64(min(max(moment, -1), trace.length))))
        gap, at = min(
            (max(row.starts[one] - moment, moment - row.ends[one], 0), one)
            for one in (max(0, at - 1), min(at, len(row.spans) - 1))
        )
        span = int(row.spans[at])
        return (
            Pick(f"span {span}", trace.names[trace.name_codes[span]], facts_of(trace, span)) if gap <= reach else None
        )

    def outline(self, frame: Frame, key: str) -> Shape | None:
        if (span := span_in(key)) is None or span >= len(self._trace.starts):
            return None
        trace, box = self._trace, frame.box
        x = frame.x.pixels(np.array([trace.starts[span], trace.ends[span]]) / MS)
        y = frame.y.pixels(trace.row_of[span] + np.array([0.6, 1.4]))
        if x[1] < box.left or x[0] > box.right or y[1] < box.top or y[0] > box.bottom:
            return None
        x, y = x.clip(box.left, box.right), y.clip(box.top, box.bottom)
        return Boxes(x[:1], y[:1], x[1:], y[1:], None)


def span_in(key: str | None) -> int | None:
    return int(key[5:]) if key and key.startswith("span ") else None


def timeline_figure(trace: Trace, emphasis: SpanHighlight) -> Figure:
    headings, threads = [], trace.raw.threads
    for number, row in enumerate(trace.rows):
        if not len(row.spans) and (not number or threads[trace.rows[number - 1].thread].pid != threads[row.thread].pid):
            headings.append((number + 1, f"{threads[row.thread].process}:"))
        elif trace.rows[number - 1].thread != row.thread or not len(trace.rows[number - 1].spans):
            headings.append((number + 1, threads[row.thread].name))
    rows = Axis(
        "",
        extent=(0.5, max(len(trace.rows), _LEAST_ROWS) + 0.5),
        names=lambda _: "",
        room="M" * 14,
        headings=tuple(headings),
    )
    layer = _SpanLayer(trace, emphasis)
    return Figure(TITLE, time_axis(trace), rows, (layer,), picker=layer, legend=())
