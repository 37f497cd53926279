"""One reading of a table of metrics, with one set of the user's choices."""

from collections.abc import Callable
from itertools import islice

from tbdesk.formats.lines.parser import StartOver, quoted
from tbdesk.formats.metrics.batches import RowBatch
from tbdesk.formats.metrics.clock import ClockColumn
from tbdesk.formats.metrics.plan import TablePlan, TableWriter
from tbdesk.formats.metrics.planner import TablePlanner
from tbdesk.formats.metrics.start import TableStart
from tbdesk.formats.metrics.table import MetricsTable, TooManyRestarts
from tbdesk.model.answers import Answers
from tbdesk.model.pausing import Pausable
from tbdesk.model.previews import MetricsChoice, MetricsPreview
from tbdesk.model.text import encodable_text

_PREVIEW_ROWS = 12
_MAX_PREVIEW_CELL = 100
_MAX_LATER_COLUMNS = 200
_MAX_NEW_PLANS = 8


class TableReading:
    def __init__(
        self,
        path: str,
        start: TableStart,
        answers: Answers,
        read_start: Callable[[], TableStart | None],
        is_trainer: bool,
    ) -> None:
        """`read_start` reads the start again, as the first rows of a thousand files take too much memory to keep."""
        self._path, self._read_start = path, read_start
        self._choice = answers.metrics_choice_for(start.header)
        self._day_first = answers.is_day_first(path)
        self._planner = TablePlanner(is_trainer)
        self._has_restarts = True
        self._new_plans = 0
        self.start = start
        self._is_start_whole = True
        self._last_sampled_line = max(start.rows, default=0)
        self._use(self._make_plan())

    def follows(self, answers: Answers) -> bool:
        """Whether these answers give the same result as those that the reading began with."""
        chosen = answers.metrics_choice_for(self.start.header), answers.is_day_first(self._path)
        return chosen == (self._choice, self._day_first)

    def still_fits(self, start: TableStart) -> bool:
        """For a file that was shorter than a full sample, and has grown."""
        before = self.start
        self.start, self._is_start_whole = start, True
        self._last_sampled_line = max(start.rows, default=0)
        is_same_form = (before.header, before.layout, before.mark) == (start.header, start.layout, start.mark)
        return is_same_form and self._make_plan() == self.table.plan

    def add(self, batch: RowBatch) -> Pausable[None]:
        """Raises StartOver if the rows must be given again from the first, as the table is now understood better."""
        placed = self.table.placer.place(batch)
        if self._new_plans < _MAX_NEW_PLANS and self._planner.takes_odd_rows(batch, placed, self._last_sampled_line):
            if not self._is_start_whole and (start := self._read_start()) and start.header == self.start.header:
                self.start, self._is_start_whole = start, True
            if not (plan := self._make_plan()).reads_like(self.table.plan):
                self._new_plans += 1
                self._use(plan)
                raise StartOver
        try:
            yield from self.table.add(batch, placed)
        except (TooManyRestarts, StartOver) as cause:
            if isinstance(cause, TooManyRestarts):
                self._has_restarts = False
            self._rewind(self.table.plan)
            raise StartOver from None

    def drop_sample(self) -> None:
        self._planner.drop_batch()
        document = self.start.document and self.start.document._replace(rows=())
        first_rows = dict(islice(self.start.rows.items(), _PREVIEW_ROWS))
        self.start, self._is_start_whole = self.start._replace(rows=first_rows, document=document), False

    def notes(self) -> list[str]:
        chosen = self._choice
        notes = self.table.report.notes(self.start, self.table.plan, chosen.step is not None, chosen.run is not None)
        if self._clock and (date := self._clock.ambiguous_date):
            notes.append(f"a date such as {quoted(date)} is read with the day first; --dates month-first changes that")
        return notes

    def preview(self) -> MetricsPreview:
        plan, report, header = self.table.plan, self.table.report, self.start.header
        rows = tuple(
            tuple(row.get(name, "")[:_MAX_PREVIEW_CELL] for name in header)
            for row in islice(self.start.rows.values(), _PREVIEW_ROWS)
        )
        uses = tuple(report.use_of(name, plan) for name in header)
        in_header = set(header)
        later = islice((name for name in report.seen if name not in in_header), _MAX_LATER_COLUMNS)
        later_uses = tuple((encodable_text(name), report.use_of(name, plan)) for name in later)
        return MetricsPreview(
            self._path,
            header,
            rows,
            uses,
            plan.choice,
            self._detected.choice,
            self._choice,
            self._detected.runs,
            later_uses,
        )

    def _make_plan(self) -> TablePlan:
        self._detected = self._planner.plan(self.start, MetricsChoice())
        return self._detected if self._choice == MetricsChoice() else self._planner.plan(self.start, self._choice)

    def _use(self, plan: TablePlan) -> None:
        self._clock = None
        if plan.clock:
            cells = [cell for row in self.start.rows.values() if (cell := row.get(plan.clock))]
            cells = cells or self._planner.later_cells(plan.clock)
            origin = self.start.monitor_start if plan.writer is TableWriter.MONITOR and plan.clock == "t" else None
            self._clock = ClockColumn(plan.clock, cells[:30], self.start.mark, self._day_first, origin or 0.0)
        self._rewind(plan)

    def _rewind(self, plan: TablePlan) -> None:
        self._planner.rewind()
        self.table = MetricsTable(self._path, self.start, plan, self._clock, self._has_restarts)
