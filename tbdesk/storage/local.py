"""The local file system, mounts included. Nothing above this module calls `os` on a log."""

import io
import os
import stat
from typing import NamedTuple


class Status(NamedTuple):
    size: int
    modified_ns: int
    identity: int
    """Changes when the file is replaced. Always 0 on some file systems."""
    is_folder: bool
    is_file: bool


class Listing(NamedTuple):
    folders: list[str]
    files: list[str]
    links: list[str]


def status(path: str) -> Status:
    found = os.stat(path)
    mode = found.st_mode
    return Status(found.st_size, found.st_mtime_ns, found.st_ino, stat.S_ISDIR(mode), stat.S_ISREG(mode))


def has_changed(path: str, known: Status) -> bool:
    """As `status(path) != known`, but cheap enough to ask of thousands of files a second."""
    try:
        found = os.stat(path)
    except OSError:
        return True
    return found.st_mtime_ns != known.modified_ns or found.st_size != known.size or found.st_ino != known.identity


def list_folder(path: str) -> Listing:
    """Names in sorted order. Pipes, sockets and devices are left out, as reading one may never end."""
    listing = Listing([], [], [])
    with os.scandir(path) as entries:
        for entry in entries:
            if entry.is_symlink():
                listing.links.append(entry.name)
            elif entry.is_dir():
                listing.folders.append(entry.name)
            elif entry.is_file():
                listing.files.append(entry.name)
    for names in listing:
        names.sort()
    return listing


def real_path(path: str) -> str:
    return os.path.realpath(path)


def open_file(path: str) -> io.FileIO:
    return io.FileIO(path)
