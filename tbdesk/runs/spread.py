"""Computes statistics of several runs' lines on a common grid of x values."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import Pausable
from tbdesk.series import intervals
from tbdesk.series.reduction import Floats

_CELLS_AT_ONCE = 150_000
_COST_OF_A_RESAMPLED_CELL = 30
_BLOCKS_AT_ONCE = 16  # With many lines a block is narrow, so the call overhead would exceed the work.
# Evaluating every run at every other run's steps is quadratic in the runs. Above both limits, the grid is subsampled.
MAX_CELLS = 2_000_000
_MAX_CELLS_PER_POINT = 10
_EXACT_IN_A_FLOAT = 2**52
_QUANTILES = {"median": 0.5, "q1": 0.25, "q3": 0.75}
_BAND_STATISTICS = {
    Band.STD: ("std",),
    Band.SEM: ("sem",),
    Band.CI95: ("ci_low", "ci_high"),
    Band.QUARTILES: ("q1", "q3"),
    Band.RANGE: ("min", "max"),
    Band.NONE: (),
}


class RunLine(NamedTuple):
    """`x` is strictly increasing, and `y` is NaN where it is not finite."""

    x: NDArray[Any]
    y: Floats


class StepGrid(NamedTuple):
    x: NDArray[Any]
    left_out: int


class GroupStatistics(NamedTuple):
    runs: NDArray[np.int64]
    """The number of runs that contribute to each point."""
    columns: dict[str, Floats]

    def edges(self, centre: Centre, band: Band) -> tuple[Floats, Floats]:
        """Returns the band's lower and upper edges. Where only one run is left, both equal the centre."""
        middle = self.columns[centre]
        parts = [self.columns[name] for name in _BAND_STATISTICS[band]]
        if len(parts) == 2:
            lower, upper = (np.where(self.runs == 1, middle, part) for part in parts)
            return lower, upper
        half_width = np.where(np.isfinite(parts[0]), parts[0], 0) if parts else 0
        with np.errstate(over="ignore"):
            return middle - half_width, middle + half_width


def statistics_for(centre: Centre, band: Band) -> tuple[str, ...]:
    return centre.value, *_BAND_STATISTICS[band]


def line_of(pieces: Sequence[tuple[NDArray[Any], Floats]]) -> RunLine:
    """Joins a run's pieces. Values at the same x, such as those of its ranks, are averaged so that it counts once."""
    x, y = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    if x.dtype.kind == "f":
        finite_x = np.isfinite(x)
        if not finite_x.all():
            x, y = x[finite_x], y[finite_x]
    finite = np.isfinite(y)
    if not finite.all():
        y = np.where(finite, y, np.nan)
    if (x[1:] > x[:-1]).all():
        return RunLine(x, y)
    x, inverse = np.unique(x, return_inverse=True)
    with np.errstate(all="ignore"):
        return RunLine(x, np.bincount(inverse, np.where(finite, y, 0)) / np.bincount(inverse, finite))


def grid_of(lines: Sequence[RunLine], max_cells: int = MAX_CELLS) -> Pausable[StepGrid]:
    """Returns every x of every line. If those are too many, returns an even sample plus both ends of each line."""
    x = yield from _all_x(lines)
    max_size = max_grid_size(sum(len(line.x) for line in lines), len(lines), max_cells)
    if len(x) <= max_size:
        return StepGrid(x, 0)
    ends = np.array([line.x[end] for line in lines for end in (0, -1)])
    sampled = _union(
        [x[np.linspace(0, len(x) - 1, max_size).astype(np.intp)], ends if len(ends) <= max_size else ends[:0]]
    )
    return StepGrid(sampled, len(x) - len(sampled))


def max_grid_size(points: int, lines: int, max_cells: int) -> int:
    return max(max_cells, _MAX_CELLS_PER_POINT * points) // lines


