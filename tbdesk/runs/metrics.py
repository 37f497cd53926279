"""The values of metrics."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from tbdesk.model.chunks import Chunk, joined, size_of, values_of
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.runs.positions import by_step, columns_of
from tbdesk.series.reduction import Floats
from tbdesk.series.windows import XWindow, windows_over

_POINTS_AT_ONCE = 1 << 17
_cache: WeakKeyDictionary[Run, dict[Metric, float | None]] = WeakKeyDictionary()


def metric_value(run: Run, metric: Metric) -> float | None:
    """Returns None if the run has no such point. Points that a restart superseded are ignored."""
    run_cache = _cache.get(run) or _cache.setdefault(run, {})
    if metric not in run_cache:
        try:
            with np.errstate(all="ignore"):
                run_cache[metric] = _value(run, metric) if metric.tag in run.scalar_tags else None
        except OSError:  # The log is gone or has changed. Its charts say so, and the loader will notice too.
            return None
    return run_cache[metric]


def _value(run: Run, metric: Metric) -> float | None:
    columns = [column for column in columns_of(run, metric.tag) if column]
    if not columns:
        return None
    if metric.statistic is Statistic.AT:
        return _value_at(run, metric.tag, metric.number)
    if metric.statistic in (Statistic.MIN, Statistic.MAX):
        summaries = [chunk.summary for column in columns for chunk in column]
        is_min = metric.statistic is Statistic.MIN
        extremes = [summary.low if is_min else summary.high for summary in summaries]
        numbers = [extreme for extreme in extremes if not math.isnan(extreme)]
        return min(numbers, default=math.nan) if is_min else max(numbers, default=math.nan)
    count = 1 if metric.statistic is Statistic.LAST else max(1, metric.number)
    if len(columns) > 1:
        return _mean_by_step(run, metric.tag, count)
    return columns[0][-1].summary.last if count == 1 else _mean_of_last(columns[0], count)


def _value_at(run: Run, tag: str, step: int) -> float | None:
    x, y = by_step(run, tag).around(XWindow(step, step))
    if len(x) < 2:
        return y.item(0) if len(x) else None
    low, high, start, end = y.item(0), y.item(1), x.item(0), x.item(1)
    return float(low + (high - low) * (step - start) / (end - start))


def _mean_of_last(chunks: Sequence[Chunk], count: int) -> float:
    first, size = len(chunks), 0
    while first and size < count:
        first -= 1
        size += chunks[first].size
    if size <= _POINTS_AT_ONCE:
        return float(values_of(chunks[first:])[-count:].mean())
    start = chunks[first].values()[max(0, size - count) :]
    whole = chunks[first + 1 :]
    totals = [chunk.values().sum() if chunk.summary.non_finite else chunk.summary.total for chunk in whole]
    return float(np.sum([start.sum(), *totals]) / (len(start) + size_of(whole)))


def _mean_by_step(run: Run, tag: str, count: int) -> float:
    """For a run with several ranks or attempts. Their values at one step are averaged first."""
    line = by_step(run, tag)
    parts: list[Floats] = []
    for window in reversed(windows_over([line.spans], _POINTS_AT_ONCE)):
        y = line.inside(window).y
        parts.insert(0, y[-count:])
        if (count := count - len(y)) <= 0:
            break
    return float(joined(parts).mean())


def is_placeholder(run: Run, tag: str) -> bool:
    """Lightning logs `hp_metric = -1` once for each launch, whatever the model does."""
    if tag != "hp_metric":
        return False
    blocks = [segment.scalars[tag] for segment in run.segments if tag in segment.scalars]
    summaries = [chunk.summary for block in blocks for chunk in block.chunks]
    return all(summary.low == summary.high == -1 and not summary.non_finite for summary in summaries)
