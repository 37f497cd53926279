"""The folder of a Parquet dataset. It appears whole or not at all, and replaces only an earlier export."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from tbdesk.formats.parquet.partitions import DATA_FILE, MARKER, PREFIX, folder_names
from tbdesk.storage.output import replacing_folder
from tbdesk.storage.windows_paths import extended_folder

_MARKER_TEXT = '{"partitioned_by": "run", "version": 1}\n'
_FILE_MANAGERS_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}


def require_replaceable(path: str) -> None:
    """Raises OSError unless nothing would be lost but an earlier export."""
    place = extended_folder(path)
    if os.path.isdir(place):
        if foreign := next(_foreign_names(place), None):
            raise OSError(errno.EEXIST, f"the folder holds {foreign}, which is not part of an earlier export", path)
    elif os.path.exists(place) and not (os.path.isfile(place) and path.lower().endswith(".parquet")):
        raise OSError(errno.EEXIST, "it exists, and is not a folder", path)


@contextmanager
def new_dataset(path: str, runs: Sequence[str]) -> Iterator[dict[str, str]]:
    """Yields an empty folder for each run's file. They become the dataset if the block ends without an error."""
    with replacing_folder(path) as top:
        folders = {run: os.path.join(top, name) for run, name in folder_names(runs).items()}
        for folder in folders.values():
            os.mkdir(folder)
        yield folders
        for folder in folders.values():
            names = os.listdir(folder)
            for name in set(names) - {DATA_FILE}:  # A worker that was killed leaves a part of a file.
                with suppress(FileNotFoundError):
                    os.remove(os.path.join(folder, name))
            if DATA_FILE not in names:
                os.rmdir(folder)
        with open(os.path.join(top, MARKER), "x", encoding="utf-8") as marker:
            marker.write(_MARKER_TEXT)
        require_replaceable(path)


def _foreign_names(path: str) -> Iterator[str]:
    names = sorted(set(os.listdir(path)) - _FILE_MANAGERS_FILES)
    has_marker = MARKER in names
    for name in names:
        folder = os.path.join(path, name)
        if has_marker and name.startswith(PREFIX) and os.path.isdir(folder):
            others = sorted(set(os.listdir(folder)) - {DATA_FILE} - _FILE_MANAGERS_FILES)
            yield from (f"{name}/{other}" for other in others)
        elif name != MARKER:
            yield name
