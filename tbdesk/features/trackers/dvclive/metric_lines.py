"""The lines of a metric's file: a header, and then perhaps milliseconds, a step and a value, with tabs between."""

import csv
import math
import re
from contextlib import suppress

import numpy as np

from tbdesk.features.trackers.following.metric_files import (
    LoggedText,
    MetricLines,
    plain_columns,
    point_arrays,
    whole_number,
)
from tbdesk.formats.lines.parser import Lines, quoted
from tbdesk.model.chunks import PointArrays

_FLAGS = {"True": 1.0, "False": 0.0}
_OPEN_QUOTE = re.compile(r'(?:[0-9]+\t){1,2}"(?:[^"]|"")*+')
_NOT_A_TEXT = re.compile(r"\s*|-?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")
"""An empty cell, or a number that a spreadsheet saved with a decimal comma."""
_MAX_LINES_IN_A_TEXT = 1000


class DvcliveMetricParser:
    """Each call of `log_metric` decides about its own timestamp, so a row's width says whether it has one."""

    def __init__(self, tag: str) -> None:
        self._name = tag.rpartition("/")[2].strip().lower()
        self._header: list[str] | None = None
        self._has_numbers = False
        self._open_text: list[str] = []
        """The first lines of a row whose quoted text goes on."""

    def parse(self, lines: Lines) -> MetricLines:
        if lines.cut is not None and (self._header is None or self._open_text):
            return MetricLines(point_arrays([]))
        data, first = lines.data, lines.first
        if self._header is None and (rest := data.lstrip()):
            first += data.count(b"\n", 0, len(data) - len(rest))
            header, _, after = rest.partition(b"\n")
            self._header = [name.strip(' \r"').lower() for name in header.decode(errors="replace").split("\t")]
            if "step" in self._header:
                data, first = after, first + 1
            else:
                data = rest
        return self._parse_plain(data, lines.first + lines.count - first) or self._parse_rows(data, first, lines)

    def _parse_plain(self, data: bytes, count: int) -> MetricLines | None:
        header = self._header or []
        if self._open_text or header not in (["step", self._name], ["timestamp", "step", self._name]):
            return None
        if (columns := plain_columns(data, count, b"\t", len(header), len(header) - 1)) is None:
            return None
        *milliseconds, steps, values = columns
        times = milliseconds[0] / 1000 if milliseconds else np.full(len(steps), math.nan)
        self._has_numbers = True
        return MetricLines(PointArrays(steps.astype(np.int64), times, values))

    def _parse_rows(self, data: bytes, first: int, lines: Lines) -> MetricLines:
        rows, others = [], []
        for number, line in enumerate(data.decode(errors="replace").split("\n")[:-1], first):
            row = line if lines.cut else self._whole_row(line.removesuffix("\r"))
            if row is None or not row.strip():
                continue
            try:
                step, wall_time, cell = self._cells(row)
            except (ValueError, csv.Error):
                lines.skip(number, f"has {quoted(row)} instead of a step and a value")
                continue
            if (value := _number(cell)) is not None:
                rows.append((step, wall_time, value))
                self._has_numbers = True
            else:
                others.append((number, LoggedText(step, wall_time, cell)))
        texts = []
        for number, logged in others:
            if self._has_numbers or _NOT_A_TEXT.fullmatch(logged.text):
                lines.skip(number, f"has {quoted(logged.text)} instead of a number")
            else:
                texts.append(logged)
        lines.faults.sort()
        return MetricLines(point_arrays(rows), texts)

    def _whole_row(self, line: str) -> str | None:
        """Returns None while a quoted text goes on in the next line."""
        is_open = not line.count('"') % 2 if self._open_text else _OPEN_QUOTE.fullmatch(line) is not None
        self._open_text.append(line)
        if is_open and not self._has_numbers and len(self._open_text) < _MAX_LINES_IN_A_TEXT:
            return None
        row, self._open_text = "\n".join(self._open_text), []
        return row

    def _cells(self, row: str) -> tuple[int, float, str]:
        """Returns the step, the wall time and the value. Raises ValueError or csv.Error."""
        cells = next(csv.reader([row], delimiter="\t", strict=True)) if '"' in row else row.split("\t")
        header = self._header or []
        while len(cells) > 2 and len(cells) > len(header) and not cells[-1]:
            cells.pop()
        if len(cells) == len(header) and "step" in header:
            by_name = dict(zip(header, cells, strict=True))
            # A metric that is named step or timestamp shares that column.
            others = [name for name in by_name if name not in ("timestamp", "step", "")]
            if self._name not in by_name and not others:
                raise ValueError("the file has no column of values")
            milliseconds = [by_name["timestamp"]] if "timestamp" in by_name and self._name != "timestamp" else []
            cells = [*milliseconds, by_name["step"], by_name[self._name if self._name in by_name else others[0]]]
        if len(cells) not in (2, 3):
            raise ValueError("the row has the wrong width")
        wall_time = whole_number(cells[0].strip()) / 1000 if len(cells) == 3 else math.nan
        return whole_number(cells[-2].strip()), wall_time, cells[-1]


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell)
    return _FLAGS.get(cell.strip())
