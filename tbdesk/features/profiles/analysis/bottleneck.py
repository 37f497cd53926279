"""Names what holds an input pipeline back. docs/profiles.md states the rule.

Queues are full upstream of a slow op, and empty from its output onwards.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tbdesk.features.profiles.analysis.pipeline import Activity, activities, mean_within, quick_mean, roots
from tbdesk.features.profiles.analysis.timeline import FEWEST_SAMPLES, DeviceTimeline
from tbdesk.features.profiles.model import Device, Op, Profile, ProfileFile

_BACKED_UP, _FULL, _BRIMMING, _SHORT, _EMPTY = 0.5, 0.6, 0.9, 0.25, 0.05
_LITTLE_WAITING = 0.2
_ENOUGH_SAMPLES, _FEWEST_BATCHES = 20, 10
_COMPUTING, _WAITING, _HOST_SATURATED = 60, 15, 15


class PipelineVerdict(NamedTuple):
    headline: str
    evidence: str
    op: Op | None = None
    blames_consumer: bool = False

    @property
    def code(self) -> str:
        return self.op.code if self.op else "consumer" if self.blames_consumer else "none"

    @property
    def sentence(self) -> str:
        return f"{self.headline}: {self.evidence}"


class _Suspect(NamedTuple):
    activity: Activity
    input_fill: float | None
    """Of its emptiest input; None for a reader."""

    @property
    def is_convincing(self) -> bool:
        fill = self.activity.fill or 0
        if self.input_fill is None:
            return fill < _EMPTY
        return fill < _SHORT and self.input_fill >= (_FULL if fill < _EMPTY else _BRIMMING)


class Diagnosis:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.timeline = DeviceTimeline(device)
        self.activities = activities(device, self.timeline.working)
        self._by_position = {activity.op.position: activity for activity in self.activities}
        self.verdict = self._judge()

    def _judge(self) -> PipelineVerdict:
        pipeline, depth = self.device.pipeline, self._depth_share()
        samples = min(pipeline.samples, self.timeline.working.stop) if pipeline else 0
        last = self._last_queues() if samples >= FEWEST_SAMPLES else []
        last_fill = min((activity.fill or 0 for activity in last), default=None)
        if (waiting := max(last_fill or 0, depth or 0)) > _BACKED_UP:
            consumer = "device" if self.device.has_device_queue else "training loop"
            evidence = (
                f"the last queue is {_fullness(waiting)}, so batches wait for it. A faster pipeline would not help."
            )
            return PipelineVerdict(
                f"The {consumer} is the bottleneck, not the pipeline", evidence, blames_consumer=True
            )
        if not pipeline:
            seen = "" if depth is None else f"the last queue is {_fullness(depth)}, but "
            return PipelineVerdict(
                "No op can be named", f"{seen}the ops' own queues are unknown. {self.device.lack(ProfileFile.PIPELINE)}"
            )
        suspects = [suspect for activity in last for suspect in self._suspects(activity)]
        # A branch that finished early has empty queues too, so a full input is the better evidence.
        convincing = [suspect for suspect in suspects if suspect.is_convincing]
        best = max(convincing, key=lambda one: (one.input_fill or 0, -(one.activity.fill or 0)), default=None)
        is_sharp = best is not None and (best.input_fill or 0) - (best.activity.fill or 0) >= 0.75
        if samples < FEWEST_SAMPLES or (samples < _ENOUGH_SAMPLES and not is_sharp):
            times = "once" if samples == 1 else f"{samples} times"
            return PipelineVerdict("Too short to judge", f"the queues were sampled only {times}. Profile a longer run.")
        if (waited := self._share_waited()) is not None and waited < _LITTLE_WAITING:
            evidence = f"training waits for data only {waited:.0%} of the time, so a faster pipeline would gain little."
            return PipelineVerdict("The run is balanced", evidence)
        if best:
            verdict, caveat = self._accuse(best), " No batch times say how long training waits for it."
            return verdict._replace(evidence=verdict.evidence + caveat * (waited is None))
        if last_fill is not None and last_fill < _SHORT:
            evidence = (
                f"no one op stands out, though the last queue is {_fullness(last_fill)}, so training waits for data."
            )
            return PipelineVerdict(
                "The pipeline is slow as a whole",
                f"{evidence} Try more workers on several ops, if the host has cores to spare.",
            )
        return PipelineVerdict(
            "The run is balanced", f"the last queue is {_fullness(last_fill or 0)}, so neither side waits much."
        )

    def _share_waited(self) -> float | None:
        batches, times = self.device.batches, self.timeline.batches
        if not batches or batches.pipeline_ms is None or times is None or not self.timeline.has_throughput:
            return None
        # The first batch includes start-up.
        return (quick_mean(batches.pipeline_ms[1:]) or 0) / 1000 * (len(times) - 1) / float(times[-1] - times[0])

    def _depth_share(self) -> float | None:
        batches = self.device.batches
        if not batches or batches.depth is None or batches.capacity is None or len(batches.depth) < _FEWEST_BATCHES:
            return None
        capacity = quick_mean(batches.capacity)
        return (quick_mean(batches.depth) or 0) / capacity if capacity else None

    def _last_queues(self) -> list[Activity]:
        pipeline = self.device.pipeline
        if pipeline and pipeline.is_labelled:
            return self._queues_of([root.position for root in roots(pipeline)])
        return [activity for activity in self.activities if activity.fill is not None][-1:]

    def _queues_of(self, positions: list[int] | tuple[int, ...]) -> list[Activity]:
        """Looks through the ops that have no queue of their own."""
        own = [self._by_position[position] for position in positions]
        return [found for one in own for found in ([one] if one.fill is not None else self._queues_of(one.op.inputs))]

    def _inputs(self, activity: Activity) -> list[Activity]:
        if self.device.pipeline and self.device.pipeline.is_labelled:
            return self._queues_of(activity.op.inputs)
        return [one for one in self.activities[: activity.op.position] if one.fill is not None][-1:]

    def _suspects(self, activity: Activity) -> list[_Suspect]:
        """Go upstream for as long as an input is short; the ops at which that ends."""
        inputs = self._inputs(activity)
        if starved := [one for one in inputs if (one.fill or 0) < _SHORT]:
            return [suspect for one in starved for suspect in self._suspects(one)]
        return [_Suspect(activity, min((one.fill or 0 for one in inputs), default=None))]

    def _accuse(self, suspect: _Suspect) -> PipelineVerdict:
        activity, output = suspect.activity, _fullness(suspect.activity.fill or 0)
        if suspect.input_fill is None:
            queues = f"it is a source and its output queue is {output}"
        else:
            queues = f"its input queue is {_fullness(suspect.input_fill)} and its output {output}"
        op = activity.op
        name = op.label if op.id is not None else f"{op.label} of the pipeline file, which has lost its name,"
        return PipelineVerdict(f"{name} is the bottleneck", queues + self._cause(activity), op)

    def _cause(self, activity: Activity) -> str:
        if (load := activity.load) is None:
            return ". Its CPU use was not recorded; try more workers."
        workers = activity.op.workers or 1
        uses = "its one worker uses" if workers == 1 else f"each of its {workers} workers uses"
        share = f"{load:.0f}% of a core"
        host = self.device.cpu.host if self.device.cpu else {}
        idle = mean_within(host["idle"], self.timeline.working) if "idle" in host else None
        if load < _WAITING:
            advice = "Look for slow storage, a lock, a sleep or a subprocess; more workers can overlap the waits."
            return f", and {uses} only {share}, so it is waiting, not computing. {advice}"
        if idle is not None and idle < _HOST_SATURATED:
            advice = "Make it cheaper or free some cores, then try more workers."
            return f", and it is computing: {uses} {share} while the host is {100 - idle:.0f}% busy. {advice}"
        if load < _COMPUTING:
            return f", and {uses} {share}, so it partly computes and partly waits. Try more workers."
        return f", and it is computing: {uses} {share}. Try more workers."


_diagnoses: WeakKeyDictionary[Profile, dict[int, Diagnosis]] = WeakKeyDictionary()


def diagnoses(profile: Profile) -> dict[int, Diagnosis]:
    """By device id, worked out once for each version of a profile."""
    if (known := _diagnoses.get(profile)) is None:
        known = _diagnoses[profile] = {device.id: Diagnosis(device) for device in profile.devices}
    return known


def peers(profiles: Sequence[Profile], profile: Profile) -> list[tuple[Profile, Device]]:
    """The devices to compare with one of `profile`'s: its own, or those of all `profiles` if each is one rank's."""
    everyone = [(one, device) for one in profiles for device in one.devices]
    are_ranks = len({device.id for _, device in everyone}) == len(everyone)
    return sorted(
        ((one, device) for one, device in everyone if are_ranks or one is profile), key=lambda pair: pair[1].id
    )


def _fullness(fill: float) -> str:
    return "empty" if fill < 0.005 else f"{fill:.0%} full"
