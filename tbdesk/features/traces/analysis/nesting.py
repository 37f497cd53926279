"""Which span of a thread lies inside which, and the row that each is drawn on."""

import numpy as np

from tbdesk.features.traces.model import Ints

MOST_ROWS = 200


def nest(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Parents, or -1, and rows. The spans must be in order of start, and the longer first on a tie."""
    size, lasts = len(starts), ends > starts
    depths = np.cumsum(lasts) - lasts - np.sort(ends[lasts]).searchsorted(starts, "right")
    places = depths * size + np.arange(size)
    known = np.r_[-1, np.sort(places[lasts])]
    parents = np.where(depths > 0, known[known.searchsorted(places - size).clip(1) - 1] % max(1, size), -1)
    if (ends[depths > 0] <= ends[parents[depths > 0]]).all():
        return parents, depths.clip(max=MOST_ROWS - 1)
    return _with_overlaps(starts.tolist(), ends.tolist())


def _with_overlaps(starts: list[int], ends: list[int]) -> tuple[Ints, Ints]:
    """A span goes on the first free row below the innermost span that holds all of it."""
    parents, rows, stack, busy = list[int](), list[int](), list[int](), [-(2**63)] * MOST_ROWS
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        while stack and ends[stack[-1]] <= start:
            stack.pop()
        parents.append(parent := stack[-1] if stack else -1)
        if stack and ends[parent] < end:
            parent = next((one for one in stack[: -MOST_ROWS - 1 : -1] if ends[one] >= end), -1)
        row = min(rows[parent] + 1, MOST_ROWS - 1) if parent >= 0 else 0
        while busy[row] > start and row < MOST_ROWS - 1:
            row += 1
        rows.append(row)
        busy[row] = end
        stack.append(index)
    return np.array(parents, np.int64), np.array(rows, np.int64)


def self_times(starts: Ints, ends: Ints, parents: Ints) -> Ints:
    """Less the part of each direct child that lies inside."""
    own, children = ends - starts, np.flatnonzero(parents >= 0)
    np.subtract.at(
        own, parents[children], (np.minimum(ends[children], ends[parents[children]]) - starts[children]).clip(0)
    )
    return own
