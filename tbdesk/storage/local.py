"""The local file system, mounts included."""

import io
import os
import stat
import sys

from tbdesk.model.pacing import paced
from tbdesk.storage.listing import Listing, Status
from tbdesk.storage.sharing import open_to_read
from tbdesk.storage.windows_paths import extended, plain


def status(path: str) -> Status:
    info = os.stat(extended(path))
    mode = info.st_mode
    return Status(info.st_size, info.st_mtime_ns, info.st_ino, stat.S_ISDIR(mode), stat.S_ISREG(mode))


def has_changed(path: str, previous: Status) -> bool:
    """Like `status(path) != previous`, but fast enough to check thousands of files a second."""
    try:
        info = os.stat(extended(path))
    except OSError:
        return True
    return info.st_mtime_ns != previous.modified_ns or info.st_size != previous.size or info.st_ino != previous.identity


def list_folder(path: str) -> Listing:
    """Returns sorted names. Pipes, sockets and devices are left out, as reading one may never end."""
    listing = Listing([], [], [])
    with os.scandir(extended(path)) as entries:
        for entry in paced(entries):
            if entry.is_symlink() or _is_junction(entry):
                listing.links.append(entry.name)
            elif entry.is_dir():
                listing.folders.append(entry.name)
            elif entry.is_file():
                listing.files.append(entry.name)
    for names in listing:
        names.sort()
    return listing


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """A junction is Windows' other kind of link, and can form a loop too."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def real_path(path: str) -> str:
    return plain(os.path.realpath(extended(path)))


def open_file(path: str) -> io.FileIO:
    return open_to_read(path)


class LocalVolume:
    """The functions above as an object, for `volumes.mount`. A subclass can watch, delay or refuse the calls."""

    def status(self, path: str) -> Status:
        return status(path)

    def has_changed(self, path: str, previous: Status) -> bool:
        return has_changed(path, previous)

    def list_folder(self, path: str) -> Listing:
        return list_folder(path)

    def real_path(self, path: str) -> str:
        return real_path(path)

    def open_file(self, path: str) -> io.RawIOBase:
        return open_file(path)
