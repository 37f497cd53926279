"""Small versioned JSON files."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tbdesk.model.problem import json_fault, reason
from tbdesk.storage.output import replacing
from tbdesk.storage.sharing import when_not_in_use
from tbdesk.storage.windows_paths import extended

_MAX_FILE_BYTES = 16 << 20
_LOCK_TIMEOUT_SECONDS = 5


class StoredFileError(Exception):
    """The file is damaged, or from a later tbdesk, and must be left as it is."""


class EmptyFileError(StoredFileError):
    """The file holds nothing, as after a crash. Replacing it loses nothing."""


def read_stored(path: str, version: int) -> dict[str, Any]:
    """Returns the file's contents without the version key, or an empty dict if there is no such file."""
    try:
        data = when_not_in_use(lambda: _read_start(extended(path)))
        if len(data) > _MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {_MAX_FILE_BYTES >> 20} MiB")
        if not data.strip(b"\0 \t\r\n"):
            raise EmptyFileError(f"{path} cannot be read: it is empty")
        stored = json.loads(data)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise StoredFileError(f"{path} cannot be read: {reason(error)}") from None
    except (ValueError, RecursionError) as error:
        raise StoredFileError(f"{path} cannot be read: {json_fault(error)}") from None
    stored_version = stored.pop("version", None) if isinstance(stored, dict) else None
    if isinstance(stored_version, int) and stored_version > version:
        raise StoredFileError(f"{path} cannot be read: a later tbdesk wrote it")
    if stored_version != version:
        raise StoredFileError(f'{path} cannot be read: it lacks the entry "version": {version} that tbdesk writes')
    return dict(stored)


def _read_start(path: str) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):  # Reading a pipe might never end.
        raise OSError("it is not a file")
    with open(path, "rb") as file:
        return file.read(_MAX_FILE_BYTES + 1)


def update_stored(path: str, version: int, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """Applies `change` to the current contents, under a lock between processes. Raises StoredFileError or OSError."""
    with locked(path):
        try:
            stored = read_stored(path, version)
        except EmptyFileError:
            stored = {}
        text = json.dumps({"version": version, **change(stored)}, indent=2)
        os.makedirs(extended(os.path.dirname(path)), exist_ok=True)
        with replacing(path, sync=True) as file:
            file.write(text.encode() + b"\n")


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keeps other threads and processes from changing `path`. Raises TimeoutError if one of them does not finish."""
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            os.makedirs(extended(os.path.dirname(path)), exist_ok=True)
            stack.enter_context(FileLock(extended(f"{path}.lock")).acquire(_LOCK_TIMEOUT_SECONDS, poll_interval=0.01))
        except TimeoutError:
            raise TimeoutError(f"another tbdesk has been writing {path} for too long") from None
        except (OSError, NotImplementedError):
            pass  # Some file systems of clusters have no locks. Saving without one is better than not saving.
        yield
