"""The Jobs panel: several policies side by side. The window builds this on a worker thread, as it can be slow."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.numbers import brief_duration, value_text
from tbdesk.charts.palette import DASHED_GREY, PALE
from tbdesk.charts.steps import StepLayer
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.accounts import MEASURE_NAMES, capacities_of
from tbdesk.features.jobs.analysis.policies import Policy, default_baseline
from tbdesk.features.jobs.analysis.schedules import Schedule, make_schedule, match_jobs
from tbdesk.features.jobs.analysis.usage import sizes_of
from tbdesk.features.jobs.figures.colours import JobColours, colours
from tbdesk.features.jobs.figures.fields import job_key, no_job_message, short_name, shown_rows
from tbdesk.features.jobs.figures.summary import comparison_rows
from tbdesk.features.jobs.figures.time_axis import date_axis, shows_dates
from tbdesk.features.jobs.figures.timeline import TimelineLayer
from tbdesk.features.jobs.figures.verdict import NOT_COMPARABLE, policy_verdict
from tbdesk.features.jobs.figures.wait_verdict import WaitVerdict, wait_verdict
from tbdesk.features.jobs.options import JobOptions, Measure
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

_MAX_NAME_LENGTH = 22
_MAX_COMPARED_JOBS = 24
_MAX_NAMED_JOBS = 12  # With up to this many jobs, a timeline is made tall enough to label each job.
_MIN_TIME_SHARE = 0.1
_LOG_SCALE_RATIO = 100  # If the longest time is this many times the median, a linear CDF is unreadable.

_DATES_AXIS = "dates"  # The panel's own axis is shared with the Throughput panel, which has no dates.

_Curve = tuple[str, int, Floats, Floats]


class PolicyComparison(NamedTuple):
    board: Board
    schedules: list[Schedule]
    timelines: dict[str, tuple[Schedule, TimelineLayer]]
    """The key is the chart title."""
    baseline: Policy | None
    best_policy: str = ""
    """The sentence that compares the policies."""
    waits: WaitVerdict | None = None

    @property
    def verdict(self) -> tuple[str, str, str]:
        """The headline, the evidence and the caveat. Policies that can be compared matter more than one wait."""
        if self.waits is None:
            return self.best_policy, "", ""
        if self.best_policy in ("", NOT_COMPARABLE):
            return self.waits.headline, self.waits.evidence, self.best_policy and f"{self.best_policy}."
        return self.best_policy, f"{self.waits.headline}. {self.waits.evidence}".strip(), ""


def comparison(policies: Sequence[Policy], options: JobOptions) -> PolicyComparison:
    """All of `policies` must have a job log."""
    if not policies:
        return PolicyComparison(Board(empty_message="No log is shown. Tick one in the Logs menu."), [], {}, None)
    logs = [policy.log for policy in policies if policy.log is not None]
    matched = zip(policies, logs, match_jobs(logs), strict=True)
    has_date_axis = shows_dates(logs, options)
    schedules = [
        make_schedule(policy, shown_rows(log, options), identities, options, has_date_axis)
        for policy, log, identities in matched
    ]
    baseline = next((policy for policy in policies if policy.key == options.baseline), default_baseline(policies))
    entries = [(schedule.policy.label, schedule.figures) for schedule in schedules]
    table = comparison_rows(entries, list(policies).index(baseline), brief_duration)
    best_policy = policy_verdict(entries, list(policies).index(baseline))
    if best_policy in ("", NOT_COMPARABLE) and not all(log.is_salus for log in logs):
        table[0][0] = "\nLog"
    if options.filter.strip() or options.since or options.until:
        table[0][1] = "Matching\njobs"
    if not any(len(schedule.rows) for schedule in schedules):
        empty_message = no_job_message(logs, options, "These logs have no jobs yet.")
        return PolicyComparison(Board(empty_message=empty_message, table=table), schedules, {}, baseline)
    first, last = min(schedule.span[0] for schedule in schedules), max(schedule.span[1] for schedule in schedules)
    time = date_axis(logs) if has_date_axis else Axis("Time since the first submission", Unit.DURATION)
    time = time._replace(extent=(first, first + (last - first or 1.0) * 1.015))
    axis = _DATES_AXIS if has_date_axis else ""
    names = (
        _name(schedule, index)
        for schedule in schedules
        for index in range(0, len(schedule.rows), 1 + len(schedule.rows) // 200)
    )
    widest_label = max(names, key=len) + "0"
    timelines = {}
    timeline_charts = Charts()
    for schedule, job_colours in zip(schedules, colours(schedules, options.colouring), strict=True):
        title = f"Timeline: {schedule.policy.label}"
        timelines[title] = schedule, TimelineLayer(schedule, job_colours)
        axes = _time_axis_of(schedule, time, last - first), widest_label
        note = _repeated_ids_note(schedule)
        timeline_charts[title] = partial(_timeline_figure, title, *timelines[title], job_colours, *axes, note)
    max_jobs = max(len(schedule.rows) for schedule in schedules)
    min_height = max(170, 80 + 12 * max_jobs) if max_jobs <= _MAX_NAMED_JOBS else 170
    sections = [
        Section("Timeline", timeline_charts, SectionLayout(1, min_height, 900), axis),
        Section("Over time", _over_time(schedules, options, time, widest_label), SectionLayout(1, 170, 240), axis),
        Section("Distributions", _distributions(schedules), SectionLayout(2, 240, 320), axis=None),
        Section("Job by job", _job_by_job(schedules), SectionLayout(1, 260, 520), axis=None),
    ]
    waits = wait_verdict((schedule.policy, schedule.rows) for schedule in schedules)
    return PolicyComparison(Board(sections, table=table), schedules, timelines, baseline, best_policy, waits)


def _time_axis_of(schedule: Schedule, shared: Axis, whole_length: float) -> Axis:
    """A log that is far shorter than the others would be an unreadable stripe on their axis."""
    first, last = schedule.span
    is_short = 0 < last - first < whole_length * _MIN_TIME_SHARE
    return shared._replace(extent=(first, first + (last - first) * 1.015)) if is_short else shared


def _name(schedule: Schedule, index: int) -> str:
    name = short_name(schedule.log, int(schedule.rows[index]))
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[:8]}…{name[9 - _MAX_NAME_LENGTH :]}"


def _repeated_ids_note(schedule: Schedule) -> str:
    """Some logs give all tasks of a job array the array's number."""
    log, rows = schedule.log, schedule.rows
    numbers = statistics.without_nans(log.numbers[rows[np.equal(log.texts[rows], np.array(None))]])
    ids, counts = np.unique(numbers, return_counts=True)
    if log.is_salus or counts.max(initial=0) < 2:
        return ""
    return f"{counts.max():,} jobs share the id {ids[counts.argmax()]:.0f}, as in a job array"


