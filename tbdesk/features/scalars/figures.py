"""A chart of scalars."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from tbdesk.charts.bands import BandLayer
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import DASHED_GREY
from tbdesk.charts.shapes import Symbol
from tbdesk.features.scalars.group_layer import GroupLayer, group_layer
from tbdesk.features.scalars.options import name_for
from tbdesk.model.charts import ChartSpec, Margin, XAxis
from tbdesk.model.colours import SLOTS_PER_DASH, with_dash
from tbdesk.model.groups import BAND_NAMES, Band
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.runs.curves import Curve, curves
from tbdesk.runs.positions import Positions, columns_of
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.spread import values_at
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import smoothed
from tbdesk.workspace.charts import ScalarOptions
from tbdesk.workspace.runs import Grouping

X_AXES = {
    XAxis.STEP: Axis("Step", Unit.COUNT, is_step=True),
    XAxis.SINCE_START: Axis("Steps since the start", Unit.COUNT),
    XAxis.RELATIVE: Axis("Relative time", Unit.DURATION),
    XAxis.WALL: Axis("Clock time", Unit.CLOCK),
    XAxis.INDEX: Axis("Index", Unit.COUNT),
}
_SYMBOL_CAPTIONS = {
    Symbol.NAN: "Red crosses mark NaN values",
    Symbol.PLUS_INFINITY: "Red triangles mark infinite values",
    Symbol.MINUS_INFINITY: "Red triangles mark infinite values",
    Symbol.RESTART: "Diamonds mark restarts",
    Symbol.FEWER: "Squares mark where a group continues with fewer runs",
}


class _CachedLayers(NamedTuple):
    shown: ShownRun | ShownGroup
    chart: ChartSpec
    options: ScalarOptions
    layers: list[LineLayer]


LayerCache = dict[tuple[str, str], _CachedLayers]
"""One chart's layers by run and tag, kept between figures so that only runs that changed are smoothed again."""


def scalar_figure(
    chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup], options: ScalarOptions, cache: LayerCache | None = None
) -> Pausable[Figure]:
    """If the chart has several tags, the colour identifies the run and the dashes identify the tag."""
    if chart.x is not None:
        options = replace(options, x=chart.x, x_tag=chart.x_tag)
    options = replace(options, log_x=options.log_x and options.x is not XAxis.WALL)
    by_tag = yield from _layers(chart, runs, replace(options, clip_outliers=False), {} if cache is None else cache)
    layers = [layer for tag_layers in by_tag.values() for layer in tag_layers]
    grouping = next((shown.grouping for shown in runs if isinstance(shown, ShownGroup)), None)
    x = X_AXES.get(options.x) or Axis(options.x_tag)
    x = x._replace(log=options.log_x, is_named_on_screen=chart.x is not None)
    left = [tag for tag in chart.tags if tag not in chart.right] or list(chart.tags)
    right = [tag for tag in chart.tags if tag not in left]
    steps_repeat = options.x is XAxis.STEP and any(map(_has_repeating_steps, layers))
    figure = Figure(
        title=chart.name,
        x=x,
        y=Axis(name_for(left), log=options.log_y),
        layers=tuple(layers),
        clip_outliers=options.clip_outliers,
        notes=_notes(layers, options),
        advice="Steps repeat: try time or index as the x axis" if steps_repeat else "",
        captions=_captions(layers, options, grouping),
        sets_step=True,
        right=Axis(name_for(right), log=options.log_y) if right else None,
        on_right=frozenset(layer for tag in right for layer in by_tag[tag]),
    )
    if chart.margins and grouping is None:
        bands = (f"Band around {margin.tag}: from {margin.lower} to {margin.upper}" for margin in chart.margins[:4])
        figure = figure._replace(captions=(*figure.captions, *bands))
    if len(chart.tags) < 2:
        return figure
    drawn = {layer.key for layer in layers}
    absent = [tag for tag, tag_layers in by_tag.items() if layers and not tag_layers]
    if absent:
        figure = figure._replace(notes=(*figure.notes, f"None of the shown runs has {name_for(absent)}"))
    labels = [f"{tag} (right)" if tag in right else tag for tag in chart.tags]
    return figure._replace(
        dashes=tuple((label, with_dash(DASHED_GREY, number)) for number, label in enumerate(labels)),
        legend=tuple((_name(shown), with_dash(shown.slot, 0)) for shown in runs if shown.key in drawn),
    )


