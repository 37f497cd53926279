"""Whether a run is running, stalled, finished, failed or idle. docs/alerts.md states the rules."""

import math
import time
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from tbdesk.formats.printed.extras import failure_of
from tbdesk.model.run import Run
from tbdesk.model.tracking import RunState
from tbdesk.runs.rhythm import Rhythm, knows_longest_pause, longest_pause, rhythm_of
from tbdesk.runs.totals import may_stop_early

_MIN_PATIENCE = 150.0  # Writers may keep points in memory for two minutes.
_MIN_PATIENCE_IF_PROMPT = 60.0  # For a log that was seen to be written often.
_MAX_FIRST_VALIDATION = 1800.0
_PAUSE_FACTOR = 2
_INTERVAL_FACTOR = 5
_MIN_POINTS = 3
_MIN_ARRIVALS = 3
_MIN_ARRIVAL_SECONDS = 10.0  # A log that grows for less than this may be an old one that is being copied.
_PATIENCE_WITHOUT_RHYTHM = 3600.0
_ABANDONED_SECONDS = 7 * 86400.0
_FINAL_TAGS = ("train_runtime", "train/train_runtime")  # Hugging Face's Trainer logs this once, at its end.


class RunStatus(StrEnum):
    RUNNING = "running"
    STALLED = "stalled"
    FINISHED = "finished"
    FAILED = "failed"
    IDLE = "idle"


_TRACKED = {RunState.FINISHED: RunStatus.FINISHED, RunState.FAILED: RunStatus.FAILED, RunState.KILLED: RunStatus.FAILED}


class Judgement(NamedTuple):
    status: RunStatus
    reason: str
    until: float = math.inf
    """The status stays the same until this time, unless the run grows."""


class _Arrivals(NamedTuple):
    """What this process has seen of a run while following it."""

    points: int
    times_grown: int = 0
    first: float = 0.0
    last: float = 0.0
    longest_wait: float = 0.0
    was_running: bool = False
    was_unwatched: bool = False
    """The wait for the next points says nothing about the run."""

    @property
    def is_regular(self) -> bool:
        return self.times_grown >= _MIN_ARRIVALS and self.last - self.first >= _MIN_ARRIVAL_SECONDS


_NOT_SEEN = _Arrivals(0)
_arrivals: dict[str, _Arrivals] = {}
"""By run key. Entries are replaced whole, so any thread may read them."""
_paused_at: float | None = None


def observe(run: Run, now: float) -> None:
    """Notes a version of a run that is being followed. So logs without times, or with a wrong clock, get a status."""
    seen = _arrivals.get(run.key) or _Arrivals(run.points)
    if run.points > seen.points:
        wait = (
            max(seen.longest_wait, now - seen.last)
            if seen.times_grown and not seen.was_unwatched
            else seen.longest_wait
        )
        seen = _Arrivals(run.points, seen.times_grown + 1, seen.first or now, now, wait, seen.was_running)
    _arrivals[run.key] = seen = seen._replace(points=run.points)
    if not seen.was_running and (seen.is_regular or _runs_by_own_clock(run, now)):
        _arrivals[run.key] = seen._replace(was_running=True)


def note_absence(keys: Collection[str]) -> None:
    """Call this for runs that were not followed for a while."""
    for key in _arrivals.keys() & keys:
        _arrivals[key] = _arrivals[key]._replace(was_unwatched=True)


def set_paused(is_paused: bool) -> None:
    """While no logs are followed, the time stands still. Otherwise every run would seem to stall."""
    global _paused_at
    _paused_at = time.time() if is_paused else None


def current_time() -> float:
    return _paused_at or time.time()


def forget(keys: Collection[str]) -> None:
    """Call this for runs that are no longer followed."""
    for key in keys:
        _arrivals.pop(key, None)


def last_point_time(run: Run, now: float) -> float | None:
    """Returns None if the log has no usable times and was not seen to grow."""
    if (seen := _arrivals.get(run.key, _NOT_SEEN)).times_grown:
        return seen.last
    return run.last_time if 0 < run.last_time < now + _MIN_PATIENCE else None


def age_of(run: Run, now: float) -> float | None:
    last = last_point_time(run, now)
    return None if last is None else max(0.0, now - last)


def seconds_left(run: Run, status: RunStatus) -> float | None:
    rhythm = rhythm_of(run)
    return rhythm.completion.seconds_left if status is RunStatus.RUNNING and rhythm and rhythm.completion else None


