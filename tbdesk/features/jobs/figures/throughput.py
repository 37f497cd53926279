"""The Throughput panel: each job's speed, step duration and loss, for each policy."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.palette import DASHED_GREY, hue_slot
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.throughput import course, cum_speeds, total
from tbdesk.features.jobs.figures.fields import job_key
from tbdesk.features.jobs.model import IterationLog
from tbdesk.features.jobs.options import JobOptions
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats
from tbdesk.series.smoothing import smoothed
from tbdesk.workspace.charts import ChartView

_STEP = Axis("Step", Unit.COUNT)
_MOST_COMPARED = 12  # Each chart looks at the lines of all.


def job_label(log: IterationLog) -> str:
    return log.job if log.number is None else f"{log.number} {log.model}"


def log_key(log: IterationLog) -> str:
    return log.job if log.number is None else job_key(log.number)


def throughput_board(policies: Sequence[Policy], options: JobOptions) -> Board:
    timed = [(one, log) for one in policies for log in one.iterations if log.times is not None]
    ends = [float(log.times[-1]) - one.origin for one, log in timed if log.times is not None]
    since = "submission" if all(one.log is not None for one, _ in timed) else "step"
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
                if make is not _speeds:
                    logs = [log for log in logs if (log.durations if make is _durations else _loss_of(log)) is not None]
                if make is _losses:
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
        "No steps: these jobs printed no step line." if policies else "No policy is shown. Tick some under Policies."
    )
    return Board(sections, empty_message)


def _on_one_scale(charts: Charts) -> Charts:
    """So that a policy's higher line is the faster one."""
    made: dict[tuple[object, ...], Figure] = {}

    def make(title: str, view: ChartView) -> Pausable[Figure]:
        figures, switches = {}, (bool(view.log_x), bool(view.log_y), bool(view.clip_outliers))
        for name, own in charts.items():
            if (name, switches) not in made:
                made[name, switches] = yield from own(view)
            figures[name] = made[name, switches]
        figure = figures.pop(title)
        alike = (other for other in figures.values() if other.y.label == figure.y.label)
        return figure._replace(scaled_with=tuple(layer for other in alike for layer in other.layers))

    return {title: partial(make, title) for title in charts} if 1 < len(charts) <= _MOST_COMPARED else charts


class _ChartBuilder:
    """One chart in the making."""

    def __init__(self, title: str, policy: Policy, logs: list[IterationLog], x: Axis, options: JobOptions) -> None:
        self.title, self.policy, self.logs, self.x, self.options = title, policy, logs, x, options
        self.origin = policy.origin

    def smooth(self, values: Floats) -> Floats | None:
        return smoothed(values, self.options.smoothing) if self.options.smoothing and len(values) > 1 else None

    def layer(self, log: IterationLog, points: Points, view: ChartView, unit: str = "") -> LineLayer:
        slot = hue_slot(self.logs.index(log) if log.number is None else log.number)
        label = job_label(log) + f" ({unit})" * bool(unit and log.counts_words)
        return LineLayer(log_key(log), label, slot, [points], log_x=bool(view.log_x), log_y=bool(view.log_y))

    def plain(self, values_of: Callable[[IterationLog], Floats | None], view: ChartView) -> Pausable[list[LineLayer]]:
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
        captions = (f"Smoothing {smoothing:g}; faint lines are the logged values",) * bool(smoothing)
        return Figure(
            self.title,
            *axes,
            tuple(layers),
            bool(view.clip_outliers),
            tuple(filter(None, notes)),
            captions=captions,
            has_legend=True,
        )


def _speeds(lines: _ChartBuilder, view: ChartView) -> Pausable[Figure]:
    logs, cumulative = lines.logs, lines.options.cumulative
    all_words = all(log.counts_words for log in logs)
    y = Axis("Words/s" if all_words else "Examples/s", from_zero=True, is_named_on_screen=True)
    dead = [job_label(log) for log in lines.policy.iterations if not len(log)]
    notes = [f"No steps from {', '.join(dead)}" * bool(dead)]
    if lines.x is _STEP:
        notes.append(
            "No time stamps, so no total and no CumSpeed"
            + "; training jobs print their mean so far" * any(log.is_running_mean for log in logs)
        )
        return lines.figure(y, (yield from lines.plain(lambda log: log.speeds, view)), view, *notes)
    layers, summed = [], []
    for log in logs:
        if (speeds := cum_speeds(log) if cumulative else log.speeds) is None:
            continue
        raw, smooth = course(log, speeds, lines.origin, not cumulative), lines.smooth(speeds)
        drawn = raw if smooth is None else course(log, smooth, lines.origin, not cumulative)
        points = Points(raw.times, raw.speeds, None if smooth is None else drawn.speeds, raw.steps, all_finite=False)
        layers.append(lines.layer(log, points, view, "" if all_words else "words/s"))
        summed += [drawn] * (log.counts_words == all_words)
        yield
    if len(summed) > 1:
        grid, sums = total(summed)
        points = Points(grid, sums, None, np.broadcast_to(np.int64(-1), len(grid)), all_finite=True)
        layers.insert(  # First, so that it lies under a job that runs alone.
            0, LineLayer("total", "Total", DASHED_GREY, [points], log_x=bool(view.log_x), log_y=bool(view.log_y))
        )
    if unknown := cumulative and sum(log.batch_size is None for log in logs):
        notes.append(f"{counted(unknown, 'job has', 'jobs have')} no batch size in the name, and so no CumSpeed")
    notes.append("The total leaves out words/s" * (1 < len(summed) < len(layers) - 1))
    return lines.figure(y, layers, view, *notes)


def _durations(lines: _ChartBuilder, view: ChartView) -> Pausable[Figure]:
    return lines.figure(
        Axis("Seconds", from_zero=True), (yield from lines.plain(lambda log: log.durations, view)), view
    )


def _loss_of(log: IterationLog) -> Floats | None:
    """An inference job prints a loss of zero."""
    return None if log.is_inference else log.losses


def _losses(lines: _ChartBuilder, view: ChartView) -> Pausable[Figure]:
    return lines.figure(
        Axis("Perplexity" if lines.logs[0].counts_words else "Loss"), (yield from lines.plain(_loss_of, view)), view
    )