def _layers(
    chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup], options: ScalarOptions, cache: LayerCache
) -> Pausable[dict[str, list[LineLayer]]]:
    by_tag: dict[str, list[LineLayer]] = {tag: [] for tag in chart.tags}
    has_several_tags = len(by_tag) > 1
    keys = {shown.key for shown in runs}
    margins = {margin.tag: margin for margin in chart.margins}
    for stale in [pair for pair in cache if pair[0] not in keys or pair[1] not in by_tag]:
        del cache[stale]
    for (number, tag), shown in product(enumerate(by_tag), runs):
        if isinstance(shown, ShownRun) and tag not in shown.run.scalar_tags:
            continue
        cached = cache.get((shown.key, tag))
        if cached is None or (cached.shown, cached.chart, cached.options) != (shown, chart, options):
            styled = shown._replace(slot=with_dash(shown.slot, number)) if has_several_tags else shown
            if isinstance(styled, ShownGroup):
                lines = yield from _group_layers(styled, tag, options)
            elif tag in margins:
                lines = [_margin_layer(styled, margins[tag], options)]
            else:
                positions = Positions(styled.run, options.x, options.x_tag)
                run_curves = curves(styled.run, tag)
                lines = [_layer(styled, curve, positions, options, has_several_tags) for curve in run_curves]
            if has_several_tags:
                for line in lines:
                    line.label += f" · {tag}"
            cached = cache[shown.key, tag] = _CachedLayers(shown, chart, options, [line for line in lines if line.size])
            yield
        by_tag[tag] += cached.layers
    return by_tag


def _name(shown: ShownRun | ShownGroup) -> str:
    if isinstance(shown, ShownRun):
        return shown.alias or shown.run.label
    run_count = sum(not owner for _, owner in shown.group.members)
    return f"{shown.alias or shown.group.name} ({counted(run_count, 'run')})"


def _group_layers(shown: ShownGroup, tag: str, options: ScalarOptions) -> Pausable[list[LineLayer]]:
    lines, smooth = [], []
    for run in shown.group.runs_with(tag):
        line = Positions(run, options.x, options.x_tag).line(columns_of(run, tag))
        if len(line.x):
            lines.append(line)
            if options.smoothing:
                smooth.append(line._replace(y=smoothed(line.y, options.smoothing)))
        yield
    if not lines:
        return []
    names = shown.key, f"{shown.alias or shown.group.name} ({counted(len(lines), 'run')})", shown.slot
    logs = options.log_x, options.log_y
    layer = yield from group_layer(names, lines, smooth or None, (shown.grouping.centre, shown.grouping.band), logs)
    return [layer]


def _margin_layer(shown: ShownRun, margin: Margin, options: ScalarOptions) -> LineLayer:
    run = shown.run
    positions = Positions(run, options.x, options.x_tag)
    x, y = positions.line(columns_of(run, margin.tag))

    def edge(tag: str) -> Floats:
        values = values_at(positions.line(columns_of(run, tag)), x) if tag in run.scalar_tags else y
        return smoothed(values, options.smoothing) if smooth is not None else values

    smooth = smoothed(y, options.smoothing) if options.smoothing and len(y) > 1 else None
    steps = x if options.x is XAxis.STEP else np.broadcast_to(np.int64(-1), len(x))
    points = Points(x, y, smooth, steps, bool(np.isfinite(y).all()))
    edges = edge(margin.lower), edge(margin.upper)
    return BandLayer((run.key, _name(shown), shown.slot), points, edges, (options.log_x, options.log_y))


