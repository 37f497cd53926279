"""The charts of system metrics, with a line for each run and device."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tbdesk.charts.board import Charts, Section
from tbdesk.charts.envelopes import lighten_bands, noisy_layer, smoothing_captions
from tbdesk.charts.figure import Axis, Figure, Layer, Unit
from tbdesk.charts.lines import Points
from tbdesk.charts.palette import hue_slot
from tbdesk.features.trackers.model import system_metrics_of
from tbdesk.features.trackers.system_keys import SystemChart, system_key
from tbdesk.model.colours import with_dash
from tbdesk.model.pausing import Pausable
from tbdesk.model.run import PointBlock, Run
from tbdesk.model.text import natural_key
from tbdesk.runs.selection import ShownRun
from tbdesk.workspace.charts import ChartView

MAX_LINES = 256
_MAX_CHARTS = 500
_AXIS_NAME = "system metrics"


def system_sections(runs: Sequence[ShownRun], smoothing: float | None = None) -> list[Section]:
    """`smoothing` is a weight, 0 for none, or None for automatic."""
    keys = set().union(*(metrics.readings for shown in runs for metrics in system_metrics_of(shown.run)))
    keys_by_chart: defaultdict[SystemChart, list[str]] = defaultdict(list)
    for key in sorted(keys, key=lambda key: (system_key(key).order, natural_key(key))):
        keys_by_chart[system_key(key).chart].append(key)
    sections: defaultdict[str, Charts] = defaultdict(Charts)
    notes = (
        (f"Only {_MAX_CHARTS} of {len(keys_by_chart):,} charts are drawn",) if len(keys_by_chart) > _MAX_CHARTS else ()
    )
    for chart, chart_keys in list(keys_by_chart.items())[:_MAX_CHARTS]:
        sections[chart.section][chart.title] = partial(_figure, chart, chart_keys, runs, smoothing, notes)
    return [Section(name, charts, axis=_AXIS_NAME) for name, charts in sections.items()]


def _figure(
    chart: SystemChart,
    keys: list[str],
    runs: Sequence[ShownRun],
    smoothing: float | None,
    notes: tuple[str, ...],
    view: ChartView,
) -> Pausable[Figure]:
    logs = bool(view.log_x), bool(view.log_y)
    layers: list[Layer] = []
    for names, blocks, origin in _lines(keys, runs):
        if len(layers) == MAX_LINES:
            notes += (f"Only the first {MAX_LINES} lines are drawn",)
            break
        layers.append(noisy_layer(names, [_points(block, origin, chart.scale) for block in blocks], smoothing, logs))
        yield
    lighten_bands(layers)
    return Figure(
        chart.title,
        Axis("Time since the run began", Unit.DURATION, log=logs[0], extent=None if logs[0] else (0, 1)),
        chart.axis._replace(log=logs[1], from_zero=True),
        tuple(layers),
        bool(view.clip_outliers),
        notes,
        captions=smoothing_captions(smoothing, layers),
        has_legend=len(runs) == 1 and len(layers) > 1,
        index_label="",
    )


def _lines(keys: list[str], runs: Sequence[ShownRun]) -> Iterator[tuple[tuple[str, str, int], list[PointBlock], float]]:
    """Yields each line's key, label and slot, its block of each launch, and the time at which its run began."""
    for shown in runs:
        launches = [metrics.readings for metrics in system_metrics_of(shown.run)]
        own_keys = [key for key in keys if any(key in readings for readings in launches)]
        for number, key in enumerate(own_keys):
            label, slot = shown.alias or shown.run.label, shown.slot
            if len(own_keys) > 1:
                device = system_key(key).device or key
                label = device if len(runs) == 1 else f"{label} · {device}"
                slot = hue_slot(number) if len(runs) == 1 else with_dash(slot, number)
            blocks = [readings[key] for readings in launches if key in readings]
            yield (shown.key, label, slot), blocks, _start_of(shown.run)


def _start_of(run: Run) -> float:
    blocks = (block for metrics in system_metrics_of(run) for block in metrics.readings.values())
    return float(np.fmin.reduce([run.first_time, *(block.chunks[0].summary.first_time for block in blocks)]))


def _points(block: PointBlock, origin: float, scale: float) -> Points:
    with np.errstate(all="ignore"):
        x, values = block.wall_times - origin, block.values * scale
    return Points(x, values, None, np.broadcast_to(np.int64(0), len(x)), bool(np.isfinite(values).all()))
