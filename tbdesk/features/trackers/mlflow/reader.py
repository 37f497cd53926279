"""How the runs of MLflow's file store are recognised. Each run's folder is one claim."""

import os
import re
from functools import partial

from tbdesk.features.trackers.following.cursor import Follower, PausingCursor
from tbdesk.features.trackers.following.names import is_image
from tbdesk.formats.interface import Claim, Cursor, Folder, GetAnswers, Reader
from tbdesk.formats.run_parts import RUNS

META_FILE = "meta.yaml"
_DATA_FOLDERS = ("metrics/", "params/", "tags/")
_USED_SYSTEM_TAGS = ("tags/mlflow.parentRunId", "tags/mlflow.runName")
_RUN_ID = re.compile("[0-9a-f]{32}")
_MODEL_ID = re.compile("m-[0-9a-f]{32}")
_HEAD_SIZE = 16 << 10


class MlflowFolderReader(Reader):
    kind = RUNS
    description = "MLflow's mlruns folders"

    def claim(self, folder: Folder) -> list[Claim]:
        if META_FILE not in folder.files or not any(f"{name}/" in _DATA_FOLDERS for name in folder.listing.folders):
            return []
        name = os.path.basename(folder.path)
        if _MODEL_ID.fullmatch(name):  # A logged model's metrics repeat those of its run, so no reader gets them.
            return [Claim((), owns_subfolders=True)]
        if _RUN_ID.fullmatch(name) or _describes_a_run(folder):
            return [Claim((META_FILE,), owns_subfolders=True, hint=folder.path)]
        return []

    def watches(self, path: str) -> bool:
        if path.startswith("artifacts/"):
            return path.endswith("/") or is_image(path)
        if path.startswith("tags/mlflow."):
            return path in _USED_SYSTEM_TAGS
        # A file manager may leave its own files anywhere.
        return path.startswith(_DATA_FOLDERS) and not path.endswith(("/.DS_Store", "/Thumbs.db")) and "/._" not in path

    def shares(self, path: str) -> bool:
        """Artifacts may be logs themselves, such as event files."""
        return not path.startswith(_DATA_FOLDERS)

    def needs_from_archive(self, path: str) -> bool:
        if "/._" in path:
            return False
        if "/artifacts/" in f"/{path}":
            return is_image(path)
        return re.search("[0-9a-f]{32}/(metrics|params|tags)/", path) is not None

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return PausingCursor(partial(_follower, claim.hint))


def _describes_a_run(folder: Folder) -> bool:
    try:
        head = folder.first_bytes(META_FILE, _HEAD_SIZE)
    except OSError:
        return False
    return b"experiment_id:" in head and re.search(rb"(?m)^run_(uu)?id:", head) is not None


def _follower(folder: str | None) -> Follower:
    from tbdesk.features.trackers.mlflow.run_folder import IgnoredFolder, RunFolder

    return RunFolder(folder) if folder else IgnoredFolder()