def _layer(
    shown: ShownRun, curve: Curve, positions: Positions, options: ScalarOptions, keeps_dashes: bool
) -> LineLayer:
    line, out_of_order = curve.line, curve.out_of_order
    if out_of_order and options.x is not XAxis.STEP:  # These points are out of order only by step.
        line, out_of_order = curve.in_time_order(), None
    smooth = smoothed(line.values, options.smoothing) if options.smoothing and len(line.steps) > 1 else None
    main = Points(positions.of(line), line.values, smooth, line.steps, curve.all_finite)
    pieces = [main]
    if out_of_order:
        pieces.append(
            Points(out_of_order.steps, out_of_order.values, None, out_of_order.steps, curve.all_finite, connected=False)
        )
    if options.show_superseded:
        for index, branch in curve.abandoned:
            x = positions.of(branch, index)
            pieces.append(Points(x, branch.values, None, branch.steps, curve.all_finite, abandoned=True))
    y = line.values if smooth is None else smooth
    restarts = []
    for step, time in curve.restarts:
        is_after = line.steps >= step if math.isnan(time) else line.wall_times >= time
        index = int(is_after.argmax())
        restarts.append((float(main.x[index]), float(y[index])))
    label = f"{_name(shown)} ({curve.name})" if curve.name else _name(shown)
    slot = shown.slot + (0 if keeps_dashes else curve.number * SLOTS_PER_DASH)
    return LineLayer(shown.key, label, slot, pieces, positions.origin, options.log_x, options.log_y, restarts)


def _has_repeating_steps(layer: LineLayer) -> bool:
    """Returns whether the steps go back more than once, or hardly advance at all."""
    if layer.x_range is None:
        return False
    step_count = layer.x_range[1] - layer.x_range[0] + 1
    return layer.backward_steps > 1 or (layer.size > 4 and layer.size >= 2 * step_count + 1)


def _notes(layers: Sequence[LineLayer], options: ScalarOptions) -> tuple[str, ...]:
    hidden_by_x = sum(layer.hidden_by_x for layer in layers)
    hidden_by_y = sum(layer.hidden_by_y for layer in layers)
    hidden = []
    if hidden_by_y:
        hidden.append(f"{counted(hidden_by_y, 'value')} ≤ 0")
    if hidden_by_x:
        x_name = options.x_tag if options.x is XAxis.TAG else "a time"
        cause = "at x ≤ 0" if options.log_x else f"without {x_name}"
        hidden.append(f"{counted(hidden_by_x, 'point')} {cause}")
    if hidden:
        return (f"{' and '.join(hidden)} not shown",)
    if any(isinstance(layer, GroupLayer) and layer.left_out for layer in layers):
        return ("Too many x values: group statistics use an even sample",)
    if not layers:
        if options.x is XAxis.TAG:
            return (f"None of the shown runs has both this scalar and {options.x_tag}",)
        return ("None of the shown runs has this scalar",)
    return () if any(layer.has_finite for layer in layers) else ("All values are NaN or infinite",)


def _captions(layers: Sequence[LineLayer], options: ScalarOptions, grouping: Grouping | None) -> tuple[str, ...]:
    symbols = set().union(*(layer.symbols for layer in layers))
    captions = []
    if grouping is not None:
        smoothing = f", each run smoothed by {options.smoothing:g}" if options.smoothing else ""
        captions.append(f"Lines: {grouping.centre} of the group’s runs{smoothing}")
        if grouping.band is not Band.NONE:
            sign = "± " if grouping.band in (Band.STD, Band.SEM) else ""
            captions.append(f"Bands: {sign}{BAND_NAMES[grouping.band]}")
    elif options.smoothing:
        captions.append(f"Smoothing {options.smoothing:g}; faint lines are the logged values")
    if options.show_superseded and Symbol.RESTART in symbols:
        captions.append("Faint branches are points that a restart superseded")
    if options.clip_outliers:
        captions.append("Small triangles mark values outside the y range")
    return (*captions, *(caption for symbol, caption in _SYMBOL_CAPTIONS.items() if symbol in symbols))
