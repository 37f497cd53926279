"""A memory trace: milliseconds, bytes in use and their change, with iteration marks in between."""

import numpy as np

from tbdesk.features.jobs.model import MemoryTrace
from tbdesk.formats.lines.decimals import number_rows
from tbdesk.formats.lines.parser import Columns, Lines
from tbdesk.series.reduction import Floats, Indices

_PIECE = 1 << 20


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
        events = np.flatnonzero((counts == 3) & (cells[:, 2] != 0))
        used, changes = cells[:, 1].take(events), cells[:, 2].take(events)
        odd_rows = _odd_rows(used, changes)
        mark_rows = events.searchsorted(np.flatnonzero(is_mark))
        return {
            "seconds": cells[:, 0].take(events) / 1000,
            "used": used,
            "odd_changes": changes[odd_rows],
            # Rows are counted from the start of the piece, and the one row of "counts" places them in the file.
            "odd_rows": odd_rows.astype(np.int32),
            "mark_rows": mark_rows.astype(np.int32),
            "counts": np.array([[len(events), len(odd_rows), len(mark_rows)]], np.intp),
        }

    def build(self, columns: Columns, problems: list[str]) -> MemoryTrace:
        seconds = columns["seconds"]
        event_counts, odd_counts, mark_counts = columns["counts"].T
        piece_starts = np.cumsum(event_counts) - event_counts
        odd_rows = columns["odd_rows"] + piece_starts.repeat(odd_counts)
        # The meaning of a mark's number is unknown, so a mark gets the time of the event before it.
        before = np.maximum(columns["mark_rows"] + piece_starts.repeat(mark_counts) - 1, 0)
        marks = np.sort(seconds[before]) if len(seconds) else np.zeros(len(before))
        trace = MemoryTrace(self._path, seconds, columns["used"], odd_rows, columns["odd_changes"], marks)
        return trace if _is_sorted(seconds) else _in_time_order(trace)


def _odd_rows(used: Floats, changes: Floats) -> Indices:
    """Returns the first row, and each row whose change is not the rise of `used`."""
    is_odd = np.ones(len(used), np.bool_)
    is_odd[1:] = used[1:] - used[:-1] != changes[1:]
    return np.flatnonzero(is_odd)


def _is_sorted(seconds: Floats) -> bool:
    pieces = (seconds[start : start + _PIECE + 1] for start in range(0, len(seconds), _PIECE))
    return not any((piece[1:] < piece[:-1]).any() for piece in pieces)


def _in_time_order(trace: MemoryTrace) -> MemoryTrace:
    order = np.argsort(trace.seconds, kind="stable")
    used, changes = trace.used[order], trace.changes()[order]
    odd_rows = _odd_rows(used, changes)
    return MemoryTrace(trace.path, trace.seconds[order], used, odd_rows, changes[odd_rows], trace.marks)
