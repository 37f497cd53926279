"""The run table: its columns, and which runs it lists in what order."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from tbdesk.expressions.conditions import is_condition, parse_condition
from tbdesk.expressions.filtering import refusal
from tbdesk.expressions.formulas import is_built_in
from tbdesk.expressions.syntax import BadExpression, Summary, names_in
from tbdesk.expressions.tokens import as_number
from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.model.run import HParams, Run
from tbdesk.model.run_configs import differing_keys, value_as_text
from tbdesk.model.text import natural_key
from tbdesk.model.tracking import FACTS
from tbdesk.runs import status_cells
from tbdesk.runs.arrangement import ListedRuns
from tbdesk.runs.baseline import baseline_of, difference_reader
from tbdesk.runs.derived.summaries import summary_value
from tbdesk.runs.metrics import metric_value
from tbdesk.runs.selection import RunSelection, listed_by_name
from tbdesk.runs.status import status_of
from tbdesk.runs.totals import has_total
from tbdesk.tables.files import csv_text

NAME = "name"
POINTS = "points"
NOTE = "note"
HPARAM = "hparam:"
FACT = "logged:"
DIFFERENCE = "difference:"
GROUP = "group"
GROUP_MEAN = "group mean"
STATUS, AGE, SPEED, TIME_LEFT = STATUS_COLUMNS = "status", "age", "steps_per_second", "time_left"


class RunColumn(NamedTuple):
    id: str
    title: str
    read: Callable[[Run], Any]
    """Returns None for a blank cell."""
    metric: Metric | None = None


def metric_column(selection: RunSelection, metric: Metric) -> RunColumn:
    def read(run: Run) -> float | None:
        for candidate in (run, *selection.hparam_runs.get(run.key, ())):
            if metric.tag in candidate.scalar_tags:
                return metric_value(candidate, metric)
        return None

    return RunColumn(str(metric), str(metric), read, metric)


def _metric_columns(selection: RunSelection) -> list[RunColumn]:
    """If there is a baseline, each scalar's column is followed by its difference from that."""
    baseline = baseline_of(selection) if selection.table.metrics else None
    columns = []
    for metric in selection.table.metrics:
        column = metric_column(selection, metric)
        columns.append(column)
        if baseline:
            columns.append(RunColumn(DIFFERENCE + column.id, f"Δ {metric}", difference_reader(baseline, column.read)))
    return columns


def hparam_column(selection: RunSelection, key: str) -> RunColumn:
    def read(run: Run) -> Any:
        hparams = selection.run_configs[run.key].hparams
        return "None" if key in hparams and hparams[key] is None else hparams.get(key)

    return RunColumn(HPARAM + key, key, read)


def _fact_column(name: str) -> RunColumn:
    title = "Logged group" if name == GROUP else name.capitalize()
    return RunColumn(FACT + name, title, lambda run: run.facts.get(name))


def _fixed_columns(selection: RunSelection) -> dict[str, RunColumn]:
    return {
        **{FACT + name: _fact_column(name) for name in FACTS},
        NAME: RunColumn(NAME, "Name", selection.label),
        GROUP: RunColumn(GROUP, "Group", lambda run: selection.group_of(run.key)),
        POINTS: RunColumn(POINTS, "Points", lambda run: run.points),
        STATUS: RunColumn(STATUS, "Status", status_of),
        AGE: RunColumn(AGE, "Last point", status_cells.age_in_seconds),
        SPEED: RunColumn(SPEED, "Steps/s", status_cells.steps_per_second),
        TIME_LEFT: RunColumn(TIME_LEFT, "Time left", status_cells.whole_seconds_left),
        NOTE: RunColumn(NOTE, "Note", lambda run: selection.notes.get(run.key)),
    }


