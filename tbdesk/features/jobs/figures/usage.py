"""The Usage section of the Jobs panel. The window builds this on a worker thread, as it can be slow."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer, Unit
from tbdesk.charts.numbers import brief_duration
from tbdesk.charts.palette import DASHED_GREY, HUES, PALE
from tbdesk.charts.stacked_rows import StackedRowLayer
from tbdesk.charts.steps import StepLayer
from tbdesk.features.jobs.analysis.accounts import MEASURE_NAMES, Accounts, accounts_of
from tbdesk.features.jobs.analysis.columns import fields_of, noun_of, title_of
from tbdesk.features.jobs.analysis.dates import UsageTooLarge, has_dates
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.selection import selected_rows
from tbdesk.features.jobs.analysis.usage import sums_by
from tbdesk.features.jobs.analysis.waste import OUTCOMES
from tbdesk.features.jobs.figures.colours import slots_for
from tbdesk.features.jobs.figures.fields import no_job_message
from tbdesk.features.jobs.figures.period_bars import PeriodBarLayer
from tbdesk.features.jobs.figures.time_axis import date_axis
from tbdesk.features.jobs.figures.usage_verdict import usage_headline, usage_verdict
from tbdesk.features.jobs.figures.wait_verdict import wait_verdict
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobField, JobOptions
from tbdesk.features.jobs.usage_tables import NO_VALUE, UsageTable, hours_text, usage_tables
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Indices
from tbdesk.workspace.charts import ChartView

_USUAL_FIELDS = ("account", JobField.USER, "partition", "qos", JobField.STATE, JobField.MODEL, JobField.GPUS)
_OUTCOME_SLOTS = (5, 1, 3, 6)  # The first three are the colours of those states in the timeline.
_SIZE_SLOTS = (4, 0, 2, 1, 5, 6)
_MAX_MAIN_ROWS, _MAX_ROWS, _MAX_PARTITIONS = 20, 8, 6
_MAX_NAMED_PERIODS = 8


class UsageView(NamedTuple):
    board: Board
    policy: Policy
    field: str
    accounts: Accounts | None
    tables: dict[str, UsageTable]
    table_of_chart: dict[str, str]
    """For each chart's title, the key of the table that has its numbers."""
    verdict: tuple[str, str, str] = ("", "", "")
    """The headline, the evidence and the caveat."""


def usage_field(log: JobLog, options: JobOptions) -> str:
    fields = fields_of(log)
    return next(field for field in (options.usage_by, *_USUAL_FIELDS, JobField.JOB) if field in fields)


def usage_view(policy: Policy, options: JobOptions) -> UsageView:
    assert policy.log is not None
    field = usage_field(policy.log, options)
    try:
        accounts = accounts_of(policy.log, field, options)
    except UsageTooLarge as error:
        return UsageView(Board(empty_message=f"This cannot be shown: {error}."), policy, field, None, {}, {})
    if not len(accounts.totals.jobs):
        board = Board(empty_message=no_job_message([policy.log], options, "No job of this log has run."))
        return UsageView(board, policy, field, accounts, {}, {})
    figures = {
        "usage": _by_period(accounts, options) if accounts.periods else _by_group(accounts),
        "lost": _lost(accounts),
        "time_limits": _time_asked(accounts),
        "waits": _waits(accounts),
    }
    drawn = {key: figure for key, figure in figures.items() if figure}
    main, *others = drawn.values()
    charts: Charts = {figure.title: partial(_ready, figure) for figure in others}
    sections = [
        Section("Usage", {main.title: partial(_ready, main)}, SectionLayout(1, 240, 500), None),
        Section("Losses and waits", charts, SectionLayout(2, 240, 240), None),
    ]
    board = Board(sections, verdict=usage_headline(accounts))
    table_of_chart = {figure.title: key for key, figure in drawn.items()}
    verdict = usage_verdict(accounts, wait_verdict([(policy, selected_rows(policy.log, options))]))
    return UsageView(board, policy, field, accounts, usage_tables(accounts), table_of_chart, verdict)


def _ready(figure: Figure, view: ChartView) -> Pausable[Figure]:
    """Stacked bars cannot be logarithmic, so the view changes nothing."""
    yield
    return figure


def _unit(accounts: Accounts) -> str:
    return f"{MEASURE_NAMES[accounts.measure]}-hours"


def _names(accounts: Accounts, groups: Indices) -> list[str]:
    return [accounts.names[group] or NO_VALUE for group in groups.tolist()]


