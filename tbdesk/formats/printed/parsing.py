"""Takes the text of a printed log piece by piece, and gives its run at any time."""

from bisect import bisect_right
from collections import deque
from typing import NamedTuple

import numpy as np

from tbdesk.formats.lines.parser import count_line_ends
from tbdesk.formats.printed import clocks, notes
from tbdesk.formats.printed.collecting import MAX_FAILURE_LINES, RowCollector
from tbdesk.formats.printed.curves import CurveBuilder
from tbdesk.formats.printed.extras import PrintedFile
from tbdesk.formats.printed.failures import FailureLine, final_failure
from tbdesk.formats.printed.kinds import LineKind
from tbdesk.formats.printed.matching import PatternCollector
from tbdesk.formats.printed.planning import Plan, plan_for
from tbdesk.formats.printed.rows import LineCount, PrintedBatch, Stream
from tbdesk.formats.printed.shapes import MAX_LINE_LENGTH, end_of_whole_lines
from tbdesk.formats.printed.trends import StreamSummary
from tbdesk.model.pausing import Pausable
from tbdesk.model.run import Segment
from tbdesk.model.text import counted

_LINE_START_SPACING = 128 << 10
_MAX_NUMBERED_TEXT = 1 << 20


class ParsedLog(NamedTuple):
    segments: tuple[Segment, ...]
    file: PrintedFile
    notes: tuple[str, ...]


class _BatchTotals:
    """Sums up the batches. All that it holds is immutable, so a copy is cheap."""

    def __init__(self, other: "_BatchTotals | None" = None) -> None:
        self.summaries: dict[Stream, StreamSummary] = dict(other.summaries) if other else {}
        self.with_unnamed: dict[LineKind, LineCount] = dict(other.with_unnamed) if other else {}
        self.assumptions: dict[tuple[LineKind, str], None] = dict(other.assumptions) if other else {}
        self.failures: deque[FailureLine] = deque(other.failures if other else (), MAX_FAILURE_LINES)
        self.not_understood: LineCount = other.not_understood if other else LineCount()

    def add(self, batch: PrintedBatch) -> Pausable[None]:
        for stream, rows in batch.rows.items():
            yield
            with np.errstate(all="ignore"):
                self.summaries[stream] = self.summaries.get(stream, StreamSummary()).extended(stream, rows)
        for kind, lines in batch.with_unnamed.items():
            self.with_unnamed[kind] = self.with_unnamed.get(kind, LineCount()).plus(lines)
        self.assumptions |= dict.fromkeys(batch.assumptions)
        self.failures += batch.failures
        self.not_understood = self.not_understood.plus(batch.not_understood)