def columns_of(selection: RunSelection, hparam_keys: tuple[list[str], list[str]] | None = None) -> list[RunColumn]:
    """Returns the table's columns. Hyperparameters that differ between the listed runs come before the others.

    `hparam_keys` are the `distinguishing_keys` of the listed runs, if the caller has them.
    """
    fixed = _fixed_columns(selection)
    varying, keys = hparam_keys or distinguishing_keys(selection, selection.listed)
    if not selection.table.differences_only:
        keys = keys + sorted(selection.catalog.hparam_keys - {*varying, *keys}, key=natural_key)
    columns = [fixed[NAME], *_metric_columns(selection)]
    if selection.grouping:
        columns += [fixed[GROUP], *_mean_column(selection)]
    if not selection.catalog.keys.isdisjoint(selection.notes):
        columns.append(fixed[NOTE])
    facts = [fixed[FACT + name] for name in FACTS if name in selection.catalog.facts]
    has_state = "state" in selection.catalog.facts  # The status includes a tracker's state.
    columns += [fixed[STATUS]] if has_state else []
    columns += [hparam_column(selection, key) for key in varying]
    columns += [column for column in facts if column.id != FACT + "state"]
    if has_state:
        columns.append(fixed[POINTS])
    elif status_cells.has_active_run(selection.listed):
        columns += [fixed[STATUS], fixed[POINTS]]
    else:
        columns += [fixed[POINTS], fixed[STATUS]]
    columns += [fixed[AGE], fixed[SPEED]]
    columns += [fixed[TIME_LEFT]] if has_total(selection.catalog.hparam_keys) else []
    columns += [hparam_column(selection, key) for key in keys]
    return columns


def distinguishing_keys(selection: RunSelection, runs: Sequence[Run]) -> tuple[list[str], list[str]]:
    """Returns the hyperparameters that take several values, most common first, and those that some runs only lack."""
    if not selection.catalog.hparam_keys:
        return [], []
    configs = {run.key: selection.run_configs[run.key] for run in paced(runs)}
    all_hparams = [config.hparams for config in configs.values()]
    keys = differing_keys(configs)
    uses = Counter(chain.from_iterable(paced(all_hparams)))
    counts = {key: uses[key] for key in keys if not _is_constant(key, all_hparams)}
    return sorted(counts, key=lambda key: -counts[key]), [key for key in keys if key not in counts]


def _is_constant(key: str, all_hparams: list[HParams]) -> bool:
    """Returns whether all runs that have the hyperparameter have the same value."""
    values = (hparams[key] for hparams in paced(all_hparams) if key in hparams)
    first = next(values, None)
    return all(value == first for value in values)


def _mean_column(selection: RunSelection) -> list[RunColumn]:
    """Returns a column of group means if the table is sorted by a metric, and otherwise []."""
    column = _sort_column(selection)
    if not (column and column.metric):
        return []
    means = _means(selection, {run.key: column.read(run) for run in paced(selection.listed)})
    return [RunColumn(GROUP_MEAN, "Group’s mean", lambda run: means.get(selection.line_key(run.key)), column.metric)]


def _means(selection: RunSelection, values: dict[str, Any]) -> dict[str, Any]:
    """Returns the mean of the runs' values for each line key."""
    lines = defaultdict(list)
    for key, value in paced(values.items()):
        lines[selection.line_key(key)].append(value)
    return {line: _mean(line_values) for line, line_values in paced(lines.items())}


def cell_text(value: Any) -> str:
    """Returns the value as text, without rounding."""
    if value is None:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value_as_text(value)


def rows_text(rows: Sequence[Sequence[Any]], separator: str) -> str:
    """Returns the rows as CSV, or as text to paste into a spreadsheet."""

    def cell(value: Any) -> str:
        return cell_text(value) if isinstance(value, int | float) else csv_text(cell_text(value))

    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


def table_text(columns: Sequence[RunColumn], runs: Sequence[Run], separator: str) -> str:
    rows = [[column.title for column in columns], *([column.read(run) for column in columns] for run in runs)]
    return rows_text(rows, separator)


def listed_by_table(selection: RunSelection, runs: list[Run]) -> ListedRuns:
    """Filters and sorts runs as the run table's settings say."""
    has_condition = is_condition(selection.filter)
    filter_error = ""
    if not has_condition:
        matching = listed_by_name(selection, runs).runs
        filter_error = refusal(selection.filter)
        runs = runs if filter_error else matching
    elif runs:
        try:
            test = parse_condition(
                selection.filter, partial(column_reader, selection), partial(_summary_reader, selection)
            )
            runs = list(filter(test, paced(runs)))
        except BadExpression as error:
            filter_error = str(error)
    if not (column := _sort_column(selection)):
        return ListedRuns(runs, filter_error, has_condition)
    depends_on_points = has_condition or column.metric is not None or column.id in (POINTS, *STATUS_COLUMNS)
    return ListedRuns(_in_order(selection, runs, column), filter_error, depends_on_points)


