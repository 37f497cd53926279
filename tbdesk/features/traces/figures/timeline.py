"""The timeline of a trace. Drawing it takes one search for each pixel of each row, however many spans there are."""

import math
import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Axis, Figure, Pick
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.numbers import value_text
from tbdesk.charts.palette import PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import BarLabels, Boxes, Polyline, Raster, Shape
from tbdesk.features.traces.analysis.trace import TimelineRow, Trace
from tbdesk.features.traces.figures.arrows import Point, arrow, labelled_arrow
from tbdesk.features.traces.figures.counter_rows import counter_bars, counter_value
from tbdesk.features.traces.figures.rows import RowLayout, TimelineSource, thread_rows
from tbdesk.features.traces.figures.texts import MS, kernel_name, length_text
from tbdesk.features.traces.model import SpanRole
from tbdesk.model.caching import cached_per_object
from tbdesk.model.colours import custom_colour_slot

TITLE = "Timeline"
_COLOURS = ("#8fc1e8", "#f2c777", "#c3cdf5", "#e3b0cd", "#b9a9ea", "#f0a882", "#ddd6a0", "#b5dff0")
_COMMUNICATION_SLOT = custom_colour_slot("#3cc39a")
"""Green, as in the other charts. No other span is green."""
_SLOTS = (*map(custom_colour_slot, _COLOURS), _COMMUNICATION_SLOT, PALE)
_COMMUNICATION_CELL, _PALE_CELL = len(_SLOTS) - 1, len(_SLOTS)
_RANGE_SLOT = 0
_RANGE_OPACITY = 45
_MIN_ROWS = 8
"""With fewer rows, room is left empty, so that the rows do not become very high."""
_MIN_LABEL_WIDTH = 34
_MIN_LABEL_HEIGHT = 11


class SpanHighlight(NamedTuple):
    matches: Callable[[str], bool] | None = None
    """Whether a name matches the search. Spans with other names are drawn pale."""
    selected: int | None = None
    arrows: tuple[tuple[int, int], ...] = ()
    source: int = 0
    """The index of the layout's source that has the selected span and its arrows."""
    time_range: tuple[float, float] | None = None
    """The selected range, in milliseconds."""


def time_axis(trace: Trace) -> Axis:
    return Axis("Time (ms)", extent=(0, trace.length / MS), is_named_on_screen=True)


def span_details(source: TimelineSource, span: int) -> list[tuple[str, str]]:
    trace = source.trace
    start, end = int(trace.starts[span]), int(trace.ends[span])
    thread = trace.raw.threads[trace.threads[span]]
    details = [] if source.rank is None else [("Rank", str(source.rank))]
    details += [
        ("Start", f"{(start + source.shift) / MS:,.6f}".rstrip("0").removesuffix(".") + " ms"),
        ("Duration", length_text(end - start)),
    ]
    if SpanRole(trace.roles[span]) in trace.host_roles:
        details.append(("Self time", length_text(int(trace.self_times[span]))))
    if (launch := trace.launches[span]) >= 0:
        details.append(("Delay after launch", length_text(max(0, start - int(trace.ends[launch])))))
    if trace.is_communication[span]:
        details.append(("Class", "Communication"))
    category = trace.raw.sites[trace.raw.spans.sites[span]].category
    if category:
        details.append(("Category", category))
    return [*details, ("Thread", f"{thread.process} · {thread.name}")]


@cached_per_object
def _colours(trace: Trace) -> NDArray[np.uint8]:
    """Returns a colour for each name. A name has the same colour in every trace."""
    return np.array([1 + zlib.crc32(name.encode(errors="replace")) % len(_COLOURS) for name in trace.names], np.uint8)


