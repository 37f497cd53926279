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
_NS_FROM_1601_TO_1970 = 11_644_473_600 * 10**9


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
        changed_ns = _change_time(file.fileno(), info)
    except OSError:
        return None
    has_coarse_clock = changed_ns % 10**9 == 0
    if has_coarse_clock and abs(time.time() - changed_ns / 1e9) < _COARSE_CLOCK_SECONDS:
        return None
    return FileStamp(info.st_size, info.st_ino, info.st_mtime_ns, changed_ns)


def _change_time(descriptor: int, info: os.stat_result) -> int:
    if sys.platform == "win32":  # There, Python's st_ctime is the time of creation.
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        basic_info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: four times, in units of 100 ns, and the attributes.
        if not ctypes.windll.kernel32.GetFileInformationByHandleEx(handle, 0, basic_info, ctypes.sizeof(basic_info)):
            raise ctypes.WinError()
        _, _, modified, changed, _ = basic_info
        return int(changed or modified) * 100 - _NS_FROM_1601_TO_1970  # FAT has no time of change, and gives 0.
    return info.st_ctime_ns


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
