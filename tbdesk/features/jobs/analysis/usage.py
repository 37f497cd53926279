"""The hours that jobs ran, by group and period. Safe on any thread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.dates import UsageTooLarge
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import Measure
from tbdesk.series.reduction import Floats, Indices

HOUR = 3600
MAX_CELLS = 10_000_000


class RunTimes(NamedTuple):
    """The jobs that ran in a range of time, each cut to that range."""

    rows: Indices
    start: Floats
    end: Floats
    sizes: dict[Measure, Floats]
    """What each job occupies, for the measures that the log has. An unknown size is 0."""

    def hours(self, measure: Measure) -> Floats:
        return (self.end - self.start) * self.sizes[measure] / HOUR


class UsageCells(NamedTuple):
    """Equally long arrays, with an entry for each group and period in which a job ran."""

    groups: Indices
    periods: Indices
    jobs: NDArray[np.int64]
    hours: dict[Measure, Floats]


def sizes_of(log: JobLog) -> dict[Measure, Floats]:
    sizes = {Measure.GPUS: log.gpus, Measure.CPUS: log.cpus, Measure.JOBS: np.broadcast_to(1.0, len(log))}
    return {measure: values for measure, values in sizes.items() if values is not None}


def run_times(log: JobLog, rows: Indices, low: float, high: float) -> RunTimes:
    """A job that is still running counts up to the end of the log. One that ended at an unknown time is left out."""
    start = log.start[rows]
    end = np.maximum(np.where(statistics.is_open(log), statistics.time_span(log)[1], log.end)[rows], start)
    has_run = ~np.isnan(end) & (start < high) & ((end > low) | (start >= low))
    rows = rows[has_run]
    sizes = {measure: np.nan_to_num(values[rows]) for measure, values in sizes_of(log).items()}
    return RunTimes(rows, np.maximum(start[has_run], low), np.minimum(end[has_run], high), sizes)


def usage_by_group(runs: RunTimes, groups: Indices) -> UsageCells:
    """`groups` has a number for each job. The one period is number 0."""
    jobs = np.bincount(groups)
    present = np.flatnonzero(jobs)
    hours = {measure: sums_by(groups, runs.hours(measure), len(jobs))[present] for measure in runs.sizes}
    return UsageCells(present, np.zeros(len(present), np.intp), jobs[present], hours)


def usage_by_period(runs: RunTimes, groups: Indices, edges: Floats) -> UsageCells:
    """Splits each job among the periods in which it ran. The time does not depend on how many periods a job spans.

    `edges` must cover all the jobs. Raises UsageTooLarge.
    """
    first = edges.searchsorted(runs.start, "right") - 1
    last = np.maximum(edges.searchsorted(runs.end, "left") - 1, first)  # A job that ends at midnight ends on that day.
    cell_groups, cell_periods, offsets = _cells(groups, first, last)
    first_cells, last_cells, count = offsets[groups] + first, offsets[groups] + last, len(cell_groups)

    def present_in_cells(weights: Floats) -> Floats:
        changes = sums_by(first_cells, weights, count + 1) - sums_by(last_cells + 1, weights, count + 1)
        return np.cumsum(changes)[:count].round(9)  # Fractions of a GPU do not cancel out exactly.

    # Each job first gets its periods whole, and then gives back the time before its start and after its end.
    lengths = np.diff(edges)[cell_periods]
    before, after = runs.start - edges[first], edges[last + 1] - runs.end
    jobs = present_in_cells(np.ones(len(groups))).astype(np.int64)
    used = np.flatnonzero(jobs)
    hours = {}
    for measure, sizes in runs.sizes.items():
        unused = sums_by(first_cells, before * sizes, count) + sums_by(last_cells, after * sizes, count)
        hours[measure] = np.maximum(present_in_cells(sizes) * lengths - unused, 0)[used] / HOUR
    return UsageCells(cell_groups[used], cell_periods[used], jobs[used], hours)


def _cells(groups: Indices, first: Indices, last: Indices) -> tuple[Indices, Indices, Indices]:
    """Gives each group a cell for every period from its first to its last.

    Returns each cell's group and period, and for each group what to add to a period to get its cell.
    """
    count = int(groups.max(initial=-1)) + 1
    group_first, group_last = np.full(count, int(last.max(initial=0)) + 1), np.full(count, -1)
    np.minimum.at(group_first, groups, first)
    np.maximum.at(group_last, groups, last)
    lengths = np.maximum(group_last + 1 - group_first, 0)
    if lengths.sum() > MAX_CELLS:
        raise UsageTooLarge(f"the table would have over {MAX_CELLS:,} rows; choose another column or a longer period")
    offsets = np.cumsum(lengths) - lengths - group_first
    cell_groups = np.arange(count).repeat(lengths)
    return cell_groups, np.arange(len(cell_groups)) - offsets[cell_groups], offsets


def sums_by(groups: Indices, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float64)


def percentiles_by(groups: Indices, values: Floats, count: int, *fractions: float) -> list[Floats]:
    """Returns each fraction's percentile for each group, interpolated linearly. An empty group gets NaN."""
    by_value = np.argsort(values)
    ordered = np.r_[values[by_value[np.argsort(groups[by_value], kind="stable")]], np.nan]
    sizes = np.bincount(groups, minlength=count)
    starts = np.cumsum(sizes) - sizes
    results = []
    for fraction in fractions:
        places = np.where(sizes > 0, starts + fraction * (sizes - 1), len(values))
        below, above = ordered[np.floor(places).astype(np.intp)], ordered[np.ceil(places).astype(np.intp)]
        results.append(below + (above - below) * (places % 1))
    return results
