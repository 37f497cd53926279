"""Decides whether a text log is its folder's run, or a run of its own that is named after the file."""

from collections import defaultdict

from tbdesk.formats.events.format import EventsReader
from tbdesk.formats.interface import Reader
from tbdesk.loading.found import FoundFile
from tbdesk.storage.compression import plain_name

# These have always been their folder's run, and a run's name never changes. Ray writes result.json beside progress.csv.
_FOLDER_RUN_FILES = ("metrics.csv", "results.csv", "progress.csv", "result.json", "trainer_state.json")


def with_run_names(files: dict[str, FoundFile]) -> dict[str, FoundFile]:
    by_folder: defaultdict[str, dict[str, FoundFile]] = defaultdict(dict)
    for path, found in files.items():
        if found.reader.run_per_file:
            by_folder[found.folder][path] = found
    if not by_folder:
        return files
    event_folders = {found.folder for found in files.values() if isinstance(found.reader, EventsReader)}
    named = dict(files)
    for folder, logs in by_folder.items():
        for path in _separate_runs(logs, has_events=folder in event_folders):
            named[path] = logs[path]._replace(run_name=_stem(logs[path].name))
    return named


def _separate_runs(logs: dict[str, FoundFile], has_events: bool) -> list[str]:
    """Returns the paths of the files of one folder that are runs of their own."""
    others = {path: found for path, found in logs.items() if plain_name(found.name).lower() not in _FOLDER_RUN_FILES}
    by_reader: defaultdict[Reader, list[str]] = defaultdict(list)
    for path, found in others.items():
        by_reader[found.reader].append(path)
    several = [path for paths in by_reader.values() if len(paths) > 1 for path in paths]
    if has_events or len(others) < len(logs):
        return several
    # With no run for the whole folder, a single file of another format belongs to none of the several.
    return list(others) if several else []


def _stem(name: str) -> str:
    name = plain_name(name)
    return name.rpartition(".")[0] or name