def _timeline_figure(
    title: str,
    schedule: Schedule,
    layer: TimelineLayer,
    job_colours: JobColours,
    time: Axis,
    widest_label: str,
    ids_note: str,
    view: ChartView,
) -> Pausable[Figure]:
    yield
    notes = [note for note in (schedule.log.note, ids_note) if note]
    if not len(schedule.rows):
        notes.append("No job of this log matches the filter")
    if without_times := int((np.isnan(schedule.start) & np.isnan(schedule.end) & ~schedule.is_open).sum()):
        notes.append(f"{counted(without_times, 'job has', 'jobs have')} no known start or end")
    return Figure(
        title,
        time,
        layer.axis("Job", partial(_name, schedule), widest_label),
        (layer,),
        notes=tuple(notes),
        captions=("A pointed bar is a job that was unfinished when the log ended",) if schedule.is_open.any() else (),
        has_legend=True,
        picker=layer,
        swatches=(("Queued", PALE), *job_colours.swatches),
    )


def _step_figure(
    title: str, x: Axis, y: Axis, curves: Sequence[_Curve], note: str, view: ChartView
) -> Pausable[Figure]:
    log_x = x.log if view.log_x is None or x.unit is Unit.DATE else view.log_x
    log_y = bool(view.log_y)
    layers = []
    for curve in curves:
        layers.append(StepLayer(*curve, log_x, log_y))
        yield
    axes = x._replace(log=log_x), y._replace(log=log_y, from_zero=True)
    notes = (note,) if note else ()
    return Figure(title, *axes, tuple(layers), bool(view.clip_outliers), notes, has_legend=True, index_label="")


