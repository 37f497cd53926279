"""Display options of the job panels."""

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
    """The columns of the job table, which are also its sort keys."""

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

    def __post_init__(self) -> None:
        check_weight(self.smoothing)
        check_weight(self.gpu_smoothing or 0)

    def with_keys(self, rename: Rename) -> Self:
        ticked = {new_key: is_ticked for key, is_ticked in self.ticked.items() for new_key in rename(key)}
        baselines = rename(self.baseline or "")
        return replace(self, ticked=ticked, baseline=baselines[0] if baselines else None)