class PrintedParser:
    """The rows are kept, so that the curves can be built again if later lines show that the step is another one.

    With a pattern, every method may raise PatternError.
    """

    def __init__(self, path: str, pattern: str, modified: float) -> None:
        self._path = path
        self._is_pattern = bool(pattern)
        self._collector = PatternCollector(pattern) if pattern else RowCollector(modified)
        self._batches: list[PrintedBatch] = []
        self._totals = _BatchTotals()
        self._builder = CurveBuilder(path, {}, times_lack_date=False)
        self._rest = b""
        self._offset = 0
        """Where `_rest` starts."""
        self._line = 1
        self._line_starts = [(0, 1)]
        self._first_text = b""
        self._is_in_long_line = False
        self._too_long = LineCount()

    def feed(self, piece: bytes) -> Pausable[None]:
        if len(self._first_text) < _MAX_NUMBERED_TEXT:
            self._first_text += piece
        data = self._rest + piece
        if self._is_in_long_line:
            end = min((at for at in (data.find(b"\n"), data.find(b"\r")) if at >= 0), default=len(data))
            self._is_in_long_line = end == len(data)
            self._offset += end
            data = data[end:]
        end = end_of_whole_lines(data)
        whole, self._rest = data[:end], data[end:]
        if whole:
            batch = yield from self._collect(whole)
            yield from self._totals.add(batch)
            self._batches.append(PrintedBatch(batch.rows, latest=batch.latest))
            self._offset += end
            self._line += count_line_ends(whole)
            if self._offset - self._line_starts[-1][0] >= _LINE_START_SPACING:
                self._line_starts.append((self._offset, self._line))
        if len(self._rest) > 2 * MAX_LINE_LENGTH:
            self._too_long = self._too_long.plus(LineCount(1, self._offset))
            self._line += self._rest.count(b"\n")
            self._offset += len(self._rest)
            self._rest, self._is_in_long_line = b"", True

    def result(self) -> Pausable[ParsedLog]:
        totals = _BatchTotals(self._totals)
        last = (yield from self._collect(self._rest + b"\n")) if self._rest else PrintedBatch({})
        yield from totals.add(last)
        plan = plan_for(totals.summaries, self._is_pattern)
        kinds = {stream.kind for stream in plan}
        assumptions = list({text: None for kind, text in totals.assumptions if kind in kinds})
        if list(plan.items()) != list(self._builder.plan.items()):
            self._builder = CurveBuilder(self._path, plan, clocks.NO_DATE in assumptions)
        for batch in self._batches[self._builder.batches :]:
            yield
            with np.errstate(all="ignore"):
                self._builder.add(batch.rows)
        with np.errstate(all="ignore"):
            segments, places, state = self._builder.finish(last.rows)
        failure = final_failure(totals.failures, state.last_advance)
        file = PrintedFile(self._path, self._offset + len(self._rest), tuple(places), tuple(self._line_starts), failure)
        messages = notes.step_notes(plan, totals.summaries, self._is_pattern) + notes.order_notes(state, self._describe)
        if plan:
            messages += [*assumptions, *self._left_out(plan, totals, state.without_step)]
            if self._rest[-1:] in b"0123456789.e-" and not plan.keys().isdisjoint(last.rows):
                messages.append("the last line has no line end, so its last number may be cut off")
        elif self._is_pattern:
            messages.append("no line matches the pattern")
        elif not failure:
            messages.append("no lines repeat with a counter and named numbers; a pattern can say how to read them")
        return ParsedLog(tuple(segments), file, tuple(messages))

    def _collect(self, data: bytes) -> Pausable[PrintedBatch]:
        return self._collector.collect(data, self._offset, self._batches[-1].latest if self._batches else {})

    def _left_out(self, plan: Plan, totals: _BatchTotals, without_step: LineCount) -> list[str]:
        unread, unnamed = totals.not_understood.plus(without_step).plus(self._too_long), LineCount()
        for stream, summary in totals.summaries.items():
            if stream not in plan:
                unread = unread.plus(summary.seen)
        for kind in {stream.kind for stream in plan}:
            unnamed = unnamed.plus(totals.with_unnamed.get(kind, LineCount()))
        parts = []
        if unread.lines and self._is_pattern:
            parts.append(f"a group of the pattern has no number in {self._describe(unread)}")
        elif unread.lines:
            parts.append(f"the numbers in {self._describe(unread)} were not understood as points of a curve")
        if unnamed.lines:
            parts.append(f"numbers without a name were left out of {self._describe(unnamed)}")
        return ["; ".join(parts)] if parts else []

    def _describe(self, lines: LineCount) -> str:
        """Only the start of the text is kept, so a later line is named by the nearest line start that is known."""
        if lines.first < len(self._first_text):
            number = self._first_text.count(b"\n", 0, lines.first) + 1
            place = f"line {number:,}"
        else:
            number = self._line_starts[bisect_right(self._line_starts, (lines.first, 2**63)) - 1][1]
            place = f"a line soon after line {number:,}"
        return place if lines.lines == 1 else f"{counted(lines.lines, 'line')} (the first is {place})"
