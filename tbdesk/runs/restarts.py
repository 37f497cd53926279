"""Works out a run's history from its segments: which launch resumed which, and which points were superseded.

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

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.caching import cached_per_object
from tbdesk.model.chunks import Chunk, ChunkSummary
from tbdesk.model.run import PointBlock, Run, Segment, block_sizes

Mask = NDArray[np.bool_]
Superseded = bool | Mask
"""Which points of a chunk a restart superseded: all, none, or those of a mask."""


class _Cut(NamedTuple):
    """Marks the earlier points that a resumption supersedes: those logged from `moment` to `until`."""

    moment: float
    """When the earlier launch reached `step`."""
    until: float
    step: int
    """The step at which the resumption starts."""
    moment_is_shared: bool
    """The step before has the same time, because the clock is coarse. Steps then decide between equal times."""
    previous_moment: float
    step_at_moment: int
    """Other tags may log this step a little earlier, between `previous_moment` and `moment`."""

    def covers(self, chunk: ChunkSummary) -> bool:
        """Whether the summary is enough to show that every point is superseded."""
        if math.isnan(self.moment):
            return chunk.low_step >= self.step
        return chunk.low_time > self.moment and chunk.high_time <= self.until

    def misses(self, chunk: ChunkSummary) -> bool:
        """Whether the summary is enough to show that no point is superseded."""
        if math.isnan(self.moment):
            return chunk.high_step < self.step
        is_earlier = chunk.high_time < self.previous_moment or chunk.high_step < self.step
        return (is_earlier and chunk.high_time < self.moment) or chunk.low_time > self.until


@dataclass(eq=False)
class PlacedSegment:
    """A segment's place in the history."""

    segment: Segment
    begin: float
    end: float
    line: int = 0
    is_evaluation: bool = False
    restart_step: int | None = None
    """The step at which the segment takes over from an earlier part."""
    cuts: list[_Cut] = field(default_factory=list)
    next_purge: int = 0
    """The index of the first explicit restart after the segment."""


@dataclass(eq=False)
class _Launch:
    """Training segments that were written at the same time: the ranks of one job."""

    parts: list[PlacedSegment]
    end: float
    first_step: int
    highest_step: int
    """The highest step that is not superseded, in the tag that has the most points."""
    stride: int