def _over_time(schedules: Sequence[Schedule], options: JobOptions, time: Axis, widest_label: str) -> Charts:
    def chart(title: str, noun: str, curves: list[_Curve], note: str = "") -> Charts:
        return {title: partial(_step_figure, title, time, Axis(noun, Unit.COUNT, room=widest_label), curves, note)}

    waiting, running = list[_Curve](), list[_Curve]()
    for slot, schedule in enumerate(schedules):
        label, span = schedule.policy.label, schedule.span
        waiting.append((label, slot, *statistics.occupancy(schedule.submit, schedule.waited_until, None, span)))
        running.append((label, slot, *statistics.occupancy(schedule.start, schedule.ran_until, None, span)))
    charts = chart("Jobs waiting", "Jobs", waiting) | chart("Jobs running", "Jobs", running)
    # On a cluster with GPUs, those are what is scarce. Its CPUs are drawn only once their number is given.
    has_gpus = any(schedule.log.gpus is not None and (schedule.log.gpus > 0).any() for schedule in schedules)
    for measure in (Measure.GPUS,) if has_gpus and not options.cpu_capacity else (Measure.GPUS, Measure.CPUS):
        name = MEASURE_NAMES[measure]
        curves, unknown = _in_use(schedules, measure, options)
        if curves:
            note = f"Excludes {counted(unknown, 'job')} with no {name} count" if unknown else ""
            charts |= chart(f"{name}s in use", f"{name}s", curves, note)
    return charts


def _in_use(schedules: Sequence[Schedule], measure: Measure, options: JobOptions) -> tuple[list[_Curve], int]:
    """Returns a curve for each policy and for the capacity, and the number of started jobs whose size is unknown."""
    curves: list[_Curve] = []
    capacities: dict[float, _Curve] = {}
    unknown = 0
    for slot, schedule in enumerate(schedules):
        if (all_sizes := sizes_of(schedule.log).get(measure)) is not None:
            sizes, span = all_sizes[schedule.rows], schedule.span
            curves.append(
                (schedule.policy.label, slot, *statistics.occupancy(schedule.start, schedule.ran_until, sizes, span))
            )
            unknown += int((np.isnan(sizes) & ~np.isnan(schedule.start)).sum())
            if capacity := capacities_of(schedule.log, options).get(measure):
                across = np.array(
                    [min(other.span[0] for other in schedules), max(other.span[1] for other in schedules)]
                )
                capacities[capacity] = (f"Capacity {value_text(capacity)}", DASHED_GREY, across, np.full(2, capacity))
    return [*curves, *capacities.values()], unknown


def _distributions(schedules: Sequence[Schedule]) -> Charts:
    charts = Charts()
    for title, name, measure, event in (
        ("CDF of JCT", "Job completion time (JCT)", statistics.jct, "finished"),
        ("CDF of queuing", "Queuing time", statistics.queuing, "started"),
    ):
        samples = [
            (slot, schedule, np.sort(statistics.without_nans(measure(schedule.log)[schedule.rows])))
            for slot, schedule in enumerate(schedules)
        ]
        samples = [entry for entry in samples if len(entry[2])]
        longest = max((float(times[-1]) for _, _, times in samples), default=0.0)
        medians = [float(np.median(times[times > 0])) for _, _, times in samples if times[-1] > 0]
        x_end = longest * 1.02 or 1
        x = Axis(name, Unit.DURATION, log=longest > _LOG_SCALE_RATIO * max(medians, default=longest), extent=(0, x_end))
        x = x._replace(is_named_on_screen=True)
        curves = [
            (
                schedule.policy.label,
                slot,
                np.r_[min(0, times[0]), times, x_end],
                np.r_[0 : len(times) + 1, len(times)] / len(times),
            )
            for slot, schedule, times in samples
        ]
        note = "" if curves else f"No job has {event}"
        charts[title] = partial(_step_figure, title, x, Axis("Fraction of jobs"), curves, note)
    return charts


def _job_by_job(schedules: Sequence[Schedule]) -> Charts:
    """Returns a bar chart only if the same few jobs ran under several policies."""
    if not 1 < len(schedules) <= 8 or any(len(schedule.rows) > _MAX_COMPARED_JOBS for schedule in schedules):
        return {}
    names = {
        identity: _name(schedule, index)
        for schedule in schedules
        for index, identity in enumerate(schedule.identities.tolist())
    }
    if len(names) > 1.5 * max(len(schedule.rows) for schedule in schedules):
        return {}
    values = np.full((len(names), len(schedules)), np.nan)
    rows = {identity: row for row, identity in enumerate(names)}
    for column, schedule in enumerate(schedules):
        values[[rows[identity] for identity in schedule.identities.tolist()], column] = statistics.jct(schedule.log)[
            schedule.rows
        ]
    series = tuple((schedule.policy.label, slot) for slot, schedule in enumerate(schedules))
    labels = list(names.values())
    layer = BarLayer(labels, series, values, brief_duration, list(map(job_key, names)))

    def make(view: ChartView) -> Pausable[Figure]:
        yield
        axes = Axis("JCT", Unit.DURATION), layer.axis("Job", labels.__getitem__)
        return Figure("JCT of each job", *axes, (layer,), has_legend=True, picker=layer, swatches=series)

    return {"JCT of each job": make}
