"""Works out a run's history from its segments: what resumed what, and which points that superseded.

Nothing is discarded: the result is a view. docs/following.md states the rules.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.run import PointBlock, Run, Segment

Mask = NDArray[np.bool_]


class _Cut(NamedTuple):
    """A resumption's claim on what came before it."""

    moment: float
    until: float
    step: int
    moment_is_shared: bool
    """The clock is too coarse to tell this moment from the step before, so steps must settle ties."""
    previous: float
    reached: int
    """The moment before, and the step at this one. Other tags log that step between the two moments."""


@dataclass(eq=False)
class PlacedSegment:
    """A segment's place in the history."""

    segment: Segment
    begin: float
    end: float
    line: int = 0
    is_evaluation: bool = False
    restart_step: int | None = None
    """The step at which it takes over from an earlier part."""
    cuts: list[_Cut] = field(default_factory=list)
    next_purge: int = 0
    """Index of the first explicit restart that comes after it."""


@dataclass(eq=False)
class _Launch:
    """Training segments that were written at the same time: the ranks of one job."""

    parts: list[PlacedSegment]
    end: float
    first_step: int
    reach: int
    """The highest step of the densest tag that nothing has superseded."""
    stride: int


class _Evaluations:
    """Added in order of their beginning."""

    def __init__(self) -> None:
        self._parts: list[PlacedSegment] = []
        self._latest_ends: list[float] = []

    def add(self, part: PlacedSegment) -> None:
        self._parts.append(part)
        self._latest_ends.append(max([part.end, *self._latest_ends[-1:]]))

    def during(self, start: float, end: float) -> list[PlacedSegment]:
        return [
            part
            for part in self._parts[bisect_left(self._latest_ends, start) :]
            if part.begin <= end and part.end >= start
        ]


