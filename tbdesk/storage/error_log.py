"""The file that takes tbdesk's own faults. Nothing in it is sent anywhere."""

import os
import platform
import time
import traceback
from contextlib import suppress
from typing import NamedTuple

from tbdesk import __version__
from tbdesk.storage.places import log_file

_LARGEST = 1 << 20


class ErrorReport(NamedTuple):
    summary: str
    details: str
    log: str | None
    """Where it was written, if it could be."""


def place_of(error: BaseException) -> tuple[object, ...]:
    """The same for the same fault, whatever its message."""
    return type(error), *((frame.f_code, line) for frame, line in list(traceback.walk_tb(error.__traceback__))[-1:])


def record(error: BaseException) -> ErrorReport:
    """Any thread may call this. One older file is kept beside a full one."""
    build = f"tbdesk {__version__}, Python {platform.python_version()}, {platform.platform()}"
    heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {build}"
    details, path = f"{heading}\n{''.join(traceback.format_exception(error))}", log_file()
    summary = f"{type(error).__name__}: {error}".removesuffix(": ")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with suppress(OSError):
            if os.path.getsize(path) > _LARGEST:
                os.replace(path, f"{path}.1")
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(details + "\n")
    except OSError:
        return ErrorReport(summary, details, None)
    return ErrorReport(summary, details, path)
