"""Reads the meta.yaml of runs and experiments."""

import os
import re
from functools import lru_cache

import yaml

from tbdesk.features.trackers.following.names import as_name
from tbdesk.features.trackers.following.text_files import read_small_text
from tbdesk.features.trackers.mlflow.reader import META_FILE
from tbdesk.features.trackers.mlflow.runs import Experiment, RunRecord, seconds_of
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.listing import Status

_MAX_DEPTH = 20
_MAX_EVENTS = 10_000


def top_fields(text: str) -> tuple[dict[str, str], str]:
    """Returns the plain values at the top level, and any error. They stay text, as a run may be named `1e-3`."""
    items: list[str] = []
    depth = 0
    error = ""
    try:
        for count, event in enumerate(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))):
            if depth == 1 and isinstance(event, yaml.ScalarEvent):
                items.append("" if event.value == "null" and not event.style else as_name(event.value))
            elif depth == 1 and isinstance(event, yaml.NodeEvent):
                items.append("")
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > _MAX_DEPTH or count > _MAX_EVENTS:
                error = "it is too long or nested too deeply"
                break
    except yaml.YAMLError as failure:
        mark = getattr(failure, "problem_mark", None)
        error = f"line {mark.line + 1:,} is not valid YAML" if mark else "it is not valid YAML"
    return dict(zip(items[::2], items[1::2], strict=False)), error


def run_record(fields: dict[str, str], folder: str) -> RunRecord:
    return RunRecord(
        fields.get("run_id") or fields.get("run_uuid") or as_name(os.path.basename(folder)),
        fields.get("run_name") or fields.get("name", ""),
        fields.get("experiment_id", ""),
        fields.get("status", ""),
        seconds_of(fields.get("start_time")),
        fields.get("lifecycle_stage") == "deleted",
    )


def experiment_above(run_folder: str) -> Experiment:
    folder = locations.parent(run_folder)
    fields = _fields_in(folder)
    is_in_trash = os.path.basename(locations.parent(folder)) == ".trash"
    return Experiment(fields.get("name", ""), is_in_trash or fields.get("lifecycle_stage") == "deleted")


def sibling_name(run_folder: str, run_id: str) -> str:
    """Returns the name of another run of the experiment, or else its id. The id comes from a log."""
    if not re.fullmatch("[0-9A-Za-z_-]{1,64}", run_id):
        return run_id
    fields = _fields_in(os.path.join(locations.parent(run_folder), run_id))
    return fields.get("run_name") or fields.get("name") or run_id


def _fields_in(folder: str) -> dict[str, str]:
    """Follows no link. A file that cannot be read has no fields."""
    path = os.path.join(folder, META_FILE)
    try:
        if any(locations.with_slashes(volumes.real_path(at)) != locations.with_slashes(at) for at in (folder, path)):
            return {}
        return _fields_of_file(path, volumes.status(path))
    except Unreachable:
        raise
    except OSError:
        return {}


@lru_cache(maxsize=256)
def _fields_of_file(path: str, status: Status) -> dict[str, str]:
    return top_fields(read_small_text(path, status))[0]