class _FormatHistory:
    """The history of the segments that one format gave to a run."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.parts = _in_time_order(segments)
        self.line_names = [""]
        """Tell the lines of a run apart, if it has several."""
        self._tag = _densest_tag(segments) if len(self.parts) > 1 else ""
        purges = [(part.begin, part.segment.purge_step) for part in self.parts if part.segment.purge_step is not None]
        self._purge_times = np.array([time for time, _ in purges], np.float64)
        lowest_from_here = list(accumulate(reversed([step for _, step in purges]), min))[::-1]
        self._purge_floors = np.array(lowest_from_here, np.int64)
        self._parts_by_tag: dict[str, list[PlacedSegment]] = {}
        if len(self.parts) > 1:
            self._arrange()

    def superseded(self, part: PlacedSegment, series: PointBlock) -> Mask | None:
        """Which of the points of one of `part`'s series a restart replaced. None if it is none of them."""
        purged = part.next_purge < len(self._purge_times)
        if not part.cuts and not purged:
            return None
        steps, times = series.steps, series.wall_times
        mask = np.zeros(series.size, np.bool_)
        for cut in part.cuts:
            at_moment = (times == cut.moment) & (steps >= cut.step) if cut.moment_is_shared else times == cut.moment
            is_just_before = (times >= cut.previous) & (steps >= cut.step) & (steps <= cut.reached)
            is_later = ((times > cut.moment) | at_moment | is_just_before) & (times <= cut.until)
            mask |= steps >= cut.step if math.isnan(cut.moment) else is_later  # With no clock, steps must do.
        if purged:
            # A restart claims only what was logged before it, and nothing from a rank that restarted alongside it.
            at_once = part.segment.purge_step is not None or self._purge_times[part.next_purge] >= part.end
            following = self._purge_times.searchsorted(part.end if at_once else times)
            following = np.maximum(following, part.next_purge)
            mask |= (following < len(self._purge_times)) & (steps >= self._purge_floors.take(following, mode="clip"))
        return mask if mask.any() else None

    def pieces(self, tag: str) -> Iterator[tuple[PlacedSegment, PointBlock, Mask | None]]:
        """A scalar tag's series in time order, each with its superseded points."""
        for part in self._parts_by_tag.get(tag, ()) if len(self.parts) > 1 else self.parts:
            if series := part.segment.scalars.get(tag):
                yield part, series, self.superseded(part, series)

    def _arrange(self) -> None:
        purges = 0
        for part in self.parts:
            purges += part.segment.purge_step is not None
            part.next_purge = purges
            for tag in part.segment.scalars:
                self._parts_by_tag.setdefault(tag, []).append(part)
        attempts: list[list[_Launch]] = []
        attempt_of: dict[PlacedSegment, int] = {}
        rank_of: dict[PlacedSegment, int] = {}
        evaluations = _Evaluations()
        launch, current = None, 0
        for index, part in enumerate(self.parts):
            series = part.segment.scalars.get(self._tag)
            purge_step = part.segment.purge_step
            if purge_step is not None and index and (launch is None or part.begin >= launch.end):
                part.restart_step = purge_step
            if series is None or (purge_step is None and series.steps.min() == series.steps.max()):
                part.is_evaluation = purge_step is None
                evaluations.add(part)
            elif launch and part.begin < launch.end:
                rank_of[part] = len(launch.parts)
                launch.parts.append(part)
                launch.end, launch.reach = max(launch.end, part.end), max(launch.reach, int(series.steps.max()))
            else:
                first, reach = int(series.steps[0]), int(series.steps.max())
                launch = _Launch([part], part.end, first, reach, max(1, (reach - first) // max(1, series.size - 1)))
                current = self._place(launch, attempts, evaluations)
            attempt_of[part] = current
        lines = sorted({(attempt_of[part], rank_of.get(part, 0)) for part in self.parts})
        numbers = {line: number for number, line in enumerate(lines)}
        for part in self.parts:
            part.line = numbers[attempt_of[part], rank_of.get(part, 0)]
        ranked = {attempt for attempt, rank in lines if rank}
        self.line_names = [
            ", ".join([f"attempt {attempt + 1}"] * (len(attempts) > 1) + [f"writer {rank + 1}"] * (attempt in ranked))
            for attempt, rank in lines
        ]

    def _place(self, launch: _Launch, attempts: list[list[_Launch]], evaluations: _Evaluations) -> int:
        """Add `launch` to the attempt that it continues, or as a new one, and return the attempt's number."""
        part, step = launch.parts[0], launch.first_step
        is_explicit = part.segment.purge_step is not None
        if attempts and (is_explicit or step > attempts[0][0].first_step):
            # The latest attempt that got this far; failing that, the one that got furthest.
            numbers = range(len(attempts) - 1, -1, -1)
            chosen = next((n for n in numbers if attempts[n][-1].reach + attempts[n][-1].stride >= step), None)
            chosen = max(numbers, key=lambda n: attempts[n][-1].reach) if chosen is None else chosen
            if is_explicit or not _starts_over(launch, attempts[chosen]):
                if not is_explicit:
                    part.restart_step = step
                    self._supersede(attempts[chosen], step, part.begin, evaluations)
                attempts[chosen].append(launch)
                return chosen
        attempts.append([launch])
        return len(attempts) - 1

    def _supersede(self, attempt: list[_Launch], step: int, until: float, evaluations: _Evaluations) -> None:
        cuts: list[_Cut] = []
        end = attempt[-1].end
        while attempt and attempt[-1].reach >= step:
            launch = attempt[-1]
            own = {part: cut for part in launch.parts if (cut := self._cut(part, step))}
            for part, cut in own.items():
                part.cuts.append(cut)
            cuts += own.values()
            launch.reach = step - 1
            if launch.first_step < step or len(attempt) == 1:
                break
            attempt.pop()
        if cuts:
            # Up to the end of the training only: an evaluation made later may be of any checkpoint.
            earliest = min(cuts)._replace(until=min(until, end))
            for part in evaluations.during(earliest.moment, earliest.until):
                part.cuts.append(earliest)

    def _cut(self, part: PlacedSegment, step: int) -> _Cut | None:
        series = part.segment.scalars[self._tag]
        steps, times = series.steps, series.wall_times
        # The last time that it reached the step, since steps may start again with each epoch.
        below = steps[::-1] < step
        index = series.size - int(below.argmax()) if below.any() else 0
        if index == series.size:
            return None
        moment, previous = float(times[index]), float(times[index - 1]) if index else -math.inf
        return _Cut(moment, math.inf, step, previous == moment, previous, int(steps[index]))


class RunHistory:
    """Each format is worked out apart, as a table that is logged beside an event file is no restart of it."""

    def __init__(self, run: Run) -> None:
        by_rank: dict[int, list[Segment]] = {}
        for segment in run.segments:
            by_rank.setdefault(segment.format_rank, []).append(segment)
        self._formats = {rank: _FormatHistory(segments) for rank, segments in by_rank.items()}
        self.parts = [part for history in self._formats.values() for part in history.parts]

    def superseded(self, part: PlacedSegment, series: PointBlock) -> Mask | None:
        return self._formats[part.segment.format_rank].superseded(part, series)

    def pieces(self, tag: str) -> Iterator[tuple[PlacedSegment, PointBlock, Mask | None]]:
        for history in self._formats.values():
            yield from history.pieces(tag)

    def line_name(self, part: PlacedSegment) -> str:
        """Tells the lines of a run apart. It is empty if there is only one."""
        return self._formats[part.segment.format_rank].line_names[part.line]


_histories: WeakKeyDictionary[Run, RunHistory] = WeakKeyDictionary()


def history(run: Run) -> RunHistory:
    """Worked out once for each version of a run."""
    if (known := _histories.get(run)) is None:
        known = _histories[run] = RunHistory(run)
    return known


def _starts_over(launch: _Launch, attempt: list[_Launch]) -> bool:
    """A short launch that starts one logging interval in is a stray, not a resumption of a far longer run."""
    first, reach = attempt[0].first_step, attempt[-1].reach
    is_near_start = launch.first_step <= first + max(launch.stride, attempt[0].stride)
    return launch.first_step <= first or (is_near_start and 10 * (launch.reach - first) < reach - first)


def _densest_tag(segments: Sequence[Segment]) -> str:
    counts: Counter[str] = Counter()
    for segment in segments:
        counts.update({tag: series.size for tag, series in segment.scalars.items()})
    return max(counts, key=counts.__getitem__, default="")


def _in_time_order(segments: Sequence[Segment]) -> list[PlacedSegment]:
    parts: list[PlacedSegment] = []
    for segment in segments:
        if not segment.scalars and segment.purge_step is None:
            continue
        begin = min(segment.first_time, segment.purge_time if segment.purge_time > 0 else math.inf)
        begin = begin if math.isfinite(begin) else 0.0
        if parts and parts[-1].segment.path == segment.path:
            begin = max(begin, parts[-1].end)  # Within a file, the order is certain whatever the clock says.
        parts.append(PlacedSegment(segment, begin, max(begin, segment.last_time)))
    return sorted(parts, key=lambda part: part.begin)