class SpanLayer(LineLayer):
    def __init__(self, layout: RowLayout, highlight: SpanHighlight) -> None:
        super().__init__("", "", PALE, [])
        self.layout = layout
        self._highlight = highlight
        self._colours = [_colours(source.trace) for source in layout.sources]
        if matches := highlight.matches:
            self._colours = [
                np.where([matches(name) for name in source.trace.names], colours, _PALE_CELL).astype(np.uint8)
                for source, colours in zip(layout.sources, self._colours, strict=True)
            ]

    def row_at(self, frame: Frame, y: float) -> int | None:
        number = round(frame.y.value(y)) - 1
        return number if 0 <= number < len(self.layout.rows) and frame.box.top <= y <= frame.box.bottom else None

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        box, rows = frame.box, self.layout.rows
        edges = (frame.columns * MS).clip(-(2.0**62), 2.0**62)
        row_height = frame.y.pixel(1) - frame.y.pixel(0)
        row_gap = 1 if row_height > 5 else 0
        first_row = max(0, math.floor(frame.y.low - 0.5))
        end_row = min(len(rows), math.ceil(frame.y.high - 0.5))
        stride = max(1, math.ceil(1 / row_height))
        for number in range(first_row, end_row, stride):
            row = rows[number]
            middle = frame.y.pixel(number + 1)
            top = max(box.top, middle - row_height / 2 + row_gap)
            bottom = min(box.bottom, middle + row_height * (stride - 0.5))
            if bottom <= top:
                continue
            row_box = Box(box.left, top, box.right, bottom)
            if row.has_rule and number > first_row and row_gap:
                yield _rectangle(Box(box.left, top - 1, box.right, top), PALE)
            if row.counter:
                yield counter_bars(row.counter.samples, edges, self.layout.sources[0].trace.length, row_box, _SLOTS[0])
            elif row.spans:
                yield from self._bars(row.source, row.spans, edges - self.layout.sources[row.source].shift, row_box)

    def _bars(self, source: int, row: TimelineRow, edges: NDArray[np.float64], box: Box) -> Iterator[Shape]:
        """A pixel gets the colour of the span that covers its left edge, or else of the first that starts in it."""
        trace = self.layout.sources[source].trace
        indices = row.ends.searchsorted(np.ceil(edges[:-1]).astype(np.int64))
        nearest = indices.clip(max=len(row.spans) - 1)
        spans = row.spans[nearest]
        is_covered = (indices == nearest) & (row.starts[nearest] < edges[1:])
        # A bar is a run of cells that show the same span, or no span.
        bar_starts = np.flatnonzero(np.diff(np.where(is_covered, nearest, -1), prepend=-2, append=-2))
        bar_lengths = np.diff(bar_starts)
        colours = self._colours[source][trace.name_codes[spans]]
        colours[trace.is_communication[spans] & (colours != _PALE_CELL)] = _COMMUNICATION_CELL
        cells = colours * is_covered
        cells[bar_starts[1:][bar_lengths > 3] - 1] = 0  # This leaves a thin gap between neighbours.
        yield Raster(box, cells[np.newaxis], _SLOTS)
        cell_width = (box.right - box.left) / len(cells)
        labelled = np.flatnonzero((bar_lengths * cell_width >= _MIN_LABEL_WIDTH) & is_covered[bar_starts[:-1]])
        if len(labelled) and box.bottom - box.top >= _MIN_LABEL_HEIGHT:
            yield BarLabels(
                (box.left + bar_starts[labelled] * cell_width).tolist(),
                (box.left + bar_starts[labelled + 1] * cell_width).tolist(),
                (box.top + box.bottom) / 2,
                [_bar_text(trace, span) for span in spans[bar_starts[labelled]].tolist()],
                (colours[bar_starts[labelled]] == _PALE_CELL).tolist(),
            )

    def marks(self, frame: Frame) -> Iterator[Shape]:
        highlight = self._highlight
        if highlight.time_range:
            yield from _range_shapes(frame, highlight.time_range)
        if highlight.selected is not None and (outline := self._outline(frame, highlight.source, highlight.selected)):
            yield outline
        yield from self._arrows(frame)

    def _arrows(self, frame: Frame) -> Iterator[Shape]:
        """Of the arrows with an end out of view, only the first in each direction is drawn, as labels would overlap."""
        hidden: dict[bool, list[tuple[Point, int, int]]] = {True: [], False: []}
        for start, end in self._highlight.arrows:
            start_point, end_point = self._point_of(frame, start), self._point_of(frame, end)
            if start_point and end_point:
                yield from arrow(start_point, end_point, frame.box)
            elif end_point:
                hidden[True].append((end_point, end, start))
            elif start_point:
                hidden[False].append((start_point, start, end))
        for is_incoming, ends in hidden.items():
            if ends:
                point, shown, other = ends[0]
                text = f"{'From' if is_incoming else 'To'} {self._describe_hidden(frame, other, shown)}"
                if more := len({span for _, _, span in ends}) - 1:
                    text += f", and {more:,} more"
                yield from labelled_arrow(point, text, is_incoming, frame.box)

    def _point_of(self, frame: Frame, span: int) -> Point | None:
        """Returns where the visible part of a span starts, or None if no part is visible."""
        box = self._box_of(frame, self._highlight.source, span)
        return box and (box.left, (box.top + box.bottom) / 2)

    def _describe_hidden(self, frame: Frame, span: int, shown: int) -> str:
        trace, _, shift = self.layout.sources[self._highlight.source]
        name = _bar_text(trace, span)
        name = name if len(name) <= 28 else f"{name[:27]}…"
        distance = int(trace.starts[span] - trace.starts[shown])
        when = f"{length_text(abs(distance))} {'earlier' if distance < 0 else 'later'}"
        if trace.ends[span] + shift < frame.x.low * MS or trace.starts[span] + shift > frame.x.high * MS:
            return f"{name}, {when}"
        row = self.layout.row_of(self._highlight.source, span)
        if row is None:
            return f"{name}, in a hidden row"
        return f"{name}, further {'up' if row + 1 < frame.y.low else 'down'}"

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        if (number := self.row_at(frame, y)) is None:
            return None
        drawn = self.layout.rows[number]
        source, row = self.layout.sources[drawn.source], drawn.spans
        trace = source.trace
        time = frame.x.value(x) * MS - source.shift
        if drawn.counter and (value := counter_value(drawn.counter.samples, time)) is not None:
            return Pick("", drawn.counter.name, [("Value", value_text(value, 6)), ("Process", drawn.counter.process)])
        if row is None:
            return None
        tolerance = (frame.x.value(x + 3) - frame.x.value(x)) * MS
        after = int(row.ends.searchsorted(np.int64(min(max(time, -1), trace.length))))
        distance, nearest = min(
            (max(row.starts[index] - time, time - row.ends[index], 0), index)
            for index in (max(0, after - 1), min(after, len(row.spans) - 1))
        )
        if distance > tolerance:
            return None
        span = int(row.spans[nearest])
        key = f"span {span} of {drawn.source}" if drawn.source else f"span {span}"
        return Pick(key, trace.names[trace.name_codes[span]], span_details(source, span))

    def outline(self, frame: Frame, key: str) -> Shape | None:
        place = span_in(key)
        return place and self._outline(frame, *place)

    def _outline(self, frame: Frame, source: int, span: int) -> Shape | None:
        box = self._box_of(frame, source, span)
        return box and _rectangle(box, None)

    def _box_of(self, frame: Frame, source: int, span: int) -> Box | None:
        """Returns the visible part of a span."""
        if source >= len(self.layout.sources):
            return None
        trace, _, shift = self.layout.sources[source]
        if span >= len(trace.starts) or (row := self.layout.row_of(source, span)) is None:
            return None
        box = frame.box
        left, right = (frame.x.pixel((int(times[span]) + shift) / MS) for times in (trace.starts, trace.ends))
        top, bottom = frame.y.pixel(row + 0.6), frame.y.pixel(row + 1.4)
        if right < box.left or left > box.right or bottom < box.top or top > box.bottom:
            return None
        return Box(max(left, box.left), max(top, box.top), min(right, box.right), min(bottom, box.bottom))


