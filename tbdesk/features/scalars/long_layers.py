"""The layers of layers.py for long series, which are computed a few chunks at a time. All of this reads files."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tbdesk.charts.bands import BandLayer
from tbdesk.charts.lines import LineLayer, Points, drawable_x
from tbdesk.charts.long_lines import LongLineLayer
from tbdesk.features.scalars.group_layer import GroupLayer, ends_at_first_end
from tbdesk.model.charts import XAxis
from tbdesk.model.chunks import Chunk, in_batches, size_of, steps_of, values_of
from tbdesk.model.groups import Band, Centre
from tbdesk.model.pausing import Pausable, finish
from tbdesk.runs.curves import Curve
from tbdesk.runs.group_windows import GroupWindow, group_windows
from tbdesk.runs.positions import ChunkLists, Positions, SortedLine
from tbdesk.runs.spread import spread_of, statistics_for
from tbdesk.series.overview import LinePart, LineRecipe, Overview, overview_of
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import NO_AVERAGE, smoothed_after
from tbdesk.series.thinned_part import LineColumns
from tbdesk.series.windows import XWindow, windows_over
from tbdesk.workspace.charts import ScalarOptions
from tbdesk.workspace.runs import Grouping

LayerNames = tuple[str, str, int]
"""A layer's key, label and slot."""
_PART_SIZE = 1 << 16
_NO_POINTS = LineColumns(np.empty(0), np.empty(0, np.int64), (np.empty(0),) * 5, False)


def curve_layer(names: LayerNames, curve: Curve, positions: Positions, options: ScalarOptions) -> Pausable[LineLayer]:
    batches, restart_parts = _batches_between_restarts(curve)
    weight = options.smoothing if size_of(curve.line) > 1 else 0
    overviews = [(yield from _curve_overview(batches, 0, positions, weight, options))]
    for index, branch in curve.abandoned:
        overviews.append((yield from _curve_overview(in_batches(branch, _PART_SIZE), index, positions, 0, options)))
    firsts = [overviews[0].parts[number].facts for number in restart_parts]
    restarts = [(facts.first_x, facts.first_drawn) for facts in firsts]
    dots = []
    if curve.out_of_order:
        steps = steps_of(curve.out_of_order)
        dots.append(Points(steps, values_of(curve.out_of_order), None, steps, curve.all_finite, connected=False))

    def make_layer(lines: Sequence[LineColumns | None]) -> LineLayer:
        pieces = [_points(line)._replace(abandoned=number > 0) for number, line in enumerate(lines) if line]
        return LineLayer(*names, pieces + dots, positions.origin, options.log_x, options.log_y, restarts)

    return LongLineLayer(overviews, make_layer, positions.origin, options.log_y)


def _batches_between_restarts(curve: Curve) -> tuple[list[Sequence[Chunk]], list[int]]:
    """Each restart begins a batch, whose first point is marked. Also returns the numbers of those batches."""
    restarts = {(step, repr(time)) for step, time in curve.restarts}  # As a float, NaN would differ from itself.
    starts = []
    for index, chunk in enumerate(curve.line if restarts else ()):
        if (chunk.summary.first_step, repr(chunk.summary.first_time)) in restarts:
            starts.append(index)
    batches: list[Sequence[Chunk]] = []
    restart_batches = []
    for start, stop in zip([0, *starts], [*starts, len(curve.line)], strict=True):
        batches += in_batches(curve.line[start:stop], _PART_SIZE)
        restart_batches.append(len(batches))
    return batches, restart_batches[:-1]


def _curve_overview(
    batches: Sequence[Sequence[Chunk]], first_index: int, positions: Positions, weight: float, options: ScalarOptions
) -> Pausable[Overview]:
    def compute(chunks: Sequence[Chunk], index: int, state: Floats) -> tuple[LineColumns, Floats]:
        steps, values = steps_of(chunks), values_of(chunks)
        x = steps if positions.is_step else positions.of(chunks, index)
        lines, state = _with_smoothing([values], state, weight)
        return LineColumns(x, steps, (values, *lines), bool(weight)), state

    parts, index = [], first_index
    for chunks in batches:
        parts.append(LinePart(positions.fingerprint(chunks, index), partial(compute, chunks, index)))
        index += size_of(chunks)
    drawable = partial(drawable_x, origin=positions.origin, log_x=options.log_x)
    settings = f"curve {weight} {options.log_x}"
    return overview_of(LineRecipe(parts, settings, _no_averages(1), index - first_index, _is_cached(batches), drawable))


