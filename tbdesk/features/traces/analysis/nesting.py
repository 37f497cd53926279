"""Finds the parent of each span of a thread, and the row that the span is drawn on."""

import numpy as np

from tbdesk.features.traces.model import Ints

MAX_ROWS = 200


def nest(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Returns each span's parent (or -1) and row. Spans must be sorted by start, and then with the longer first."""
    size = len(starts)
    has_length = ends > starts
    depths = np.cumsum(has_length) - has_length - np.sort(ends[has_length]).searchsorted(starts, "right")
    keys = depths * size + np.arange(size)
    sorted_keys = np.r_[-1, np.sort(keys[has_length])]
    parents = np.where(depths > 0, sorted_keys[sorted_keys.searchsorted(keys - size).clip(1) - 1] % max(1, size), -1)
    if (ends[depths > 0] <= ends[parents[depths > 0]]).all():
        return parents, depths.clip(max=MAX_ROWS - 1)
    return _nest_overlapping(starts.tolist(), ends.tolist())


def _nest_overlapping(starts: list[int], ends: list[int]) -> tuple[Ints, Ints]:
    """A span goes on the first free row below the innermost span that contains all of it."""
    parents: list[int] = []
    rows: list[int] = []
    stack: list[int] = []
    row_ends = [-(2**63)] * MAX_ROWS
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        while stack and ends[stack[-1]] <= start:
            stack.pop()
        parent = stack[-1] if stack else -1
        parents.append(parent)
        if stack and ends[parent] < end:
            parent = next((outer for outer in stack[: -MAX_ROWS - 1 : -1] if ends[outer] >= end), -1)
        row = min(rows[parent] + 1, MAX_ROWS - 1) if parent >= 0 else 0
        while row_ends[row] > start and row < MAX_ROWS - 1:
            row += 1
        rows.append(row)
        row_ends[row] = end
        stack.append(index)
    return np.array(parents, np.int64), np.array(rows, np.int64)


def self_times_of(starts: Ints, ends: Ints, parents: Ints) -> Ints:
    """Returns each span's length minus the parts of its direct children that lie inside it."""
    times = ends - starts
    children = np.flatnonzero(parents >= 0)
    inside_parent = (np.minimum(ends[children], ends[parents[children]]) - starts[children]).clip(0)
    np.subtract.at(times, parents[children], inside_parent)
    return times
