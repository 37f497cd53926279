"""The values of metrics."""

from weakref import WeakKeyDictionary

import numpy as np

from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.runs.positions import columns_of
from tbdesk.runs.spread import line_of

_known: WeakKeyDictionary[Run, dict[Metric, float | None]] = WeakKeyDictionary()


def metric_value(run: Run, metric: Metric) -> float | None:
    """None where the run has no such point. What a restart superseded does not count."""
    known = _known.get(run) or _known.setdefault(run, {})
    if metric not in known:
        with np.errstate(all="ignore"):
            known[metric] = _value(run, metric) if metric.tag in run.scalar_tags else None
    return known[metric]


def _value(run: Run, metric: Metric) -> float | None:
    if len(run.segments) == 1:
        series = run.segments[0].scalars[metric.tag]
        pieces = [(series.steps, series.values)]
    else:
        pieces = [(column.steps, column.values) for column in columns_of(run, metric.tag)]
    if not (pieces := [piece for piece in pieces if len(piece[0])]):
        return None
    if metric.statistic is Statistic.AT:
        line = line_of(pieces)
        if not line.x.item(0) <= metric.number <= line.x.item(-1):
            return None
        after = int(line.x.searchsorted(metric.number))
        if (end := line.x.item(after)) == metric.number:
            return line.y.item(after)
        low, high, start = line.y.item(after - 1), line.y.item(after), line.x.item(after - 1)
        return float(low + (high - low) * (metric.number - start) / (end - start))
    if metric.statistic in (Statistic.MIN, Statistic.MAX):
        pick = np.fmin if metric.statistic is Statistic.MIN else np.fmax
        return float(pick.reduce([pick.reduce(values) for _, values in pieces]))
    values = pieces[0][1] if len(pieces) == 1 else line_of(pieces).y
    return values.item(-1) if metric.statistic is Statistic.LAST else float(values[-max(1, metric.number) :].mean())


def is_placeholder(run: Run, tag: str) -> bool:
    """Lightning logs `hp_metric = -1` once for each launch, whatever the model does."""
    series = [segment.scalars[tag] for segment in run.segments if tag in segment.scalars]
    return tag == "hp_metric" and all((one.values == -1).all() for one in series)
