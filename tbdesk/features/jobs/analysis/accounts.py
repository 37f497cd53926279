"""All the figures of the Usage section, for the window, the command and Python alike. Safe on any thread."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.columns import find_field, unknown_field_message
from tbdesk.features.jobs.analysis.dates import Periods, periods_between, time_range
from tbdesk.features.jobs.analysis.groups import labels_of
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.selection import check_dates, selected_rows
from tbdesk.features.jobs.analysis.usage import (
    HOUR,
    RunTimes,
    UsageCells,
    run_times,
    sizes_of,
    usage_by_group,
    usage_by_period,
)
from tbdesk.features.jobs.analysis.waits import Waits, partition_field, waits
from tbdesk.features.jobs.analysis.waste import Losses, TimeAsked, losses, time_asked
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions, Measure
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats, Indices

MEASURE_NAMES = {Measure.GPUS: "GPU", Measure.CPUS: "CPU", Measure.JOBS: "Job"}
_TOLERANCE = 1e-3  # Seconds.


class Accounts(NamedTuple):
    log: JobLog
    field: str
    measure: Measure
    """The measure by which groups are ranked and drawn."""
    span: tuple[float, float]
    """The part of the log's time that is in the range of dates."""
    names: tuple[str, ...]
    """The name of each group. The first is empty, and has the jobs with no value."""
    totals: UsageCells
    """An entry for each group, the largest first."""
    periods: Periods | None
    cells: UsageCells
    """By period, and within a period the largest first. With no periods, these are the totals."""
    capacities: dict[Measure, float]
    losses: Losses | None
    time_asked: TimeAsked | None
    partitions: tuple[str, ...]
    waits: Waits | None
    notes: list[str]

    def available_hours(self, measure: Measure) -> Floats:
        """Returns the capacity's hours in each period. Only the time that the log covers counts."""
        edges = np.array(self.span) if self.periods is None else self.periods.edges.clip(*self.span)
        return np.diff(edges) * self.capacities[measure] / HOUR


def capacities_of(log: JobLog, options: JobOptions) -> dict[Measure, float]:
    gpus = None if log.gpus is None else options.gpu_capacity
    cpus = None if log.cpus is None else options.cpu_capacity or log.cpu_capacity
    return {measure: count for measure, count in ((Measure.GPUS, gpus), (Measure.CPUS, cpus)) if count}


def accounts_by(policy: Policy, column: str, options: JobOptions) -> Accounts:
    """Takes a column as the user names it. Raises ValueError, with a message that names the log."""
    log = policy.log
    assert log is not None
    try:
        check_dates(log, options)
        if (field := find_field(log, column)) is None and len(log):
            raise ValueError(unknown_field_message(log, column))
        if options.measure and options.measure not in sizes_of(log):
            raise ValueError(f"this log does not say how many {MEASURE_NAMES[options.measure]}s its jobs had")
        return accounts_of(log, field or JobField.JOB, options)
    except ValueError as error:
        raise ValueError(f"{policy.name}: {error}") from None


def accounts_of(log: JobLog, field: str, options: JobOptions) -> Accounts:
    """The log must have `field`. Raises UsageTooLarge."""
    rows = selected_rows(log, options)
    low, high = time_range(log, options.since, options.until)
    runs = run_times(log, rows, low, high)
    first, last = statistics.time_span(log)
    first = max(low, min(first, float(runs.start.min(initial=np.inf))))
    span = first, max(first, min(high, last))
    names, codes = _groups(log, field)
    groups = codes[runs.rows]
    totals = usage_by_group(runs, groups)
    used = (measure for measure, hours in totals.hours.items() if hours.any())
    measure = options.measure if options.measure in totals.hours else next(used, Measure.JOBS)
    periods = None
    cells = totals = _ranked(totals, measure)
    if options.period and len(runs.rows):
        # A log or a range that ends at midnight does not begin another day, unless a job starts just then.
        end = max(span[1] - _TOLERANCE, float(runs.start.max()))
        periods = periods_between(log, options.period, span[0], end)
        edges = np.r_[periods.edges[:-1], max(periods.edges[-1], span[1])]
        cells = _ranked(usage_by_period(runs, groups, edges), measure)
    partitions, partition_codes = _groups(log, partition_field(log))
    return Accounts(
        log,
        field,
        measure,
        span,
        names,
        totals,
        periods,
        cells,
        capacities_of(log, options),
        losses(log, runs, groups, len(names)),
        time_asked(log, runs.rows, groups, len(names)),
        partitions,
        waits(log, rows, partition_codes[rows], len(partitions)),
        _notes(log, rows, runs),
    )


def _groups(log: JobLog, field: str | None) -> tuple[tuple[str, ...], Indices]:
    labels = labels_of(log, field) if field else None
    return (labels.names, labels.codes.astype(np.intp)) if labels else (("",), np.zeros(len(log), np.intp))


def _ranked(cells: UsageCells, measure: Measure) -> UsageCells:
    order = np.argsort(-cells.hours[measure], kind="stable")
    order = order[np.argsort(cells.periods[order], kind="stable")]
    hours = {name: values[order] for name, values in cells.hours.items()}
    return UsageCells(cells.groups[order], cells.periods[order], cells.jobs[order], hours)


def _notes(log: JobLog, rows: Indices, runs: RunTimes) -> list[str]:
    notes = []
    is_open = statistics.is_open(log)
    if running := int(is_open[runs.rows].sum()):
        jobs = counted(running, "job is still running, and counts", "jobs are still running, and count")
        notes.append(f"{jobs} up to the end of the log")
    if endless := int((~np.isnan(log.start) & np.isnan(log.end) & ~is_open)[rows].sum()):
        notes.append(f"{counted(endless, 'job')} with no known end {'is' if endless == 1 else 'are'} left out")
    for name, sizes in (("GPU", log.gpus), ("CPU", log.cpus)):
        if sizes is not None and (unknown := int(np.isnan(sizes[runs.rows]).sum())):
            notes.append(f"{name}-hours exclude {counted(unknown, 'job')} with no {name} count")
    if log.time_limits is not None:
        has_no_limit = np.isnan(log.time_limits) & ~np.isnan(log.end)
        if unlimited := int(has_no_limit[runs.rows].sum()):
            notes.append(f"The time asked for excludes {counted(unlimited, 'job')} with no time limit")
    if log.is_ideal:
        notes.append("The log has no start times, so each job is taken to start when it is submitted")
    return notes
