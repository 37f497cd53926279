"""Recognises the files and folders beside logs that the search should skip."""

import os
import re
from collections import Counter
from collections.abc import Collection

from tbdesk.formats.parquet.partitions import PREFIX
from tbdesk.storage.listing import Listing

_SKIPPED_NAMES = {
    **dict.fromkeys((".git", ".hg", ".svn"), "version control"),
    **dict.fromkeys(("site-packages", "node_modules"), "installed packages"),
    **dict.fromkeys(("__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"), "a cache"),
    ".ipynb_checkpoints": "a cache",
    "__MACOSX": "archive attributes",
    "wandb": "W&B's own copies of the same logs",
}
SEARCHED_BELOW = {".cache": "huggingface/trackio"}
"""For a skipped folder, the place below it where a tracker keeps its logs by default."""
_BULK_SUFFIXES = (
    *(".jpg", ".jpeg", ".JPEG", ".JPG", ".png", ".webp", ".bmp", ".tif", ".wav", ".flac", ".mp3", ".mp4"),
    *(".npy", ".npz", ".pt", ".pth", ".arrow", ".parquet", ".tar", ".safetensors", ".distcp"),
)
_PROJECT_FILES = ("pyproject.toml", "setup.py")
CHECKPOINT = re.compile(r"(?:checkpoint[-_]|global_step_?)([0-9]{1,18})")
_MAX_SIMILAR_FOLDERS = 20
WANDB_FOLDER = "wandb"
WANDB_LAUNCH = re.compile(r"(?:offline-)?run-[0-9]{8}_[0-9]{6}-.+")
WANDB_LATEST = "latest-run"
_WANDB_OWN_FILES = {
    *("output.log", "requirements.txt", "conda-environment.yaml", "diff.patch"),
    *("wandb-summary.json", "wandb-metadata.json", "debug.log", "debug-internal.log"),
}


def why_skipped(name: str) -> str:
    return _SKIPPED_NAMES.get(name, "")


def without_bulk(names: list[str]) -> list[str]:
    """Drops images, audio and weights by suffix. A data set may have millions, so they get no other check."""
    return [name for name in names if not name.endswith(_BULK_SUFFIXES)]


def is_worth_unpacking(looked_into: Collection[str], path: str) -> bool:
    """Whether a file in an archive may be needed. `looked_into` names clutter folders that some reader wants."""
    *folders, name = path.split("/")
    is_bulk = name.endswith((*_BULK_SUFFIXES, ".ckpt", ".h5", ".onnx")) or (
        name.endswith(".bin") and "args" not in name
    )
    if name.endswith(".parquet") and folders and folders[-1].startswith(PREFIX):
        is_bulk = False  # It is a part of an exported dataset.
    is_in_clutter = any(why_skipped(folder) and folder not in looked_into for folder in folders)
    return not (is_bulk or name.startswith("._") or is_in_clutter)


def holds_no_text_logs(name: str, listing: Listing) -> bool:
    """The text files in a checkpoint or a Python package are never logs."""
    return bool(CHECKPOINT.fullmatch(name)) or "__init__.py" in listing.files


def is_below_wandb(relative: str) -> bool:
    return WANDB_FOLDER in relative and WANDB_FOLDER in relative.split("/")


def wandb_own_files(path: str) -> Collection[str]:
    """Returns names of files in this folder that W&B has written besides its log, and that hold nothing more."""
    is_own_folder = _is_wandb_files_folder(path) or os.path.basename(path) == WANDB_FOLDER
    return _WANDB_OWN_FILES if is_own_folder else ()


def skipped_by_wandb(path: str, listing: Listing) -> list[str]:
    """Returns the subfolders that W&B has made for itself. Its folder `files` may hold the user's logs."""
    own: tuple[str, ...] = ()
    if WANDB_LAUNCH.fullmatch(os.path.basename(path)) and any(name.endswith(".wandb") for name in listing.files):
        own = "logs", "tmp"
    elif _is_wandb_files_folder(path):
        own = "media", "code"
    elif WANDB_LATEST in listing.folders and any(map(WANDB_LAUNCH.fullmatch, listing.folders)):
        own = (WANDB_LATEST,)  # Copying to a bucket turns the link into a folder.
    return [name for name in own if name in listing.folders]


def _is_wandb_files_folder(path: str) -> bool:
    parent, name = os.path.split(path)
    return name == "files" and bool(WANDB_LAUNCH.fullmatch(os.path.basename(parent)))


def skipped_below(name: str, listing: Listing) -> dict[str, str]:
    """Returns the subfolders that need not be searched, each with the reason."""
    if CHECKPOINT.fullmatch(name) or "_CHECKPOINT_METADATA" in listing.files:
        return {folder: "part of a checkpoint" for folder in listing.folders if folder != "runs"}
    is_project = "tests" in listing.folders and any(name in listing.files for name in _PROJECT_FILES)
    return {"tests": "a project's tests"} if is_project else {}


class DataFolderDetector:
    """Once many sibling folders have held only data, assumes the same of the others with similar names."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        """The number of data folders for each name pattern, or -1 once any such folder has held something else."""

    @staticmethod
    def _name_pattern(relative: str) -> str:
        parent, slash, name = relative.rpartition("/")
        return parent + slash + re.sub("[0-9]+", "*", name)

    def note(self, relative: str, is_data: bool) -> None:
        if is_data or self._counts:
            pattern = self._name_pattern(relative)
            if is_data and self._counts[pattern] >= 0:
                self._counts[pattern] += 1
            else:
                self._counts[pattern] = -1

    def skipped_pattern(self, relative: str) -> str:
        """Returns the folder's name pattern if the folder should be skipped, or else an empty string."""
        if not self._counts:
            return ""
        pattern = self._name_pattern(relative)
        return pattern if self._counts[pattern] >= _MAX_SIMILAR_FOLDERS else ""