def status_of(run: Run) -> RunStatus:
    return judge(run, current_time()).status


def is_quick_to_judge(run: Run, now: float) -> bool:
    """Whether `judge` needs to read no file."""
    rhythm, age = rhythm_of(run), age_of(run, now)
    if rhythm is None or age is None or _stated_in_the_log(run, rhythm):
        return True
    return knows_longest_pause(run) or not _depends_on_pauses(run, rhythm, age)


def judge(run: Run, now: float) -> Judgement:
    """May read the times of recent points, but only if the summaries leave the answer open."""
    rhythm = rhythm_of(run)
    if stated := _stated_in_the_log(run, rhythm):
        return stated
    tracker = run.tracked.tracker if run.tracked and run.tracked.state is RunState.RUNNING else ""
    last = last_point_time(run, now)
    if rhythm is None or last is None:
        if tracker:
            return Judgement(RunStatus.RUNNING, f"{tracker} says that it is running.")
        return Judgement(RunStatus.IDLE, "The log does not say when it was written, or if the run has finished.")
    age = max(0.0, now - last)
    patience = _patience(run, rhythm, age)
    has_rhythm = rhythm.points >= _MIN_POINTS
    if tracker and not has_rhythm:
        patience = _PATIENCE_WITHOUT_RHYTHM
    if age <= patience:
        return Judgement(RunStatus.RUNNING, "It has logged as recently as it usually does.", last + patience)
    if rhythm.completion and rhythm.completion.is_near_end:
        return Judgement(RunStatus.FINISHED, "It has stopped at its planned end.")
    if tracker:
        return Judgement(RunStatus.STALLED, f"{tracker} says that it is running, but it has stopped logging.")
    if has_rhythm and age < _ABANDONED_SECONDS:
        until = last + _ABANDONED_SECONDS
        if rhythm.completion and not may_stop_early(run):
            percent = math.floor(100 * rhythm.completion.share)
            return Judgement(RunStatus.STALLED, f"It has stopped logging at {percent}% of its planned length.", until)
        if _arrivals.get(run.key, _NOT_SEEN).was_running:
            return Judgement(RunStatus.STALLED, "It has stopped logging. The log does not say if it has ended.", until)
    return Judgement(RunStatus.IDLE, "It is not logging. It may have finished, but the log does not say so.")


def _stated_in_the_log(run: Run, rhythm: Rhythm | None) -> Judgement | None:
    if run.tracked and (state := run.tracked.state) in _TRACKED:
        return Judgement(_TRACKED[state], f"Its state in {run.tracked.tracker} is “{state}”.")
    if run.extras and (failure := failure_of(run)):
        return Judgement(RunStatus.FAILED, f"Its printed log ends early ({failure.cause}).")
    if (run.tracked and run.tracked.state) or not rhythm:
        return None
    if rhythm.completion and rhythm.completion.is_done:
        return Judgement(RunStatus.FINISHED, "It has reached its planned end.")
    if any(tag in run.segments[-1].scalars for tag in _FINAL_TAGS):
        return Judgement(RunStatus.FINISHED, "It has logged its final summary.")
    return None


def _runs_by_own_clock(run: Run, now: float) -> bool:
    if not (rhythm := rhythm_of(run)) or not 0 < run.last_time < now + _MIN_PATIENCE:
        return False
    age = now - run.last_time
    return age <= _patience(run, rhythm, age)


def _patience(run: Run, rhythm: Rhythm, age: float) -> float:
    """Returns for how many seconds the run may be silent, or any lower number that is still above `age`."""
    patience = _least_patience(run, rhythm)
    if _depends_on_pauses(run, rhythm, age):
        return max(patience, _PAUSE_FACTOR * longest_pause(run, rhythm.tag))
    return patience


def _depends_on_pauses(run: Run, rhythm: Rhythm, age: float) -> bool:
    return _least_patience(run, rhythm) < age <= _PAUSE_FACTOR * rhythm.seconds


def _least_patience(run: Run, rhythm: Rhythm) -> float:
    seen = _arrivals.get(run.key, _NOT_SEEN)
    return max(
        _MIN_PATIENCE_IF_PROMPT if seen.is_regular else _MIN_PATIENCE,
        _PAUSE_FACTOR * seen.longest_wait,
        _INTERVAL_FACTOR * rhythm.seconds / max(1, rhythm.points - 1),
        min(rhythm.seconds / 10, _MAX_FIRST_VALIDATION),
    )
