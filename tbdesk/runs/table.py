"""The run table: its columns, and which runs it lists in what order."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tbdesk.expressions.conditions import BadCondition, as_number, is_condition, parse_condition
from tbdesk.model.metrics import Metric
from tbdesk.model.run import HParams, Run
from tbdesk.model.run_configs import differing_keys, spelling
from tbdesk.model.text import natural_key
from tbdesk.runs.metrics import metric_value
from tbdesk.runs.selection import RunSelection, listed_by_name
from tbdesk.tables.files import csv_text

NAME, POINTS, NOTE, HPARAM = "name", "points", "note", "hparam:"
GROUP, GROUP_MEAN = "group", "group mean"


class RunColumn(NamedTuple):
    id: str
    title: str
    read: Callable[[Run], Any]
    """Gives None for a blank."""
    metric: Metric | None = None


def metric_column(selection: RunSelection, metric: Metric) -> RunColumn:
    def read(run: Run) -> float | None:
        own = (one for one in (run, *selection.hparam_runs.get(run.key, ())) if metric.tag in one.scalar_tags)
        return next((metric_value(one, metric) for one in own), None)

    return RunColumn(str(metric), str(metric), read, metric)


def hparam_column(selection: RunSelection, key: str) -> RunColumn:
    def read(run: Run) -> Any:
        hparams = selection.run_configs[run.key].hparams
        return "None" if key in hparams and hparams[key] is None else hparams.get(key)

    return RunColumn(HPARAM + key, key, read)


def _fixed_columns(selection: RunSelection) -> dict[str, RunColumn]:
    return {
        NAME: RunColumn(NAME, "Name", selection.label),
        GROUP: RunColumn(GROUP, "Group", lambda run: selection.group_of(run.key)),
        POINTS: RunColumn(POINTS, "Points", lambda run: run.points),
        NOTE: RunColumn(NOTE, "Note", lambda run: selection.notes.get(run.key)),
    }


def columns_of(selection: RunSelection) -> list[RunColumn]:
    """What tells the listed runs apart comes first."""
    fixed, (varying, keys) = _fixed_columns(selection), telling_keys(selection, selection.listed)
    if not selection.table.differences_only:
        keys += sorted(_all_keys(selection) - {*varying, *keys}, key=natural_key)
    return [
        fixed[NAME],
        *(metric_column(selection, metric) for metric in selection.table.metrics),
        *([fixed[GROUP], *_mean_column(selection)] if selection.grouping else []),
        *[fixed[NOTE]] * any(run.key in selection.notes for run in selection.runs),
        *(hparam_column(selection, key) for key in varying),
        fixed[POINTS],
        *(hparam_column(selection, key) for key in keys),
    ]


def telling_keys(selection: RunSelection, runs: Sequence[Run]) -> tuple[list[str], list[str]]:
    """Hyperparameters that take several values, those of the most runs first; and those that some runs merely lack."""
    known = {run.key: selection.run_configs[run.key] for run in runs}
    described, keys = [setup.hparams for setup in known.values()], differing_keys(known)
    counts = {key: sum(key in one for one in described) for key in keys if not _is_constant(key, described)}
    return sorted(counts, key=lambda key: -counts[key]), [key for key in keys if key not in counts]


def _is_constant(key: str, described: list[HParams]) -> bool:
    """Among the runs that have it."""
    values = (hparams[key] for hparams in described if key in hparams)
    first = next(values, None)
    return all(value == first for value in values)


def _mean_column(selection: RunSelection) -> list[RunColumn]:
    """For the metric that the table is sorted by."""
    if not ((column := _sort_column(selection)) and column.metric):
        return []
    means = _means(selection, {run.key: column.read(run) for run in selection.listed})
    return [RunColumn(GROUP_MEAN, "Group’s mean", lambda run: means.get(selection.line_key(run.key)), column.metric)]


def _means(selection: RunSelection, values: dict[str, Any]) -> dict[str, Any]:
    """By line."""
    lines = defaultdict(list)
    for key, value in values.items():
        lines[selection.line_key(key)].append(value)
    return {line: _mean(own) for line, own in lines.items()}


def _all_keys(selection: RunSelection) -> set[str]:
    return set().union(*(setup.hparams for setup in selection.run_configs.values()))


def cell_text(value: Any) -> str:
    """Exact."""
    return (
        ""
        if value is None
        else json.dumps(value, ensure_ascii=False)
        if isinstance(value, list | dict)
        else spelling(value)
    )


def table_text(columns: Sequence[RunColumn], runs: Sequence[Run], separator: str) -> str:
    def cell(value: Any) -> str:
        return cell_text(value) if isinstance(value, int | float) else csv_text(cell_text(value))

    rows = [[column.title for column in columns], *([column.read(run) for column in columns] for run in runs)]
    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


class RunLister:
    def __init__(self) -> None:
        self.trouble = ""
        """What is wrong with the filter, which then lets every run through."""

    def __call__(self, selection: RunSelection, runs: list[Run]) -> list[Run]:
        self.trouble, table = "", selection.table
        if not is_condition(selection.filter):
            runs = listed_by_name(selection, runs)
        elif runs:
            try:
                runs = list(filter(parse_condition(selection.filter, lambda name: _reader(selection, name)), runs))
            except BadCondition as error:
                self.trouble = str(error)
        if not (column := _sort_column(selection)):
            return runs
        values = {run.key: column.read(run) for run in runs}
        runs = _sorted(runs, lambda run: values[run.key], table.descending)
        if selection.grouping and (column.metric or table.best > 0):  # Groups stay together, the best first.
            means = _means(selection, {run.key: values[run.key] for run in runs})
            ranks = {line: rank for rank, line in enumerate(_sorted(list(means), means.get, table.descending))}
            runs.sort(key=lambda run: ranks[selection.line_key(run.key)])
            return [run for run in runs if table.best <= 0 or ranks[selection.line_key(run.key)] < table.best]
        return runs[: table.best] if table.best > 0 else runs


def _sort_column(selection: RunSelection) -> RunColumn | None:
    if (sort := selection.table.sort).startswith(HPARAM):
        return hparam_column(selection, sort.removeprefix(HPARAM))
    metrics = (metric_column(selection, metric) for metric in selection.table.metrics if str(metric) == sort)
    return next(metrics, _fixed_columns(selection).get(sort))


def _reader(selection: RunSelection, name: str | Metric) -> Callable[[Run], Any]:
    if isinstance(name, str) and name in _all_keys(selection):
        return hparam_column(selection, name).read
    metric = Metric(name) if isinstance(name, str) else name
    if any(metric.tag in run.scalar_tags for run in selection.everything):
        return metric_column(selection, metric).read
    if isinstance(name, str) and (column := _fixed_columns(selection).get(name.lower())):
        return column.read
    raise BadCondition(f"there is no hyperparameter or scalar “{metric.tag}”")


def _mean(values: list[Any]) -> Any:
    numbers = [number for value in values if (number := as_number(value)) is not None and math.isfinite(number)]
    return sum(numbers) / len(numbers) if numbers else values[0]


def _sorted(items: list[Any], read: Callable[[Any], Any], descending: bool) -> list[Any]:
    """Numbers, then texts, then blanks and NaN, whichever way it goes."""
    numbers, texts, blanks = [], [], []
    for item in items:
        if (value := read(item)) is None or value != value:
            blanks.append(item)
        elif (number := as_number(value)) is not None and number == number:
            numbers.append((number, item))
        else:
            texts.append((natural_key(cell_text(value)), item))
    parts: tuple[list[tuple[Any, Any]], ...] = numbers, texts
    return [item for part in parts for _, item in sorted(part, key=lambda pair: pair[0], reverse=descending)] + blanks
