"""The four tables of the Usage section. The window, the text, the JSON and the DataFrames all come from these."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.numbers import brief_duration
from tbdesk.features.jobs.analysis.accounts import MEASURE_NAMES, Accounts
from tbdesk.features.jobs.analysis.columns import title_of
from tbdesk.features.jobs.analysis.waste import OUTCOMES
from tbdesk.features.jobs.options import Measure
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Floats, Indices

NO_VALUE = "(none)"
TABLE_TITLES = {
    "usage": "Usage",
    "lost": "Lost to jobs that did not succeed",
    "time_limits": "Time used and time asked for",
    "waits": "Waits by partition and job size",
}


class UsageColumn(NamedTuple):
    key: str
    title: str
    values: NDArray[Any]
    """An unknown value is None among texts, and NaN among numbers."""
    text: Callable[[Any], str]
    is_shown: bool = True
    """A column that the log has no data for is kept only for programs."""

    @property
    def is_numeric(self) -> bool:
        return not self.values.dtype.hasobject


UsageTable = list[UsageColumn]


def usage_tables(accounts: Accounts) -> dict[str, UsageTable]:
    """The keys are those of TABLE_TITLES. A table that the log has no data for has no rows."""
    return {
        "usage": _usage(accounts),
        "lost": _lost(accounts),
        "time_limits": _asked(accounts),
        "waits": _waits(accounts),
    }


def hours_text(hours: float) -> str:
    if math.isnan(hours):
        return "–"
    return f"{hours:,.3f}" if 0 < hours < 0.1 else f"{hours:,.1f}"


def _percent_text(percent: float) -> str:
    return "–" if math.isnan(percent) else f"{percent:,.1f}%"


def _names(key: str, title: str, names: Sequence[str], indices: Indices) -> UsageColumn:
    values = np.array([name or None for name in names], object)[indices]
    return UsageColumn(key, title, values, lambda name: name or NO_VALUE, any(names))


def _groups(accounts: Accounts, groups: Indices) -> UsageColumn:
    return _names("group", title_of(accounts.log, accounts.field), accounts.names, groups)._replace(is_shown=True)


def _jobs(counts: NDArray[Any]) -> UsageColumn:
    return UsageColumn("jobs", "Jobs", counts, "{:,}".format)


def _hours(accounts: Accounts, hours: dict[Measure, Floats], count: int) -> UsageTable:
    return [
        UsageColumn(
            f"{name.lower()}_hours",
            f"{name}-hours",
            hours.get(measure, np.full(count, np.nan)),
            hours_text,
            measure in hours and (measure is accounts.measure or _is_worth_showing(accounts, measure)),
        )
        for measure, name in MEASURE_NAMES.items()
    ]


def _is_worth_showing(accounts: Accounts, measure: Measure) -> bool:
    """A column of zeros would push the one that matters out of view."""
    return measure is not Measure.JOBS and bool(accounts.totals.hours[measure].any())


def _percent(key: str, title: str, parts: Floats, wholes: Floats | float = 1) -> UsageColumn:
    return UsageColumn(key, title, 100 * parts / np.where(np.greater(wholes, 0), wholes, np.nan), _percent_text)


def _usage(accounts: Accounts) -> UsageTable:
    cells = accounts.cells
    table = [
        _groups(accounts, cells.groups),
        _names("period", "Period", accounts.periods.labels if accounts.periods else [""], cells.periods),
        _jobs(cells.jobs),
        *_hours(accounts, cells.hours, len(cells.jobs)),
    ]
    for measure in accounts.capacities:
        name, available = MEASURE_NAMES[measure], accounts.available_hours(measure)[cells.periods]
        table.append(
            _percent(f"{name.lower()}_capacity_percent", f"Share of all {name}s", cells.hours[measure], available)
        )
    return table


def _lost(accounts: Accounts) -> UsageTable:
    totals, losses = accounts.totals, accounts.losses
    jobs = losses.jobs if losses else np.zeros((len(accounts.names), len(OUTCOMES)), np.intp)
    ranks, outcomes = np.nonzero(jobs[totals.groups])
    groups = totals.groups[ranks]
    hours = {measure: values[groups, outcomes] for measure, values in (losses.hours if losses else {}).items()}
    lost = hours.get(accounts.measure, np.empty(0))
    return [
        _groups(accounts, groups),
        _names("outcome", "Outcome", list(OUTCOMES), outcomes),
        _jobs(jobs[groups, outcomes]),
        *_hours(accounts, hours, len(groups)),
        _percent("percent", "Share of its usage", lost, totals.hours[accounts.measure][ranks]),
    ]


def _asked(accounts: Accounts) -> UsageTable:
    if asked := accounts.time_asked:
        groups = accounts.totals.groups[asked.jobs[accounts.totals.groups] > 0]
        jobs = asked.jobs[groups]
        used, limits, medians = (
            values[groups] for values in (asked.used_hours, asked.asked_hours, asked.median_fractions)
        )
    else:
        groups = jobs = np.empty(0, np.intp)
        used = limits = medians = np.empty(0)
    return [
        _groups(accounts, groups),
        _jobs(jobs),
        UsageColumn("used_hours", "Hours used", used, hours_text),
        UsageColumn("asked_hours", "Hours asked for", limits, hours_text),
        _percent("median_used_percent", "Median share used", medians),
    ]


def _waits(accounts: Accounts) -> UsageTable:
    waits = accounts.waits
    order = np.array(sorted(range(len(accounts.partitions)), key=lambda code: natural_key(accounts.partitions[code])))
    jobs = waits.jobs if waits else np.zeros((len(order), 1), np.intp)
    ranks, sizes = np.nonzero(jobs[order])
    partitions = order[ranks]
    table = [
        _names("partition", "Partition", accounts.partitions, partitions),
        _names("size", "Size", waits.sizes if waits else [""], sizes),
        _jobs(jobs[partitions, sizes]),
    ]
    for name, title in (("median", "Median"), ("mean", "Mean"), ("p95", "p95")):
        seconds = getattr(waits, name)[partitions, sizes] if waits else np.empty(0)
        table.append(UsageColumn(f"{name}_queuing_s", title, seconds, brief_duration))
    return table
