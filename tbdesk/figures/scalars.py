"""The chart of one scalar tag."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.analysis.curves import Column, Curve, curves
from tbdesk.analysis.smoothing import smoothed
from tbdesk.analysis.spread import line_of
from tbdesk.figures.figure import Axis, Figure, Unit
from tbdesk.figures.groups import BAND_NAMES, GroupLayer, group_layer
from tbdesk.figures.lines import LineLayer, Points
from tbdesk.figures.palette import SLOTS_PER_DASH
from tbdesk.figures.shapes import Symbol
from tbdesk.model.groups import Band
from tbdesk.model.pausing import Job
from tbdesk.model.run import Run
from tbdesk.model.text import counted, natural_key
from tbdesk.workspace.charts import ScalarOptions, XAxis
from tbdesk.workspace.grouping import Grouping
from tbdesk.workspace.selection import ShownGroup, ShownRun

X_AXES = {
    XAxis.STEP: Axis("Step", Unit.COUNT),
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
    options: ScalarOptions
    layers: list[LineLayer]


LayerCache = dict[str, _Drawn]
"""One chart's layers by run, kept from one figure to the next so that only runs that changed are smoothed again."""


def sections(tags: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Tags in natural order, by the text before their first `/`. Those with none come first, under ""."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for tag in sorted(tags, key=natural_key):
        groups[tag.partition("/")[0] if "/" in tag else ""].append(tag)
    # Training curves are what people come for.
    return sorted(
        groups.items(), key=lambda group: (group[0] != "", group[0].lower() != "train", natural_key(group[0]))
    )


def scalar_figure(
    tag: str, runs: Sequence[ShownRun | ShownGroup], options: ScalarOptions, cache: LayerCache | None = None
) -> Job[Figure]:
    cache = {} if cache is None else cache
    drawing = replace(options, clip_outliers=False)
    layers: list[LineLayer] = []
    for key in cache.keys() - {shown.key for shown in runs}:
        del cache[key]
    for shown in runs:
        if isinstance(shown, ShownGroup) or tag in shown.run.scalar_tags:
            known = cache.get(shown.key)
            if known is None or known.shown != shown or known.options != drawing:
                if isinstance(shown, ShownGroup):
                    lines = yield from _group_layers(shown, tag, drawing)
                else:
                    lines = [_layer(shown, curve, drawing) for curve in curves(shown.run, tag)]
                known = cache[shown.key] = _Drawn(shown, drawing, [line for line in lines if line.size])
                yield
            layers += known.layers
    grouping = next((shown.grouping for shown in runs if isinstance(shown, ShownGroup)), None)
    x = X_AXES[options.x]._replace(log=options.log_x and options.x is not XAxis.WALL)
    y = Axis(tag, log=options.log_y)
    advice = "Steps repeat: try time or index as x" if options.x is XAxis.STEP and any(map(_is_tangled, layers)) else ""
    return Figure(
        tag, x, y, tuple(layers), options.clip_outliers, _notes(layers, x), advice, _captions(layers, options, grouping)
    )


def _x_of(column: Column, axis: XAxis, first_index: int = 0) -> NDArray[Any]:
    if axis is XAxis.INDEX:
        return np.arange(first_index, first_index + len(column.steps))
    return column.steps if axis is XAxis.STEP else column.wall_times


def _origin(run: Run, axis: XAxis) -> float:
    return run.first_time if axis is XAxis.RELATIVE and math.isfinite(run.first_time) else 0.0


def _group_layers(shown: ShownGroup, tag: str, options: ScalarOptions) -> Job[list[LineLayer]]:
    lines, smooth = [], []
    for run in shown.group.runs_with(tag):
        columns = [curve.in_time_order() if curve.strays else curve.line for curve in curves(run, tag)]
        pieces = [(_x_of(column, options.x), column.values) for column in columns]
        if origin := _origin(run, options.x):
            pieces = [(x - origin, y) for x, y in pieces]
        if len((line := line_of(pieces)).x):
            lines.append(line)
            smooth += [line._replace(y=smoothed(line.y, options.smoothing))] if options.smoothing else []
        yield
    if not lines:
        return []
    names = shown.key, f"{shown.group.name} ({counted(len(lines), 'run')})", shown.slot
    logs = options.log_x and options.x is not XAxis.WALL, options.log_y
    return [(yield from group_layer(names, lines, smooth or None, (shown.grouping.centre, shown.grouping.band), logs))]


def _layer(shown: ShownRun, curve: Curve, options: ScalarOptions) -> LineLayer:
    line, strays = curve.line, curve.strays
    if strays and options.x is not XAxis.STEP:  # Only their steps are out of order.
        line, strays = curve.in_time_order(), None
    smooth = smoothed(line.values, options.smoothing) if options.smoothing and len(line.steps) > 1 else None
    main = Points(_x_of(line, options.x), line.values, smooth, line.steps, curve.all_finite)
    pieces = [main]
    if strays:
        pieces.append(Points(strays.steps, strays.values, None, strays.steps, curve.all_finite, connected=False))
    for index, branch in curve.abandoned if options.show_superseded else ():
        pieces.append(
            Points(_x_of(branch, options.x, index), branch.values, None, branch.steps, curve.all_finite, abandoned=True)
        )
    y = line.values if smooth is None else smooth
    marked = [int(np.argmax(line.wall_times >= time)) for time in curve.restart_times]
    restarts = [(float(main.x[index]), float(y[index])) for index in marked]
    run, log_x = shown.run, options.log_x and options.x is not XAxis.WALL
    origin = _origin(run, options.x)
    label = f"{run.label} ({curve.name})" if curve.name else run.label
    return LineLayer(
        run.key, label, shown.slot + curve.number * SLOTS_PER_DASH, pieces, origin, log_x, options.log_y, restarts
    )


def _is_tangled(layer: LineLayer) -> bool:
    """Its steps keep going back, or hardly move at all."""
    if layer.x_range is None:
        return False
    places = layer.x_range[1] - layer.x_range[0] + 1
    return layer.backward_steps > 1 or (layer.size > 4 and layer.size >= 2 * places + 1)


def _notes(layers: Sequence[LineLayer], x: Axis) -> tuple[str, ...]:
    by_x, by_y = sum(layer.hidden_by_x for layer in layers), sum(layer.hidden_by_y for layer in layers)
    where = "at x ≤ 0" if x.log else "without a time"
    hidden = [f"{counted(by_y, 'value')} ≤ 0"] * bool(by_y) + [f"{counted(by_x, 'point')} {where}"] * bool(by_x)
    if hidden:
        return (f"{' and '.join(hidden)} not shown",)
    if any(isinstance(layer, GroupLayer) and layer.left_out for layer in layers):
        return ("Summed up at an even choice of the runs’ x",)
    return ("No value is finite",) if layers and not any(layer.has_finite for layer in layers) else ()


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