def margin_layer(
    names: LayerNames,
    positions: Positions,
    middle: ChunkLists,
    edges: tuple[ChunkLists, ChunkLists],
    options: ScalarOptions,
) -> Pausable[LineLayer]:
    line = SortedLine(positions, middle)
    edge_lines = [SortedLine(positions, columns) if columns else line for columns in edges]
    weight = options.smoothing

    def compute(window: XWindow, state: Floats) -> tuple[LineColumns, Floats]:
        x, y = line.inside(window)
        lines = [y, *(y if edge is line else edge.at(x) for edge in edge_lines)]
        smooth, state = _with_smoothing(lines, state, weight)
        steps = x.astype(np.int64) if options.x is XAxis.STEP else np.full(len(x), -1, np.int64)
        return LineColumns(x, steps, (y, *smooth) if weight else tuple(lines), bool(weight)), state

    def make_layer(lines: Sequence[LineColumns | None]) -> LineLayer:
        points = lines[0] or _NO_POINTS
        return BandLayer(names, _points(points), (points.lines[-2], points.lines[-1]), (options.log_x, options.log_y))

    parts = []
    for window in windows_over([line.spans], _PART_SIZE):
        fingerprints = [repr(window).encode(), *(each.fingerprint(window) for each in (line, *edge_lines))]
        parts.append(LinePart(b",".join(fingerprints), partial(compute, window)))
    settings = f"margin {weight} {options.log_x} {list(map(bool, edges))}"
    drawable = partial(drawable_x, origin=0, log_x=options.log_x)
    recipe = LineRecipe(parts, settings, _no_averages(3), sum(map(size_of, middle)), _is_cached(middle), drawable)
    return LongLineLayer([(yield from overview_of(recipe))], make_layer, 0, options.log_y)


def group_layers(
    names: Callable[[int], LayerNames],
    runs: Sequence[tuple[Positions, ChunkLists]],
    grouping: Grouping,
    options: ScalarOptions,
) -> Pausable[list[LineLayer]]:
    """`names` takes the number of runs that have points."""
    lines = []
    for positions, columns in runs:
        if (line := SortedLine(positions, columns)).x_range:
            lines.append(line)
        yield
    if not lines:
        return []
    is_cut = ends_at_first_end(grouping, [line.x_range for line in lines if line.x_range])
    windows, is_sampled = yield from group_windows(lines, ends_at_shortest=is_cut)
    statistics = grouping.centre, grouping.band

    def make_layer(points: Sequence[LineColumns | None]) -> LineLayer:
        columns = points[0] or _NO_POINTS
        *_, lower, upper, counts = columns.lines
        logs = options.log_x, options.log_y
        arguments = counts.astype(np.int64), len(lines), is_sampled, logs, grouping
        return GroupLayer(names(len(lines)), _points(columns), (lower, upper), *arguments)

    weight = options.smoothing
    recipe = LineRecipe(
        [LinePart(window.fingerprint, partial(_group_part, window, statistics, weight)) for window in windows],
        f"group {statistics} {weight} {options.log_x}",
        _no_averages(len(lines)),
        max(int(line.spans.sizes.sum()) for line in lines),
        any(_is_cached(columns) for _, columns in runs),
        partial(drawable_x, origin=0, log_x=options.log_x),
    )
    return [LongLineLayer([(yield from overview_of(recipe))], make_layer, 0, options.log_y)]


def _group_part(
    window: GroupWindow, statistics: tuple[Centre, Band], weight: float, state: Floats
) -> tuple[LineColumns, Floats]:
    """Runs are smoothed before they are aggregated, as in group_layer.py."""
    centre, band = statistics
    lines, x = window.read()
    x = window.up_to_the_end(x)
    logged = []
    if weight:
        logged.append(finish(spread_of(lines, x, [centre.value])).columns[centre])
        pairs = [window.smoothed(line, tuple(row), weight) for line, row in zip(lines, state, strict=True)]
        lines, state = [line for line, _ in pairs], np.array([average for _, average in pairs])
    drawn = finish(spread_of(lines, x, statistics_for(centre, band)))
    columns = *logged, drawn.columns[centre], *drawn.edges(centre, band), drawn.runs.astype(np.float64)
    return LineColumns(x, np.full(len(x), -1, np.int64), columns, bool(weight)), state


def _with_smoothing(lines: Sequence[Floats], state: Floats, weight: float) -> tuple[list[Floats], Floats]:
    """Returns the smoothed lines, or none if the weight is 0. `state` has a row for each line."""
    if not weight:
        return [], state
    pairs = [smoothed_after(tuple(row), values, weight) for values, row in zip(lines, state, strict=True)]
    return [values for values, _ in pairs], np.array([average for _, average in pairs])


def _no_averages(count: int) -> Floats:
    return np.array([NO_AVERAGE] * count)


def _is_cached(columns: ChunkLists) -> bool:
    return any(chunk.is_cached for chunks in columns for chunk in chunks)


def _points(columns: LineColumns) -> Points:
    values = columns.lines[0]
    smooth = columns.drawn if columns.is_smoothed else None
    return Points(columns.x, values, smooth, columns.steps, bool(np.isfinite(values).all()))
