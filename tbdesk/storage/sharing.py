"""Opens files so that other processes can still use them. POSIX allows that by default; Windows must be asked."""

import io
import os
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from tbdesk.storage.windows_paths import extended

_T = TypeVar("_T")
_SECONDS_TO_WAIT = 1.0

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _READ = 0x80000000
    _APPEND_ONLY = 0x00100084  # With no right to write elsewhere, the system appends atomically.
    _SHARE_ALL = 7
    _OPEN_EXISTING = 3
    _OPEN_ALWAYS = 4
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = (
        wintypes.LPCWSTR,
        wintypes.DWORD,
        wintypes.DWORD,
        wintypes.LPVOID,
        wintypes.DWORD,
        wintypes.DWORD,
        wintypes.HANDLE,
    )

    def _open(path: str, flags: int) -> int:
        appends = flags & os.O_APPEND
        access = _APPEND_ONLY if appends else _READ
        disposition = _OPEN_ALWAYS if appends else _OPEN_EXISTING
        handle = _create_file(extended(path), access, _SHARE_ALL, None, disposition, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code).rstrip(". \r\n"), path, code)
        return msvcrt.open_osfhandle(handle, (os.O_WRONLY if appends else os.O_RDONLY) | os.O_NOINHERIT)

else:

    def _open(path: str, flags: int) -> int:
        return os.open(path, flags, 0o666)


def open_to_read(path: str) -> io.FileIO:
    """The writer may rename or delete the file while it is open."""
    return io.FileIO(path, opener=_open)


def open_to_append(path: str) -> io.FileIO:
    """Each write goes to the end in one piece, even if other processes are appending too."""
    return io.FileIO(path, "a", opener=_open)


def when_not_in_use(action: Callable[[], _T]) -> _T:
    """Windows refuses to replace a file while another program reads it, and to open it while it is being replaced.

    Both take only a moment, as does the check by a virus scanner, so the action is tried again for a while.
    """
    deadline = time.monotonic() + _SECONDS_TO_WAIT
    while True:
        try:
            return action()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(0.005)
