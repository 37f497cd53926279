"""A chart of scalars."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.lines import LineLayer
from tbdesk.charts.palette import DASHED_GREY
from tbdesk.charts.shapes import Symbol
from tbdesk.features.scalars.layers import layers_of, runs_of, shown_name
from tbdesk.features.scalars.options import name_for
from tbdesk.features.scalars.point_counts import sparse_tags
from tbdesk.features.scalars.relative import RELATIVE, relative_to
from tbdesk.model.charts import ChartSpec, Relation, XAxis
from tbdesk.model.colours import with_dash
from tbdesk.model.formulas import runs_without
from tbdesk.model.groups import BAND_NAMES, CENTRE_NAMES, Band, Centre
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import reason
from tbdesk.model.run import tags_of
from tbdesk.model.text import counted, natural_key
from tbdesk.runs.baseline import BaselineRuns
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.workspace.charts import MIN_POINTS_TO_SMOOTH, ScalarOptions
from tbdesk.workspace.runs import Grouping

X_AXES = {
    XAxis.STEP: Axis("Step", Unit.COUNT, is_step=True),
    XAxis.SINCE_START: Axis("Steps since the start", Unit.COUNT),
    XAxis.RELATIVE: Axis("Relative time", Unit.DURATION),
    XAxis.WALL: Axis("Clock time", Unit.CLOCK),
    XAxis.INDEX: Axis("Index", Unit.COUNT),
}
_SYMBOL_CAPTIONS = {
    Symbol.NAN: "Red crosses at the top mark NaN values",
    Symbol.PLUS_INFINITY: "Red triangles mark infinite values",
    Symbol.MINUS_INFINITY: "Red triangles mark infinite values",
    Symbol.RESTART: "Diamonds mark restarts",
    Symbol.FEWER: "Squares mark where a group continues with fewer runs",
}


class _CachedLayers(NamedTuple):
    shown: ShownRun | ShownGroup
    settings: tuple[ChartSpec, ScalarOptions, BaselineRuns | None, frozenset[str]]
    layers: list[LineLayer]


LayerCache = dict[tuple[str, str], _CachedLayers]
"""One chart's layers by run and tag, kept between figures so that only runs that changed are smoothed again."""


def scalar_figure(
    chart: ChartSpec,
    runs: Sequence[ShownRun | ShownGroup],
    options: ScalarOptions,
    cache: LayerCache | None = None,
    baseline: BaselineRuns | None = None,
) -> Pausable[Figure]:
    """If the chart has several tags, the colour identifies the run and the dashes identify the tag."""
    if chart.x is not None:
        options = replace(options, x=chart.x, x_tag=chart.x_tag)
    options = replace(options, log_x=options.log_x and options.x is not XAxis.WALL)
    if options.vs_baseline is Relation.NONE:
        baseline = None
    failures: list[str] = []
    cache = {} if cache is None else cache
    line_options = replace(options, clip_outliers=False, notes=())
    by_tag = yield from _layers(chart, runs, line_options, cache, failures, baseline)
    layers = [layer for tag_layers in by_tag.values() for layer in tag_layers]
    places = {shown.key: shown.place for shown in runs if shown.place}
    if places:  # The first line of the legend is drawn last, on top of the others.
        layers.sort(key=lambda layer: -places.get(layer.key, math.inf))
    grouping = next((shown.grouping for shown in runs if isinstance(shown, ShownGroup)), None)
    x = X_AXES.get(options.x) or Axis(options.x_tag)
    x = x._replace(log=options.log_x, is_named_on_screen=chart.x is not None)
    if options.x is XAxis.STEP and (name := _name_with_epochs(chart, runs)):
        x = x._replace(label=name, is_named_on_screen=True)
    left = [tag for tag in chart.tags if tag not in chart.right] or list(chart.tags)
    right = [tag for tag in chart.tags if tag not in left]
    steps_repeat = options.x is XAxis.STEP and any(map(_has_repeating_steps, layers))
    mark_captions = _mark_captions(layers, options)
    figure = Figure(
        title=chart.name,
        x=x,
        y=Axis(name_for(left), log=options.log_y),
        layers=tuple(layers),
        clip_outliers=options.clip_outliers,
        notes=tuple(failures[:1]) or _with_formula_notes(chart, runs, layers, options),
        advice="Steps repeat: try time or index as the x axis" if steps_repeat else "",
        captions=(*_line_captions(layers, options, grouping), *mark_captions),
        mark_captions=mark_captions,
        sets_step=True,
        step_notes=options.notes,
        places=places,
        reuses_layers=True,
        right=Axis(name_for(right), log=options.log_y) if right else None,
        on_right=frozenset(layer for tag in right for layer in by_tag[tag]),
    )
    if chart.margins and grouping is None:
        bands = (f"Band around {margin.tag}: from {margin.lower} to {margin.upper}" for margin in chart.margins[:4])
        figure = figure._replace(captions=(*figure.captions, *bands))
    if baseline:
        figure = _named_as_relative(figure, options.vs_baseline)
        if not failures and (notes := _baseline_notes(chart, runs, by_tag, baseline)):
            figure = figure._replace(notes=(*figure.notes, *notes) if layers else notes)
    if len(chart.tags) < 2:
        return figure
    drawn = {layer.key for layer in layers}
    absent = [tag for tag, tag_layers in by_tag.items() if layers and not tag_layers]
    if absent and not baseline:
        figure = figure._replace(notes=(*figure.notes, f"None of the shown runs has {name_for(absent)}"))
    if places:
        runs = sorted(runs, key=lambda shown: (shown.place or math.inf, natural_key(shown_name(shown))))
    labels = [f"{tag} (right)" if tag in right else tag for tag in chart.tags]
    return figure._replace(
        dashes=tuple((label, with_dash(DASHED_GREY, number)) for number, label in enumerate(labels)),
        legend=tuple(
            (shown_name(shown, options.run_counts), with_dash(shown.slot, 0)) for shown in runs if shown.key in drawn
        ),
    )


