"""Opens files so that other processes can go on using them, as POSIX allows by itself and Windows only if asked."""

import io
import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _READ, _APPEND_ONLY = 0x80000000, 0x00100084  # With no right to write elsewhere, the system appends atomically.
    _SHARE_ALL, _EXISTING, _ALWAYS = 7, 3, 4
    _create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create.restype = wintypes.HANDLE
    _create.argtypes = (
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
        handle = _create(
            path, _APPEND_ONLY if appends else _READ, _SHARE_ALL, None, _ALWAYS if appends else _EXISTING, 0, None
        )
        if handle == wintypes.HANDLE(-1).value:
            raise OSError(None, ctypes.FormatError(code := ctypes.get_last_error()), path, code)
        return msvcrt.open_osfhandle(handle, (os.O_WRONLY if appends else os.O_RDONLY) | os.O_NOINHERIT)

else:

    def _open(path: str, flags: int) -> int:
        return os.open(path, flags, 0o666)


def open_to_read(path: str) -> io.FileIO:
    """The writer may rename or delete it meanwhile."""
    return io.FileIO(path, opener=_open)


def open_to_append(path: str) -> io.FileIO:
    """Each write lands whole at the end, whoever else is appending."""
    return io.FileIO(path, "a", opener=_open)
