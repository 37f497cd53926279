"""Writes a file or a folder so that a failure leaves the old one intact."""

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from tbdesk.storage.sharing import when_not_in_use
from tbdesk.storage.windows_paths import check_name, extended, extended_folder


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
    check_name(path)
    try:
        mode = os.stat(extended(path)).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with open(path, "wb") as device:  # A pipe or device must be written to, not replaced.
            yield device
        return
    target = extended(os.path.realpath(extended(path)))
    temporary = _temporary_beside(target)
    try:
        with open(temporary, "xb") as file:
            yield file
            if sync:
                file.flush()
                _sync(file.fileno())
        if mode is not None:
            os.chmod(temporary, stat.S_IMODE(mode))
        when_not_in_use(lambda: os.replace(temporary, target))
        if sync:
            _sync_folder(os.path.dirname(target))
    except OSError as error:
        if error.errno and error.filename in (None, temporary):
            error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.remove(temporary)


@contextmanager
def scratch_folder(beside: str) -> Iterator[str]:
    """Yields the absolute path of a new hidden folder, which is removed when the block ends."""
    folder = extended_folder(_temporary_beside(os.path.realpath(beside)))
    os.mkdir(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing_folder(path: str) -> Iterator[str]:
    """Yields an empty folder that replaces whatever is at `path` if the block ends without an error."""
    check_name(path)
    target = extended(os.path.realpath(path))
    with scratch_folder(target) as scratch:
        new, old = os.path.join(scratch, "new"), os.path.join(scratch, "old")
        os.mkdir(new)
        yield new
        if os.path.isdir(target):
            shutil.copymode(target, new)
        try:
            with suppress(FileNotFoundError):
                os.rename(target, old)  # No system can rename a folder over one that has files.
            os.rename(new, target)
        except BaseException:
            if os.path.lexists(old) and not os.path.lexists(target):
                os.rename(old, target)
            raise


def _temporary_beside(target: str) -> str:
    return extended(os.path.join(os.path.dirname(target), f".tbdesk-{os.urandom(6).hex()}.part"))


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
