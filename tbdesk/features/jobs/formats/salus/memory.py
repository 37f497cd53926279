"""A memory trace: milliseconds, bytes in use and their change, with iteration marks in between."""

import numpy as np

from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.formats.lines.decimals import number_rows
from tbdesk.formats.lines.parser import Columns, Lines


class MemoryParser:
    def __init__(self, path: str) -> None:
        self._path = path

    def parse(self, lines: Lines) -> Columns:
        cells, counts, others = number_rows(lines, 3)
        is_mark, bad = counts == 1, np.flatnonzero(counts == 2).tolist()
        for index, text in others.items():
            if text[:1].isdigit():
                is_mark[index] = len(text.split()) == 1
                bad += [index] * (not is_mark[index])
        if lines.cut and is_mark[-1] and b"." in lines.data[lines.data.rfind(b"\n", 0, -1) + 1 :]:
            is_mark[-1] = False  # The start of an event.
            bad.append(lines.count - 1)
        for index in bad:
            lines.skip(lines.first + index, "is not a time and two byte counts")
        is_event = (counts == 3) & (cells[:, 2] != 0)
        events = np.flatnonzero(is_event)
        return {
            "seconds": cells[:, 0].take(events) / 1000,
            "used": cells[:, 1].take(events),
            "changes": cells[:, 2].take(events),
            "is_mark": is_mark[is_event | is_mark],
        }

    def build(self, columns: Columns, troubles: list[str]) -> MemoryTrace:
        seconds, used, changes = columns["seconds"], columns["used"], columns["changes"]
        places = np.flatnonzero(columns["is_mark"])
        # What a mark's own number means is unknown, so it gets the time of the event before it.
        before = np.maximum(places - np.arange(len(places)) - 1, 0)
        marks = np.sort(seconds[before]) if len(seconds) else np.zeros(len(places))
        if (seconds[1:] < seconds[:-1]).any():
            order = np.argsort(seconds, kind="stable")
            seconds, used, changes = seconds[order], used[order], changes[order]
        return MemoryTrace(self._path, seconds, used, changes, marks)
