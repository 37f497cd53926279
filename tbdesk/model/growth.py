"""Finds what has changed between two snapshots. A dataset that has not changed is the same object in both."""

from collections.abc import Sequence
from itertools import compress, count
from operator import is_not

from tbdesk.model.run import Run


def replaced_positions(before: Sequence[object], after: Sequence[object]) -> list[int]:
    """Returns the positions at which two equally long sequences hold different objects."""
    return list(compress(count(), map(is_not, before, after)))


def has_only_grown(before: object, after: object) -> bool:
    """Whether both are the same run, with the same tags and hyperparameters, and differ only in their points.

    The run then keeps its label, group and columns, and the same panels have data.
    """
    if not (isinstance(before, Run) and isinstance(after, Run)) or len(before.segments) != len(after.segments):
        return False
    return _outline(before) == _outline(after)


def _outline(run: Run) -> tuple[object, ...]:
    # Hyperparameters are compared as text, since 1 equals True, and NaN equals nothing.
    segments = [
        (list(segment.series), repr(segment.hparams), segment.layout, segment.x_tags) for segment in run.segments
    ]
    counts = run.points > 0, run.points > len(run.scalar_tags), run.non_finite > 0
    extras = list(map(type, run.extras))
    names = run.key, run.name, run.label, run.members
    return names, segments, repr(run.configs), run.kinds, counts, extras, run.tracked
