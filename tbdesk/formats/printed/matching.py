"""Reads lines with the user's regular expression."""

import math
import re
from collections.abc import Mapping

import numpy as np

from tbdesk.formats.colours import without_colours
from tbdesk.formats.lines import spelling
from tbdesk.formats.printed.failures import failure_line, may_show_failure
from tbdesk.formats.printed.forms import LineForm, NamedNumber
from tbdesk.formats.printed.kinds import LineKind
from tbdesk.formats.printed.rows import TIME, ColumnKey, LineCount, PrintedBatch, Role, Rows, Stream
from tbdesk.formats.printed.shapes import MAX_LINE_LENGTH, number_from, text_of
from tbdesk.model.patterns import SafePattern
from tbdesk.model.pausing import Pausable

STEP = ColumnKey(Role.COUNTER, "step")
_LINES_BETWEEN_PAUSES = 20
_LEADING_NUMBER = re.compile(
    r"\s*([-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?i:nan|inf))[A-Za-z%/,;.)\]} ]*"
)


class PatternCollector:
    def __init__(self, pattern: str) -> None:
        """Raises PatternError."""
        self._pattern = SafePattern(pattern)
        special = {"step": STEP, "time": TIME}
        self._keys = {name: special.get(name, ColumnKey(Role.VALUE, name)) for name in self._pattern.group_names}
        values = tuple(NamedNumber(name, 0) for name in self._keys if name not in special)
        counters = (NamedNumber("step", 0),) if "step" in self._keys else ()
        self._stream = Stream(LineKind(LineForm((), values, counters)))

    def collect(self, data: bytes, offset: int, latest: Mapping[ColumnKey, float]) -> Pausable[PrintedBatch]:
        """Raises PatternError."""
        offsets, table, failures = [], [], []
        unread = LineCount()
        for index, line in enumerate(data.replace(b"\r", b"\n").split(b"\n")):
            if not index % _LINES_BETWEEN_PAUSES:
                yield
            if line and (match := self._pattern.search(without_colours(text_of(line[:MAX_LINE_LENGTH])))):
                cells = [(key, match[name]) for name, key in self._keys.items()]
                row = [_cell(key, text) if text else None for key, text in cells]
                if any(text and number is None for (_, text), number in zip(cells, row, strict=True)):
                    unread = unread.plus(LineCount(1, offset))
                offsets.append(offset)
                table.append(row)
            elif may_show_failure(line) and (failure := failure_line(offset, line)):
                failures.append(failure)
            offset += len(line) + 1
        if not table:
            return PrintedBatch({}, tuple(failures))
        cells_by_key = dict(zip(self._keys.values(), zip(*table, strict=True), strict=True))
        rows = Rows(
            np.array(offsets),
            {key: np.array(cells, np.float64) for key, cells in cells_by_key.items()},
            {key: np.array([cell is not None for cell in cells]) for key, cells in cells_by_key.items()},
        )
        return PrintedBatch({self._stream: rows}, tuple(failures), unread)


def _cell(key: ColumnKey, text: str) -> float | None:
    if key == TIME and (moment := spelling.moment(re.sub(r"(?<=:\d\d),", ".", text))):
        return moment.day_first if moment.month_first is None else moment.month_first
    match = _LEADING_NUMBER.fullmatch(text)
    number = number_from(match[1].rstrip(",").encode()) if match else None
    return None if key.role is not Role.VALUE and not math.isfinite(number or 0) else number
