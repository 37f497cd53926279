"""Records what was assumed or left out while a table was read, and says so."""

from collections.abc import Collection, Iterator

from tbdesk.formats.lines.faults import LineFaults
from tbdesk.formats.lines.layout import folded
from tbdesk.formats.lines.parser import quoted
from tbdesk.formats.metrics import names
from tbdesk.formats.metrics.batches import Rows
from tbdesk.formats.metrics.plan import TablePlan, TableWriter
from tbdesk.formats.metrics.start import TableStart
from tbdesk.model.previews import LEFT_OUT
from tbdesk.model.text import counted, encodable_text, listed

MAX_RESTARTS = 64
_MAX_NAMED = 12
_HOW_TO_CHOOSE = "Edit › Preview a File or"


class RowTally:
    """How many rows something is true of, and the first of them."""

    def __init__(self) -> None:
        self.count = self.first = 0

    def add(self, lines: Rows) -> None:
        if len(lines):
            self.first = self.first or int(lines[0])
            self.count += len(lines)


class TableReport:
    def __init__(self, row_word: str) -> None:
        self.row_word = row_word
        """What a row is called in messages."""
        self.seen: dict[str, None] = {}
        """The columns that have no role, in order."""
        self.shown: set[str] = set()
        self.with_text: set[str] = set()
        self.left_out: dict[str, str] = {}
        self.borrowed, self.before_first_step = RowTally(), RowTally()
        self.restarts, self.falls, self.repeats = RowTally(), RowTally(), RowTally()
        self.faults = LineFaults(noun=row_word, plural="lines" if row_word == "line" else "entries")

    def problems(self) -> list[str]:
        return list(map(encodable_text, self.faults.messages()))

    def use_of(self, name: str, plan: TablePlan) -> str:
        roles = {
            **dict.fromkeys(plan.runs, "Run"),
            **dict.fromkeys((plan.prefix, plan.phase), "Before the tag"),
            plan.tag: "Tag",
            plan.clock: "Time",
            plan.step: "Step",
        }
        if name and name in roles:
            return roles[name]
        if name in self.shown:
            return "Curve"
        return f"{LEFT_OUT}: {self._reason(name)}"

    def _reason(self, name: str) -> str:
        return self.left_out.get(name, "no values")

    def notes(self, start: TableStart, plan: TablePlan, is_step_chosen: bool, is_run_chosen: bool) -> list[str]:
        notes = list(_step_notes(start, plan, is_step_chosen))
        if plan.runs and not is_run_chosen:
            notes.append(
                f"there is a run for each value of {_listed(plan.runs)}; {_HOW_TO_CHOOSE} --run-column changes that"
            )
        notes += self._row_notes(plan)
        by_reason: dict[str, list[str]] = {}
        for name in self.seen:
            if name not in self.shown:
                by_reason.setdefault(self._reason(name), []).append(name)
        if by_reason:
            parts = (f"{_listed(columns)} ({reason})" for reason, columns in by_reason.items())
            notes.append(f"these columns are left out: {'; '.join(parts)}")
        if mixed := [name for name in self.seen if name in self.shown and name in self.with_text]:
            notes.append(f"the cells of {_listed(mixed)} that hold text are left out")
        if start.document and start.document.left_out and plan.writer is not TableWriter.TRAINER:
            notes.append(
                f"these keys are left out, as they are not part of the table: {_listed(start.document.left_out)}"
            )
        return list(map(encodable_text, notes))

    def _row_notes(self, plan: TablePlan) -> Iterator[str]:
        step = quoted(plan.step)
        if self.borrowed.count:
            place = self._at(self.borrowed)
            yield f"the step of the row before is used where {step} is empty or counts something else: {place}"
        if self.before_first_step.count:
            yield f"rows with no {step} before the first step are left out: {self._at(self.before_first_step)}"
        if self.restarts.count:
            yield (
                f"a restart is assumed where {step} goes back: {self._at(self.restarts)}; "
                f"if a column tells runs apart, choose it with {_HOW_TO_CHOOSE} --run-column"
            )
        for tally, what in ((self.falls, "goes back"), (self.repeats, "repeats")):
            if tally.count:
                yield (
                    f"{step} {what} at {self._at(tally)}, and all these rows are drawn in the file’s order; "
                    f"if a column tells runs apart, choose it with {_HOW_TO_CHOOSE} --run-column"
                )

    def _at(self, tally: RowTally) -> str:
        first = f"{self.row_word} {tally.first:,}"
        return first if tally.count == 1 else f"{first} and {counted(tally.count - 1, 'later row')}"


def _step_notes(start: TableStart, plan: TablePlan, is_chosen: bool) -> Iterator[str]:
    how = f"{_HOW_TO_CHOOSE} --step-column chooses another"
    if plan.fractional_step:
        name = quoted(plan.fractional_step)
        yield f"{name} has fractions, so row numbers are used as steps; it can be chosen as the x axis"
    elif plan.epoch:
        step, epoch = quoted(plan.step), quoted(plan.epoch)
        yield f"{step} starts again with each {epoch}, so the steps count on from where the one before ended"
    elif is_chosen or not start.rows:
        return
    elif plan.step:
        if folded(plan.step) not in names.USUAL_STEPS:
            yield f"{quoted(plan.step)} is used as the step; {how}"
    elif plan.writer is TableWriter.MONITOR:
        yield f"the sum of the episodes’ lengths, “l”, is used as the step; {how}"
    elif start.document and start.document.is_ragged:
        yield f"the lists differ in length, so a value’s position in its list is used as the step; {how}"
    else:
        yield f"no column counts steps, so the row number is used as the step; {how}"


def _listed(columns: Collection[str]) -> str:
    return listed(columns, _MAX_NAMED, quoted)
