"""Several runs' lines as statistics on one grid."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats

_CELLS_AT_ONCE = 150_000
_BLOCKS_AT_ONCE = 16  # With many lines a block is narrow, and a call costs more than the cells that it fills.
# Every run at every other run's steps grows with the square of the runs. Past both of these, the grid is thinned.
_FREE_CELLS, _CELLS_PER_POINT = 2_000_000, 10
_QUANTILES = {"median": 0.5, "q1": 0.25, "q3": 0.75}
_NEEDS = {
    Band.STD: ("std",),
    Band.SEM: ("sem",),
    Band.QUARTILES: ("q1", "q3"),
    Band.RANGE: ("min", "max"),
    Band.NONE: (),
}


class RunLine(NamedTuple):
    """`x` rises strictly, and `y` is NaN where it is not finite."""

    x: NDArray[Any]
    y: Floats


class StepGrid(NamedTuple):
    x: NDArray[Any]
    left_out: int


class GroupStatistics(NamedTuple):
    runs: NDArray[np.int64]
    """How many back each point."""
    columns: dict[str, Floats]

    def edges(self, centre: Centre, band: Band) -> tuple[Floats, Floats]:
        """Where one run is left, both are the centre."""
        middle = self.columns[centre]
        parts = [self.columns[name] for name in _NEEDS[band]]
        if len(parts) == 2:
            return parts[0], parts[1]
        reach = np.nan_to_num(parts[0], nan=0, posinf=0) if parts else 0
        with np.errstate(over="ignore"):
            return middle - reach, middle + reach


def statistics_for(centre: Centre, band: Band) -> tuple[str, ...]:
    return centre.value, *_NEEDS[band]


def line_of(pieces: Sequence[tuple[NDArray[Any], Floats]]) -> RunLine:
    """A run counts once: what it has several times at one x, as its ranks do, is averaged."""
    x, y = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    if x.dtype.kind == "f" and not (placed := np.isfinite(x)).all():
        x, y = x[placed], y[placed]
    if not (finite := np.isfinite(y)).all():
        y = np.where(finite, y, np.nan)
    if (x[1:] > x[:-1]).all():
        return RunLine(x, y)
    x, places = np.unique(x, return_inverse=True)
    with np.errstate(all="ignore"):
        return RunLine(x, np.bincount(places, np.where(finite, y, 0)) / np.bincount(places, finite))


def grid_of(lines: Sequence[RunLine]) -> Pausable[StepGrid]:
    """Every x of any line; or, where that is too many, an even choice of them with both ends of each line."""
    level = [line.x for line in lines]
    while len(level) > 1:
        merged = level[-1:] * (len(level) % 2)
        for one, other in zip(level[::2], level[1::2], strict=False):
            merged.append(one if np.array_equal(one, other) else _union(one, other))
            yield
        level = merged
    x, room = level[0], max(_FREE_CELLS, _CELLS_PER_POINT * sum(len(line.x) for line in lines)) // len(lines)
    if len(x) <= room:
        return StepGrid(x, 0)
    ends = np.array([line.x[end] for line in lines for end in (0, -1)])
    kept = _union(x[np.linspace(0, len(x) - 1, room).astype(np.intp)], ends if len(ends) <= room else ends[:0])
    return StepGrid(kept, len(x) - len(kept))


def _union(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    both = np.sort(np.concatenate([one, other]), kind="stable")  # Which merges what is already sorted.
    return both.compress(np.r_[True, both[1:] != both[:-1]])


def spread_of(lines: Sequence[RunLine], grid: NDArray[Any], names: Collection[str]) -> Pausable[GroupStatistics]:
    """Each line is interpolated linearly between its own finite neighbours, and counts nowhere else."""
    spread = GroupStatistics(np.empty(len(grid), np.int64), {name: np.empty(len(grid)) for name in names})
    width = max(1, _CELLS_AT_ONCE // len(lines))
    breadth = width * min(len(lines), _BLOCKS_AT_ONCE)
    for start in range(0, len(grid), breadth):
        blocks = np.empty((len(lines), len(places := grid[start : start + breadth])))
        for row, line in enumerate(lines):
            blocks[row] = _at(line, places)
            yield
        for at in range(0, len(places), width):
            cells, own = blocks[:, at : at + width], slice(start + at, start + at + width)
            spread.runs[own] = counts = (cells == cells).sum(axis=0)
            with np.errstate(all="ignore"):
                for name, column in _statistics(cells, counts, names).items():
                    spread.columns[name][own] = column
            yield
    return spread


def _at(line: RunLine, places: NDArray[Any]) -> Floats:
    near = slice(max(0, line.x.searchsorted(places[0], "right") - 1), line.x.searchsorted(places[-1]) + 1)
    x, y = line.x[near], line.y[near]
    if np.array_equal(x, places):
        return y
    return values_at(RunLine(x, y), places)


def values_at(line: RunLine, places: NDArray[Any]) -> Floats:
    """Interpolated linearly, and NaN outside the line."""
    if not (len(line.x) and len(places)):
        return np.full(len(places), np.nan)
    origin = max(0, min(line.x[0], places[0]))  # Steps past 2**53, such as nanoseconds, stay apart.
    return np.asarray(np.interp(places - origin, line.x - origin, line.y, np.nan, np.nan))


def _statistics(cells: Floats, counts: NDArray[np.int64], names: Collection[str]) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    if {"mean", "std", "sem"} & set(names):
        found["mean"] = np.nansum(cells, axis=0) / counts
    if {"std", "sem"} & set(names):
        found["std"] = np.sqrt(
            np.nansum((cells - found["mean"]) ** 2, axis=0) / np.where(counts > 1, counts - 1, np.nan)
        )
        found["sem"] = found["std"] / np.sqrt(counts)
    if "min" in names:
        found["min"], found["max"] = np.fmin.reduce(cells), np.fmax.reduce(cells)
    if wanted := _QUANTILES.keys() & names:
        cells.sort(axis=0)  # NaN goes last.
        for name in wanted:
            rank, columns = np.maximum(counts - 1, 0) * _QUANTILES[name], np.arange(len(counts))
            low, high = cells[rank.astype(np.intp), columns], cells[np.ceil(rank).astype(np.intp), columns]
            found[name] = low + (high - low) * (rank % 1)
    return {name: found[name] for name in names}
