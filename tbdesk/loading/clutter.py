"""What lies beside logs, and is passed over."""

import re
from collections import Counter
from collections.abc import Collection

from tbdesk.storage.listing import Listing

_SKIPPED_NAMES = {
    **dict.fromkeys((".git", ".hg", ".svn"), "version control"),
    **dict.fromkeys(("site-packages", "node_modules"), "installed packages"),
    **dict.fromkeys(("__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox"), "a cache"),
    ".ipynb_checkpoints": "a cache",
    "__MACOSX": "archive attributes",
    "wandb": "wandb's links to the logs",
}
_BULK = (
    *(".jpg", ".jpeg", ".JPEG", ".JPG", ".png", ".webp", ".bmp", ".tif", ".wav", ".flac", ".mp3", ".mp4"),
    *(".npy", ".npz", ".pt", ".pth", ".arrow", ".parquet", ".tar", ".safetensors", ".distcp"),
)
_PROJECT_FILES = ("pyproject.toml", "setup.py")
CHECKPOINT = re.compile(r"(?:checkpoint[-_]|global_step_?)([0-9]{1,18})")
_MOST_ALIKE = 20


def why_skipped(name: str) -> str:
    return _SKIPPED_NAMES.get(name, "")


def without_bulk(names: list[str]) -> list[str]:
    """Nothing more is done for each file of a data set than this."""
    return [name for name in names if not name.endswith(_BULK)]


def is_worth_unpacking(looked_into: Collection[str], path: str) -> bool:
    """`path` is in an archive. `looked_into` has the names of folders that are not clutter to some reader."""
    *folders, name = path.split("/")
    is_bulk = name.endswith((*_BULK, ".ckpt", ".h5", ".onnx")) or (name.endswith(".bin") and "args" not in name)
    is_in_clutter = any(why_skipped(folder) and folder not in looked_into for folder in folders)
    return not (is_bulk or name.startswith("._") or is_in_clutter)


def holds_no_text_logs(name: str, listing: Listing) -> bool:
    return bool(CHECKPOINT.fullmatch(name)) or "__init__.py" in listing.files


def skipped_below(name: str, listing: Listing) -> dict[str, str]:
    """Of a folder's own folders, those that need no look, and why."""
    if CHECKPOINT.fullmatch(name) or "_CHECKPOINT_METADATA" in listing.files:
        return {folder: "part of a checkpoint" for folder in listing.folders if folder != "runs"}
    is_project = "tests" in listing.folders and any(name in listing.files for name in _PROJECT_FILES)
    return {"tests": "a program's tests"} if is_project else {}


class DataFolderDetector:
    """Once many folders side by side have held only data, others that are named alike are taken to do so too."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    @staticmethod
    def _shape(relative: str) -> str:
        parent, slash, name = relative.rpartition("/")
        return parent + slash + re.sub("[0-9]+", "*", name)

    def note(self, relative: str, is_data: bool) -> None:
        if is_data or self._counts:
            shape = self._shape(relative)
            self._counts[shape] = self._counts[shape] + 1 if is_data and self._counts[shape] >= 0 else -1

    def pattern_of(self, relative: str) -> str:
        """Empty, unless this one is to be skipped."""
        return shape if self._counts and self._counts[shape := self._shape(relative)] >= _MOST_ALIKE else ""