class _Evaluations:
    """Finds the evaluations that overlap a span of time. They must be added in order of their start."""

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
        """The names that tell the lines of a run apart, if it has several."""
        self._tag = densest_tag(segments) if len(self.parts) > 1 else ""
        purges = [(part.begin, part.segment.purge_step) for part in self.parts if part.segment.purge_step is not None]
        self._purge_times = np.array([time for time, _ in purges], np.float64)
        lowest_from_here = list(accumulate(reversed([step for _, step in purges]), min))[::-1]
        self._purge_floors = np.array(lowest_from_here, np.int64)
        self._parts_by_tag: dict[str, list[PlacedSegment]] = {}
        if len(self.parts) > 1:
            self._arrange()

    def superseded(self, part: PlacedSegment, chunk: Chunk) -> Superseded:
        """Most chunks lie wholly on one side of every restart. Their summary shows that, and they are not read."""
        purged = part.next_purge < len(self._purge_times)
        if not part.cuts and not purged:
            return False
        summary = chunk.summary
        if any(cut.covers(summary) for cut in part.cuts) or (purged and self._is_purged_whole(part, summary)):
            return True
        may_be_purged = purged and summary.high_step >= self._purge_floors[part.next_purge]
        if not may_be_purged and all(cut.misses(summary) for cut in part.cuts):
            return False
        steps, times = chunk.steps(), chunk.wall_times()
        mask = np.zeros(chunk.size, np.bool_)
        for cut in part.cuts:
            at_moment = (times == cut.moment) & (steps >= cut.step) if cut.moment_is_shared else times == cut.moment
            is_just_before = (times >= cut.previous_moment) & (steps >= cut.step) & (steps <= cut.step_at_moment)
            is_later = ((times > cut.moment) | at_moment | is_just_before) & (times <= cut.until)
            mask |= steps >= cut.step if math.isnan(cut.moment) else is_later  # Without times, only steps decide.
        if purged:
            mask |= self._purged(part, steps, times)
        return mask if mask.any() else False

    def _purged(self, part: PlacedSegment, steps: NDArray[np.int64], times: NDArray[np.float64]) -> Mask:
        # A restart supersedes only earlier points, and none from a rank that restarted at the same time.
        at_once = part.segment.purge_step is not None or self._purge_times[part.next_purge] >= part.end
        following = self._purge_times.searchsorted(part.end if at_once else times)
        following = np.maximum(following, part.next_purge)
        floors = self._purge_floors.take(following, mode="clip")
        return np.asarray((following < len(self._purge_times)) & (steps >= floors))

    def _is_purged_whole(self, part: PlacedSegment, summary: ChunkSummary) -> bool:
        """No point is harder to supersede than one with the lowest step and the latest time."""
        return bool(self._purged(part, np.array([summary.low_step]), np.array([summary.high_time])).all())

    def pieces(self, tag: str) -> Iterator[tuple[PlacedSegment, PointBlock]]:
        """Yields a scalar tag's series in time order."""
        parts = self._parts_by_tag.get(tag, ()) if len(self.parts) > 1 else self.parts
        for part in parts:
            if series := part.segment.scalars.get(tag):
                yield part, series

    def _arrange(self) -> None:
        purges = 0
        for part in self.parts:
            if part.segment.purge_step is not None:
                purges += 1
            part.next_purge = purges
            for tag in part.segment.scalars:
                self._parts_by_tag.setdefault(tag, []).append(part)
        attempts: list[list[_Launch]] = []
        attempt_of: dict[PlacedSegment, int] = {}
        rank_of: dict[PlacedSegment, int] = {}
        evaluations = _Evaluations()
        launch = None
        current_attempt = 0
        for index, part in enumerate(self.parts):
            series = part.segment.scalars.get(self._tag)
            purge_step = part.segment.purge_step
            if purge_step is not None and index and (launch is None or part.begin >= launch.end):
                part.restart_step = purge_step
            lowest_step, highest_step = _step_bounds(series) if series else (0, 0)
            if series is None or (purge_step is None and lowest_step == highest_step):
                part.is_evaluation = purge_step is None
                evaluations.add(part)
            elif launch and part.begin < launch.end:
                rank_of[part] = len(launch.parts)
                launch.parts.append(part)
                launch.end = max(launch.end, part.end)
                launch.highest_step = max(launch.highest_step, highest_step)
            else:
                first = series.step_range[0]
                stride = max(1, (highest_step - first) // max(1, series.size - 1))
                launch = _Launch([part], part.end, first, highest_step, stride)
                current_attempt = self._place(launch, attempts, evaluations)
            attempt_of[part] = current_attempt
        lines = sorted({(attempt_of[part], rank_of.get(part, 0)) for part in self.parts})
        numbers = {line: number for number, line in enumerate(lines)}
        for part in self.parts:
            part.line = numbers[attempt_of[part], rank_of.get(part, 0)]
        attempts_with_ranks = {attempt for attempt, rank in lines if rank}
        self.line_names = []
        for attempt, rank in lines:
            words = []
            if len(attempts) > 1:
                words.append(f"attempt {attempt + 1}")
            if attempt in attempts_with_ranks:
                words.append(f"writer {rank + 1}")
            self.line_names.append(", ".join(words))

    def _place(self, launch: _Launch, attempts: list[list[_Launch]], evaluations: _Evaluations) -> int:
        """Adds `launch` to the attempt that it continues, or starts a new attempt. Returns the attempt's number."""
        part, step = launch.parts[0], launch.first_step
        is_explicit = part.segment.purge_step is not None
        if attempts and (is_explicit or step > attempts[0][0].first_step):
            chosen = _attempt_to_continue(attempts, step)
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
        while attempt and attempt[-1].highest_step >= step:
            launch = attempt[-1]
            cut_by_part = {part: cut for part in launch.parts if (cut := self._cut(part, step))}
            for part, cut in cut_by_part.items():
                part.cuts.append(cut)
            cuts += cut_by_part.values()
            launch.highest_step = step - 1
            if launch.first_step < step or len(attempt) == 1:
                break
            attempt.pop()
        if cuts:
            # The cut stops at the end of the training, because a later evaluation may be of any checkpoint.
            earliest = min(cuts)._replace(until=min(until, end))
            for part in evaluations.during(earliest.moment, earliest.until):
                part.cuts.append(earliest)

    def _cut(self, part: PlacedSegment, step: int) -> _Cut | None:
        chunks = part.segment.scalars[self._tag].chunks
        # Find the last time that the step was reached, since steps may start again with each epoch.
        last_below = next((at for at in reversed(range(len(chunks))) if chunks[at].summary.low_step < step), -1)
        previous = -math.inf
        if last_below >= 0:
            chunk = chunks[last_below]
            if chunk.summary.last_step >= step:
                steps, times = chunk.steps(), chunk.wall_times()
                index = chunk.size - int((steps[::-1] < step).argmax())
                moment, previous = float(times[index]), float(times[index - 1])
                return _Cut(moment, math.inf, step, previous == moment, previous, int(steps[index]))
            previous = chunk.summary.last_time
        if last_below == len(chunks) - 1:
            return None
        after = chunks[last_below + 1].summary
        return _Cut(after.first_time, math.inf, step, previous == after.first_time, previous, after.first_step)


class RunHistory:
    """Each format has a separate history, because a table that is logged beside an event file is not a restart."""

    def __init__(self, run: Run) -> None:
        by_rank: dict[int, list[Segment]] = {}
        for segment in run.segments:
            by_rank.setdefault(segment.format_rank, []).append(segment)
        self._formats = {rank: _FormatHistory(segments) for rank, segments in by_rank.items()}
        self.parts = [part for history in self._formats.values() for part in history.parts]

    def superseded(self, part: PlacedSegment, chunk: Chunk) -> Superseded:
        return self._formats[part.segment.format_rank].superseded(part, chunk)

    def pieces(self, tag: str) -> Iterator[tuple[PlacedSegment, PointBlock]]:
        for history in self._formats.values():
            yield from history.pieces(tag)

    def line_name(self, part: PlacedSegment) -> str:
        """Returns the name that tells this line from the run's other lines. It is empty if the run has only one."""
        return self._formats[part.segment.format_rank].line_names[part.line]


@cached_per_object
def history(run: Run) -> RunHistory:
    return RunHistory(run)


def _attempt_to_continue(attempts: list[list[_Launch]], step: int) -> int:
    """Returns the number of the latest attempt that got as far as `step`, or else of the one that got furthest."""
    latest_first = range(len(attempts) - 1, -1, -1)
    for number in latest_first:
        last_launch = attempts[number][-1]
        if last_launch.highest_step + last_launch.stride >= step:
            return number
    return max(latest_first, key=lambda number: attempts[number][-1].highest_step)


def _starts_over(launch: _Launch, attempt: list[_Launch]) -> bool:
    """A short launch that begins within one logging interval of the start does not resume a far longer attempt."""
    first, highest_step = attempt[0].first_step, attempt[-1].highest_step
    is_near_start = launch.first_step <= first + max(launch.stride, attempt[0].stride)
    return launch.first_step <= first or (is_near_start and 10 * (launch.highest_step - first) < highest_step - first)


def _step_bounds(series: PointBlock) -> tuple[int, int]:
    summaries = [chunk.summary for chunk in series.chunks]
    return min(summary.low_step for summary in summaries), max(summary.high_step for summary in summaries)


def densest_tag(segments: Sequence[Segment]) -> str:
    counts: Counter[str] = Counter()
    for segment in segments:
        counts.update(dict(block_sizes(segment.scalars)))
    return max(counts, key=counts.__getitem__, default="")


def _in_time_order(segments: Sequence[Segment]) -> list[PlacedSegment]:
    parts: list[PlacedSegment] = []
    for segment in segments:
        if not segment.scalars and segment.purge_step is None:
            continue
        begin = min(segment.first_time, segment.purge_time if segment.purge_time > 0 else math.inf)
        if not math.isfinite(begin):
            begin = 0.0
        if parts and parts[-1].segment.path == segment.path:
            begin = max(begin, parts[-1].end)  # Within a file, the order is certain whatever the clock says.
        parts.append(PlacedSegment(segment, begin, max(begin, segment.last_time)))
    return sorted(parts, key=lambda part: part.begin)
