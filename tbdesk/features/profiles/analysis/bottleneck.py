"""Finds the bottleneck of an input pipeline. docs/profiles.md states the rule.

Queues are full upstream of a slow op, and empty from its output onwards.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.features.profiles.analysis.pipeline import Activity, activities, mean_within, quick_mean, roots
from tbdesk.features.profiles.analysis.timeline import MIN_SAMPLES, DeviceTimeline
from tbdesk.features.profiles.model import Device, Op, Profile, ProfileFile
from tbdesk.model.caching import cached_per_object

# How full a queue is on average, from 0 to 1.
_EMPTY_FILL = 0.05
_LOW_FILL = 0.25
_HALF_FILL = 0.5
_HIGH_FILL = 0.6
_VERY_HIGH_FILL = 0.9

_MAX_BALANCED_WAIT = 0.2
_ENOUGH_SAMPLES = 20
_MIN_BATCHES = 10

# In percent: of one core for a worker, and of all cores for the host.
_MIN_COMPUTING_LOAD = 60
_MAX_WAITING_LOAD = 15
_MIN_HOST_IDLE = 15


class PipelineVerdict(NamedTuple):
    headline: str
    evidence: str
    op: Op | None = None
    blames_consumer: bool = False

    @property
    def code(self) -> str:
        if self.op:
            return self.op.code
        return "consumer" if self.blames_consumer else "none"

    @property
    def sentence(self) -> str:
        return f"{self.headline}: {self.evidence}"


class _Candidate(NamedTuple):
    """An op that may be the bottleneck."""

    activity: Activity
    input_fill: float | None
    """How full the op's emptiest input queue is. None for a source op."""

    @property
    def is_convincing(self) -> bool:
        fill = self.activity.fill or 0
        if self.input_fill is None:
            return fill < _EMPTY_FILL
        return fill < _LOW_FILL and self.input_fill >= (_HIGH_FILL if fill < _EMPTY_FILL else _VERY_HIGH_FILL)


