"""What the run table shows. Any thread may work it out, from its own copy of the selection."""

import heapq
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.runs.divergence import first_non_finite_point
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import RunColumn, columns_of, distinguishing_keys
from tbdesk.workspace.runs import TableView

MEASURED_NAMES = 12


class RunTableContents(NamedTuple):
    rows: list[Run]
    keys: list[Hashable]
    columns: list[RunColumn]
    longest_labels: list[str]
    table: TableView = TableView()
    hparam_keys: tuple[list[str], list[str]] = ([], [])
    outline: object = None
    non_finite: Mapping[str, str] = {}
    """By run key: where the first NaN or infinity is."""


NO_CONTENTS = RunTableContents([], [], [], [])


def table_contents(selection: RunSelection, earlier: RunTableContents) -> RunTableContents:
    rows, outline = selection.listed, selection.catalog.outline
    keys: list[Hashable] = [run.key for run in rows]
    if outline is earlier.outline and keys == earlier.keys:
        hparam_keys = earlier.hparam_keys
    else:
        hparam_keys = distinguishing_keys(selection, rows)
    longest = heapq.nlargest(MEASURED_NAMES, map(selection.label, paced(reversed(rows))), key=len)
    columns = columns_of(selection, hparam_keys)
    # A scalar's value may have to be read from a file. It is remembered, and so painting its cell will not wait.
    known = set(earlier.rows) if selection.table.metrics == earlier.table.metrics else set()
    for column in columns:
        if column.metric:
            for run in paced([run for run in rows if run not in known]):
                column.read(run)
    non_finite = {
        run.key: str(first) for run in paced(rows) if run.non_finite and (first := first_non_finite_point(run))
    }
    return RunTableContents(rows, keys, columns, longest, selection.table, hparam_keys, outline, non_finite)
