"""How often a run logs. `tbdesk info` uses this, so it needs no NumPy for plain event files."""

import math
from collections.abc import Sequence
from operator import itemgetter, sub
from typing import NamedTuple

from tbdesk.formats.events.pages import PackedChunk
from tbdesk.model.caching import cached_per_object
from tbdesk.model.chunks import Chunk
from tbdesk.model.run import Run, block_sizes
from tbdesk.runs.totals import Completion, completion_of

_RECENT_POINTS = 200_000
_pauses: dict[str, tuple[tuple[int, float], float]] = {}
"""By run key and version, so that a copy of the run with formulas shares the result."""


class Rhythm(NamedTuple):
    """What the summaries say about the tag that the latest launch logs most often."""

    tag: str
    points: int
    step: int
    value: float
    """`step` and `value` are those of the last point."""
    seconds: float
    """The time that all launches have logged the tag for. It is 0 if the log has no times."""
    steps_per_second: float | None
    completion: Completion | None


@cached_per_object
def rhythm_of(run: Run) -> Rhythm | None:
    """Returns None for a run without scalars. Reads no file."""
    segments = [segment for segment in run.segments if segment.points]
    # A file with one point for each tag is an evaluation, and says nothing about the training.
    launches = [segment for segment in segments if segment.points > len(segment.scalars)] or segments
    if not launches:
        return None
    latest = max(reversed(launches), key=lambda segment: segment.last_time)
    tag, _ = max(block_sizes(latest.scalars), key=itemgetter(1))
    block = latest.scalars[tag]
    first, last = block.chunks[0].summary, block.chunks[-1].summary
    steps, seconds = last.last_step - first.first_step, last.last_time - first.first_time
    speed = steps / seconds if steps > 0 and 0 < seconds < math.inf else None
    all_seconds = sum(max(0.0, segment.last_time - segment.first_time) for segment in launches)
    points = sum(segment.scalars[tag].size for segment in launches if tag in segment.scalars)
    return Rhythm(tag, points, last.last_step, last.last, all_seconds, speed, completion_of(run, block))


def knows_longest_pause(run: Run) -> bool:
    return run.key in _pauses and _pauses[run.key][0] == (run.points, run.last_time)


def longest_pause(run: Run, tag: str) -> float:
    """Returns the longest wait between two recent points of one launch, such as a validation. May read files."""
    if not knows_longest_pause(run):
        longest, left = 0.0, _RECENT_POINTS
        for segment in reversed(run.segments):
            later_time = math.nan
            for chunk in reversed(segment.scalars[tag].chunks if tag in segment.scalars else ()):
                if left > 0:
                    summary = chunk.summary
                    longest = max(longest, later_time - summary.last_time)
                    if summary.high_time - summary.low_time > longest:
                        longest = max(longest, _longest_in(chunk, left))
                    later_time, left = summary.first_time, left - chunk.size
        _pauses[run.key] = (run.points, run.last_time), longest
    return _pauses[run.key][1]


def _longest_in(chunk: Chunk, count: int) -> float:
    try:
        times: Sequence[float] = (
            chunk.plain_times()[-count:] if isinstance(chunk, PackedChunk) else chunk.wall_times()[-count:].tolist()
        )
    except OSError:  # The log is gone or has changed, which the loader reports.
        return 0.0
    return float(max(map(sub, times[1:], times), default=0.0))
