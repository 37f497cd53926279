"""Works out the results table of a selection of runs. Any thread may call this."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.features.sweeps.analysis import result_of
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.features.sweeps.table.model import ResultCell, ResultColumn, ResultRow, ResultsTable
from tbdesk.model.math_text import formatted
from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.model.text import counted, listed, natural_key
from tbdesk.runs.divergence import has_diverged
from tbdesk.runs.facets import NO_FACET, check_facets, in_order, without_value_message
from tbdesk.runs.goals import goal_of
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.spread import statistics_for, statistics_of
from tbdesk.runs.table import metric_column
from tbdesk.workspace.runs import Grouping

MAX_CELLS = 200_000
_CELLS_AT_ONCE = 100


class TableError(ValueError):
    """There is no table to show. The message says why."""


class _Line(NamedTuple):
    row: ResultRow
    runs: list[Run]


def results_of(selection: RunSelection, options: SweepOptions) -> tuple[Metric, ...]:
    """The results that the user chose for the table, or else the run table's, or else the likeliest one."""
    if chosen := options.table.results or selection.table.metrics:
        return tuple(dict.fromkeys(chosen))
    result = result_of(selection, options)
    return (result,) if result else ()


def table_of(selection: RunSelection, options: SweepOptions) -> ResultsTable:
    """Raises TableError and FacetError. A run that is not shown only because there are too many runs counts too."""
    results = results_of(selection, options)
    runs = [run for run in paced(selection.listed) if selection.ticked.get(run.key, True)]
    if not (runs and results):
        raise TableError("no runs are selected" if results else "these logs have no scalars")
    if selection.faceting and not selection.facets:
        raise TableError("the pattern for facets takes too long to match")
    values = {result: _values(selection, runs, result) for result in results}
    lines = _lines(selection, runs)
    with_values = [line for line in lines if any(run.key in found for found in values.values() for run in line.runs)]
    if not with_values:
        raise TableError(f"none of the selected runs has a value for {' or '.join(map(str, results))}")
    warnings = [f"none of the selected runs has a value for {result}" for result in results if not values[result]]
    # A part of a run, such as Keras's `train`, is not expected to have every result.
    kept = {id(line) for line in with_values}
    whole = [line for line in lines if not selection.run_configs[line.runs[0].key].part]
    if lacking := [line.row.name for line in whole if id(line) not in kept]:
        count = counted(len(lacking), "group" if selection.grouping else "run")
        warnings.append(f"left out {count} without a value for any of these results: {listed(lacking, 3)}")
    runs = [run for line in with_values for run in line.runs]
    check_facets(runs, selection.faceting, selection.facets, selection.run_configs)
    warnings.append(without_value_message(runs, selection.faceting, selection.facets))

    facets = in_order({selection.facets.get(run.key, NO_FACET) for run in runs})
    columns = [ResultColumn(facet, result, goal_of(result, options.goals)) for result in results for facet in facets]
    if len(columns) * len(with_values) > MAX_CELLS:
        size = f"{counted(len(with_values), 'row')} and {counted(len(columns), 'column')}"
        raise TableError(f"the table would have {size}, and at most {MAX_CELLS:,} cells are possible; group the runs")
    numbers = {(column.facet, column.result): number for number, column in enumerate(columns)}
    samples: defaultdict[tuple[int, int], list[float | None]] = defaultdict(list)
    for row, line in paced(enumerate(with_values)):
        for run in line.runs:
            for result, found in values.items():
                samples[row, numbers[selection.facets.get(run.key, NO_FACET), result]].append(found.get(run.key))
    grouping = selection.grouping
    cells = _cells(samples, grouping)
    diverged = _diverged(runs, values)
    warnings.append(_divergence_message([selection.label(run) for run in runs if run.key in diverged]))
    rows = [line.row._replace(has_diverged=any(run.key in diverged for run in line.runs)) for line in with_values]
    rows, heading = _with_heading(rows, grouping)
    return ResultsTable(rows, columns, cells, heading, grouping.centre, grouping.band, tuple(filter(None, warnings)))


