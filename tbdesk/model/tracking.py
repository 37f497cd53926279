"""What an experiment tracker, such as W&B or MLflow, has recorded about a run besides its points."""

from enum import StrEnum
from typing import NamedTuple


class RunState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    KILLED = "killed"


class TrackedRun(NamedTuple):
    tracker: str
    """The tracker's name, as its users write it."""
    id: str = ""
    name: str = ""
    """The name that the user knows. It replaces the last word of the run's name, but the run's key keeps that word."""
    state: RunState | None = None
    """None if the tracker records no state."""
    group: str = ""
    tags: tuple[str, ...] = ()
    project: str = ""
    """MLflow calls it an experiment."""
    parent: str = ""
    """The name of the run that this one is nested in."""
    start_time: float = 0.0
    """In seconds since 1970. It orders the launches of a resumed run."""
    is_below_project_id: bool = False
    """The word before the run's id in its key is the project's id. In the run's name, `project` replaces it."""
