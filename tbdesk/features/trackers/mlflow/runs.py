"""What a run means in both of MLflow's stores."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.images import FoundImage
from tbdesk.features.trackers.media import ImageFile
from tbdesk.formats.configs.flattening import flattened
from tbdesk.model.problem import Problem
from tbdesk.model.run import HParams
from tbdesk.model.text import encodable
from tbdesk.model.tracking import RunState, TrackedRun

FORMAT = "mlflow"
PARENT_TAG = "mlflow.parentRunId"
NAME_TAG = "mlflow.runName"
_SILENT_SECONDS = 1800
_STATES = {
    **dict.fromkeys(("1", "RUNNING"), RunState.RUNNING),
    **dict.fromkeys(("3", "FINISHED"), RunState.FINISHED),
    **dict.fromkeys(("4", "FAILED"), RunState.FAILED),
    **dict.fromkeys(("5", "KILLED"), RunState.KILLED),
}
_WORDS = {"True": True, "False": False, "true": True, "false": False, "None": None}
_WHOLE = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(
    r"[-+]?(?:(?:[0-9]{1,30}\.[0-9]{0,40}|\.[0-9]{1,40}|[0-9](?=[eE]))(?:[eE][-+]?[0-9]{1,3})?|inf)|nan"
)
_STEPPED_IMAGE = re.compile(r"images/([^/]+?)([+%])step\2(-?[0-9]{1,18})\2timestamp\2([0-9]{1,18})\2[^/]*")


class RunRecord(NamedTuple):
    """A run's meta.yaml, or its row in the table of runs."""

    id: str
    name: str = ""
    experiment_id: str = ""
    status: str = ""
    start_time: float = 0.0
    is_deleted: bool = False
    artifact_uri: str = ""

    @property
    def state(self) -> RunState | None:
        return _STATES.get(self.status.upper())


class Experiment(NamedTuple):
    name: str = ""
    is_deleted: bool = False


def seconds_of(milliseconds: Any) -> float:
    """Returns 0 for anything but a time."""
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(milliseconds)):
            return number / 1000
    return 0.0


def typed(text: str) -> Any:
    """MLflow stores each parameter as text. Text such as `007` or `12e45`, which may be an id, stays text."""
    word = text.strip()
    if _WHOLE.fullmatch(word):
        return int(word)
    if _DECIMAL.fullmatch(word):
        return float(word)
    return _WORDS.get(word, text)


def hparams_of(params: Mapping[str, str], messages: list[str]) -> HParams:
    return flattened({key: typed(text) for key, text in params.items()}, "", messages)


def tracked_run(record: RunRecord, tags: Mapping[str, str], experiment: Experiment, parent: str) -> TrackedRun:
    """Nested runs form a group, which is named after their parent."""
    own_tags = [(key, value) for key, value in sorted(tags.items()) if not key.startswith("mlflow.")]
    return TrackedRun(
        "MLflow",
        record.id,
        record.name or tags.get(NAME_TAG) or record.id,
        record.state,
        group=parent,
        tags=tuple(f"{key}={value}" if value else key for key, value in own_tags),
        project=experiment.name,
        parent=parent,
        start_time=record.start_time,
        is_below_project_id=True,
    )


def report_state(path: str, run: TrackedRun, last_time: float, results: ReadResults) -> None:
    """A run that a signal ended is marked as running for ever, so only its silence shows it."""
    if run.state is RunState.KILLED:
        results.problems.append(Problem(path, f"the run “{run.name}” was killed; all that it logged is shown"))
    elif run.state is RunState.RUNNING and time.time() - max(run.start_time, last_time) < _SILENT_SECONDS:
        results.needs_another_look = True
    elif run.state is RunState.RUNNING:
        cause = "is marked as running, but has logged nothing for 30 minutes, so it was probably killed"
        results.problems.append(Problem(path, f"the run “{run.name}” {cause}; all that it logged is shown"))


def artifact_images(folder: str, prefix: str, paths: Iterable[str]) -> Iterator[FoundImage]:
    """`prefix` leads from `folder` to a run's artifacts, and `paths` from there to images."""
    for path in paths:
        file = ImageFile(folder, prefix + path)
        if not (match := _STEPPED_IMAGE.fullmatch(path)):
            yield FoundImage(encodable(path), 0, math.nan, file)
        elif not path.endswith("compressed.webp"):
            tag = encodable(re.sub("[~#]", "/", match[1]))
            yield FoundImage(tag, int(match[3]), seconds_of(match[4]), file)
