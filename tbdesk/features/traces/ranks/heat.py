"""The times of each rank in each step and in each collective, for the heat maps. Times are nanoseconds."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.steps import PARTS
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.summary import CollectiveCall
from tbdesk.features.traces.ranks.waiting import lateness_in, waits_in
from tbdesk.model.caching import cached_per_object
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Floats

MEASURES = {
    "lateness": "Lateness",
    "wait": "Wait",
    "compute": "Compute",
    "communication": "Exposed communication",
    "input": "Waiting for input",
    "idle": "Idle",
}
"""The keys are stored in workspaces."""
_PART_OF_MEASURE = {
    "compute": "Compute",
    "communication": "Communication",
    "input": "Waiting for input",
    "idle": "Idle",
}
_MAX_CELLS = 1_000_000


class HeatTables(NamedTuple):
    """Each table has a row for each rank, and NaN where the rank has no value. The keys are those of MEASURES."""

    step_names: list[str]
    by_step: dict[str, Floats]
    collectives: list[CollectiveCall]
    """In order of time. If there are too many to draw, only the first."""
    by_collective: dict[str, Floats]
    """It also has each call's "duration"."""


@cached_per_object
def heat_tables(run: RankRun) -> HeatTables:
    """This is too slow for the GUI thread."""
    max_columns = _MAX_CELLS // len(run.ranks)
    step_names = sorted({name for rank in run.ranks for name in rank.step_names}, key=natural_key)[:max_columns]
    step_columns = {name: column for column, name in enumerate(step_names)}
    by_step = {measure: np.full((len(run.ranks), len(step_names)), np.nan) for measure in MEASURES}
    for row, rank in enumerate(run.ranks):
        columns = np.array([step_columns.get(name, -1) for name in rank.step_names], np.intp)
        for measure, part in _PART_OF_MEASURE.items():
            _add(by_step[measure][row], columns, rank.step_parts[:, PARTS.index(part)].astype(float))

    calls = [call for group in run.groups for call in group.calls]
    ends = [np.nanmin(group.ends + run.origins[group.members], axis=1) for group in run.groups]
    order = np.concatenate([np.empty(0), *ends]).argsort(kind="stable")[:max_columns]
    call_columns = np.full(len(calls), -1)
    call_columns[order] = np.arange(len(order))
    by_collective = {name: np.full((len(run.ranks), len(order)), np.nan) for name in ("lateness", "wait", "duration")}
    first = 0
    for group in run.groups:
        columns = call_columns[first : first + len(group.calls)]
        first += len(group.calls)
        steps = np.array([step_columns.get(call.step or "", -1) for call in group.calls], np.intp)
        tables = {"lateness": lateness_in(group), "wait": waits_in(group), "duration": group.ends - group.starts}
        for name, table in tables.items():
            for row, times in zip(group.members.tolist(), table.T, strict=True):
                _add(by_collective[name][row], columns, times)
                if name in by_step:
                    _add(by_step[name][row], steps, times)
    return HeatTables(step_names, by_step, [calls[index] for index in order], by_collective)


def _add(row: Floats, columns: np.ndarray, times: Floats) -> None:
    """Adds each time to its column of `row`. The column -1, and a time that is NaN, are left out."""
    is_known = (columns >= 0) & ~np.isnan(times)
    columns = columns[is_known]
    row[columns] = np.nan_to_num(row[columns])
    np.add.at(row, columns, times[is_known])
