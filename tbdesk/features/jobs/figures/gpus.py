"""Load, memory and power of each GPU of an nvidia-smi log."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tbdesk.charts.board import Charts, Section, SectionLayout
from tbdesk.charts.envelopes import lighten_bands, noisy_layer, smoothing_captions
from tbdesk.charts.figure import Axis, Figure, Layer, Unit
from tbdesk.charts.lines import Points
from tbdesk.charts.numbers import stamp_text
from tbdesk.charts.palette import DASHED_GREY, hue_slot
from tbdesk.charts.steps import horizontal_line
from tbdesk.features.jobs.model import GpuLog
from tbdesk.model.clock import Clock
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import natural_key
from tbdesk.series.reduction import Floats, Indices
from tbdesk.workspace.charts import ChartView

_MAX_GAP_POLLS = 5  # A line is not drawn across a longer gap.
_MAX_BREAKS = 100
_MAX_GPUS = 256


class _GpuMetric(NamedTuple):
    title: str
    axis: Axis
    scale: float = 1
    limit: tuple[str, str] | None = None
    """The name and label of the reading that is this metric's upper limit."""


_METRICS = {
    "utilization.gpu": _GpuMetric("GPU load (%)", Axis("% of the time", extent=(0, 100))),
    "memory.used": _GpuMetric("GPU memory", Axis("Memory", Unit.BYTES), 2**20, ("memory.total", "Total")),
    "power.draw": _GpuMetric("GPU power (W)", Axis("Watts"), 1, ("power.limit", "Limit")),
    "temperature.gpu": _GpuMetric("GPU temperature (°C)", Axis("°C")),
    "utilization.memory": _GpuMetric("GPU memory traffic (%)", Axis("% of the time", extent=(0, 100))),
}


def gpu_sections(logs: Sequence[tuple[str, GpuLog]], smoothing: float | None = None) -> list[Section]:
    """`smoothing` is a weight, 0 for none, or None for automatic."""
    sections = []
    for name, log in logs:
        charts = Charts()
        for key, metric in _METRICS.items():
            if key in log.readings and len(log):
                title = f"{metric.title}: {name}" if len(logs) > 1 else metric.title
                charts[title] = partial(_figure, title, log, key, smoothing)
        sections.append(Section(name, charts, SectionLayout(1, 190, 420), axis=log.path))
    return sections


def _figure(title: str, log: GpuLog, key: str, smoothing: float | None, view: ChartView) -> Pausable[Figure]:
    metric = _METRICS[key]
    log_x, log_y = bool(view.log_x), bool(view.log_y)
    origin = 0.0 if log.times is None else float(np.nanmin(log.times))
    names = log.gpu.names
    layers: list[Layer] = []
    not_reporting = []
    codes = sorted(np.flatnonzero(np.bincount(log.gpu.codes)).tolist(), key=lambda code: natural_key(names[code]))
    for index, code in enumerate(codes[:_MAX_GPUS]):
        label = f"GPU {names[code]}" if names[code].isdigit() else names[code][:16] or "GPU"
        rows = np.flatnonzero(log.gpu.codes == code)
        x = np.arange(1.0, len(rows) + 1) if log.times is None else log.times[rows] - origin
        values = log.readings[key][rows] * metric.scale
        if pieces := _pieces(x, values, np.flatnonzero(~np.isnan(values + x))):
            layers.append(
                noisy_layer((f"{log.path} {label}", label, hue_slot(index)), pieces, smoothing, (log_x, log_y))
            )
        else:
            not_reporting.append(label)
        yield
    lighten_bands(layers)
    length = float(np.bincount(log.gpu.codes).max() if log.times is None else np.nanmax(log.times) - origin)
    if metric.limit:
        limit_key, limit_label = metric.limit
        if limit := float(np.nan_to_num(log.readings.get(limit_key, 0)).max()):
            layers.append(horizontal_line(limit_label, DASHED_GREY, limit * metric.scale, (0, length), view))
    since = "the start" if log.clock is Clock.RELATIVE else stamp_text(origin, log.clock)
    x_axis = Axis("Row", Unit.COUNT) if log.times is None else Axis(f"Time since {since}", Unit.DURATION)
    notes = [log.note] if log.note else []
    if not_reporting:
        notes.append(f"Not reported by {', '.join(not_reporting)}")
    if len(codes) > _MAX_GPUS:
        notes.append(f"Only the first {_MAX_GPUS} GPUs are drawn")
    if log.times is None:
        notes.append("No time stamps: readings are plotted by row number")
    axes = x_axis._replace(log=log_x, extent=(0, length)), metric.axis._replace(log=log_y, from_zero=True)
    return Figure(
        title,
        *axes,
        tuple(layers),
        bool(view.clip_outliers),
        tuple(notes),
        captions=smoothing_captions(smoothing, layers),
        has_legend=True,
        index_label="",
    )


def _pieces(x: Floats, values: Floats, known: Indices) -> list[Points]:
    """Splits a line at missing readings and at long gaps. `known` has the indices of the valid readings."""
    if not len(known):
        return []
    poll_interval = float(np.nanmedian(np.diff(x))) if len(known) > 1 else 0.0
    x, values = x[known], values[known]
    gaps = np.diff(x)
    breaks = np.flatnonzero(
        (gaps > _MAX_GAP_POLLS * max(poll_interval, 1e-9)) & (poll_interval > 0) | (np.diff(known) > 1)
    )
    breaks = np.sort(breaks[np.argsort(-gaps[breaks])[:_MAX_BREAKS]]) + 1
    points = Points(x, values, None, np.broadcast_to(np.int64(0), len(x)), all_finite=True)
    return [points.at(slice(start, end)) for start, end in pairwise([0, *breaks.tolist(), len(x)])]