def _layers(
    chart: ChartSpec,
    runs: Sequence[ShownRun | ShownGroup],
    options: ScalarOptions,
    cache: LayerCache,
    failures: list[str],
    baseline: BaselineRuns | None,
) -> Pausable[dict[str, list[LineLayer]]]:
    """Adds a message to `failures` for each run whose points cannot be read again."""
    by_tag: dict[str, list[LineLayer]] = {tag: [] for tag in chart.tags}
    has_several_tags = len(by_tag) > 1
    keys = {shown.key for shown in runs}
    margins = {margin.tag: margin for margin in chart.margins}
    sparse = yield from sparse_tags(chart.tags if options.leaves_sparse_lines else (), runs)
    unsmoothed = replace(options, smoothing=0)  # Smoothing would bend a sparse line into another curve.
    settings = chart, options, baseline, sparse
    for pair in list(cache):  # A cancelled worker may still add to the cache.
        if pair[0] not in keys or pair[1] not in by_tag:
            cache.pop(pair, None)
    for entry in list(cache.values())[:1]:
        if entry.settings == settings:
            settings = entry.settings  # The same object is much faster to compare, for each of thousands of runs.
    for (number, tag), shown in product(enumerate(by_tag), runs):
        if isinstance(shown, ShownRun) and tag not in shown.run.scalar_tags:
            continue
        cached = cache.get((shown.key, tag))
        if cached is None or (cached.shown, cached.settings) != (shown, settings):
            styled = shown._replace(slot=with_dash(shown.slot, number)) if has_several_tags else shown
            try:
                drawn_tag, margin = tag, margins.get(tag)
                if baseline:
                    styled = yield from relative_to(baseline, options.vs_baseline, styled, tag, margin)
                    drawn_tag, margin = RELATIVE.tag, RELATIVE if margin else None
                tag_options = unsmoothed if tag in sparse else options
                lines = yield from layers_of(styled, drawn_tag, margin, tag_options, has_several_tags)
            except OSError as error:
                failures.append(f"{shown_name(shown)} is not shown: {reason(error)}")
                continue
            if has_several_tags:
                for line in lines:
                    line.label += f" · {tag}"
            cached = cache[shown.key, tag] = _CachedLayers(shown, settings, [line for line in lines if line.size])
            yield
        by_tag[tag] += cached.layers
    return by_tag


def _name_with_epochs(chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup]) -> str:
    """Returns the name of the step axis if a log counts epochs, or else ""."""
    counts_epochs = {
        segment.counts_epochs
        for shown in runs
        for run in runs_of(shown)
        for segment in run.segments
        if not segment.scalars.keys().isdisjoint(chart.tags)
    }
    if True not in counts_epochs:
        return ""
    return "Step or epoch" if False in counts_epochs else "Epoch"


