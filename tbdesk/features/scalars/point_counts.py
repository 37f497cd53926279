"""Finds the tags that have few points, as their charts are smoothed and placed differently."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from tbdesk.features.scalars.layers import runs_of
from tbdesk.model.chunks import size_of
from tbdesk.model.pausing import Pausable
from tbdesk.model.run import Run, tags_of
from tbdesk.runs.positions import columns_of
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.workspace.charts import MIN_POINTS_TO_SMOOTH

_SAMPLED_RUNS = 100


def sparse_tags(tags: Iterable[str], lines: Sequence[ShownRun | ShownGroup]) -> Pausable[frozenset[str]]:
    """Returns the tags of which no run has enough points to smooth. Lines that are compared are smoothed alike."""
    sparse = set(tags)
    for shown in lines:
        for run in runs_of(shown):
            with suppress(OSError):  # The chart says which runs cannot be read.
                sparse -= {tag for tag in sparse & run.scalar_tags if _is_dense(run, tag)}
        if not sparse:
            break
        yield
    return frozenset(sparse)


def single_point_tags(runs: Sequence[Run]) -> frozenset[str]:
    """Looks only at the first runs, as the GUI thread calls this whenever data arrives."""
    single = set(tags_of(runs[:_SAMPLED_RUNS]))
    for run in runs[:_SAMPLED_RUNS]:
        single -= {tag for tag in single & run.scalar_tags if _logged_points(run, tag) != 1}
    return frozenset(single)


def _is_dense(run: Run, tag: str) -> bool:
    return any(size_of(column) >= MIN_POINTS_TO_SMOOTH for column in columns_of(run, tag))


def _logged_points(run: Run, tag: str) -> int:
    return sum(segment.scalars[tag].size for segment in run.segments if tag in segment.scalars)
