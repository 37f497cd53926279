"""Where a run's scalars stop being finite."""

import math
from typing import NamedTuple

import numpy as np

from tbdesk.model.caching import cached_per_object
from tbdesk.model.run import Run
from tbdesk.model.text import natural_key

_EXPLOSION = 100


class NonFinitePoint(NamedTuple):
    tag: str
    step: int
    value: float

    def __str__(self) -> str:
        return f"{self.tag} is {'NaN' if math.isnan(self.value) else 'infinite'} at step {self.step:,}"


@cached_per_object
def first_non_finite_point(run: Run) -> NonFinitePoint | None:
    """Among tags with the same step, a loss is preferred. This may read a chunk of each tag, so it may be slow."""
    if not run.non_finite:
        return None
    candidates = [
        (next(chunk for chunk in block.chunks if chunk.summary.non_finite), tag)
        for segment in run.segments
        for tag, block in segment.scalars.items()
        if block.non_finite
    ]
    candidates.sort(key=lambda pair: ("loss" not in pair[1].lower(), natural_key(pair[1])))
    first = None
    for chunk, tag in candidates:
        if first and first.step <= chunk.summary.low_step:
            continue
        try:
            values, steps = chunk.values(), chunk.steps()
        except OSError:  # The log is gone or has changed, which its charts say.
            continue
        index = int(np.isfinite(values).argmin())
        if first is None or steps[index] < first.step:
            first = NonFinitePoint(tag, steps.item(index), values.item(index))
    return first


@cached_per_object
def has_diverged(run: Run) -> bool:
    """Whether a loss ends in NaN or infinity, or another tag does that was finite before. It reads no points."""
    if not run.non_finite:
        return False
    was_finite, ends_badly = set(), {}
    for segment in sorted(run.segments, key=lambda segment: segment.last_time):
        for tag, block in segment.scalars.items():
            if block.non_finite < block.size:
                was_finite.add(tag)
            ends_badly[tag] = bool(block.non_finite) and not math.isfinite(block.chunks[-1].summary.last)
    return any(is_bad and (tag in was_finite or "loss" in tag.lower()) for tag, is_bad in ends_badly.items())


def explodes(run: Run, tag: str) -> bool:
    """Whether a tag is always positive, and grows to many times its first value. It reads no points."""
    blocks = [segment.scalars[tag] for segment in run.segments if tag in segment.scalars]
    summaries = [chunk.summary for block in blocks for chunk in block.chunks]
    if not summaries or any(summary.low <= 0 for summary in summaries):
        return False
    return any(summary.total / summary.size > _EXPLOSION * summaries[0].first for summary in summaries)
