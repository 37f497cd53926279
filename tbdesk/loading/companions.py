"""Which tables of metrics and files of hyperparameters are worth reading, and whose they are."""

import os
from collections import defaultdict
from collections.abc import Iterator

from tbdesk.formats.configs.format import BESIDE_A_RUN, HYDRA_FILE, HYDRA_FOLDER, IN_A_CHECKPOINT, ConfigReader
from tbdesk.formats.events.format import EventsReader
from tbdesk.formats.events.projector import ProjectorReader
from tbdesk.formats.interface import Reader
from tbdesk.formats.metrics.format import TRAINER_STATE, MetricsReader
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.clutter import CHECKPOINT
from tbdesk.loading.found import FoundFile
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Unreachable

_COMPANIONS = (MetricsReader, ConfigReader, ProjectorReader)
_HYDRA_LEVELS = 4
_CLEARLY_LATER = 60 * 10**9


def above(folder: str) -> Iterator[str]:
    """It, and each folder above it."""
    yield folder
    while folder:
        yield (folder := folder.rpartition("/")[0])


def worth_reading(files: dict[str, FoundFile]) -> dict[str, FoundFile]:
    """Files in a checkpoint or in `.hydra` get the folder above as theirs."""
    kept = {path: found for path, found in files.items() if not isinstance(found.reader, _COMPANIONS)}
    if len(kept) == len(files):
        return kept
    runs = {found.folder for found in kept.values() if isinstance(found.reader, EventsReader)}
    trainers = {parent.rpartition("/")[0] for run in runs for parent in above(run) if f"/{parent}".endswith("/runs")}
    states: defaultdict[str, dict[str, FoundFile]] = defaultdict(dict)
    for path, found in files.items():
        if found.name == TRAINER_STATE and isinstance(found.reader, MetricsReader):
            parent, _, name = found.folder.rpartition("/")
            states[parent if CHECKPOINT.fullmatch(name) else found.folder][path] = found
        elif isinstance(found.reader, MetricsReader) or (
            isinstance(found.reader, ProjectorReader) and found.folder in runs
        ):
            kept[path] = found
    homes: dict[str, str] = {}
    for folder in states.keys() - runs - trainers:
        path, saved = _newest(folder, states[folder])
        kept[path] = files[path]._replace(folder=folder)
        homes |= {saved: folder, folder: folder}
    runs |= {found.folder for found in kept.values() if found.reader.kind is RUNS}
    parents, ancestors = {run.rpartition("/")[0] for run in runs}, {one for run in runs for one in above(run)}
    for path, found in files.items():
        if not isinstance(found.reader, ConfigReader):
            continue
        parent, _, name = found.folder.rpartition("/")
        if found.name in BESIDE_A_RUN and (found.folder in runs or found.folder in parents):
            kept[path] = found
        elif found.name in IN_A_CHECKPOINT and found.folder in homes:
            kept[path] = found._replace(folder=homes[found.folder])
        elif (name, found.name) == (HYDRA_FOLDER, HYDRA_FILE) and parent in ancestors:
            kept[path] = found._replace(folder=parent)
    return kept


def _newest(folder: str, states: dict[str, FoundFile]) -> tuple[str, str]:
    """The state to read, and the latest checkpoint's folder. Copying spoils times, so numbers decide where they can."""

    def rank(path: str) -> tuple[bool, int]:
        number = CHECKPOINT.fullmatch(states[path].folder.rpartition("/")[2]) if states[path].folder != folder else None
        return states[path].status.size > 0, int(number[1]) if number else -1

    saved = max(states, key=rank)
    final = next((path for path, found in states.items() if found.folder == folder and found.status.size), saved)
    was_resumed = states[saved].status.modified_ns > states[final].status.modified_ns + _CLEARLY_LATER
    return saved if was_resumed else final, states[saved].folder


def configs_around(path: str, is_file: bool, reader: Reader) -> dict[str, FoundFile]:
    """For what was opened: those beside a file, and the nearest of Hydra's above it."""
    folder, found = locations.parent(path), {}
    names = BESIDE_A_RUN | (IN_A_CHECKPOINT if os.path.basename(path) == TRAINER_STATE else set())
    places = [(os.path.join(folder, name), "", name) for name in names if is_file]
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
    return {place: one for place, one in found.items() if one.status.is_file}