def _by_period(accounts: Accounts, options: JobOptions) -> Figure:
    log, cells, periods = accounts.log, accounts.cells, accounts.periods
    assert periods is not None
    largest = accounts.totals.groups[:HUES]
    names = _names(accounts, largest)
    slots = slots_for(names, accounts.field)
    parts = [(name, slots[name]) for name in names]
    if rest := len(accounts.totals.groups) - len(largest):
        parts.append((f"{rest:,} more", PALE))
    part_of_group = np.full(len(accounts.names), len(parts) - 1)
    part_of_group[largest] = np.arange(len(largest))
    places = cells.periods * len(parts) + part_of_group[cells.groups]
    values = sums_by(places, cells.hours[accounts.measure], len(periods.labels) * len(parts))
    edges = periods.edges + log.utc_offset
    bars = PeriodBarLayer(edges, periods.labels, parts, values.reshape(-1, len(parts)), hours_text)
    layers: list[Layer] = [bars]
    if accounts.measure in accounts.capacities:
        available = accounts.available_hours(accounts.measure)
        layers.append(StepLayer("Capacity", DASHED_GREY, edges, np.r_[available, available[-1]], False, False))
    x = date_axis([log]) if has_dates(log) else Axis("Time in the log", Unit.DURATION)
    if len(periods.labels) <= _MAX_NAMED_PERIODS:
        middles = (edges[:-1] + edges[1:]) / 2
        x = x._replace(extent=bars.x_range, ticks=tuple(zip(middles.tolist(), periods.labels, strict=True)))
    return Figure(
        f"{_unit(accounts)} by {noun_of(log, accounts.field)}, per {options.period}",
        x,
        Axis(_unit(accounts), from_zero=True),
        tuple(layers),
        has_legend=True,
        picker=bars,
        swatches=(*parts, *((layer.label, layer.slot) for layer in layers[1:])),
    )


def _rows_figure(
    title: str,
    x: Axis,
    noun: str,
    names: Sequence[str],
    layer: BarLayer | StackedRowLayer,
    series: Sequence[tuple[str, int]],
    total: int,
) -> Figure:
    """`total` is the number of rows that there would be without a limit."""
    return Figure(
        title,
        x,
        layer.axis(noun, names.__getitem__),
        (layer,),
        has_legend=bool(series),
        picker=layer,
        swatches=tuple(series),
        legend=(),
        subtitle=f"The largest {len(names)} of {total:,}" if total > len(names) else "",
    )


def _by_group(accounts: Accounts) -> Figure:
    log, totals, unit = accounts.log, accounts.totals, _unit(accounts)
    names = _names(accounts, totals.groups[:_MAX_MAIN_ROWS])
    layer = BarLayer(names, [(unit, 0)], totals.hours[accounts.measure][: len(names), None], hours_text)
    title = f"{unit} by {noun_of(log, accounts.field)}"
    return _rows_figure(title, Axis(unit), title_of(log, accounts.field), names, layer, (), len(totals.groups))


def _lost(accounts: Accounts) -> Figure | None:
    if not accounts.losses or not (hours := accounts.losses.hours[accounts.measure]).any():
        return None
    by_group, outcomes = hours.sum(axis=1), np.flatnonzero(hours.any(axis=0)).tolist()
    count = int(np.count_nonzero(by_group))
    groups = np.argsort(-by_group, kind="stable")[: min(count, _MAX_ROWS)]
    names, unit = _names(accounts, groups), _unit(accounts)
    parts = [(list(OUTCOMES)[outcome].capitalize(), _OUTCOME_SLOTS[outcome]) for outcome in outcomes]
    layer = StackedRowLayer(names, parts, hours[groups][:, outcomes], hours_text)
    return _rows_figure(f"{unit} lost", Axis(unit), title_of(accounts.log, accounts.field), names, layer, parts, count)


def _time_asked(accounts: Accounts) -> Figure | None:
    if not (asked := accounts.time_asked):
        return None
    count = int(np.count_nonzero(asked.jobs))
    groups = np.argsort(-asked.asked_hours, kind="stable")[: min(count, _MAX_ROWS)]
    names, parts = _names(accounts, groups), [("Used", 0), ("Asked for, but not used", PALE)]
    used = asked.used_hours[groups]
    layer = StackedRowLayer(names, parts, np.c_[used, np.maximum(asked.asked_hours[groups] - used, 0)], hours_text)
    noun = title_of(accounts.log, accounts.field)
    return _rows_figure("Time used and asked for", Axis("Hours"), noun, names, layer, parts, count)


def _waits(accounts: Accounts) -> Figure | None:
    if not (waits := accounts.waits):
        return None
    jobs = waits.jobs.sum(axis=1)
    count = int(np.count_nonzero(jobs))
    partitions = np.argsort(-jobs, kind="stable")[: min(count, _MAX_PARTITIONS)]
    sizes = np.flatnonzero(waits.jobs[partitions].any(axis=0)).tolist()
    size_names = [waits.sizes[size] or ("Size unknown" if len(waits.sizes) > 1 else "All jobs") for size in sizes]
    medians, x = waits.median[partitions][:, sizes], Axis("Median wait", Unit.DURATION)
    if not any(accounts.partitions):
        layer = BarLayer(size_names, [("Median wait", 0)], medians.T, brief_duration)
        return _rows_figure("Median wait by job size", x, "Size", size_names, layer, (), 0)
    names = [accounts.partitions[partition] or NO_VALUE for partition in partitions.tolist()]
    slots = [_SIZE_SLOTS[size] if waits.sizes[size] else HUES for size in sizes]
    series = list(zip(size_names, slots, strict=True))
    layer = BarLayer(names, series, medians, brief_duration)
    return _rows_figure("Median wait by partition and size", x, "Partition", names, layer, series, count)
