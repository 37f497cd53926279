"""The timeline of a trace. Drawing it takes one search for each pixel of each row, however many spans there are."""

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
from tbdesk.model.caching import cached_per_object
from tbdesk.model.colours import custom_colour_slot

TITLE = "Timeline"
MS = 1e6  # The nanoseconds in a millisecond.
_COLOURS = ("#8fc1e8", "#f2c777", "#86d4b8", "#e3b0cd", "#b9a9ea", "#f0a882", "#b7d98b", "#9fd8e0")
_SLOTS = (*map(custom_colour_slot, _COLOURS), PALE)
_MIN_ROWS = 14
_MIN_LABEL_WIDTH = 34
_MIN_LABEL_HEIGHT = 11
_NAMESPACE = re.compile(r"(?:\b\w++|\(anonymous namespace\))::")


class SpanHighlight(NamedTuple):
    matches: NDArray[np.bool_] | None = None
    """Whether each name matches the search. Spans with other names are drawn pale."""
    selected: int | None = None
    arrows: tuple[tuple[int, int], ...] = ()


def time_axis(trace: Trace) -> Axis:
    return Axis("Time (ms)", extent=(0, trace.length / MS), is_named_on_screen=True)


def length_text(nanoseconds: float) -> str:
    for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")):
        if abs(nanoseconds) >= size:
            return f"{value_text(nanoseconds / size, 4)} {unit}"
    return f"{value_text(float(nanoseconds), 4)} ns"


def operator_name(name: str) -> str:
    """Shortens the loader's long name, which would lose the word DataLoader if it were elided in the middle."""
    return "DataLoader" if name.startswith("enumerate(DataLoader)#") else name


def kernel_name(name: str) -> str:
    """Removes the return type and the namespaces, which most kernels share and which would fill the column."""
    return _NAMESPACE.sub("", name.removeprefix("void "))


def span_details(trace: Trace, span: int) -> list[tuple[str, str]]:
    start, end = int(trace.starts[span]), int(trace.ends[span])
    thread = trace.raw.threads[trace.threads[span]]
    details = [
        ("Start", f"{start / MS:,.6f}".rstrip("0").removesuffix(".") + " ms"),
        ("Duration", length_text(end - start)),
        ("Self time", length_text(int(trace.self_times[span]))),
    ]
    if (launch := trace.launches[span]) >= 0:
        details.append(("Delay after launch", length_text(max(0, start - int(trace.ends[launch])))))
    category = trace.raw.sites[trace.raw.spans.sites[span]].category
    if category:
        details.append(("Category", category))
    return [*details, ("Thread", f"{thread.process} · {thread.name}")]


@cached_per_object
def _colours(trace: Trace) -> NDArray[np.uint8]:
    """Returns a colour for each name. A name has the same colour in every trace."""
    return np.array([1 + zlib.crc32(name.encode(errors="replace")) % len(_COLOURS) for name in trace.names], np.uint8)


