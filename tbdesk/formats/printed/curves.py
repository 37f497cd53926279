"""Turns rows into the points of a run, as a plan says."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tbdesk.formats.growing import GrowingBlock, GrowingSegment
from tbdesk.formats.printed.clocks import DAY
from tbdesk.formats.printed.extras import PointPlaces
from tbdesk.formats.printed.forms import POSITION
from tbdesk.formats.printed.planning import Plan, StepRule, StepSource
from tbdesk.formats.printed.rows import EPOCH, TIME, ColumnKey, LineCount, Role, Rows, Stream, count_of
from tbdesk.formats.printed.scanning import Floats, Indices
from tbdesk.formats.printed.trends import MAX_STEP
from tbdesk.model.run import Segment

MAX_LAUNCHES = 1000
_STEP = ColumnKey(Role.TOTAL)


@dataclass
class _StreamState:
    lines: int = 0
    step: float = np.nan
    offset: int = -1
    counter: float = np.nan
    total: float = np.nan
    earlier_epochs: float = 0.0
    """The steps in the epochs that are over."""
    time: float = np.nan
    days: float = 0.0
    held: Rows | None = None
    """The last row, which the next one replaces if it has the same step."""


@dataclass
class BuildState:
    streams: dict[Stream, _StreamState]
    launch_starts: list[int] = field(default_factory=lambda: [0])
    last_advance: int = -1
    """The offset of the last line at which the main step changed."""
    without_step: LineCount = field(default_factory=LineCount)
    at_same_step: LineCount = field(default_factory=LineCount)
    going_back: LineCount = field(default_factory=LineCount)

    def copy(self) -> "BuildState":
        streams = {stream: replace(state) for stream, state in self.streams.items()}
        return replace(self, streams=streams, launch_starts=list(self.launch_starts))


class _LaunchPoints:
    """The last points may be provisional. They are taken back only if they change."""

    def __init__(self, path: str) -> None:
        self.points = GrowingSegment(path)
        self.places: dict[Stream, GrowingBlock] = {}
        self._sizes: dict[GrowingBlock, int] = {}
        self._final_sizes: dict[GrowingBlock, int] = {}

    def append(self, key: str | Stream, steps: Indices, times: Floats, values: Floats) -> None:
        """The key is a tag, or a stream for the offsets of its lines."""
        if isinstance(key, str):
            block = self.points.block_of(key)
        else:
            block = self.places.setdefault(key, GrowingBlock(self.points.shared))
        size = self._sizes.get(block, 0)
        self._sizes[block] = size + len(values)
        if shared := min(block.size - size, len(values)):
            old = block.points_from(size)
            is_same = np.array_equal(old.steps[:shared], steps[:shared])
            if is_same and np.array_equal(old.values[:shared], values[:shared], equal_nan=True):
                steps, times, values = steps[shared:], times[shared:], values[shared:]
            else:
                block.truncate(size)
        if len(values) and isinstance(key, str):
            self.points.append(key, steps, times, values)
        elif len(values):
            block.append(steps, times, values)

    def begin_provisional(self) -> None:
        self._final_sizes = dict(self._sizes)

    def end_provisional(self) -> None:
        for block in (*self.points.blocks.values(), *self.places.values()):
            block.truncate(self._sizes.get(block, 0))
        self._sizes = self._final_sizes


class CurveBuilder:
    def __init__(self, path: str, plan: Plan, times_lack_date: bool) -> None:
        self.plan = plan
        self.batches = 0
        """How many batches have been added."""
        self._path = path
        self._times_lack_date = times_lack_date
        self._state = BuildState({stream: _StreamState() for stream in plan})
        self._launches = [_LaunchPoints(path)]

    def add(self, rows: Mapping[Stream, Rows]) -> None:
        self._add(rows, self._state, is_last=False)
        self.batches += 1

    def finish(self, last_rows: Mapping[Stream, Rows]) -> tuple[list[Segment], list[PointPlaces], BuildState]:
        """`last_rows` come from text that may be half written. They count only until the next call."""
        state = self._state.copy()
        for launch in self._launches:
            launch.begin_provisional()
        self._add(last_rows, state, is_last=True)
        del self._launches[len(state.launch_starts) :]
        for launch in self._launches:
            launch.end_provisional()
        segments = [segment for launch in self._launches if (segment := launch.points.segment()).series]
        places = [
            PointPlaces(tuple(tag for _, tag in plan.tags), launch.places[stream].block())
            for launch in reversed(self._launches)
            for stream, plan in self.plan.items()
            if stream in launch.places and launch.places[stream].size
        ]
        return segments, places, state

    def _add(self, rows_by_stream: Mapping[Stream, Rows], state: BuildState, is_last: bool) -> None:
        placed: dict[Stream, Rows] = {}
        restarts: list[tuple[int, int]] = []
        main = next(iter(self.plan), None)
        main_offsets, main_steps = np.array([-1]), np.array([np.nan_to_num(state.streams[main].step) if main else 0])
        for stream, plan in self.plan.items():
            rows, own = rows_by_stream.get(stream), state.streams[stream]
            if rows is not None and plan.only_complete_bars:
                position, total = (rows.column(ColumnKey(role, POSITION)) for role in (Role.COUNTER, Role.TOTAL))
                rows = rows.chosen(position == total)
            if rows is None or not len(rows.offsets):
                continue
            if plan.step.rule is StepRule.MAIN:
                steps = main_steps[main_offsets.searchsorted(rows.offsets) - 1]
            else:
                steps = _own_steps(rows, plan.step, own)
            rows = rows._replace(columns={**rows.columns, _STEP: steps, TIME: self._times(rows, own)})
            if not (has_step := np.abs(steps) < MAX_STEP).all():
                state.without_step = state.without_step.plus(count_of(rows.offsets[~has_step]))
                rows, steps = rows.chosen(has_step), steps[has_step]
            if not len(steps):
                continue
            if stream == main:
                main_offsets, main_steps = np.append(main_offsets, rows.offsets), np.append(main_steps, steps)
                if len(advances := rows.offsets[np.diff(steps, prepend=own.step) != 0]):
                    state.last_advance = int(advances[-1])
            restarts += self._follow_steps(stream, rows, state)
            placed[stream] = rows
        # Each kind of line goes back at a restart, but only the first to do so begins the launch.
        for offset, offset_before in sorted(restarts):
            if offset_before >= state.launch_starts[-1] and len(state.launch_starts) < MAX_LAUNCHES:
                state.launch_starts.append(offset)
        while len(self._launches) < len(state.launch_starts):
            self._launches.append(_LaunchPoints(self._path))
        for stream, plan in self.plan.items():
            rows = placed.get(stream)
            if plan.only_last_at_step:
                rows = _last_at_each_step(rows, state.streams[stream], state.launch_starts, is_last)
            if rows is not None and len(rows.offsets):
                self._append(stream, rows, state.launch_starts)

    def _times(self, rows: Rows, state: _StreamState) -> Floats:
        times = rows.column(TIME)
        if not self._times_lack_date:
            return times
        days = state.days + np.cumsum(np.diff(times, prepend=state.time) < -DAY / 2)
        state.time, state.days = times[-1], days[-1]
        return times + DAY * days

    def _follow_steps(self, stream: Stream, rows: Rows, state: BuildState) -> list[tuple[int, int]]:
        """Returns the offset of each line that goes back, with that of the line before it."""
        plan, own, steps = self.plan[stream], state.streams[stream], rows.columns[_STEP]
        steps_before, offsets_before = np.append(own.step, steps[:-1]), np.append(own.offset, rows.offsets[:-1])
        own.step, own.offset = steps[-1], int(rows.offsets[-1])
        if not plan.only_last_at_step:
            state.at_same_step = state.at_same_step.plus(count_of(rows.offsets[steps == steps_before]))
        goes_back = steps < steps_before
        if plan.step.rule is StepRule.MAIN or not goes_back.any():
            return []
        is_restart = goes_back & (steps < plan.step.restart_ratio * steps_before)
        state.going_back = state.going_back.plus(count_of(rows.offsets[goes_back & ~is_restart]))
        return list(zip(rows.offsets[is_restart].tolist(), offsets_before[is_restart].tolist(), strict=True))

    def _append(self, stream: Stream, rows: Rows, launch_starts: list[int]) -> None:
        plan = self.plan[stream]
        numbers = np.searchsorted(launch_starts, rows.offsets, side="right") - 1
        for number in [numbers[0]] if numbers[0] == numbers[-1] else np.unique(numbers):
            part = rows if numbers[0] == numbers[-1] else rows.chosen(numbers == number)
            launch, steps, times = self._launches[number], part.columns[_STEP].astype(np.int64), part.columns[TIME]
            launch.append(stream, steps, times, part.offsets.astype(np.float64))
            for key, tag in plan.tags:
                if plan.uses_means and (mean := ColumnKey(Role.MEAN, key.name)) in part.columns:
                    key = mean
                if (is_present := part.presence.get(key)) is not None:
                    launch.append(tag, steps[is_present], times[is_present], part.columns[key][is_present])
                elif key in part.columns:
                    launch.append(tag, steps, times, part.columns[key])


def _own_steps(rows: Rows, source: StepSource, state: _StreamState) -> Floats:
    if source.rule is StepRule.LINE_COUNT:
        state.lines += len(rows.offsets)
        return np.arange(state.lines - len(rows.offsets), state.lines, dtype=np.float64) + 1
    counters, totals = rows.column(source.key), rows.column(ColumnKey(Role.TOTAL, source.key.name))
    if source.rule is StepRule.COUNTER:
        return counters
    if source.rule is StepRule.EPOCH_TIMES_TOTAL:
        return (rows.column(EPOCH) - source.first_epoch) * totals + counters
    counters_before, totals_before = np.append(state.counter, counters[:-1]), np.append(state.total, totals[:-1])
    lengths = np.fmax(totals_before, counters_before + (1 if source.starts_at_zero else 0))
    earlier_epochs = state.earlier_epochs + np.cumsum(np.where(counters < counters_before, lengths, 0))
    state.counter, state.total, state.earlier_epochs = counters[-1], totals[-1], earlier_epochs[-1]
    steps: Floats = earlier_epochs + counters
    return steps


def _last_at_each_step(rows: Rows | None, state: _StreamState, launch_starts: list[int], is_last: bool) -> Rows | None:
    if rows is None:
        return state.held if is_last else None
    if state.held is not None:
        rows = state.held.followed_by(rows)
    state.held = rows.chosen(np.array([len(rows.offsets) - 1]))
    launches = np.searchsorted(launch_starts, rows.offsets, side="right")
    return rows.chosen(np.append((np.diff(rows.columns[_STEP]) != 0) | (np.diff(launches) != 0), is_last))
