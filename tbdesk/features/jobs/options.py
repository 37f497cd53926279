"""How jobs, their throughput and their memory are to be shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from tbdesk.model.charts import check_weight
from tbdesk.workspace.options import Rename


class Colouring(StrEnum):
    JOB = "job"
    USER = "user"
    STATE = "state"
    MODEL = "model"


class JobField(StrEnum):
    """What jobs are listed with, and can be sorted by."""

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


@dataclass(frozen=True)
class JobOptions:
    filter: str = ""
    colouring: Colouring = Colouring.JOB
    order: JobField | None = None
    """None is by No for Salus, and otherwise by submission."""
    descending: bool = False
    baseline: str | None = None
    """A policy's key. None is FIFO if there is one, and else the first."""
    ticked: Mapping[str, bool] = field(default_factory=dict)
    """The policies that the user has shown or hidden, by key."""
    cumulative: bool = False
    smoothing: float = 0

    def __post_init__(self) -> None:
        check_weight(self.smoothing)

    def with_keys(self, rename: Rename) -> Self:
        ticked = {new_key: is_ticked for key, is_ticked in self.ticked.items() for new_key in rename(key)}
        baselines = rename(self.baseline or "")
        return replace(self, ticked=ticked, baseline=baselines[0] if baselines else None)
