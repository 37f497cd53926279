"""Writes a file so that a failure leaves the old file intact."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


def safe_name(text: str) -> str:
    """Turns any text into a file name that is valid on every system. The result may be empty."""
    name = re.sub(r"[^\w-]+", "_", text).encode()[:100].decode(errors="ignore").strip("_-")
    is_reserved_on_windows = re.fullmatch("con|prn|aux|nul|(com|lpt).", name, re.IGNORECASE)
    return f"{name}_" if is_reserved_on_windows else name


@contextmanager
def replacing(path: str, sync: bool = False) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` if the block ends without an error.

    With `sync`, the data is on the disk first, so that a power cut leaves the old file or the new one, whole.
    """
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with open(path, "wb") as device:  # A pipe or device must be written to, not replaced.
            yield device
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".tbdesk-{os.urandom(6).hex()}.part")
    try:
        with open(temporary, "xb") as file:
            yield file
            if sync:
                file.flush()
                _sync(file.fileno())
        if mode is not None:
            os.chmod(temporary, stat.S_IMODE(mode))
        os.replace(temporary, target)
        if sync:
            _sync_folder(os.path.dirname(target))
    except OSError as error:
        if error.errno and error.filename in (None, temporary):
            error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.remove(temporary)


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # Some file systems cannot sync.
            raise


def _sync_folder(folder: str) -> None:
    """Makes the renaming last. The file is already in place, so a failure, as on Windows, is no error."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