def _values(selection: RunSelection, runs: Sequence[Run], result: Metric) -> dict[str, float]:
    read = metric_column(selection, result).read
    return {run.key: value for run in paced(runs) if (value := read(run)) is not None}


def _diverged(runs: Sequence[Run], values: Mapping[Metric, Mapping[str, float]]) -> set[str]:
    """Returns the keys of the runs that ended in NaN or infinity, and yet have a finite result."""
    keys = (run.key for run in paced(runs) if run.non_finite and has_diverged(run))
    return {key for key in keys if any(math.isfinite(found.get(key, math.nan)) for found in values.values())}


def _divergence_message(names: Sequence[str]) -> str:
    if len(names) > 1:
        return f"{len(names):,} runs, such as {names[0]}, ended in NaN or infinity, but their finite results are used"
    return f"the run {names[0]} ended in NaN or infinity, but its finite result is used" if names else ""


def _lines(selection: RunSelection, runs: Sequence[Run]) -> list[_Line]:
    """Lines are in the order that the user gave them, and then in the run table's order or by name."""
    members: defaultdict[str, list[Run]] = defaultdict(list)
    for run in paced(runs):
        members[selection.line_key(run.key)].append(run)
    lines = [_Line(_row_of(selection, line_runs), line_runs) for line_runs in paced(members.values())]
    if not selection.table.sort:
        lines.sort(key=lambda line: natural_key(line.row.name))
    return sorted(lines, key=lambda line: min(selection.order.get(run.key, math.inf) for run in line.runs))


def _row_of(selection: RunSelection, runs: Sequence[Run]) -> ResultRow:
    aliases = selection.group_aliases if selection.grouping else selection.aliases
    typed = [aliases[run.key] for run in runs if run.key in aliases]
    name = selection.group_of(runs[0].key)
    if typed and (name in typed or not selection.grouping):  # Only what the user typed may hold math.
        label = formatted(name if selection.grouping else typed[0])
        return ResultRow(label, label)
    return ResultRow(name, name) if name else ResultRow(runs[0].name, selection.label(runs[0]))


def _with_heading(rows: list[ResultRow], grouping: Grouping) -> tuple[list[ResultRow], str]:
    """Rows such as `algo=ppo` and `algo=sac` become `ppo` and `sac`, under the heading `algo`."""
    if len(grouping.keys) != 1:
        return rows, "Group" if grouping else "Run"
    prefix = f"{grouping.keys[0]}="
    short = [row._replace(label=row.label[len(prefix) :]) if row.label.startswith(prefix) else row for row in rows]
    return short, grouping.keys[0]


def _cells(
    samples: Mapping[tuple[int, int], Sequence[float | None]], grouping: Grouping
) -> dict[tuple[int, int], ResultCell]:
    """Cells with equally many runs are computed together."""
    by_size = defaultdict(list)
    for place, sample in paced(samples.items()):
        if any(value is not None for value in sample):
            by_size[len(sample)].append(place)
    names = {"mean", "std", *statistics_for(grouping.centre, grouping.band)}
    cells = {}
    for size, all_places in by_size.items():
        for start in range(0, len(all_places), _CELLS_AT_ONCE):
            places = all_places[start : start + _CELLS_AT_ONCE]
            # Sorted, so that the last bits do not depend on the order of the runs.
            statistics = statistics_of(np.sort(np.array([samples[place] for place in places], float)).T, names)
            numbers = [statistics.columns[name] for name in ("mean", "std", grouping.centre)]
            numbers += statistics.edges(grouping.centre, grouping.band)
            for place, used, row in zip(places, statistics.runs.tolist(), np.array(numbers).T.tolist(), strict=True):
                cells[place] = ResultCell(used, size - used, *row)
    return cells
