"""Tells whether a file, or tbdesk itself, is the same as when something was cached."""

import hashlib
import io
import os
import sys
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from tbdesk import __version__

_COARSE_CLOCK_SECONDS = 3


class FileStamp(NamedTuple):
    size: int
    identity: int
    modified_ns: int
    changed_ns: int
    """Unlike the time of modification, a program cannot set this time back."""


def stamp_of(file: io.RawIOBase) -> FileStamp | None:
    """Returns None if the file could change and keep its stamp, as a remote or packed file can."""
    try:
        info = os.fstat(file.fileno())
    except OSError:
        return None
    has_coarse_clock = info.st_ctime_ns % 10**9 == 0
    if has_coarse_clock and abs(time.time() - info.st_ctime) < _COARSE_CLOCK_SECONDS:
        return None
    return FileStamp(info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns)


@cache
def program_stamp() -> str:
    """Changes whenever tbdesk's code does, also in a checkout, where the version number stays the same."""
    paths = [sys.executable]  # The packaged app's code is in this file.
    for folder, subfolders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "app", "ui"})  # The window computes nothing cached.
        paths += [os.path.join(folder, name) for name in sorted(names)]
    times = []
    for path in paths:
        with suppress(OSError):
            times.append(os.stat(path).st_mtime_ns)
    return hashlib.sha256(repr((__version__, sys.version, sys.byteorder, times)).encode()).hexdigest()
