"""Decides which tables of metrics and files of hyperparameters to read, and which run each belongs to."""

import os
from collections import defaultdict
from collections.abc import Iterator

from tbdesk.formats.configs.format import (
    CHECKPOINT_CONFIG_NAMES,
    HYDRA_FILE,
    HYDRA_FOLDER,
    RUN_CONFIG_NAMES,
    ConfigReader,
)
from tbdesk.formats.events.format import EventsReader
from tbdesk.formats.interface import Reader
from tbdesk.formats.metrics.format import RAY_RESULTS, TRAINER_STATE, MetricsReader
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.clutter import CHECKPOINT
from tbdesk.loading.found import FoundFile
from tbdesk.model.problem import Note
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.locations import child

_COMPANIONS = (MetricsReader, ConfigReader)
_HYDRA_LEVELS = 4
_CLEARLY_LATER_NS = 60 * 10**9


def self_and_ancestors(folder: str) -> Iterator[str]:
    """Yields the folder, and then each folder above it."""
    yield folder
    while folder:
        folder = folder.rpartition("/")[0]
        yield folder


def worth_reading(files: dict[str, FoundFile], notes: list[Note]) -> dict[str, FoundFile]:
    """Drops the files that no run needs. Files in a checkpoint or in `.hydra` are assigned to the folder above.

    Adds to `notes` for a table that is dropped although no other file has all that it has.
    """
    kept = {path: found for path, found in files.items() if not isinstance(found.reader, _COMPANIONS)}
    if len(kept) == len(files):
        return kept
    runs = {found.folder for found in kept.values() if isinstance(found.reader, EventsReader)}
    trainer_launches: defaultdict[str, list[str]] = defaultdict(list)
    for run in runs:
        for parent in self_and_ancestors(run):
            if f"/{parent}".endswith("/runs"):
                trainer_launches[parent.rpartition("/")[0]].append(run)
    states: defaultdict[str, dict[str, FoundFile]] = defaultdict(dict)
    for path, found in files.items():
        if found.name == TRAINER_STATE and isinstance(found.reader, MetricsReader):
            parent, _, name = found.folder.rpartition("/")
            states[parent if CHECKPOINT.fullmatch(name) else found.folder][path] = found
        elif isinstance(found.reader, MetricsReader):
            kept[path] = found
    run_folders: dict[str, str] = {}
    for folder in states.keys() - runs - trainer_launches.keys():
        path, latest_checkpoint = _newest_state(folder, states[folder])
        kept[path] = files[path]._replace(folder=folder)
        run_folders[latest_checkpoint] = run_folders[folder] = folder
    for folder in states.keys() & (runs | trainer_launches.keys()):
        # The state spans all launches, so it can add its tags only if there was just one.
        launches = [folder] if folder in runs else trainer_launches[folder]
        path, _ = _newest_state(folder, states[folder])
        if len(launches) == 1:
            kept[path] = files[path]._replace(folder=launches[0])
        else:
            cause = f"it spans the {len(launches):,} launches whose event files are shown"
            notes.append(Note(path, f"it is left out, as {cause}; open it by itself to see it"))
    for path in _repeated_ray_tables(files):
        del kept[path]
    runs |= {found.folder for found in kept.values() if found.reader.kind is RUNS}
    parents = {run.rpartition("/")[0] for run in runs}
    ancestors = {folder for run in runs for folder in self_and_ancestors(run)}
    for path, found in files.items():
        if not isinstance(found.reader, ConfigReader):
            continue
        parent, _, name = found.folder.rpartition("/")
        if found.name in RUN_CONFIG_NAMES and (found.folder in runs or found.folder in parents):
            kept[path] = found
        elif found.name in CHECKPOINT_CONFIG_NAMES and found.folder in run_folders:
            kept[path] = found._replace(folder=run_folders[found.folder])
        elif (name, found.name) == (HYDRA_FOLDER, HYDRA_FILE) and parent in ancestors:
            kept[path] = found._replace(folder=parent)
    return kept


def _repeated_ray_tables(files: dict[str, FoundFile]) -> list[str]:
    """Ray's result.json has all that its progress.csv has, and also the metrics that were first reported later."""
    trials = {found.folder for found in files.values() if found.name == "params.json"}
    tables = {path: found for path, found in files.items() if isinstance(found.reader, MetricsReader)}
    sizes = {found.folder: found.status.size for found in tables.values() if found.name == RAY_RESULTS}
    return [
        path
        for path, found in tables.items()
        if found.name == "progress.csv" and found.folder in trials and found.status.size < sizes.get(found.folder, 0)
    ]


def _newest_state(folder: str, states: dict[str, FoundFile]) -> tuple[str, str]:
    """Returns the path of the state to read, and the latest checkpoint's folder.

    Copying changes the times of files, so checkpoint numbers decide wherever they can.
    """

    def rank(path: str) -> tuple[bool, int]:
        state = states[path]
        match = CHECKPOINT.fullmatch(state.folder.rpartition("/")[2]) if state.folder != folder else None
        return state.status.size > 0, int(match[1]) if match else -1

    latest = max(states, key=rank)
    final = next((path for path, found in states.items() if found.folder == folder and found.status.size), latest)
    was_resumed = states[latest].status.modified_ns > states[final].status.modified_ns + _CLEARLY_LATER_NS
    return latest if was_resumed else final, states[latest].folder


def configs_around(path: str, is_file: bool, reader: Reader) -> dict[str, FoundFile]:
    """Finds configs outside the opened path: those beside a lone file, and the nearest Hydra config above."""
    folder = locations.parent(path)
    found = {}
    names = RUN_CONFIG_NAMES | (CHECKPOINT_CONFIG_NAMES if os.path.basename(path) == TRAINER_STATE else set())
    places = [(child(folder, name), "", name) for name in names if is_file]
    for _ in range(_HYDRA_LEVELS):
        places.append((os.path.join(folder, HYDRA_FOLDER, HYDRA_FILE), HYDRA_FOLDER, HYDRA_FILE))
        folder = locations.parent(folder)
    for place, relative, name in places:
        try:
            found[place] = FoundFile(relative, name, reader, reader.claim_file(name), place, volumes.status(place))
        except Unreachable:
            raise
        except OSError:
            continue
        if relative:
            break
    return {place: file for place, file in found.items() if file.status.is_file}
