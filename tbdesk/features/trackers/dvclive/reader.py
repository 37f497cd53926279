"""How DVCLive's folders are recognised. They may have any name, and other logs may lie in them too."""

import os
from functools import partial
from typing import NamedTuple

from tbdesk.features.trackers.following.cursor import Follower, PausingCursor
from tbdesk.features.trackers.following.names import is_image
from tbdesk.formats.interface import Claim, Cursor, Folder, GetAnswers, Reader
from tbdesk.formats.metrics.format import TRAINER_STATE, has_usual_name
from tbdesk.formats.run_parts import RUNS
from tbdesk.model.text import encodable
from tbdesk.storage.errors import Unreachable

PARAMS_FILE, SUMMARY_FILE = "params.yaml", "metrics.json"
METRICS_FOLDER, IMAGES_FOLDER = "plots/metrics/", "plots/images/"
_MAX_FOLDERS_SEARCHED = 20
_HEAD_SIZE = 200


class DvcliveFolder(NamedTuple):
    path: str
    name: str
    """It is empty if the folder holds another log, whose run keeps its name."""


class DvcliveReader(Reader):
    kind = RUNS
    description = "DVCLive's folders"

    def claim(self, folder: Folder) -> list[Claim]:
        if "plots" not in folder.listing.folders or not _has_metrics(folder):
            return []
        files = folder.listing.files
        has_other_log = any("tfevents" in name or has_usual_name(name) or name == TRAINER_STATE for name in files)
        hint = DvcliveFolder(folder.path, "" if has_other_log else encodable(os.path.basename(folder.path)))
        return [Claim((PARAMS_FILE, SUMMARY_FILE), owns_subfolders=True, hint=hint)]

    def watches(self, path: str) -> bool:
        if path.endswith("/"):
            return path == "plots/" or path.startswith((METRICS_FOLDER, IMAGES_FOLDER))
        is_metric = path.startswith(METRICS_FOLDER) and path.endswith(".tsv")
        return (is_metric or (path.startswith(IMAGES_FOLDER) and is_image(path))) and "/._" not in path

    def shares(self, path: str) -> bool:
        return True

    def needs_from_archive(self, path: str) -> bool:
        return f"/{IMAGES_FOLDER}" in f"/{path}" and is_image(path) and "/._" not in path

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return PausingCursor(partial(_follower, claim.hint))


def _has_metrics(folder: Folder) -> bool:
    plots = folder.list_subfolder("plots")
    if plots is None or "metrics" not in plots.folders:
        return False
    if PARAMS_FILE in folder.files and SUMMARY_FILE in folder.files:
        return True
    pending = [METRICS_FOLDER]
    for _ in range(_MAX_FOLDERS_SEARCHED):
        if not pending or (listing := folder.list_subfolder(prefix := pending.pop())) is None:
            return False
        if table := next((name for name in listing.files if name.endswith(".tsv") and name[:2] != "._"), None):
            return SUMMARY_FILE in folder.files or _has_steps(folder, prefix + table)
        pending += [f"{prefix}{name}/" for name in listing.folders]
    return False


def _has_steps(folder: Folder, name: str) -> bool:
    try:
        return b"step" in folder.first_bytes(name, _HEAD_SIZE)
    except Unreachable:
        raise
    except OSError:
        return False


def _follower(folder: DvcliveFolder) -> Follower:
    from tbdesk.features.trackers.dvclive.run_folder import DvcliveRun

    return DvcliveRun(folder)
