"""Tells the total, used and free memory apart in a log with no header, where they may come in any order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.lines.columns import Floats

Mask = NDArray[np.bool_]
_MAX_ROWS = 100_000
_IDLE_LOAD = 5  # Per cent.
_SMALL_SHARE = 0.05  # The driver reserves less than this share of the memory, and a desktop seldom uses more.
_TINY_SHARE = 0.005  # Any program that computes on a GPU uses more than this share.
_ROUNDING = 2  # MiB. Each column is rounded separately.
_MIN_CHANGES = 3


class MemoryColumns(NamedTuple):
    used: int
    total: int | None
    free: int | None
    remark: str
    """Why the column is taken as the used memory, or why that is in doubt. It is empty if there was no choice."""


def memory_columns(
    sizes: dict[int, Floats], load: Floats, gpus: NDArray[np.int32], has_usual_order: bool
) -> MemoryColumns | None:
    """`sizes` has the columns in MiB, by index. Returns None if no row has all of them.

    `has_usual_order` says that they stand where the usual query has memory.total, memory.free and memory.used.
    """
    rows = np.flatnonzero(np.isfinite(np.sum(list(sizes.values()), axis=0)))[:_MAX_ROWS]
    if not len(rows):
        return None
    rows = rows[np.argsort(gpus[rows], kind="stable")]
    sizes, load = {index: values[rows] for index, values in sizes.items()}, load[rows]
    is_same_gpu = np.diff(gpus[rows]) == 0
    total = _total_column(sizes, is_same_gpu)
    others = _without_reserved({index: values for index, values in sizes.items() if index != total}, is_same_gpu)
    if len(others) == 1:
        values = sizes[others[0]]
        falls_when_busy = _rise_when_busy(values / max(values.max(), 1), load) < -_SMALL_SHARE
        remark = "but it is lower when the GPU is busy, so it may be the free memory" if falls_when_busy else ""
        return MemoryColumns(others[0], total, None, remark)
    first, second = others[:2]
    is_first_used, remark = _is_first_used(sizes[first], sizes[second], load, is_same_gpu)
    if not remark:
        is_first_used = not (has_usual_order and total == min(sizes))
        remark = "but it may be the free memory"
    if is_first_used:
        return MemoryColumns(first, total, second, remark)
    return MemoryColumns(second, total, first, remark)


def _changes(values: Floats, is_same_gpu: Mask) -> Floats:
    return np.diff(values)[is_same_gpu]


def _total_column(sizes: dict[int, Floats], is_same_gpu: Mask) -> int | None:
    if len(sizes) == 1:
        return None
    largest = max(sizes, key=lambda index: sizes[index].sum())
    changes = _changes(sizes[largest], is_same_gpu)
    if not changes.any():
        return largest
    # Either there is no total, and the sum stays the same, or the rows are from GPUs of several sizes.
    sum_changes = _changes(np.sum(list(sizes.values()), axis=0), is_same_gpu)[changes != 0]
    if np.median(abs(sum_changes)) <= _ROUNDING:
        return None
    return largest if len(sizes) > 2 or len(np.unique(sizes[largest])) <= 2 else None


def _without_reserved(sizes: dict[int, Floats], is_same_gpu: Mask) -> list[int]:
    """The memory that the driver reserves is small, is not zero and never changes."""
    constant = [index for index, values in sizes.items() if not _changes(values, is_same_gpu).any()]
    if len(sizes) <= 2 and len(constant) == len(sizes):
        return list(sizes)
    limit = _SMALL_SHARE * np.sum(list(sizes.values()), axis=0).max()
    small = [index for index in constant if 0 < sizes[index][0] < limit]
    reserved = max(small, key=lambda index: sizes[index][0], default=None)
    return [index for index in sizes if index != reserved]


def _rise_when_busy(values: Floats, load: Floats) -> float:
    is_idle, is_busy = load < _IDLE_LOAD, load >= _IDLE_LOAD
    return float(values[is_busy].mean() - values[is_idle].mean()) if is_idle.any() and is_busy.any() else 0


def _is_first_used(first: Floats, second: Floats, load: Floats, is_same_gpu: Mask) -> tuple[bool, str]:
    """One column is the used memory, and the other is the free memory. The reason is empty if none is found."""
    share = first / np.maximum(first + second, 1)
    if abs(rise := _rise_when_busy(share, load)) > _SMALL_SHARE:
        return rise > 0, "as it is higher when the GPU is busy"
    # Training may fill the memory and then pause, so a column that is also small under load may be the free memory.
    is_idle, is_busy = load < _IDLE_LOAD, load >= _IDLE_LOAD
    for limit in (_TINY_SHARE, _SMALL_SHARE):
        is_empty = [rows[is_idle].any() and not rows[is_busy].any() for rows in (share < limit, share > 1 - limit)]
        if is_empty[0] != is_empty[1]:
            return bool(is_empty[0]), "as it is near zero when the GPU is idle"
    # Frameworks keep the memory that they have taken, so its use grows much more often than it falls.
    changes = _changes(first - second, is_same_gpu)
    rises, falls = np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)
    if max(rises, falls) >= _MIN_CHANGES * (min(rises, falls) + 1):
        return bool(rises > falls), "as it grows while another column falls"
    return True, ""
