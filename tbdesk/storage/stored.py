"""Small versioned JSON files."""

import json
import os
import stat
from collections.abc import Callable
from typing import Any

from tbdesk.model.problem import reason
from tbdesk.storage.output import replacing

_LARGEST_FILE = 16 << 20
_PATIENCE = 5


class StoredFileError(Exception):
    """The file is damaged, or from a later tbdesk. It must be left as it is."""


def read_stored(path: str, version: int) -> dict[str, Any]:
    """Without its version. Empty if there is no such file."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # A pipe would never end.
            raise OSError("it is not a file")
        with open(path, "rb") as file:
            if len(data := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
                raise ValueError(f"it is larger than {_LARGEST_FILE >> 20} MiB")
        stored = json.loads(data)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise StoredFileError(f"{path} cannot be read: {reason(error)}") from None
    if (found := stored.pop("version", None) if isinstance(stored, dict) else None) != version:
        is_later = isinstance(found, int) and found > version
        raise StoredFileError(f"{path} is not of version {version}" + ": a later tbdesk wrote it" * is_later)
    return dict(stored)


def update_stored(path: str, version: int, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """Changes what is stored now, while no other process does. Raises StoredFileError or OSError."""
    from filelock import FileLock

    os.makedirs(os.path.dirname(path), exist_ok=True)
    with FileLock(f"{path}.lock", timeout=_PATIENCE):
        stored = change(read_stored(path, version))
        with replacing(path) as file:
            file.write(json.dumps({"version": version, **stored}, indent=2).encode() + b"\n")
