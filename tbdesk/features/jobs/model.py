"""The contents of scheduler, iteration, memory and GPU logs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tbdesk.model.answers import OpenTable, TableHolder, TablePreview, UnreadFile
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock
from tbdesk.model.memory_snapshots import MemorySnapshot, MemorySnapshotHolder
from tbdesk.model.text import encodable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

T = TypeVar("T")
_BATCH_SIZE = 4096
_FIELDS_BY_JOB = (
    *("texts", "numbers", "submit", "start", "end", "gpus", "cpus", "time_limits"),
    *("user", "state", "model", "title"),
)


class NumberColumn(NamedTuple):
    values: Floats
    """NaN where unknown."""
    clock: Clock | None = None
    """Set if the numbers are times."""


class LogColumn(NamedTuple):
    """A column of a log that has no role, such as the partition."""

    title: str
    cells: CategoryColumn | NumberColumn


@dataclass(frozen=True, eq=False)
class JobLog:
    """Equally long columns, with jobs in order of first appearance. Times are seconds, and NaN where unknown."""

    path: str
    clock: Clock
    texts: NDArray[np.object_]
    """Each job's id, or None where the id is just its number."""
    numbers: Floats
    """Salus's No, or the id where that is a whole number."""
    submit: Floats
    start: Floats
    end: Floats
    gpus: Floats | None = None
    user: CategoryColumn | None = None
    state: CategoryColumn | None = None
    model: CategoryColumn | None = None
    title: CategoryColumn | None = None
    """The name that the user gave a job, in addition to its id."""
    is_salus: bool = False
    is_ideal: bool = False
    """The log has no start times, so each job is assumed to start when it is submitted."""
    note: str = ""
    """A warning that is shown on the charts, and also listed as a note."""
    preview: TablePreview | None = None
    details: tuple[str, ...] = ()
    """What else was assumed or left out. These are only listed as notes."""
    columns: Mapping[str, LogColumn] = field(default_factory=dict)
    """The keys are the names in lower case, without spaces and underscores."""
    cpus: Floats | None = None
    time_limits: Floats | None = None
    cpu_capacity: float | None = None
    """The size of the cluster, if the log states it."""
    utc_offset: int = 0
    """The seconds to add to a time to get the date and clock time that the log states."""

    def __len__(self) -> int:
        return len(self.submit)

    def only(self, rows: NDArray[np.intp]) -> JobLog:
        def narrowed(value: Any) -> Any:
            if isinstance(value, CategoryColumn):
                return value._replace(codes=value.codes[rows])
            if isinstance(value, NumberColumn):
                return value._replace(values=value.values[rows])
            return None if value is None else value[rows]

        columns = {key: LogColumn(title, narrowed(cells)) for key, (title, cells) in self.columns.items()}
        return replace(self, columns=columns, **{name: narrowed(getattr(self, name)) for name in _FIELDS_BY_JOB})

    def name(self, row: int) -> str:
        text = self.texts[row]
        return f"{self.numbers[row]:.0f}" if text is None else str(text)

    def names(self) -> Iterator[str]:
        for start in range(0, len(self), _BATCH_SIZE):
            part = slice(start, start + _BATCH_SIZE)
            pairs = zip(self.texts[part].tolist(), self.numbers[part].tolist(), strict=True)
            yield from (str(int(number)) if text is None else text for text, number in pairs)


@dataclass(frozen=True, eq=False)
class IterationLog:
    """One job's steps, in time order."""

    path: str
    job: str
    number: int | None
    batch_size: int | None
    steps: NDArray[np.int64]
    times: Floats | None
    durations: Floats | None
    speeds: Floats
    losses: Floats | None
    counts_words: bool
    """The speeds are in words per second, and the losses are perplexities."""
    is_running_mean: bool
    """Each speed is the mean so far."""

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def model(self) -> str:
        return self.job.partition(".")[0]

    @property
    def is_inference(self) -> bool:
        return self.model.partition("_")[0].endswith("eval")


@dataclass(frozen=True, eq=False)
class MemoryTrace:
    """Allocations and releases, in time order. Bytes are floats, which are exact far beyond any memory's size."""

    path: str
    seconds: Floats
    used: Floats
    odd_rows: NDArray[np.intp]
    odd_changes: Floats
    """An event's change is stored only where it may differ from the rise of `used`. That saves a third."""
    marks: Floats
    """The times of the iteration marks."""

    def __len__(self) -> int:
        return len(self.seconds)

    def changes(self) -> Floats:
        changes = self.used.copy()
        changes[1:] -= self.used[:-1]
        changes[self.odd_rows] = self.odd_changes
        return changes


@dataclass(frozen=True, eq=False)
class GpuLog:
    """A row for each GPU at each poll."""

    path: str
    clock: Clock
    times: Floats | None
    gpu: CategoryColumn
    readings: Mapping[str, Floats]
    """By nvidia-smi's names, in %, MiB, W and °C; NaN where missing."""
    note: str = ""
    """A warning that is shown on the charts, and also listed as a note."""
    preview: TablePreview | None = None
    details: tuple[str, ...] = ()
    """What else was assumed or left out. These are only listed as notes."""

    def __len__(self) -> int:
        return len(self.gpu.codes)


class SchedulerLog(NamedTuple):
    """Salus's `server.output`, which only names the policy."""

    path: str
    policy: str
    message: str = ""


Log = JobLog | IterationLog | MemoryTrace | MemorySnapshot | GpuLog


class JobFolder(TableHolder, MemorySnapshotHolder):
    """The job, iteration, memory and GPU logs of one folder."""

    def __init__(self, key: str, name: str, label: str, parts: Sequence[Log | SchedulerLog | UnreadFile]) -> None:
        self.key, self.name, self.label = key, name, label
        self.parts = tuple(parts)
        """The contents of each file."""
        self.holds_data = any(isinstance(part, Log) and len(part) for part in parts)

    def of(self, kind: type[T]) -> list[T]:
        return [part for part in self.parts if isinstance(part, kind)]

    def file_name(self, path: str, is_lone_file: bool) -> str:
        """Returns a file's path relative to what was opened."""
        if is_lone_file:
            return self.label
        name = encodable(os.path.basename(path))
        return name if self.name == "." else f"{self.name}/{name}"

    def tables(self, is_lone_file: bool) -> list[OpenTable]:
        tables = []
        for part in self.parts:
            if isinstance(part, JobLog | GpuLog | UnreadFile) and part.preview:
                needs_answer = isinstance(part, UnreadFile)
                has_rows = not isinstance(part, UnreadFile) and len(part) > 0
                tables.append(OpenTable(self.file_name(part.path, is_lone_file), part.preview, needs_answer, has_rows))
        return tables

    def memory_snapshots(self, is_lone_file: bool) -> list[tuple[str, MemorySnapshot]]:
        return [(self.file_name(part.path, is_lone_file), part) for part in self.of(MemorySnapshot)]

    def is_input(self, log: JobLog) -> bool:
        """Returns whether `log` is the workload that an experiment replayed, and therefore not a policy."""
        return log.is_ideal and (any(other.is_salus for other in self.of(JobLog)) or bool(self.of(IterationLog)))
