"""A memory trace: milliseconds, bytes in use and their change, with iteration marks in between."""

import numpy as np

from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.formats.lines.decimals import number_rows
from tbdesk.formats.lines.parser import Columns, Lines


class MemoryParser:
    def __init__(self, path: str) -> None:
        self._path = path

    def parse(self, lines: Lines) -> Columns:
        cells, counts, other_lines = number_rows(lines, 3)
        is_mark = counts == 1
        bad_lines = np.flatnonzero(counts == 2).tolist()
        for index, text in other_lines.items():
            if text[:1].isdigit():
                is_mark[index] = len(text.split()) == 1
                if not is_mark[index]:
                    bad_lines.append(index)
        if lines.cut and is_mark[-1] and b"." in lines.data[lines.data.rfind(b"\n", 0, -1) + 1 :]:
            is_mark[-1] = False  # This is the start of an event that is cut off.
            bad_lines.append(lines.count - 1)
        for index in bad_lines:
            lines.skip(lines.first + index, "is not a time and two byte counts")
        is_event = (counts == 3) & (cells[:, 2] != 0)
        events = np.flatnonzero(is_event)
        return {
            "seconds": cells[:, 0].take(events) / 1000,
            "used": cells[:, 1].take(events),
            "changes": cells[:, 2].take(events),
            "is_mark": is_mark[is_event | is_mark],
        }

    def build(self, columns: Columns, problems: list[str]) -> MemoryTrace:
        seconds, used, changes = columns["seconds"], columns["used"], columns["changes"]
        mark_indices = np.flatnonzero(columns["is_mark"])
        # The meaning of a mark's number is unknown, so a mark gets the time of the event before it.
        before = np.maximum(mark_indices - np.arange(len(mark_indices)) - 1, 0)
        marks = np.sort(seconds[before]) if len(seconds) else np.zeros(len(mark_indices))
        if (seconds[1:] < seconds[:-1]).any():
            order = np.argsort(seconds, kind="stable")
            seconds, used, changes = seconds[order], used[order], changes[order]
        return MemoryTrace(self._path, seconds, used, changes, marks)
