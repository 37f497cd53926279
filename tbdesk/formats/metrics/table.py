"""Turns the rows of a table into points, by a plan."""

import math
from collections.abc import Iterator

import numpy as np

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.columns import Floats
from tbdesk.formats.lines.parser import quoted
from tbdesk.formats.metrics.batches import ColumnNumbers, RowBatch, Rows, why_no_number
from tbdesk.formats.metrics.clock import ClockColumn
from tbdesk.formats.metrics.placing import PlacedRows, RowPlacer, groups_of
from tbdesk.formats.metrics.plan import TablePlan, TableWriter
from tbdesk.formats.metrics.points import TableRuns
from tbdesk.formats.metrics.report import MAX_RESTARTS, TableReport
from tbdesk.formats.metrics.start import TableStart
from tbdesk.formats.metrics.steps import Mask
from tbdesk.formats.metrics.tags import TagNamer
from tbdesk.model.pausing import Pausable


class TooManyRestarts(Exception):
    """The steps go back so often that the table must be read again, as one launch."""


class MetricsTable:
    def __init__(
        self, path: str, start: TableStart, plan: TablePlan, clock: ClockColumn | None, has_restarts: bool
    ) -> None:
        self.plan = plan
        self.placer = RowPlacer(plan)
        self.runs = TableRuns(path)
        self.report = TableReport("entry" if start.document else "line")
        self._mark = start.mark
        self._clock = clock
        self._namer = TagNamer(plan, start.header, is_json=start.layout is None)
        self._has_restarts = has_restarts and plan.is_ordered
        self._prefixes: set[str] = set()
        self._numeric: set[str] = set()
        """The columns that have held mostly numbers. The others are text, so their cells are not reported."""

    def add(self, batch: RowBatch, placed: PlacedRows) -> Pausable[None]:
        """Raises TooManyRestarts, or StartOver if the clock has learnt the order of its dates."""
        has_step = ~np.isnan(placed.steps)
        self._report_rows(batch, placed, has_step)
        is_complete = bool(has_step.all())
        steps = (placed.steps if is_complete else np.where(has_step, placed.steps, 0)).astype(np.int64)
        times = self._times(batch)
        run_names = [self._namer.run_of(labels) for labels in placed.labels]
        hparams = [self._namer.hparams_of(labels) for labels in placed.labels]
        self._add_restarts(batch, placed, run_names)
        for name in batch.names:
            if (numbers := self._curve(batch, name)) is None:
                continue
            rows, values = numbers.rows, numbers.values
            if not is_complete:
                rows, values = rows[has_step[rows]], values[has_step[rows]]
                if not len(rows):
                    self.report.left_out[name] = "only in rows with no step"
            for series, own_rows, own_values in _by_series(placed, rows, values):
                # Indexing with all rows would copy each column.
                chosen = slice(None) if len(own_rows) == len(steps) else own_rows
                own_times = math.nan if times is None else times[chosen]
                for run_name, tag in self._namer.places_of(name, placed.labels[series], run_names[series]):
                    if self.runs.admits(tag) and (run := self.runs.run(run_name, hparams[series])):
                        run.append(tag, batch.lines[chosen], steps[chosen], own_times, own_values)
                        self.report.shown.add(name)
            yield

    def _curve(self, batch: RowBatch, name: str) -> ColumnNumbers | None:
        """Returns None if the column gives no points in this batch."""
        report = self.report
        if self._namer.has_role(name):
            return None
        if reason := self._namer.why_left_out(name):
            if name not in report.seen and any(map(len, batch.numbers(name))):
                report.seen[name], report.left_out[name] = None, reason
            return None
        report.seen[name] = None
        numbers = batch.numbers(name)
        if len(numbers.rows) and len(numbers.rows) >= len(numbers.bad_rows):
            self._numeric.add(name)
        if len(bad_rows := numbers.bad_rows):
            first = batch.text(int(bad_rows[0]), name)
            if name not in self._numeric and why_no_number(first, self._mark) == spelling.NOT_A_NUMBER:
                report.with_text.add(name)
                report.left_out[name] = "lists" if first.startswith("[") else "text"
                return None
            report.faults.add_lazily(self._bad_cells(batch, name, bad_rows), len(bad_rows))
        return numbers if len(numbers.rows) else None

    def _bad_cells(self, batch: RowBatch, name: str, rows: Rows) -> Iterator[tuple[int, str]]:
        for row in rows:
            cell = batch.text(int(row), name)
            cause = why_no_number(cell, self._mark) or spelling.NOT_A_NUMBER
            yield int(batch.lines[row]), f"has {quoted(cell)} as {quoted(name)}, which {cause}; that cell was skipped"

    def _times(self, batch: RowBatch) -> Floats | None:
        if self._clock is None:
            return None
        times, flaws = self._clock.read(batch)
        name = self.plan.clock
        faults = (
            (int(batch.lines[row]), f"has {quoted(batch.text(row, name))} as {quoted(name)}, which {cause}")
            for row, cause in flaws.items()
        )
        self.report.faults.add_lazily(faults, len(flaws))
        return times

    def _report_rows(self, batch: RowBatch, placed: PlacedRows, has_step: Mask) -> None:
        report, lines = self.report, batch.lines
        report.borrowed.add(lines[placed.borrows & has_step])
        report.before_first_step.add(lines[placed.borrows & ~has_step])
        if self.plan.step:
            report.repeats.add(lines[placed.repeats])
        name = self.plan.step or ("l" if self.plan.writer is TableWriter.MONITOR else "")

        def fault(row: int) -> tuple[int, str]:
            cell = batch.text(row, name)
            cause = f"has {quoted(cell)} as {quoted(name)}, which is not a valid step"
            return int(lines[row]), f"{cause if cell else f'has no {quoted(name)}'}, and was skipped"

        skipped = np.flatnonzero(~has_step & ~placed.borrows).tolist()
        report.faults.add_lazily(map(fault, skipped), len(skipped))

    def _add_restarts(self, batch: RowBatch, placed: PlacedRows, run_names: list[str]) -> None:
        plan = self.plan
        if plan.has_runs_as_prefix:
            self._prefixes.update(labels[plan.prefix] for labels in placed.labels)
        # A restart hides points of the whole run, and so would hide those of the other trainings in it.
        if not self._has_restarts or len(self._prefixes) > 1 or plan.writer is TableWriter.WANDB:
            self.report.falls.add(batch.lines[placed.falls])
            return
        self.report.restarts.add(batch.lines[placed.falls])
        for row in placed.falls.tolist():
            series = placed.series[row]
            if run := self.runs.run(run_names[series], self._namer.hparams_of(placed.labels[series])):
                if len(run.restart_lines) == MAX_RESTARTS:
                    raise TooManyRestarts
                run.restart_at(int(batch.lines[row]))


def _by_series(placed: PlacedRows, rows: Rows, values: Floats) -> Iterator[tuple[int, Rows, Floats]]:
    if len(placed.labels) == 1 and len(rows):
        yield 0, rows, values
        return
    for series, places in groups_of(placed.series[rows]):
        yield series, rows[places], values[places]