def _named_as_relative(figure: Figure, relation: Relation) -> Figure:
    ending = " ÷ baseline" if relation is Relation.RATIO else " − baseline"
    right = figure.right._replace(label=figure.right.label + ending) if figure.right else None
    subtitle = "Ratio to the baseline" if relation is Relation.RATIO else "Difference from the baseline"
    return figure._replace(subtitle=subtitle, y=figure.y._replace(label=figure.y.label + ending), right=right)


def _baseline_notes(
    chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup], by_tag: dict[str, list[LineLayer]], baseline: BaselineRuns
) -> tuple[str, ...]:
    """Says why lines are missing that the chart has without the baseline."""
    known = tags_of(run for run, _ in (*baseline.runs, *baseline.validation_runs))
    if lacking := [tag for tag in chart.tags if tag not in known]:
        return (f"The baseline has no {name_for(lacking)}",)
    missing = set()
    for tag, layers in by_tag.items():
        having = {
            shown.key
            for shown in runs
            if (tag in shown.run.scalar_tags if isinstance(shown, ShownRun) else shown.group.runs_with(tag))
        }
        missing |= having - {layer.key for layer in layers}
    return (f"Not shown: {counted(len(missing), 'line')} at whose steps the baseline has no value",) if missing else ()


def _has_repeating_steps(layer: LineLayer) -> bool:
    """Returns whether the steps go back more than once, or hardly advance at all."""
    if layer.x_range is None:
        return False
    step_count = layer.x_range[1] - layer.x_range[0] + 1
    return layer.backward_steps > 1 or (layer.size > 4 and layer.size >= 2 * step_count + 1)


def _with_formula_notes(
    chart: ChartSpec, runs: Sequence[ShownRun | ShownGroup], layers: Sequence[LineLayer], options: ScalarOptions
) -> tuple[str, ...]:
    outcomes = [run.formulas for shown in runs for run in runs_of(shown) if run.formulas]
    lacking = {tag: words for tag in chart.tags if outcomes and (words := runs_without(tag, outcomes))}
    notes = tuple(f"No {f'{tag} ' if len(chart.tags) > 1 else ''}line for {words}" for tag, words in lacking.items())
    return notes if notes and not layers else (*_notes(layers, options), *notes)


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
    if any(layer.is_sampled for layer in layers):
        return ("Too many x values: group statistics use an even sample",)
    if not layers:
        if options.x is XAxis.TAG:
            return (f"None of the shown runs has both this scalar and {options.x_tag}",)
        return ("None of the shown runs has this scalar",)
    return () if any(layer.has_finite for layer in layers) else ("All values are NaN or infinite",)


def _line_captions(layers: Sequence[LineLayer], options: ScalarOptions, grouping: Grouping | None) -> tuple[str, ...]:
    captions = []
    weight, exception = options.smoothing, ""
    if options.leaves_sparse_lines:  # A picture's charts share their captions, so this holds for all of them.
        weight = weight if any(layer.is_smoothed for layer in layers) else 0
        exception = f", except where all runs have under {MIN_POINTS_TO_SMOOTH} points"
    if grouping is not None:
        smoothing = f", each run smoothed by {weight:g}{exception}" if weight else ""
        ending = ", until the first run ends" if grouping.ends_at_shortest else ""
        captions.append(f"Lines: {CENTRE_NAMES[grouping.centre]} of the group’s runs{ending}{smoothing}")
        if grouping.band is Band.CI95:
            method = "Student’s t" if grouping.centre is Centre.MEAN else "bootstrap"
            captions.append(f"Bands: {BAND_NAMES[grouping.band]} ({method})")
        elif grouping.band is not Band.NONE:
            sign = "± " if grouping.band in (Band.STD, Band.SEM) else ""
            captions.append(f"Bands: {sign}{BAND_NAMES[grouping.band]}")
    elif weight:
        captions.append(f"Smoothing {weight:g}{exception}; faint lines are the logged values")
    return tuple(captions)


def _mark_captions(layers: Sequence[LineLayer], options: ScalarOptions) -> tuple[str, ...]:
    symbols = set().union(*(layer.symbols for layer in layers))
    captions = []
    if options.show_superseded and Symbol.RESTART in symbols:
        captions.append("Faint branches are points that a restart superseded")
    if options.clip_outliers:
        captions.append("Small triangles mark values outside the y range")
    return (*captions, *(caption for symbol, caption in _SYMBOL_CAPTIONS.items() if symbol in symbols))
