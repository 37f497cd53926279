"""What an experiment tracker, such as W&B or MLflow, has recorded about a run besides its points."""

from enum import StrEnum
from typing import NamedTuple

FACTS = ("state", "group", "tags", "project", "parent")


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

    def facts(self) -> dict[str, str]:
        """Returns what the run table, filters and groups can use, by the names in FACTS. Blanks are left out."""
        values = self.state or "", self.group, ", ".join(self.tags), self.project, self.parent
        return {name: str(value) for name, value in zip(FACTS, values, strict=True) if value}


class SyncedEvents(NamedTuple):
    """Says that a launch copied event files into a tracker's log. It is one of the run's extras."""

    log_path: str
    folders: tuple[str, ...]
    """The folders of the event files, as the writer's machine named them. They are compared, but never opened."""
    file_names: frozenset[str]
    """It is empty if the tracker did not record them."""
    tags: frozenset[str]
    """The tags that were copied. A tracker may put the name of the folder before a tag."""
    start_time: float
    last_time: float
