"""A chart of scalars."""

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
_MEANINGS = {
    Symbol.NAN: "Red crosses mark NaN",
    Symbol.PLUS_INFINITY: "Red triangles mark infinity",
    Symbol.MINUS_INFINITY: "Red triangles mark infinity",
    Symbol.RESTART: "Diamonds mark restarts",
    Symbol.FEWER: "After a square, fewer runs are left",
}


class _Drawn(NamedTuple):
    shown: ShownRun | ShownGroup
    chart: ChartSpec
    options: ScalarOptions
    layers: list[LineLayer]


LayerCache = dict[tuple[str, str], _Drawn]
"""One chart's layers by run and tag, kept between figures so that only runs that changed are smoothed again."""


def scalar_figure(
    chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup], options: ScalarOptions, cache: LayerCache | None = None
) -> Pausable[Figure]:
    """With several tags, colour is the run and dashes are the tag."""
    options = options if chart.x is None else replace(options, x=chart.x, x_tag=chart.x_tag)
    options = replace(options, log_x=options.log_x and options.x is not XAxis.WALL)
    by_tag = yield from _layers(chart, runs, replace(options, clip_outliers=False), {} if cache is None else cache)
    layers = [layer for own in by_tag.values() for layer in own]
    grouping = next((shown.grouping for shown in runs if isinstance(shown, ShownGroup)), None)
    x = (X_AXES.get(options.x) or Axis(options.x_tag))._replace(
        log=options.log_x, is_named_on_screen=chart.x is not None
    )
    left = [tag for tag in chart.tags if tag not in chart.right] or list(chart.tags)
    right = [tag for tag in chart.tags if tag not in left]
    advice = "Steps repeat: try time or index as x" if options.x is XAxis.STEP and any(map(_is_tangled, layers)) else ""
    figure = Figure(
        *(chart.name, x, Axis(name_for(left), log=options.log_y), tuple(layers), options.clip_outliers),
        *(_notes(layers, options), advice, _captions(layers, options, grouping)),
        sets_step=True,
        right=Axis(name_for(right), log=options.log_y) if right else None,
        on_right=frozenset(layer for tag in right for layer in by_tag[tag]),
    )
    if chart.margins and grouping is None:
        bands = (f"Band around {one.tag}: from {one.lower} to {one.upper}" for one in chart.margins[:4])
        figure = figure._replace(captions=(*figure.captions, *bands))
    if len(chart.tags) < 2:
        return figure
    drawn = {layer.key for layer in layers}
    absent = [tag for tag, own in by_tag.items() if layers and not own]
    return figure._replace(
        notes=figure.notes + (f"No run that is shown has {name_for(absent)}",) * bool(absent),
        dashes=tuple(
            (tag + " (right)" * (tag in right), with_dash(DASHED_GREY, n)) for n, tag in enumerate(chart.tags)
        ),
        legend=tuple((_name(shown), with_dash(shown.slot, 0)) for shown in runs if shown.key in drawn),
    )


def _layers(
    chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup], options: ScalarOptions, cache: LayerCache
) -> Pausable[dict[str, list[LineLayer]]]:
    found: dict[str, list[LineLayer]] = {tag: [] for tag in chart.tags}
    keys, margins = {shown.key for shown in runs}, {margin.tag: margin for margin in chart.margins}
    for stale in [pair for pair in cache if pair[0] not in keys or pair[1] not in found]:
        del cache[stale]
    for (number, tag), shown in product(enumerate(found), runs):
        if isinstance(shown, ShownRun) and tag not in shown.run.scalar_tags:
            continue
        if (known := cache.get((shown.key, tag))) is None or known[:3] != (shown, chart, options):
            styled = shown._replace(slot=with_dash(shown.slot, number)) if len(found) > 1 else shown
            if isinstance(styled, ShownGroup):
                lines = yield from _group_layers(styled, tag, options)
            elif tag in margins:
                lines = [_margin_layer(styled, margins[tag], options)]
            else:
                places = Positions(styled.run, options.x, options.x_tag)
                lines = [_layer(styled, curve, places, options, len(found) > 1) for curve in curves(styled.run, tag)]
            for line in lines if len(found) > 1 else ():
                line.label += f" · {tag}"
            known = cache[shown.key, tag] = _Drawn(shown, chart, options, [line for line in lines if line.size])
            yield
        found[tag] += known.layers
    return found


def _name(shown: ShownRun | ShownGroup) -> str:
    if isinstance(shown, ShownRun):
        return shown.alias or shown.run.label
    return f"{shown.alias or shown.group.name} ({counted(sum(not owner for _, owner in shown.group.members), 'run')})"


