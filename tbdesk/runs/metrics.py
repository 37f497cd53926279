"""The values of metrics."""

from weakref import WeakKeyDictionary

import numpy as np

from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.runs.positions import columns_of
from tbdesk.runs.spread import line_of

_cache: WeakKeyDictionary[Run, dict[Metric, float | None]] = WeakKeyDictionary()


def metric_value(run: Run, metric: Metric) -> float | None:
    """Returns None if the run has no such point. Points that a restart superseded are ignored."""
    run_cache = _cache.get(run) or _cache.setdefault(run, {})
    if metric not in run_cache:
        with np.errstate(all="ignore"):
            run_cache[metric] = _value(run, metric) if metric.tag in run.scalar_tags else None
    return run_cache[metric]


def _value(run: Run, metric: Metric) -> float | None:
    if len(run.segments) == 1:
        block = run.segments[0].scalars[metric.tag]
        pieces = [(block.steps, block.values)]
    else:
        pieces = [(column.steps, column.values) for column in columns_of(run, metric.tag)]
    pieces = [(steps, values) for steps, values in pieces if len(steps)]
    if not pieces:
        return None
    if metric.statistic is Statistic.AT:
        line = line_of(pieces)
        if not line.x.item(0) <= metric.number <= line.x.item(-1):
            return None
        after = int(line.x.searchsorted(metric.number))
        end = line.x.item(after)
        if end == metric.number:
            return line.y.item(after)
        low, high, start = line.y.item(after - 1), line.y.item(after), line.x.item(after - 1)
        return float(low + (high - low) * (metric.number - start) / (end - start))
    if metric.statistic in (Statistic.MIN, Statistic.MAX):
        extreme = np.fmin if metric.statistic is Statistic.MIN else np.fmax
        return float(extreme.reduce([extreme.reduce(values) for _, values in pieces]))
    values = pieces[0][1] if len(pieces) == 1 else line_of(pieces).y
    return values.item(-1) if metric.statistic is Statistic.LAST else float(values[-max(1, metric.number) :].mean())


def is_placeholder(run: Run, tag: str) -> bool:
    """Lightning logs `hp_metric = -1` once for each launch, whatever the model does."""
    blocks = [segment.scalars[tag] for segment in run.segments if tag in segment.scalars]
    return tag == "hp_metric" and all((block.values == -1).all() for block in blocks)