class Diagnosis:
    """The analysis of one device: its timeline, the activity of its ops, and the verdict."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.timeline = DeviceTimeline(device)
        self.activities = activities(device, self.timeline.active_samples)
        self._by_position = {activity.op.position: activity for activity in self.activities}
        self.verdict = self._find_verdict()

    def _find_verdict(self) -> PipelineVerdict:
        pipeline = self.device.pipeline
        batch_fill = self._batch_queue_fill()
        samples = min(pipeline.samples, self.timeline.active_samples.stop) if pipeline else 0
        last = self._last_queues() if samples >= MIN_SAMPLES else []
        last_fill = min((activity.fill or 0 for activity in last), default=None)
        highest_fill = max(last_fill or 0, batch_fill or 0)
        if highest_fill > _HALF_FILL:
            consumer = "device" if self.device.has_device_queue else "training loop"
            fullness = _fullness(highest_fill)
            evidence = f"the last queue is {fullness}, so batches are ready in time. A faster pipeline would not help."
            return PipelineVerdict(
                f"The {consumer} is the bottleneck, not the pipeline", evidence, blames_consumer=True
            )
        if not pipeline:
            prefix = "" if batch_fill is None else f"the last queue is {_fullness(batch_fill)}, but "
            reason = self.device.missing_data_message(ProfileFile.PIPELINE)
            evidence = f"{prefix}there is no data on the queues between the ops. {reason}"
            return PipelineVerdict("The bottleneck is unknown", evidence)
        candidates = [candidate for activity in last for candidate in self._candidates(activity)]
        # A branch that finished early has empty queues too, so a full input is the better evidence.
        convincing = [candidate for candidate in candidates if candidate.is_convincing]
        best = max(
            convincing, key=lambda candidate: (candidate.input_fill or 0, -(candidate.activity.fill or 0)), default=None
        )
        is_clear = best is not None and (best.input_fill or 0) - (best.activity.fill or 0) >= 0.75
        if samples < MIN_SAMPLES or (samples < _ENOUGH_SAMPLES and not is_clear):
            times = "once" if samples == 1 else f"{samples} times"
            return PipelineVerdict(
                "The profile is too short to judge", f"the queues were sampled only {times}. Profile a longer run."
            )
        waited = self._waiting_fraction()
        if waited is not None and waited < _MAX_BALANCED_WAIT:
            evidence = f"training waits for data only {waited:.0%} of the time, so a faster pipeline would gain little."
            return PipelineVerdict("The run is balanced", evidence)
        if best:
            verdict = self._op_verdict(best)
            if waited is None:
                caveat = "There are no batch times, so it is unknown how long training waits for this op."
                return verdict._replace(evidence=f"{verdict.evidence} {caveat}")
            return verdict
        if last_fill is not None and last_fill < _LOW_FILL:
            evidence = (
                f"the last queue is {_fullness(last_fill)}, so training waits for data, "
                "but no single op is clearly the cause."
            )
            return PipelineVerdict(
                "The pipeline is slow as a whole",
                f"{evidence} Try more workers on several ops if the host has idle cores.",
            )
        evidence = f"the last queue is {_fullness(last_fill or 0)}, so neither training nor the pipeline waits much."
        return PipelineVerdict("The run is balanced", evidence)

    def _waiting_fraction(self) -> float | None:
        """Returns the fraction of the time that the consumer waited for data."""
        batches, times = self.device.batches, self.timeline.batches
        if not batches or batches.pipeline_ms is None or times is None or not self.timeline.has_throughput:
            return None
        # The first batch includes start-up.
        return (quick_mean(batches.pipeline_ms[1:]) or 0) / 1000 * (len(times) - 1) / float(times[-1] - times[0])

    def _batch_queue_fill(self) -> float | None:
        """Returns how full the last queue was on average, according to the batch file."""
        batches = self.device.batches
        if not batches or batches.depth is None or batches.capacity is None or len(batches.depth) < _MIN_BATCHES:
            return None
        capacity = quick_mean(batches.capacity)
        return (quick_mean(batches.depth) or 0) / capacity if capacity else None

    def _last_queues(self) -> list[Activity]:
        pipeline = self.device.pipeline
        if pipeline and pipeline.is_labelled:
            return self._queues_of([root.position for root in roots(pipeline)])
        return [activity for activity in self.activities if activity.fill is not None][-1:]

    def _queues_of(self, positions: Sequence[int]) -> list[Activity]:
        """Returns the ops at `positions`. An op that has no queue is replaced by its inputs."""
        with_queues = []
        for position in positions:
            activity = self._by_position[position]
            with_queues += [activity] if activity.fill is not None else self._queues_of(activity.op.inputs)
        return with_queues

    def _inputs(self, activity: Activity) -> list[Activity]:
        if self.device.pipeline and self.device.pipeline.is_labelled:
            return self._queues_of(activity.op.inputs)
        return [other for other in self.activities[: activity.op.position] if other.fill is not None][-1:]

    def _candidates(self, activity: Activity) -> list[_Candidate]:
        """Follows nearly empty input queues upstream, and returns the ops at which they end."""
        inputs = self._inputs(activity)
        if nearly_empty := [upstream for upstream in inputs if (upstream.fill or 0) < _LOW_FILL]:
            return [candidate for upstream in nearly_empty for candidate in self._candidates(upstream)]
        return [_Candidate(activity, min((upstream.fill or 0 for upstream in inputs), default=None))]

    def _op_verdict(self, candidate: _Candidate) -> PipelineVerdict:
        activity = candidate.activity
        output = _fullness(activity.fill or 0)
        if candidate.input_fill is None:
            queues = f"it is a data source and its output queue is {output}"
        else:
            queues = f"its input queue is {_fullness(candidate.input_fill)} but its output queue is {output}"
        op = activity.op
        name = op.label if op.id is not None else f"{op.label} of the pipeline file (an unnamed op)"
        return PipelineVerdict(f"{name} is the bottleneck", f"{queues}. {self._cpu_explanation(activity)}", op)

    def _cpu_explanation(self, activity: Activity) -> str:
        if (load := activity.load) is None:
            return "Its CPU use was not recorded. Try more workers."
        workers = activity.op.workers or 1
        uses = "Its only worker uses" if workers == 1 else f"Each of its {workers} workers uses"
        share = f"{load:.0f}% of a core"
        host = self.device.cpu.host if self.device.cpu else {}
        idle = mean_within(host["idle"], self.timeline.active_samples) if "idle" in host else None
        if load < _MAX_WAITING_LOAD:
            advice = "Look for slow storage, a lock, a sleep or a subprocess. More workers may also help."
            return f"{uses} just {share}, so the op is mostly waiting, not computing. {advice}"
        if idle is not None and idle < _MIN_HOST_IDLE:
            advice = "Reduce its CPU work or free some cores, then try more workers."
            return f"{uses} {share} and the host is {100 - idle:.0f}% busy, so the op is limited by the CPU. {advice}"
        if load < _MIN_COMPUTING_LOAD:
            return f"{uses} {share}, so the op is partly computing and partly waiting. Try more workers."
        return f"{uses} {share}, so the op is limited by the CPU. Try more workers."


@cached_per_object
def diagnoses(profile: Profile) -> dict[int, Diagnosis]:
    """Returns the diagnoses by device id. They are computed once for each version of a profile."""
    return {device.id: Diagnosis(device) for device in profile.devices}


def peers(profiles: Sequence[Profile], profile: Profile) -> list[tuple[Profile, Device]]:
    """Returns the devices to compare with a device of `profile`.

    If no device id repeats, `profiles` are the ranks of one run, and all their devices are returned. Otherwise only
    the devices of `profile` are.
    """
    all_devices = [(owner, device) for owner in profiles for device in owner.devices]
    are_ranks = len({device.id for _, device in all_devices}) == len(all_devices)
    chosen = all_devices if are_ranks else [(owner, device) for owner, device in all_devices if owner is profile]
    return sorted(chosen, key=lambda pair: pair[1].id)


def _fullness(fill: float) -> str:
    return "empty" if fill < 0.005 else f"{fill:.0%} full"