def _group_layers(shown: ShownGroup, tag: str, options: ScalarOptions) -> Pausable[list[LineLayer]]:
    lines, smooth = [], []
    for run in shown.group.runs_with(tag):
        if len((line := Positions(run, options.x, options.x_tag).line(columns_of(run, tag))).x):
            lines.append(line)
            smooth += [line._replace(y=smoothed(line.y, options.smoothing))] if options.smoothing else []
        yield
    if not lines:
        return []
    names = shown.key, f"{shown.alias or shown.group.name} ({counted(len(lines), 'run')})", shown.slot
    logs = options.log_x, options.log_y
    return [(yield from group_layer(names, lines, smooth or None, (shown.grouping.centre, shown.grouping.band), logs))]


def _margin_layer(shown: ShownRun, margin: Margin, options: ScalarOptions) -> LineLayer:
    run, places = shown.run, Positions(shown.run, options.x, options.x_tag)
    x, y = places.line(columns_of(run, margin.tag))

    def edge(tag: str) -> Floats:
        values = values_at(places.line(columns_of(run, tag)), x) if tag in run.scalar_tags else y
        return smoothed(values, options.smoothing) if smooth is not None else values

    smooth = smoothed(y, options.smoothing) if options.smoothing and len(y) > 1 else None
    steps = x if options.x is XAxis.STEP else np.broadcast_to(np.int64(-1), len(x))
    points, edges = Points(x, y, smooth, steps, bool(np.isfinite(y).all())), (edge(margin.lower), edge(margin.upper))
    return BandLayer((run.key, _name(shown), shown.slot), points, edges, (options.log_x, options.log_y))


def _layer(shown: ShownRun, curve: Curve, places: Positions, options: ScalarOptions, keeps_dashes: bool) -> LineLayer:
    line, strays = curve.line, curve.strays
    if strays and options.x is not XAxis.STEP:  # Only their steps are out of order.
        line, strays = curve.in_time_order(), None
    smooth = smoothed(line.values, options.smoothing) if options.smoothing and len(line.steps) > 1 else None
    main = Points(places.of(line), line.values, smooth, line.steps, curve.all_finite)
    pieces = [main]
    if strays:
        pieces.append(Points(strays.steps, strays.values, None, strays.steps, curve.all_finite, connected=False))
    for index, branch in curve.abandoned if options.show_superseded else ():
        pieces.append(
            Points(places.of(branch, index), branch.values, None, branch.steps, curve.all_finite, abandoned=True)
        )
    y = line.values if smooth is None else smooth
    marked = [
        int(np.argmax(line.wall_times >= time if time == time else line.steps >= step)) for step, time in curve.restarts
    ]
    restarts = [(float(main.x[index]), float(y[index])) for index in marked]
    label = _name(shown) + f" ({curve.name})" * bool(curve.name)
    slot = shown.slot + (0 if keeps_dashes else curve.number * SLOTS_PER_DASH)
    return LineLayer(shown.key, label, slot, pieces, places.origin, options.log_x, options.log_y, restarts)


def _is_tangled(layer: LineLayer) -> bool:
    """Its steps keep going back, or hardly move at all."""
    if layer.x_range is None:
        return False
    places = layer.x_range[1] - layer.x_range[0] + 1
    return layer.backward_steps > 1 or (layer.size > 4 and layer.size >= 2 * places + 1)


def _notes(layers: Sequence[LineLayer], options: ScalarOptions) -> tuple[str, ...]:
    by_x, by_y = sum(layer.hidden_by_x for layer in layers), sum(layer.hidden_by_y for layer in layers)
    where = "at x ≤ 0" if options.log_x else f"without {options.x_tag if options.x is XAxis.TAG else 'a time'}"
    hidden = [f"{counted(by_y, 'value')} ≤ 0"] * bool(by_y) + [f"{counted(by_x, 'point')} {where}"] * bool(by_x)
    if hidden:
        return (f"{' and '.join(hidden)} not shown",)
    if any(isinstance(layer, GroupLayer) and layer.left_out for layer in layers):
        return ("Summed up at an even choice of the runs’ x",)
    if not layers:
        return ("No run that is shown has this" + f" and {options.x_tag}" * (options.x is XAxis.TAG),)
    return () if any(layer.has_finite for layer in layers) else ("No value is finite",)


def _captions(layers: Sequence[LineLayer], options: ScalarOptions, grouping: Grouping | None) -> tuple[str, ...]:
    used = set().union(*(layer.symbols for layer in layers))
    captions = [f"Smoothing {options.smoothing:g}; faint lines are the logged values"] * bool(options.smoothing)
    if grouping is not None:
        captions = [
            f"Lines: {grouping.centre} of the runs" + f", each smoothed by {options.smoothing:g}" * bool(captions)
        ]
        sign = "± " * (grouping.band in (Band.STD, Band.SEM))
        captions += [f"Bands: {sign}{BAND_NAMES[grouping.band]}"] * (grouping.band is not Band.NONE)
    restarted = options.show_superseded and Symbol.RESTART in used
    captions += ["Faint branches are what restarts abandoned"] * restarted
    captions += ["Small triangles mark values beyond the axis"] * options.clip_outliers
    return (*captions, *(meaning for symbol, meaning in _MEANINGS.items() if symbol in used))
