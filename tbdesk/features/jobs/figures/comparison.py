"""The Jobs panel: several policies side by side. Slow for many jobs, so the window makes it on another thread."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.numbers import brief_duration
from tbdesk.charts.palette import PALE
from tbdesk.charts.steps import StepLayer
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.policies import Policy, usual_baseline
from tbdesk.features.jobs.analysis.schedules import Schedule, match_jobs, schedule
from tbdesk.features.jobs.figures.colours import JobColours, colours
from tbdesk.features.jobs.figures.fields import job_key, short_name, shown_rows
from tbdesk.features.jobs.figures.summary import comparison_rows
from tbdesk.features.jobs.figures.timeline import TimelineLayer
from tbdesk.features.jobs.figures.verdict import policy_verdict
from tbdesk.features.jobs.options import JobOptions
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

_LONGEST_NAME = 22
_MOST_COMPARED_JOBS = 24
_MOST_NAMED_JOBS = 12  # Up to here a timeline is high enough to name each.
_SKEWED = 100  # Where the longest time is this many medians, a linear CDF is a right angle.

_Curve = tuple[str, int, Floats, Floats]


class Comparison(NamedTuple):
    board: Board
    schedules: list[Schedule]
    timelines: dict[str, tuple[Schedule, TimelineLayer]]
    """By the title of their chart."""
    baseline: Policy | None
    verdict: str = ""


def comparison(policies: Sequence[Policy], options: JobOptions) -> Comparison:
    """All of `policies` must have a job log."""
    if not policies:
        return Comparison(Board(empty_message="No policy is shown. Tick some under Policies."), [], {}, None)
    logs = [policy.log for policy in policies if policy.log is not None]
    matched = zip(policies, logs, match_jobs(logs), strict=True)
    schedules = [schedule(policy, shown_rows(log, options), identities) for policy, log, identities in matched]
    baseline = next((one for one in policies if one.key == options.baseline), None) or usual_baseline(policies)
    entries = [(one.policy.label, one.figures) for one in schedules]
    table = comparison_rows(entries, list(policies).index(baseline), brief_duration)
    if options.filter.strip():
        table[0][1] = "Matching\njobs"
    if not any(len(one.rows) for one in schedules):
        empty_message = "No job matches the filter." if any(map(len, logs)) else "These logs list no job yet."
        return Comparison(Board(empty_message=empty_message, table=table), schedules, {}, baseline)
    now = max(one.now for one in schedules) or 1.0
    time = Axis("Time since the first submission", Unit.DURATION, extent=(0, now * 1.015))
    names = (_name(one, place) for one in schedules for place in range(0, len(one.rows), 1 + len(one.rows) // 200))
    room = max(names, key=len) + "0"
    timelines, strips = {}, Charts()
    for one, own in zip(schedules, colours(schedules, options.colouring), strict=True):
        title = f"Timeline: {one.policy.label}"
        timelines[title] = one, TimelineLayer(one, own)
        strips[title] = partial(_strip, title, *timelines[title], own, time, room)
    most = max(len(one.rows) for one in schedules)
    lowest = max(170, 80 + 12 * most * (most <= _MOST_NAMED_JOBS))
    sections = [
        Section("Timeline", strips, SectionLayout(1, lowest, 900)),
        Section("Over time", _over_time(schedules, time, room), SectionLayout(1, 170, 240)),
        Section("Distributions", _distributions(schedules), SectionLayout(2, 240, 320), axis=None),
        Section("Job by job", _job_by_job(schedules), SectionLayout(1, 260, 520), axis=None),
    ]
    verdict = policy_verdict(entries, list(policies).index(baseline))
    return Comparison(Board(sections, table=table), schedules, timelines, baseline, verdict)


def _name(one: Schedule, place: int) -> str:
    name = short_name(one.log, int(one.rows[place]))
    return name if len(name) <= _LONGEST_NAME else f"{name[:8]}…{name[9 - _LONGEST_NAME :]}"


def _strip(
    title: str, one: Schedule, layer: TimelineLayer, own: JobColours, time: Axis, room: str, view: ChartView
) -> Pausable[Figure]:
    yield
    notes = [one.log.note, "No job of this policy matches the filter" * (not len(one.rows))]
    unfinished = int(one.is_open.sum())
    if lost := int((np.isnan(one.start) & np.isnan(one.end) & ~one.is_open).sum()):
        notes.append(f"{counted(lost, 'job has', 'jobs have')} no known start or end")
    running = (
        (("Running, in the job’s colour" if len(one.rows) < 200 else "Running", 0),) if own.is_by_job else own.swatches
    )
    return Figure(
        title,
        time,
        layer.axis("Job", partial(_name, one), room),
        (layer,),
        notes=tuple(filter(None, notes)),
        captions=("A bar that ends in a point was unfinished when the log ended",) * bool(unfinished),
        has_legend=True,
        picker=layer,
        swatches=(("Queued", PALE), *running),
    )


def _steps(title: str, x: Axis, y: Axis, curves: Sequence[_Curve], note: str, view: ChartView) -> Pausable[Figure]:
    log_x, log_y, layers = x.log if view.log_x is None else view.log_x, bool(view.log_y), []
    for curve in curves:
        layers.append(StepLayer(*curve, log_x, log_y))
        yield
    axes = x._replace(log=log_x), y._replace(log=log_y, from_zero=True)
    return Figure(
        title, *axes, tuple(layers), bool(view.clip_outliers), (note,) * bool(note), has_legend=True, index_label=""
    )


def _over_time(schedules: Sequence[Schedule], time: Axis, room: str) -> Charts:
    waiting, running, gpus = list[_Curve](), list[_Curve](), list[_Curve]()
    unknown = 0
    for slot, one in enumerate(schedules):
        label, span, ran_until = one.policy.label, (0.0, one.now), one.ran_until
        waiting.append((label, slot, *statistics.occupancy(one.submit, one.waited_until, None, span)))
        running.append((label, slot, *statistics.occupancy(one.start, ran_until, None, span)))
        if one.log.gpus is not None:
            gpus.append((label, slot, *statistics.occupancy(one.start, ran_until, own := one.log.gpus[one.rows], span)))
            unknown += int((np.isnan(own) & ~np.isnan(one.start)).sum())
    return {
        title: partial(_steps, title, time, Axis(noun, Unit.COUNT, room=room), curves, note)
        for title, noun, curves, note in (
            ("Jobs waiting", "Jobs", waiting, ""),
            ("Jobs running", "Jobs", running, ""),
            ("GPUs in use", "GPUs", gpus, f"Without {counted(unknown, 'job')} whose GPUs are unknown" * bool(unknown)),
        )
        if curves
    }


def _distributions(schedules: Sequence[Schedule]) -> Charts:
    charts = Charts()
    for title, name, measure in (
        ("CDF of JCT", "JCT", statistics.jct),
        ("CDF of queuing", "Queuing", statistics.queuing),
    ):
        found = [
            (slot, one, np.sort(statistics.known(measure(one.log)[one.rows]))) for slot, one in enumerate(schedules)
        ]
        found = [entry for entry in found if len(entry[2])]
        longest = max((float(times[-1]) for _, _, times in found), default=0.0)
        middles = [float(np.median(times[times > 0])) for _, _, times in found if times[-1] > 0]
        x = Axis(
            name, Unit.DURATION, log=longest > _SKEWED * max(middles, default=longest), extent=(0, longest * 1.02 or 1)
        )
        curves = [
            (
                one.policy.label,
                slot,
                np.r_[min(0, times[0]), times, longest * 1.02 or 1],
                np.r_[0 : len(times) + 1, len(times)] / len(times),
            )
            for slot, one, times in found
        ]
        note = "" if curves else f"No job has {'finished' if name == 'JCT' else 'started'}"
        charts[title] = partial(_steps, title, x, Axis("Fraction of jobs"), curves, note)
    return charts


def _job_by_job(schedules: Sequence[Schedule]) -> Charts:
    """Only where a few jobs ran under several policies."""
    if not 1 < len(schedules) <= 8 or any(len(one.rows) > _MOST_COMPARED_JOBS for one in schedules):
        return {}
    names = {identity: _name(one, place) for one in schedules for place, identity in enumerate(one.identities.tolist())}
    if len(names) > 1.5 * max(len(one.rows) for one in schedules):
        return {}
    values, rows = np.full((len(names), len(schedules)), np.nan), {identity: row for row, identity in enumerate(names)}
    for column, one in enumerate(schedules):
        values[[rows[identity] for identity in one.identities.tolist()], column] = statistics.jct(one.log)[one.rows]
    series, labels = tuple((one.policy.label, slot) for slot, one in enumerate(schedules)), list(names.values())
    layer = BarLayer(labels, series, values, brief_duration, list(map(job_key, names)))

    def make(view: ChartView) -> Pausable[Figure]:
        yield
        axes = Axis("JCT", Unit.DURATION), layer.axis("Job", labels.__getitem__)
        return Figure("JCT of each job", *axes, (layer,), has_legend=True, picker=layer, swatches=series)

    return {"JCT of each job": make}
