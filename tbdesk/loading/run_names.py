"""Decides whether a text log is its folder's run, or a run of its own that is named after the file."""

import re
from collections import Counter, defaultdict

from tbdesk.formats.configs.format import ConfigReader
from tbdesk.formats.events.format import EventsReader
from tbdesk.formats.interface import Reader
from tbdesk.formats.metrics.format import RAY_RESULTS, TRAINER_STATE, MetricsReader, has_usual_name
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.clutter import WANDB_LAUNCH
from tbdesk.loading.found import FoundFile
from tbdesk.storage.compression import plain_name

_ERROR_SUFFIX = re.compile(r"\.(std|)err$")


def with_run_ids(files: dict[str, FoundFile]) -> dict[str, FoundFile]:
    """W&B makes a folder for each launch. The run is placed beside those folders, under its id."""
    placed = {}
    for path, found in files.items():
        if run_id := found.reader.run_id(found.name):
            parent, _, folder_name = found.folder.rpartition("/")
            if WANDB_LAUNCH.fullmatch(folder_name):
                found = found._replace(folder=parent, name=f"{folder_name}/{found.name}")
            placed[path] = found._replace(run_name=run_id)
    return files | placed if placed else files


def with_run_names(files: dict[str, FoundFile]) -> dict[str, FoundFile]:
    by_folder: defaultdict[str, dict[str, FoundFile]] = defaultdict(dict)
    for path, found in files.items():
        if found.reader.run_per_file:
            by_folder[found.folder][path] = found
    if not by_folder:
        return files
    event_folders = {found.folder for found in files.values() if isinstance(found.reader, EventsReader)}
    has_runs_below = any(
        found.folder and found.reader.kind is RUNS and not isinstance(found.reader, ConfigReader)
        for found in files.values()
    )
    named = dict(files)
    for folder, logs in by_folder.items():
        paths = _separate_runs(logs, folder in event_folders, is_above_other_runs=has_runs_below and not folder)
        separate = {path: logs[path] for path in paths}
        # Files such as log.1 and log.2 differ only in their suffix.
        counts = Counter(_stem(name) for name in {_output_name(found.name) for found in separate.values()})
        for path, found in separate.items():
            stem = _stem(found.name)
            named[path] = found._replace(run_name=stem if counts[stem] == 1 else _output_name(found.name))
    return named


def _separate_runs(logs: dict[str, FoundFile], has_events: bool, is_above_other_runs: bool) -> list[str]:
    """Returns the paths of the files of one folder that are runs of their own."""
    # Tables with the usual names have always been their folder's run, and a run's name never changes.
    usual_stems = {_stem(found.name) for found in logs.values() if has_usual_name(found.name)}
    others = {
        path: found
        for path, found in logs.items()
        if _stem(found.name) not in usual_stems and plain_name(found.name) not in (RAY_RESULTS, TRAINER_STATE)
    }
    by_reader: defaultdict[Reader, list[str]] = defaultdict(list)
    for path, found in others.items():
        by_reader[found.reader].append(path)
    several = []
    for reader, paths in by_reader.items():
        is_beside_a_table = isinstance(reader, MetricsReader) and bool(usual_stems) and not has_events
        if len({_output_name(logs[path].name) for path in paths}) > 1 or is_beside_a_table:
            several += paths
    if has_events or len(others) < len(logs):
        return several
    # With no run for the whole folder, a single file of another format belongs to none of the several.
    # The name of the opened folder would not tell a log from the runs below it.
    return list(others) if several or is_above_other_runs else []


def _output_name(name: str) -> str:
    """A job's output and its error output are one run. For `job.err`, this returns `job.out`."""
    return _ERROR_SUFFIX.sub(r".\1out", name)


def _stem(name: str) -> str:
    name = plain_name(name)
    return name.rpartition(".")[0] or name