def _rectangle(box: Box, slot: int | None) -> Boxes:
    return Boxes(np.array([box.left]), np.array([box.top]), np.array([box.right]), np.array([box.bottom]), slot)


def _bar_text(trace: Trace, span: int) -> str:
    name = trace.names[trace.name_codes[span]]
    return kernel_name(name[:1000]) if trace.roles[span] == SpanRole.KERNEL else name


def _range_shapes(frame: Frame, time_range: tuple[float, float]) -> Iterator[Shape]:
    box = frame.box
    left, right = map(frame.x.pixel, time_range)
    if left < box.right and right > box.left:
        shaded = Box(max(left, box.left), box.top, min(right, box.right), box.bottom)
        yield Raster(shaded, np.full((1, 1), _RANGE_OPACITY, np.uint8), (_RANGE_SLOT,), is_shaded=True)
    for x in (left, right):
        if box.left <= x <= box.right:
            yield Polyline(np.array([x, x]), np.array([box.top, box.bottom]), np.arange(2) < 1, _RANGE_SLOT, False)


def span_in(key: str | None) -> tuple[int, int] | None:
    """Returns the source and the span that a picked key names."""
    match = re.fullmatch("span ([0-9]+)(?: of ([0-9]+))?", key or "")
    return match and (int(match[2] or 0), int(match[1]))


def row_axis(layout: RowLayout, first: int, count: int) -> Axis:
    """Returns an axis for `count` rows. The top row is always labelled, even if its thread starts further up."""
    rows = enumerate(layout.rows[first : first + count], first)
    return Axis(
        "",
        extent=(first + 0.5, first + count + 0.5),
        names=lambda _: "",
        room="M" * 14,
        headings=tuple((number + 1, row.marked_label) for number, row in rows if row.is_first or number == first),
    )


def timeline_figure(trace: Trace, highlight: SpanHighlight, layout: RowLayout | None = None) -> Figure:
    layout = layout or RowLayout([TimelineSource(trace)])
    layer = SpanLayer(layout, highlight)
    has_communication = any(rows.has_communication for rows in thread_rows(trace).values())
    return Figure(
        TITLE,
        time_axis(trace)._replace(extent=(layout.start / MS, layout.end / MS)),
        row_axis(layout, 0, max(len(layout.rows), _MIN_ROWS)),
        (layer,),
        notes=layout.notes,
        picker=layer,
        legend=(),
        has_legend=has_communication,
        swatches=(("Communication", _COMMUNICATION_SLOT),) if has_communication else (),
    )
