"""The Throughput panel: each job's speed, step duration and loss, for each policy."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import DASHED_GREY, hue_slot
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.throughput import cum_speeds, speed_curve, total
from tbdesk.features.jobs.figures.fields import job_key
from tbdesk.features.jobs.model import IterationLog
from tbdesk.features.jobs.options import JobOptions
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import smoothed
from tbdesk.workspace.charts import ChartView

_STEP = Axis("Step", Unit.COUNT)
_MAX_CHARTS_ON_ONE_SCALE = 12  # The cost is quadratic, because each chart measures the lines of all the others.


def job_label(log: IterationLog) -> str:
    return log.job if log.number is None else f"{log.number} {log.model}"


def log_key(log: IterationLog) -> str:
    return log.job if log.number is None else job_key(log.number)


def throughput_board(policies: Sequence[Policy], options: JobOptions) -> Board:
    timed = [(policy, log) for policy in policies for log in policy.iterations if log.times is not None]
    ends = [float(log.times[-1]) - policy.origin for policy, log in timed if log.times is not None]
    since = "submission" if all(policy.log is not None for policy, _ in timed) else "step"
    time = Axis(f"Time since the first {since}", Unit.DURATION, extent=(0, max(ends, default=0) * 1.015 or 1))
    measures = {
        "CumSpeed" if options.cumulative else "Speed": _speeds,
        "Step duration": _durations,
        "Loss": _losses,
        "Perplexity": _losses,
    }
    sections = []
    for x, suffix in ((time, ""), (_STEP, " by step")):
        for name, make in measures.items():
            charts = Charts()
            if x is _STEP and name == "CumSpeed":
                name = "Speed"
            for policy in policies:
                logs = [log for log in policy.iterations if len(log) and (log.times is None) == (x is _STEP)]
                if make is _durations:
                    logs = [log for log in logs if log.durations is not None]
                elif make is _losses:
                    logs = [log for log in logs if _loss_of(log) is not None]
                    logs = [log for log in logs if log.counts_words == (name == "Perplexity")]
                if logs:
                    title = f"{name}{suffix}: {policy.label}"
                    charts[title] = partial(make, _ChartBuilder(title, policy, logs, x, options))
            sections.append(
                Section(
                    name + suffix,
                    _on_one_scale(charts) if make is _speeds else charts,
                    SectionLayout(1, 190, 460),
                    suffix,
                )
            )
    empty_message = (
        "These jobs have not logged any steps." if policies else "No policy is shown. Tick one in the Policies menu."
    )
    return Board(sections, empty_message)


def _on_one_scale(charts: Charts) -> Charts:
    """Gives the charts a common y scale, so that a higher line always means a faster job."""
    cache: dict[tuple[object, ...], Figure] = {}

    def make(title: str, view: ChartView) -> Pausable[Figure]:
        figures = {}
        switches = (bool(view.log_x), bool(view.log_y), bool(view.clip_outliers))
        for name, make_figure in charts.items():
            if (name, switches) not in cache:
                cache[name, switches] = yield from make_figure(view)
            figures[name] = cache[name, switches]
        figure = figures.pop(title)
        same_unit = (other for other in figures.values() if other.y.label == figure.y.label)
        return figure._replace(scaled_with=tuple(layer for other in same_unit for layer in other.layers))

    return {title: partial(make, title) for title in charts} if 1 < len(charts) <= _MAX_CHARTS_ON_ONE_SCALE else charts


class _ChartBuilder:
    """Builds the layers and the figure of one chart."""

    def __init__(self, title: str, policy: Policy, logs: list[IterationLog], x: Axis, options: JobOptions) -> None:
        self.title, self.policy, self.logs, self.x, self.options = title, policy, logs, x, options
        self.origin = policy.origin

    def smooth(self, values: Floats) -> Floats | None:
        return smoothed(values, self.options.smoothing) if self.options.smoothing and len(values) > 1 else None

    def layer(self, log: IterationLog, points: Points, view: ChartView, unit: str = "") -> LineLayer:
        slot = hue_slot(self.logs.index(log) if log.number is None else log.number)
        label = f"{job_label(log)} ({unit})" if unit and log.counts_words else job_label(log)
        return LineLayer(log_key(log), label, slot, [points], log_x=bool(view.log_x), log_y=bool(view.log_y))

    def plain_layers(
        self, values_of: Callable[[IterationLog], Floats | None], view: ChartView
    ) -> Pausable[list[LineLayer]]:
        layers = []
        for log in self.logs:
            if (values := values_of(log)) is not None:
                x = log.steps if log.times is None else log.times - self.origin
                layers.append(
                    self.layer(log, Points(x, values, self.smooth(values), log.steps, all_finite=False), view)
                )
                yield
        return layers

    def figure(self, y: Axis, layers: list[LineLayer], view: ChartView, *notes: str) -> Figure:
        axes = self.x._replace(log=bool(view.log_x)), y._replace(log=bool(view.log_y))
        smoothing = self.options.smoothing
        captions = (f"Smoothing {smoothing:g}; faint lines are the logged values",) if smoothing else ()
        return Figure(
            self.title,
            *axes,
            tuple(layers),
            bool(view.clip_outliers),
            notes,
            captions=captions,
            has_legend=True,
        )


def _speeds(builder: _ChartBuilder, view: ChartView) -> Pausable[Figure]:
    logs, cumulative = builder.logs, builder.options.cumulative
    all_words = all(log.counts_words for log in logs)
    y = Axis("Words/s" if all_words else "Examples/s", from_zero=True, is_named_on_screen=True)
    without_steps = [job_label(log) for log in builder.policy.iterations if not len(log)]
    notes = [f"No steps were logged by {', '.join(without_steps)}"] if without_steps else []
    if builder.x is _STEP:
        note = "No time stamps, so no total and no CumSpeed"
        if any(log.is_running_mean for log in logs):
            note += "; training jobs log their mean speed so far"
        layers = yield from builder.plain_layers(lambda log: log.speeds, view)
        return builder.figure(y, layers, view, *notes, note)
    layers, summed = [], []
    for log in logs:
        speeds = cum_speeds(log) if cumulative else log.speeds
        if speeds is None:
            continue
        raw = speed_curve(log, speeds, builder.origin, pauses=not cumulative)
        smooth = builder.smooth(speeds)
        drawn = raw if smooth is None else speed_curve(log, smooth, builder.origin, pauses=not cumulative)
        points = Points(raw.times, raw.speeds, None if smooth is None else drawn.speeds, raw.steps, all_finite=False)
        layers.append(builder.layer(log, points, view, "" if all_words else "words/s"))
        if log.counts_words == all_words:
            summed.append(drawn)
        yield
    if len(summed) > 1:
        grid, sums = total(summed)
        points = Points(grid, sums, None, np.broadcast_to(np.int64(-1), len(grid)), all_finite=True)
        layers.insert(  # The total is drawn first, so that it does not cover a job that runs alone.
            0, LineLayer("total", "Total", DASHED_GREY, [points], log_x=bool(view.log_x), log_y=bool(view.log_y))
        )
    unknown = sum(log.batch_size is None for log in logs)
    if cumulative and unknown:
        notes.append(f"{counted(unknown, 'job has', 'jobs have')} no batch size in the name, so CumSpeed is unknown")
    if 1 < len(summed) < len(layers) - 1:
        notes.append("The total excludes jobs measured in words/s")
    return builder.figure(y, layers, view, *notes)


def _durations(builder: _ChartBuilder, view: ChartView) -> Pausable[Figure]:
    layers = yield from builder.plain_layers(lambda log: log.durations, view)
    return builder.figure(Axis("Seconds", from_zero=True), layers, view)


def _loss_of(log: IterationLog) -> Floats | None:
    """Returns None for an inference job, which always prints a loss of zero."""
    return None if log.is_inference else log.losses


def _losses(builder: _ChartBuilder, view: ChartView) -> Pausable[Figure]:
    layers = yield from builder.plain_layers(_loss_of, view)
    return builder.figure(Axis("Perplexity" if builder.logs[0].counts_words else "Loss"), layers, view)
