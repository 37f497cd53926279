"""Keeps the plan of a table right as more of its rows are seen.

The first rows decide. If a later row does not fit, such as the first row of a second seed, the rows around it are
added to the sample and the plan is made again.
"""

from collections import Counter

import numpy as np

from tbdesk.formats.metrics.batches import RowBatch
from tbdesk.formats.metrics.placing import PlacedRows
from tbdesk.formats.metrics.plan import TablePlan, make_plan
from tbdesk.formats.metrics.sample import TextRow
from tbdesk.formats.metrics.start import TableStart
from tbdesk.model.previews import MetricsChoice

_ROWS_BEFORE, _ROWS_AFTER = 3, 6
_MAX_FALLS = 64
_MAX_OTHERS = 4
_MAX_IN_A_BATCH = 3


class TablePlanner:
    def __init__(self, is_trainer: bool) -> None:
        self._is_trainer = is_trainer
        self._later_rows: dict[int, TextRow] = {}
        self._odd_rows: Counter[str] = Counter()
        self._previous_batch: RowBatch | None = None
        self._previous_rows: dict[int, TextRow] = {}
        self._previous_line = 0

    def plan(self, start: TableStart, choice: MetricsChoice) -> TablePlan:
        return make_plan(start, start.sample(self._later_rows), choice, self._is_trainer)

    def later_cells(self, name: str) -> list[str]:
        return [cell for row in self._later_rows.values() if (cell := row.get(name))]

    def rewind(self) -> None:
        self._previous_batch, self._previous_rows, self._previous_line = None, {}, 0

    def drop_batch(self) -> None:
        """Keeps only the last row while the file is not being read."""
        self._previous_batch, self._previous_rows = None, self._last_row()

    def _last_row(self) -> dict[int, TextRow]:
        batch = self._previous_batch
        return _rows_of(batch, len(batch.lines) - 1, len(batch.lines)) if batch else self._previous_rows

    def takes_odd_rows(self, batch: RowBatch, placed: PlacedRows, last_sampled_line: int) -> bool:
        """Returns whether rows were added to the sample. There is a limit for each kind, so that time stays linear."""
        odd_rows = {
            "falls": (placed.falls, _MAX_FALLS),
            "repeats": (placed.repeats, _MAX_OTHERS),
            "other falls": (placed.other_falls, _MAX_OTHERS),
            "fractions": (placed.fractions, _MAX_OTHERS),
            "no step": (np.flatnonzero(np.isnan(placed.steps) | placed.borrows), _MAX_OTHERS),
        }
        lines, count_before = batch.lines, len(self._later_rows)
        for kind, (rows, limit) in odd_rows.items():
            for row in rows[lines[rows] > last_sampled_line][:_MAX_IN_A_BATCH].tolist():
                if self._odd_rows[kind] < limit and int(lines[row]) not in self._later_rows:
                    self._odd_rows[kind] += 1
                    self._later_rows |= self._last_row() if row < _ROWS_BEFORE else {}
                    self._later_rows |= _rows_of(batch, row - _ROWS_BEFORE, row + _ROWS_AFTER)
        # The rows after an odd one may come only with the next batch, if the file is being followed.
        if self._previous_line in self._later_rows and self._odd_rows["followers"] < _MAX_FALLS:
            self._odd_rows["followers"] += 1
            self._later_rows |= _rows_of(batch, 0, _ROWS_BEFORE)
        self._previous_batch, self._previous_rows = batch, {}
        self._previous_line = int(lines[-1])
        return len(self._later_rows) > count_before


def _rows_of(batch: RowBatch, start: int, end: int) -> dict[int, TextRow]:
    return {int(batch.lines[row]): batch.text_row(row) for row in range(max(0, start), min(end, len(batch.lines)))}