def _all_x(lines: Sequence[RunLine]) -> Pausable[NDArray[Any]]:
    parts, waiting = [lines[0].x], 0
    for line in lines[1:]:
        if not _are_equal(line.x, parts[-1]):
            parts.append(line.x)
            waiting += len(line.x)
        if waiting > max(_CELLS_AT_ONCE, len(parts[0])):
            parts, waiting = [_union(parts)], 0
            yield
    return parts[0] if len(parts) == 1 else _union(parts)


def _are_equal(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """A faster `np.array_equal`, which may miss equal arrays of different types."""
    if len(first) != len(second) or first.dtype != second.dtype:
        return False
    return (
        first is second or not len(first) or (first.item(0) == second.item(0) and first.tobytes() == second.tobytes())
    )


def _union(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    x = np.concatenate(parts)
    x.sort()
    is_new = np.ones(len(x), np.bool_)
    is_new[1:] = x[1:] != x[:-1]
    return x.compress(is_new)


def spread_of(
    lines: Sequence[RunLine], grid: NDArray[Any], names: Collection[str], cells_at_once: int = _CELLS_AT_ONCE
) -> Pausable[GroupStatistics]:
    """Each line is interpolated linearly between its own finite neighbours, and is ignored everywhere else."""
    spread = GroupStatistics(np.empty(len(grid), np.int64), {name: np.empty(len(grid)) for name in names})
    block_width = max(1, cells_at_once // len(lines))
    batch_width = block_width * min(len(lines), _BLOCKS_AT_ONCE)
    if _is_resampled(names):
        block_width = max(1, block_width // _COST_OF_A_RESAMPLED_CELL)
    rows_at_once = max(1, cells_at_once // (10 * max(1, min(batch_width, len(grid)))))
    batch = np.empty((len(lines), min(batch_width, len(grid))))
    for start in range(0, len(grid), batch_width):
        positions = grid[start : start + batch_width]
        as_floats = positions.astype(np.float64) if _are_small_integers(positions) else None
        blocks = batch[:, : len(positions)]
        for row, line in enumerate(lines):
            blocks[row] = _values_near(line, positions, as_floats)
            if (row + 1) % rows_at_once == 0:
                yield
        for offset in range(0, len(positions), block_width):
            cells = blocks[:, offset : offset + block_width]
            target = slice(start + offset, start + offset + cells.shape[1])
            with np.errstate(all="ignore"):
                spread.runs[target], columns = _statistics(cells, names)
            for name in names:
                spread.columns[name][target] = columns[name]
            yield
    return spread


def _are_small_integers(x: NDArray[Any]) -> bool:
    """`x` is sorted."""
    return x.dtype.kind == "i" and len(x) > 0 and x.item(0) > -_EXACT_IN_A_FLOAT and x.item(-1) < _EXACT_IN_A_FLOAT


def _values_near(line: RunLine, positions: NDArray[Any], as_floats: Floats | None) -> Floats:
    """`as_floats` has the positions if they are small integers, for which there is a faster way."""
    x, y = line
    if len(x) > len(positions):
        near = slice(max(0, x.searchsorted(positions[0], "right") - 1), x.searchsorted(positions[-1]) + 1)
        x, y = x[near], y[near]
    if _are_equal(x, positions):
        return y
    if as_floats is not None and _are_small_integers(x):
        return np.interp(as_floats, x, y, np.nan, np.nan)
    near = slice(max(0, x.searchsorted(positions[0], "right") - 1), x.searchsorted(positions[-1]) + 1)
    return values_at(RunLine(x[near], y[near]), positions)


def values_at(line: RunLine, positions: NDArray[Any]) -> Floats:
    """Interpolates linearly. Returns NaN outside the line's range of x."""
    if not (len(line.x) and len(positions)):
        return np.full(len(positions), np.nan)
    origin = max(0, min(line.x[0], positions[0]))  # Keeps steps above 2**53, such as nanoseconds, distinct.
    return np.asarray(np.interp(positions - origin, line.x - origin, line.y, np.nan, np.nan))


def _statistics(cells: Floats, names: Collection[str]) -> tuple[NDArray[np.int64], dict[str, Floats]]:
    """Returns the number of values in each column, and at least the statistics with these names."""
    if cells.shape[1] == 1:  # NumPy sums a single column in another order, which would change the last bits.
        counts, twice = _statistics(cells.repeat(2, axis=1), names)
        return counts[:1], {name: column[:1] for name, column in twice.items()}
    totals = np.add.reduce(cells)
    counts = np.full(len(totals), len(cells))
    (with_gaps,) = np.isnan(totals).nonzero()  # Usually there are few, such as where the runs begin and end.
    if len(with_gaps):
        gaps = with_gaps if 1 < len(with_gaps) < len(totals) // 2 else slice(None)  # Never a single column.
        is_missing = np.isnan(some_cells := np.ascontiguousarray(cells[:, gaps]))
        counts[gaps] -= np.add.reduce(is_missing)
        totals[gaps] = np.add.reduce(np.where(is_missing, 0, some_cells))
    results: dict[str, Floats] = {"mean": totals / counts}
    has_t_interval = "ci_low" in names and not _is_resampled(names)
    if "std" in names or "sem" in names or has_t_interval:
        squares = cells - results["mean"]
        squares *= squares
        if len(with_gaps):
            np.fmax(squares, 0, out=squares)  # Turns NaN into 0.
        results["std"] = np.sqrt(np.add.reduce(squares) / np.where(counts > 1, counts - 1, np.nan))
    if "sem" in names or has_t_interval:
        results["sem"] = results["std"] / np.sqrt(counts)
    if has_t_interval:
        half_width = intervals.t_quantiles(counts) * results["sem"]
        results["ci_low"], results["ci_high"] = results["mean"] - half_width, results["mean"] + half_width
    if "min" in names:
        results["min"], results["max"] = np.fmin.reduce(cells), np.fmax.reduce(cells)
    if wanted := _QUANTILES.keys() & names:
        cells.sort(axis=0)  # NaN goes last.
        for name in wanted:
            rank, columns = np.maximum(counts - 1, 0) * _QUANTILES[name], np.arange(len(counts))
            low, high = cells[rank.astype(np.intp), columns], cells[np.ceil(rank).astype(np.intp), columns]
            results[name] = low + (high - low) * (rank % 1)
    if "iqm" in names or _is_resampled(names):
        cells.sort(axis=0)
        results |= _trimmed_statistics(cells, counts, names)
    return counts, results


def _is_resampled(names: Collection[str]) -> bool:
    """The confidence interval is that of the centre. Only the mean's needs no bootstrap."""
    return "ci_low" in names and ("iqm" in names or "median" in names)


def _trimmed_statistics(cells: Floats, counts: NDArray[np.int64], names: Collection[str]) -> dict[str, Floats]:
    """Each column is sorted, with its NaN values last."""
    results = {name: np.full(len(counts), np.nan) for name in ("iqm", "ci_low", "ci_high") if name in names}
    intervals_of = intervals.interquartile_mean_intervals if "iqm" in names else intervals.median_intervals
    for count in np.unique(counts[counts > 0]).tolist():
        (columns,) = (counts == count).nonzero()
        values = cells[:count, columns]
        if "iqm" in names:
            results["iqm"][columns] = intervals.interquartile_means(values)
        if "ci_low" in names and count > 1:
            results["ci_low"][columns], results["ci_high"][columns] = intervals_of(values)
    return results


def statistics_of(cells: Floats, names: Collection[str]) -> GroupStatistics:
    """`cells` has a row for each run. Values that are not finite are left out."""
    with np.errstate(all="ignore"):
        return GroupStatistics(*_statistics(np.where(np.isfinite(cells), cells, np.nan), names))
