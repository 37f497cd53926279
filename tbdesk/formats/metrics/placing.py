"""Works out the series and the step of each row of a batch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.formats.lines.columns import Floats
from tbdesk.formats.metrics.batches import RowBatch, Rows
from tbdesk.formats.metrics.plan import TablePlan, TableWriter
from tbdesk.formats.metrics.steps import Mask, StepTracker

Labels = dict[str, str]
"""The values of the columns that tell series apart."""


class PlacedRows(NamedTuple):
    labels: list[Labels]
    """For each series of the batch."""
    series: Rows
    """Each row's index into `labels`."""
    steps: Floats
    """NaN for a row that has no step."""
    is_main: Mask
    borrows: Mask
    """The rows that have the step of the row before them."""
    falls: Rows
    """Where the step of a main curve goes back."""
    repeats: Rows
    other_falls: Rows
    fractions: Rows


def groups_of(codes: Rows) -> Iterator[tuple[int, Rows]]:
    """Yields each code, and the places that have it, in rising order."""
    if not len(codes):
        return
    if codes.min() == codes.max():
        yield int(codes[0]), np.arange(len(codes))
        return
    order = np.argsort(codes, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        yield int(codes[places[0]]), places


class RowPlacer:
    def __init__(self, plan: TablePlan) -> None:
        self._plan = plan
        self._training_columns = (*plan.runs, plan.prefix) if plan.has_runs_as_prefix else plan.runs
        self._trackers: defaultdict[tuple[str, ...], StepTracker] = defaultdict(StepTracker)

    def place(self, batch: RowBatch) -> PlacedRows:
        return self._place_ordinary_rows(batch) or self._place_any_rows(batch)

    def _place_ordinary_rows(self, batch: RowBatch) -> PlacedRows | None:
        """The fast path for one series whose step rises in every row."""
        plan, size = self._plan, len(batch.lines)
        if plan.labels or plan.epoch or not (plan.step and plan.main):
            return None
        steps = batch.numbers(plan.step).values
        if not len(steps) == size == len(batch.numbers(plan.main).rows) or not self._trackers[()].takes_if_rising(
            steps
        ):
            return None
        no_rows = np.empty(0, np.intp)
        is_main = np.ones(size, np.bool_)
        return PlacedRows([{}], np.broadcast_to(0, size), steps, is_main, ~is_main, no_rows, no_rows, no_rows, no_rows)

    def _place_any_rows(self, batch: RowBatch) -> PlacedRows:
        plan, size = self._plan, len(batch.lines)
        labels, series = _series_of(batch, plan.labels)
        is_main_series = [tuple(row[name] for name in plan.shared_labels) == plan.main_labels for row in labels]
        is_main = np.array(is_main_series)[series]
        if plan.main:
            is_filled = np.zeros(size, np.bool_)
            is_filled[batch.numbers(plan.main).rows] = True
            is_main &= is_filled
        steps, borrows, fractions = self._counts(batch, is_main)
        epochs = batch.numbers(plan.epoch).spread(size) if plan.epoch else None
        trainings: dict[tuple[str, ...], int] = {}
        codes = [trainings.setdefault(self._training_of(row), len(trainings)) for row in labels]
        keys = list(trainings)
        disorder: list[list[Rows]] = [[], [], []]
        for code, rows in groups_of(np.array(codes)[series]):
            tracker = self._trackers[keys[code]]
            own = steps[rows]
            if self._sums_lengths:
                own = tracker.sums(own)
            elif not plan.step:
                self._number_rows(tracker, own, labels, series[rows])
            elif epochs is not None:
                own = tracker.through_epochs(own, epochs[rows])
            if borrows.any():
                own = tracker.with_earlier_steps(own, borrows[rows])
            for found, places in zip(disorder, tracker.disorder(own, is_main[rows]), strict=True):
                found.append(rows[places])
            steps[rows] = own
        steps[abs(steps) >= 2**63] = np.nan
        falls, repeats, other_falls = (np.sort(np.concatenate(found)) for found in disorder)
        return PlacedRows(labels, series, steps, is_main, borrows, falls, repeats, other_falls, fractions)

    @property
    def _sums_lengths(self) -> bool:
        return self._plan.writer is TableWriter.MONITOR and not self._plan.step

    def _training_of(self, labels: Labels) -> tuple[str, ...]:
        return tuple(labels[name] for name in self._training_columns)

    def _counts(self, batch: RowBatch, is_main: Mask) -> tuple[Floats, Mask, Rows]:
        """Returns the step column, the rows that take the step of the row before them, and the rows with fractions."""
        size = len(batch.lines)
        name = "l" if self._sums_lengths else self._plan.step
        if not name:
            return np.zeros(size), np.zeros(size, np.bool_), np.empty(0, np.intp)
        numbers = batch.numbers(name)
        counts = numbers.spread(size)
        borrows = np.isnan(counts)
        borrows[numbers.bad_rows] = False
        if self._plan.own_counts:
            borrows |= np.isin(counts, list(self._plan.own_counts))
        borrows &= ~is_main
        counts[borrows | ~(abs(counts) < 2**63)] = np.nan
        fractions = np.flatnonzero(np.floor(counts) < counts)
        counts[fractions] = np.nan
        return counts, borrows, fractions

    def _number_rows(self, tracker: StepTracker, steps: Floats, labels: Sequence[Labels], series: Rows) -> None:
        """If each row is one point, each tag has its own numbers."""
        if not self._plan.tag:
            steps[:] = tracker.row_numbers(len(steps), "")
            return
        for code, places in groups_of(series):
            steps[places] = tracker.row_numbers(len(places), "\n".join(labels[code].values()))


def _series_of(batch: RowBatch, columns: Sequence[str]) -> tuple[list[Labels], Rows]:
    labels: list[Labels] = [{}]
    series = np.zeros(len(batch.lines), np.intp)
    for name in columns:
        texts, indices = batch.cells(name).distinct()
        if len(labels) == 1:
            labels, series = [labels[0] | {name: text} for text in texts], indices
        else:
            pairs, series = np.unique(series * len(texts) + indices, return_inverse=True)
            labels = [labels[pair // len(texts)] | {name: texts[pair % len(texts)]} for pair in pairs.tolist()]
    return labels, series