class _SpanLayer(LineLayer):
    def __init__(self, trace: Trace, highlight: SpanHighlight) -> None:
        super().__init__("", "", PALE, [])
        self._trace = trace
        self._highlight = highlight
        self._colours = _colours(trace)
        if highlight.matches is not None:
            self._colours = np.where(highlight.matches, self._colours, len(_SLOTS)).astype(np.uint8)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        """A pixel gets the colour of the span that covers its left edge, or else of the first that starts in it."""
        trace, box = self._trace, frame.box
        edges = (frame.columns * MS).clip(-(2.0**62), 2.0**62)
        edge_times = np.ceil(edges).astype(np.int64)
        row_height = frame.y.pixel(1) - frame.y.pixel(0)
        row_gap = 1 if row_height > 5 else 0
        cell_width = (box.right - box.left) / (len(edges) - 1)
        first_row = max(0, math.floor(frame.y.low - 0.5))
        end_row = min(len(trace.rows), math.ceil(frame.y.high - 0.5))
        stride = max(1, math.ceil(1 / row_height))
        for number in range(first_row, end_row, stride):
            row = trace.rows[number]
            middle = frame.y.pixel(number + 1)
            top = max(box.top, middle - row_height / 2 + row_gap)
            bottom = min(box.bottom, middle + row_height * (stride - 0.5))
            if not len(row.spans) or bottom <= top:
                continue
            indices = row.ends.searchsorted(edge_times[:-1])
            nearest = indices.clip(max=len(row.spans) - 1)
            spans = row.spans[nearest]
            is_covered = (indices == nearest) & (row.starts[nearest] < edges[1:])
            # A bar is a run of cells that show the same span, or no span.
            bar_starts = np.flatnonzero(np.diff(np.where(is_covered, nearest, -1), prepend=-2, append=-2))
            bar_lengths = np.diff(bar_starts)
            cells = self._colours[trace.name_codes[spans]] * is_covered
            cells[bar_starts[1:][bar_lengths > 3] - 1] = 0  # This leaves a thin gap between neighbours.
            yield Raster(Box(box.left, top, box.right, bottom), cells[np.newaxis], _SLOTS)
            if bottom - top < _MIN_LABEL_HEIGHT:
                continue
            labelled = np.flatnonzero((bar_lengths * cell_width >= _MIN_LABEL_WIDTH) & is_covered[bar_starts[:-1]])
            if len(labelled):
                codes = trace.name_codes[spans[bar_starts[labelled]]]
                yield BarLabels(
                    (box.left + bar_starts[labelled] * cell_width).tolist(),
                    (box.left + bar_starts[labelled + 1] * cell_width).tolist(),
                    (top + bottom) / 2,
                    [trace.names[code] for code in codes],
                    (self._colours[codes] == len(_SLOTS)).tolist(),
                )

    def marks(self, frame: Frame) -> Iterator[Shape]:
        trace = self._trace
        for pair in self._highlight.arrows:
            x = frame.x.pixels(trace.starts[list(pair)] / MS)
            y = frame.y.pixels(trace.row_of[list(pair)] + 1.0)
            angle = math.atan2(y[0] - y[1], x[0] - x[1])
            head_angles = np.array([angle - 0.4, angle + 0.4])
            head_x, head_y = x[1] + 9 * np.cos(head_angles), y[1] + 9 * np.sin(head_angles)
            line = clip_line(
                np.r_[x, head_x[0], x[1], head_x[1]], np.r_[y, head_y[0], y[1], head_y[1]], np.arange(5) < 4, frame.box
            )
            if len(line[0]) > 1:
                yield Polyline(*line, ALARM, faint=False)
        selected = self._highlight.selected
        if selected is not None and (outline := self.outline(frame, f"span {selected}")):
            yield outline

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        trace = self._trace
        number = round(frame.y.value(y)) - 1
        if not 0 <= number < len(trace.rows) or not len(trace.rows[number].spans):
            return None
        row = trace.rows[number]
        time = frame.x.value(x) * MS
        tolerance = (frame.x.value(x + 3) - frame.x.value(x)) * MS
        after = int(row.ends.searchsorted(np.int64(min(max(time, -1), trace.length))))
        distance, nearest = min(
            (max(row.starts[index] - time, time - row.ends[index], 0), index)
            for index in (max(0, after - 1), min(after, len(row.spans) - 1))
        )
        if distance <= tolerance:
            span = int(row.spans[nearest])
            return Pick(f"span {span}", trace.names[trace.name_codes[span]], span_details(trace, span))
        return None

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
    return int(key.removeprefix("span ")) if key and key.startswith("span ") else None


def timeline_figure(trace: Trace, highlight: SpanHighlight) -> Figure:
    headings = []
    threads = trace.raw.threads
    for number, row in enumerate(trace.rows):
        if not len(row.spans) and (not number or threads[trace.rows[number - 1].thread].pid != threads[row.thread].pid):
            headings.append((number + 1, f"{threads[row.thread].process}:"))
        elif trace.rows[number - 1].thread != row.thread or not len(trace.rows[number - 1].spans):
            headings.append((number + 1, threads[row.thread].name))
    rows = Axis(
        "",
        extent=(0.5, max(len(trace.rows), _MIN_ROWS) + 0.5),
        names=lambda _: "",
        room="M" * 14,
        headings=tuple(headings),
    )
    layer = _SpanLayer(trace, highlight)
    return Figure(TITLE, time_axis(trace), rows, (layer,), picker=layer, legend=())