def _in_order(selection: RunSelection, runs: list[Run], column: RunColumn) -> list[Run]:
    table = selection.table
    values = {run: column.read(run) for run in paced(runs)}
    runs = _sorted(runs, values.__getitem__, table.descending)
    if selection.grouping and (column.metric or table.best > 0):  # Groups stay together, the best first.
        means = _means(selection, {run.key: values[run] for run in runs})
        ranks = {line: rank for rank, line in enumerate(_sorted(list(means), means.get, table.descending))}
        run_ranks = {run: ranks[selection.line_key(run.key)] for run in paced(runs)}
        runs.sort(key=run_ranks.__getitem__)
        return [run for run in runs if table.best <= 0 or run_ranks[run] < table.best]
    return runs[: table.best] if table.best > 0 else runs


def _sort_column(selection: RunSelection) -> RunColumn | None:
    sort = selection.table.sort
    if sort.startswith(HPARAM):
        return hparam_column(selection, sort.removeprefix(HPARAM))
    for metric in selection.table.metrics:
        if str(metric) == sort.removeprefix(DIFFERENCE):  # A difference sorts as its value does.
            return metric_column(selection, metric)
    return _fixed_columns(selection).get(sort)


def column_reader(selection: RunSelection, name: str | Metric) -> Callable[[Run], Any]:
    if isinstance(name, str) and name in selection.catalog.hparam_keys:
        return hparam_column(selection, name).read
    metric = Metric(name) if isinstance(name, str) else name
    if metric.tag in selection.catalog.tags:
        return metric_column(selection, metric).read
    if isinstance(name, str) and name.lower() in selection.catalog.facts:
        return _fact_reader(selection, name.lower())
    if isinstance(name, str) and (column := _fixed_columns(selection).get(name.lower())):
        return column.read
    raise BadExpression(f"there is no hyperparameter or scalar “{metric.tag}”")


def _fact_reader(selection: RunSelection, name: str) -> Callable[[Run], Any]:
    """A tuple equals each of its items. So `group` finds both the logged group and the one that the user made."""
    if name == "tags":
        return lambda run: (run.tracked and run.tracked.tags) or None
    if name == GROUP:
        return lambda run: tuple(filter(None, (run.facts.get(name), selection.group_of(run.key)))) or None
    return _fact_column(name).read


def check_names(selection: RunSelection, node: Summary) -> None:
    for name in names_in(node):
        if not (is_built_in(name) or name.text in selection.catalog.tags or name.text in selection.catalog.hparam_keys):
            raise BadExpression(f"there is no hyperparameter or scalar “{name.text}”", name.place)


def _summary_reader(selection: RunSelection, node: Summary) -> Callable[[Run], Any]:
    def read(run: Run) -> float | None:
        try:
            return summary_value(run, selection.run_configs[run.key].hparams, node)
        except OSError:  # The log is gone or has changed. Its charts say so.
            return None

    check_names(selection, node)
    return read


def _mean(values: list[Any]) -> Any:
    numbers = [number for number in map(as_number, values) if number is not None and math.isfinite(number)]
    return sum(numbers) / len(numbers) if numbers else values[0]


def _sorted(items: list[Any], read: Callable[[Any], Any], descending: bool) -> list[Any]:
    """Puts numbers first, then text, then blanks and NaN, in both sort directions."""
    numbers, texts, blanks = [], [], []
    for item in paced(items):
        value = read(item)
        if value is None or value != value:
            blanks.append(item)
        elif (number := as_number(value)) is not None and number == number:
            numbers.append((number, item))
        else:
            texts.append((natural_key(cell_text(value)), item))
    parts: tuple[list[tuple[Any, Any]], ...] = numbers, texts
    return [item for part in parts for _, item in sorted(part, key=itemgetter(0), reverse=descending)] + blanks
