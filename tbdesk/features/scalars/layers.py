"""The layers that show one tag of a run or a group."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from tbdesk.charts.bands import BandLayer
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.features.scalars import long_layers
from tbdesk.features.scalars.group_layer import group_layer
from tbdesk.model.charts import Margin, XAxis
from tbdesk.model.chunks import Chunk, size_of, steps_of, times_of, values_of
from tbdesk.model.colours import SLOTS_PER_DASH, is_baseline_slot
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.model.run import Run
from tbdesk.model.text import counted
from tbdesk.runs.curves import Curve, curves
from tbdesk.runs.positions import ChunkLists, Positions, columns_of
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.spread import values_at
from tbdesk.series.overview import MIN_LONG_SIZE
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import smoothed
from tbdesk.workspace.charts import ScalarOptions


def runs_of(shown: ShownRun | ShownGroup) -> list[Run]:
    return [shown.run] if isinstance(shown, ShownRun) else [run for run, _ in shown.group.members]


def shown_name(shown: ShownRun | ShownGroup, run_counts: bool = True) -> str:
    """An alias may hold math, which `+` keeps."""
    if isinstance(shown, ShownRun):
        name = shown.alias or shown.run.label
        return name + " (baseline)" if is_baseline_slot(shown.slot) else name
    return group_name(shown, [sum(not owner for _, owner in shown.group.members)], run_counts)


def group_name(shown: ShownGroup, sizes: Collection[int], run_counts: bool, after_count: str = "") -> str:
    """`sizes` has the number of the group's runs in each chart that the name stands for."""
    details = ["baseline"] if is_baseline_slot(shown.slot) else []
    if run_counts:
        fewest, most = min(sizes), max(sizes)
        details.append((counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs") + after_count)
    name = shown.alias or shown.group.name
    return name + f" ({', '.join(details)})" if details else name


def layers_of(
    shown: ShownRun | ShownGroup, tag: str, margin: Margin | None, options: ScalarOptions, keeps_dashes: bool
) -> Pausable[list[LineLayer]]:
    """Raises OSError if points are no longer in memory and cannot be read again."""
    if isinstance(shown, ShownGroup):
        return (yield from _group_layers(shown, tag, options))
    positions = Positions(shown.run, options.x, options.x_tag)
    if margin and tag in shown.run.scalar_tags:
        return [(yield from _margin_layer(shown, margin, positions, options))]
    layers = []
    for curve in curves(shown.run, tag):
        if options.x is not XAxis.STEP and curve.out_of_order:  # These points are out of order only by step.
            curve = curve._replace(line=curve.in_time_order(), out_of_order=())
        if not options.show_superseded and curve.abandoned:
            curve = curve._replace(abandoned=[])
        label = shown_name(shown) + f" ({curve.name})" if curve.name else shown_name(shown)
        names = shown.key, label, shown.slot + (0 if keeps_dashes else curve.number * SLOTS_PER_DASH)
        if _is_long([curve.line, *(branch for _, branch in curve.abandoned)]):
            layers.append((yield from on_worker(long_layers.curve_layer(names, curve, positions, options))))
        else:
            layers.append(_curve_layer(names, curve, positions, options))
    return layers


def _is_long(columns: ChunkLists) -> bool:
    return sum(map(size_of, columns)) >= MIN_LONG_SIZE


def _group_layers(shown: ShownGroup, tag: str, options: ScalarOptions) -> Pausable[list[LineLayer]]:
    runs = []
    for run in shown.group.runs_with(tag):
        runs.append((Positions(run, options.x, options.x_tag), columns_of(run, tag)))
        yield

    def names(run_count: int) -> tuple[str, str, int]:
        return shown.key, group_name(shown, [run_count], options.run_counts), shown.slot

    if any(_is_long(columns) for _, columns in runs):
        return (yield from on_worker(long_layers.group_layers(names, runs, shown.grouping, options)))
    lines, smooth = [], []
    for positions, columns in runs:
        line = positions.line(columns)
        if len(line.x):
            lines.append(line)
            if options.smoothing:
                smooth.append(line._replace(y=smoothed(line.y, options.smoothing)))
        yield
    if not lines:
        return []
    logs = options.log_x, options.log_y
    return [(yield from group_layer(names(len(lines)), lines, smooth or None, shown.grouping, logs))]


def _margin_layer(shown: ShownRun, margin: Margin, positions: Positions, options: ScalarOptions) -> Pausable[LineLayer]:
    run = shown.run
    names = run.key, shown_name(shown), shown.slot
    middle, lower, upper = (columns_of(run, tag) for tag in (margin.tag, margin.lower, margin.upper))
    if _is_long([*middle, *lower, *upper]):
        return (yield from on_worker(long_layers.margin_layer(names, positions, middle, (lower, upper), options)))
    x, y = positions.line(middle)

    def edge(columns: ChunkLists) -> Floats:
        values = values_at(positions.line(columns), x) if columns else y
        return smoothed(values, options.smoothing) if smooth is not None else values

    smooth = smoothed(y, options.smoothing) if options.smoothing and len(y) > 1 else None
    steps = x if options.x is XAxis.STEP else np.broadcast_to(np.int64(-1), len(x))
    points = Points(x, y, smooth, steps, bool(np.isfinite(y).all()))
    return BandLayer(names, points, (edge(lower), edge(upper)), (options.log_x, options.log_y))


def _curve_layer(names: tuple[str, str, int], curve: Curve, positions: Positions, options: ScalarOptions) -> LineLayer:
    def points_of(chunks: Sequence[Chunk], first_index: int = 0, weight: float = 0) -> Points:
        steps, values = steps_of(chunks), values_of(chunks)
        smooth = smoothed(values, weight) if weight and len(steps) > 1 else None
        x = steps if positions.is_step else positions.of(chunks, first_index)
        return Points(x, values, smooth, steps, curve.all_finite)

    main = points_of(curve.line, weight=options.smoothing)
    pieces = [main]
    if curve.out_of_order:
        pieces.append(points_of(curve.out_of_order)._replace(connected=False))
    pieces += [points_of(branch, index)._replace(abandoned=True) for index, branch in curve.abandoned]
    y = main.values if main.smoothed is None else main.smoothed
    times = times_of(curve.line) if curve.restarts else y
    restarts = []
    for step, time in curve.restarts:
        index = int((main.steps >= step if math.isnan(time) else times >= time).argmax())
        restarts.append((float(main.x[index]), float(y[index])))
    return LineLayer(*names, pieces, positions.origin, options.log_x, options.log_y, restarts)
