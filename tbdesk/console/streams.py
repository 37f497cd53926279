"""Makes standard output and standard error behave alike on all systems."""

import errno
import io
import os
import stat
import sys

_ESCAPE_SEQUENCES = 4  # Windows' ENABLE_VIRTUAL_TERMINAL_PROCESSING


def prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # The shell closed the stream, or this is a windowed app without one.
            setattr(sys, name, open(os.devnull, "w", errors="replace"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            # On Windows, Python gives a pipe or a file the legacy code page, which lacks most characters.
            needs_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if needs_utf8 else None, errors="backslashreplace")


def is_closed_pipe(error: OSError) -> bool:
    """Whether the program that reads the output, such as `head`, has closed the pipe."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename:  # Windows has no EPIPE for it.
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def enable_cursor_movement() -> bool:
    """Returns whether standard output is a terminal that obeys escape sequences. Windows' console must be asked to."""
    if not sys.stdout.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt
        from ctypes import wintypes

        console, mode = wintypes.HANDLE(msvcrt.get_osfhandle(sys.stdout.fileno())), wintypes.DWORD()
        kernel32 = ctypes.windll.kernel32
        is_console = kernel32.GetConsoleMode(console, ctypes.byref(mode))
        return bool(is_console and kernel32.SetConsoleMode(console, mode.value | _ESCAPE_SEQUENCES))
    return True
