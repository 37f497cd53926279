"""Display options of the job panels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from typing import Self

from tbdesk.model.charts import check_weight
from tbdesk.workspace.options import Rename


class Colouring(StrEnum):
    """The usual colourings. The key of any other column is one too."""

    JOB = "job"
    USER = "user"
    STATE = "state"
    MODEL = "model"


class JobField(StrEnum):
    """The first columns of the job table, which are also its sort keys. The log's other columns follow them."""

    JOB = "job"
    QUEUING = "queuing"
    JCT = "jct"
    STATE = "state"
    SUBMIT = "submit"
    START = "start"
    END = "end"
    GPUS = "gpus"
    USER = "user"
    MODEL = "model"
    NAME = "name"


class Period(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


class Measure(StrEnum):
    """What is multiplied by the hours that a job ran."""

    GPUS = "gpu"
    CPUS = "cpu"
    JOBS = "job"


MAX_CAPACITY = 100_000_000


def as_date(value: str | date | None) -> date | None:
    """Drops any time of day. Raises ValueError."""
    if isinstance(value, str):
        return date.fromisoformat(value)
    return None if value is None else date(value.year, value.month, value.day)


@dataclass(frozen=True)
class JobOptions:
    filter: str = ""
    colouring: str = Colouring.JOB
    order: str | None = None
    """None sorts Salus jobs by their No, and other jobs by submit time."""
    descending: bool = False
    baseline: str | None = None
    """A policy's key. None means FIFO if there is such a policy, and otherwise the first policy."""
    ticked: Mapping[str, bool] = field(default_factory=dict)
    """The policies that the user has shown or hidden, by key."""
    cumulative: bool = False
    smoothing: float = 0
    gpu_smoothing: float | None = None
    """Of the readings of nvidia-smi logs: a weight, 0 for none, or None for automatic."""
    shows_dates: bool | None = None
    """None shows dates only if a range of dates is set."""
    since: date | None = None
    until: date | None = None
    """The last day that is included."""
    gpu_capacity: float | None = None
    cpu_capacity: float | None = None
    shows_usage: bool = False
    usage_of: str | None = None
    """A policy's key. None means the first policy."""
    usage_by: str | None = None
    period: Period | None = None
    measure: Measure | None = None
    """None means the first measure that the jobs have used."""

    def __post_init__(self) -> None:
        check_weight(self.smoothing)
        check_weight(self.gpu_smoothing or 0)
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"the first date, {self.since}, is after the last date, {self.until}")
        for capacity in (self.gpu_capacity, self.cpu_capacity):
            if capacity is not None and not 0 < capacity <= MAX_CAPACITY:
                raise ValueError(f"a capacity must be above 0 and at most {MAX_CAPACITY:,}, not {capacity}")

    def with_keys(self, rename: Rename) -> Self:
        ticked = {new_key: is_ticked for key, is_ticked in self.ticked.items() for new_key in rename(key)}
        baseline, usage_of = (next(iter(rename(key or "")), None) for key in (self.baseline, self.usage_of))
        return replace(self, ticked=ticked, baseline=baseline, usage_of=usage_of)
