"""One policy's timeline: a row for each job, grey while it waits and coloured while it runs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.bars import RowLayer, boxes, row_height
from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Pick, Range
from tbdesk.charts.palette import HUES, PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Markers, Raster, Shape, Symbol
from tbdesk.features.jobs.analysis.columns import fields_of, title_of
from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.figures.colours import JobColours
from tbdesk.features.jobs.figures.fields import field_text, identity_of, job_key
from tbdesk.features.jobs.options import JobField
from tbdesk.series.reduction import Floats, Indices

_MAX_THICKNESS = 20
_MAX_FACTS = 20
_MAX_BARS = 1500
_MAX_ROWS_WITH_FIXED_RANGE = 200
_JOBS_PER_BAND, _LINES_PER_BAND = 100_000, 48
_PICK_RADIUS = 4  # Pixels.


class TimelineLayer(RowLayer):
    def __init__(self, schedule: Schedule, colours: JobColours) -> None:
        super().__init__(len(schedule.rows))
        self._schedule, self._colours = schedule, colours
        self._waited = np.minimum(schedule.waited_until, schedule.now)
        self._ran = np.where(np.isnan(schedule.start), np.nan, np.minimum(schedule.ran_until, schedule.now))
        self._first = np.fmin(np.fmin(schedule.submit, schedule.start), schedule.end)
        self._last = np.fmax(np.fmax(self._waited, self._ran), self._first)
        self.x_range = schedule.span

    def span_of(self, index: int) -> Range:
        return float(self._first[index]), float(self._last[index])

    def y_range(self, within: Range | None) -> Range | None:
        """With many jobs, returns the range of the rows whose jobs are active in the time range `within`."""
        if within is None or self.size <= _MAX_ROWS_WITH_FIXED_RANGE:
            return None
        present = (self._first <= within[1]) & (self._last >= within[0])
        return (int(present.argmax()) + 0.5, self.size - int(present[::-1].argmax()) + 0.5) if present.any() else None

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        rows = self.rows_in(frame)
        density = (len(frame.columns) - 1) / (frame.x.end - frame.x.start)
        if len(rows) > _MAX_BARS or row_height(frame) * density < 1:
            yield from self._rasters(frame, rows, density)
            return
        part = slice(rows.start, rows.stop)
        schedule = self._schedule
        middles = frame.y.pixels(np.arange(rows.start + 1.0, rows.stop + 1))
        thickness = _thickness(frame)
        waited = np.fmax(self._waited[part], schedule.submit[part])
        yield boxes(frame, schedule.submit[part], waited, middles, thickness, PALE)
        slots = np.where(np.isnan(schedule.start[part]), PALE, self._colours.slots[part].astype(int))
        ran = np.fmax(self._ran[part], schedule.start[part])
        has_tip = schedule.is_open[part] & (middles >= frame.box.top) & (middles <= frame.box.bottom)
        if thickness < 3 or not frame.x.low <= schedule.now <= frame.x.high:
            has_tip[:] = False
        for slot in np.unique(slots).tolist():
            in_slot = slots == slot
            yield boxes(frame, schedule.start[part][in_slot], ran[in_slot], middles[in_slot], thickness, slot)
            tips = middles[in_slot & has_tip]
            yield Markers(np.full(len(tips), frame.x.pixel(schedule.now)), tips, Symbol.ONWARD, slot)

    def _rasters(self, frame: Frame, rows: range, density: float) -> Iterator[Raster]:
        """Yields bands of a few pixel lines. Each pixel gets the most common colour of the jobs that it covers."""
        box = frame.box
        edges = np.linspace(box.top, box.bottom, max(1, min(round((box.bottom - box.top) * density), len(rows))) + 1)
        firsts = np.ceil(frame.y.values(edges) - 1).clip(rows.start, rows.stop).astype(np.intp)
        height = max(1, min(_LINES_PER_BAND, _JOBS_PER_BAND * len(edges) // max(1, len(rows))))
        for line in range(0, len(edges) - 1, height):
            band = firsts[line : line + height + 1]
            band_box = Box(box.left, edges[line], box.right, edges[line + len(band) - 1])
            yield Raster(band_box, self._cells(frame, band), (PALE, *range(HUES + 1)))

    def _cells(self, frame: Frame, firsts: Indices) -> NDArray[np.uint8]:
        """Returns the colour indices of one band. `firsts` has the first job of each pixel line, and then the end."""
        part = slice(firsts[0], firsts[-1])
        schedule = self._schedule
        height, width = len(firsts) - 1, len(frame.columns) - 1
        present = np.flatnonzero((self._first[part] <= frame.x.high) & (self._last[part] >= frame.x.low))
        lines = np.repeat(np.arange(height), np.diff(firsts))[present]
        # With several jobs per pixel, a colour for each job would only be noise.
        hues = 1 if self._colours.is_by_job and firsts[-1] - firsts[0] > 4 * height else HUES + 1

        def counts(
            begins: Floats, ends: Floats, tracks: Indices, size: int, min_one_pixel: NDArray[np.bool_] | bool
        ) -> NDArray[np.intp]:
            begins = begins[part][present]
            ends = np.fmax(ends[part][present], begins)
            shown = (begins <= frame.x.high) & (ends >= frame.x.low)
            left, right = (_columns(frame, np.where(shown, edge, frame.x.low)) for edge in (begins, ends))
            right = np.maximum(right, left + (shown & min_one_pixel))
            left, right = (
                np.bincount(tracks * (width + 1) + edge, minlength=size * (width + 1)) for edge in (left, right)
            )
            result: NDArray[np.intp] = (left - right).reshape(size, width + 1)[:, :-1].cumsum(axis=1)
            return result

        waiting = counts(schedule.submit, self._waited, lines, height, np.isnan(schedule.start[part][present]))
        tracks = lines if hues == 1 else self._colours.slots[part][present].astype(np.intp) * height + lines
        running = counts(schedule.start, self._ran, tracks, hues * height, True).reshape(hues, height, width)
        total = running.sum(axis=0)
        colour = 2 if hues == 1 else running.argmax(axis=0) + 2
        return np.where(waiting > total, 1, np.where(total > 0, colour, 0)).astype(np.uint8)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        """Returns the job under the pointer or, if rows are very thin, the nearest job that is active at that time."""
        index = self.row_at(frame, y)
        if row_height(frame) < _PICK_RADIUS:
            near = frame.x.between(x - _PICK_RADIUS, x + _PICK_RADIUS)
            rows = self.rows_in(frame._replace(y=frame.y.between(y - _PICK_RADIUS, y + _PICK_RADIUS)))
            part = slice(rows.start, rows.stop)
            present = rows.start + np.flatnonzero((self._first[part] <= near.high) & (self._last[part] >= near.low))
            index = int(present[abs(present + 1 - frame.y.value(y)).argmin()]) if len(present) else None
        if index is None:
            return None
        log, row = self._schedule.log, int(self._schedule.rows[index])
        fields = [field for field in fields_of(log)[:_MAX_FACTS] if field != JobField.JOB]
        facts = [(title_of(log, field), field_text(log, row, field)) for field in fields]
        return Pick(job_key(int(self._schedule.identities[index])), log.name(row), [fact for fact in facts if fact[1]])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        identity = identity_of(key)
        index = None if identity is None else self._schedule.index_of(identity)
        if index is None:
            return None
        part = slice(index, index + 1)
        middle = frame.y.pixels(np.array([index + 1.0]))
        return boxes(frame, self._first[part], self._last[part], middle, max(3, _thickness(frame)), None)


def _thickness(frame: Frame) -> float:
    height = row_height(frame)
    return min(_MAX_THICKNESS, height * 0.76) if height > 4 else height


def _columns(frame: Frame, times: Floats) -> Indices:
    count = len(frame.columns) - 1
    scale = frame.x._replace(start=0, end=count)
    return scale.pixels_within(times.clip(scale.low, scale.high)).astype(np.intp).clip(0, count - 1)
