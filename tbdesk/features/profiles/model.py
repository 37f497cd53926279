"""A MindData profile: how an input pipeline behaved, for each device."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class ProfileFile(Enum):
    """The files of one device. Each value is the start of the file's name."""

    DEVICE_QUEUE = "device_queue_profiling"
    ITERATOR = "dataset_iterator_profiling"
    PIPELINE = "pipeline_profiling"
    CPU = "minddata_cpu_utilization"

    def file_name(self, device: int) -> str:
        return f"{self.value}_{device}.{'txt' if self in (ProfileFile.DEVICE_QUEUE, ProfileFile.ITERATOR) else 'json'}"


class Batches(NamedTuple):
    """Equally long columns, with NaN where a batch lacks a line. A column that no batch has is None."""

    numbers: NDArray[np.int64]
    stamps: NDArray[np.int64] | None
    """Milliseconds on the profiler's monotonic clock, at delivery."""
    pipeline_ms: NDArray[np.float64] | None
    push_ms: NDArray[np.float64] | None
    batch_ms: NDArray[np.float64] | None
    depth: NDArray[np.float64] | None
    capacity: NDArray[np.float64] | None


class Queue(NamedTuple):
    capacity: int
    sizes: NDArray[Any]
    throughput: NDArray[Any] | None
    """Items per millisecond; MindSpore 1.x only."""


class Op(NamedTuple):
    position: int
    """The op's index in the file's list, from 0."""
    id: int | None
    type: str | None
    workers: int | None
    inputs: tuple[int, ...]
    """The positions of the ops that feed this op. Ops form trees: no op has two consumers, and there is no cycle."""
    queue: Queue | None
    """None for the op that sends batches to the device, and for an op that runs in its consumer's thread."""

    @property
    def name(self) -> str:
        return (self.type or "Op").removesuffix("Op") or "Op"

    @property
    def label(self) -> str:
        return f"Entry {self.position + 1}" if self.id is None else f"{self.name} (id {self.id})"

    @property
    def code(self) -> str:
        """The op's name in profilerparser's format."""
        return f"Op(position={self.position + 1})" if self.id is None else f"{self.name}(id={self.id})"


class Pipeline(NamedTuple):
    interval_ms: float | None
    ops: tuple[Op, ...]

    @property
    def is_labelled(self) -> bool:
        """False if the writer merged its series into an older file, after which no label can be trusted."""
        return all(op.id is not None for op in self.ops)

    @property
    def samples(self) -> int:
        return max((len(op.queue.sizes) for op in self.ops if op.queue), default=0)


class Sampled(NamedTuple):
    """A series with one value for each time stamp, starting at `first`."""

    first: int
    """The index of the time stamp of the first value."""
    values: NDArray[Any]


class Usage(NamedTuple):
    """CPU use, in percent of one core."""

    user: Sampled
    system: Sampled


class Cpu(NamedTuple):
    interval_ms: float | None
    cores: int | None
    stamps: NDArray[Any]
    host: Mapping[str, Sampled]
    """`user`, `system`, `io_wait` and `idle`, in percent of the whole host."""
    process: Usage | None
    ops: Mapping[int, Usage]
    """The key is the op id, or -1 for the threads that belong to no op."""
    memory: Mapping[str, Sampled]
    """`rss`, `pss`, `vss`, `host_used`, `host_available` and `host_total`, in MiB."""


class Device:
    """One device's batches, pipeline and CPU readings. Any of the three may be missing."""

    def __init__(
        self,
        number: int,
        files: Mapping[ProfileFile, str],
        parts: Mapping[ProfileFile, Any],
        errors: Mapping[ProfileFile, str],
    ):
        self.id = number
        self.files = files
        """The names of the files that exist, whether or not they are readable."""
        self.errors = errors
        """The reason why each unusable file has no data."""
        self.batches: Batches | None = parts.get(ProfileFile.DEVICE_QUEUE) or parts.get(ProfileFile.ITERATOR)
        self.pipeline: Pipeline | None = parts.get(ProfileFile.PIPELINE)
        self.cpu: Cpu | None = parts.get(ProfileFile.CPU)
        has_sender = any(op.name in ("DeviceQueue", "DataQueue") for op in (self.pipeline.ops if self.pipeline else ()))
        self.has_device_queue = ProfileFile.DEVICE_QUEUE in parts or (has_sender and ProfileFile.ITERATOR not in parts)
        """The batches go to an accelerator, not to a Python iterator."""

    def missing_data_message(self, *roles: ProfileFile) -> str:
        """Returns a sentence that explains why none of these files provided data."""
        for role in roles:
            if role in self.files:
                return f"{self.files[role]} {self.errors.get(role, 'is being read')}."
        return f"This folder has no {' or '.join(role.file_name(self.id) for role in roles)}."


class Profile:
    def __init__(self, key: str, name: str, label: str, devices: Sequence[Device]) -> None:
        self.key, self.name, self.label = key, name, label
        self.devices = tuple(devices)
        self.holds_data = any(device.batches or device.pipeline or device.cpu for device in devices)

    def default_device(self) -> Device:
        """Returns device 1 if it exists, and otherwise the device with the lowest id, as profilerparser does."""
        return next((device for device in self.devices if device.id == 1), self.devices[0])
