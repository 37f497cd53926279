"""The log file of tbdesk's internal errors. Nothing in it is sent anywhere."""

import os
import platform
import time
import traceback
from contextlib import suppress
from typing import NamedTuple

from tbdesk import __version__
from tbdesk.storage.places import log_file

_MAX_LOG_BYTES = 1 << 20


class ErrorReport(NamedTuple):
    summary: str
    details: str
    log: str | None
    """The path of the log file, or None if writing failed."""


def origin_of(error: BaseException) -> tuple[object, ...]:
    """Returns the error's type and the line that raised it, which identify a bug whatever the message says."""
    frames = list(traceback.walk_tb(error.__traceback__))
    if not frames:
        return (type(error),)
    frame, line = frames[-1]
    return type(error), (frame.f_code, line)


def record(error: BaseException) -> ErrorReport:
    """Appends the error to the log. A full log becomes the single backup. Any thread may call this."""
    build = f"tbdesk {__version__}, Python {platform.python_version()}, {platform.platform()}"
    heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {build}"
    details = f"{heading}\n{''.join(traceback.format_exception(error))}"
    path = log_file()
    summary = f"{type(error).__name__}: {error}".removesuffix(": ")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with suppress(OSError):
            if os.path.getsize(path) > _MAX_LOG_BYTES:
                os.replace(path, f"{path}.1")
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(details + "\n")
    except OSError:
        return ErrorReport(summary, details, None)
    return ErrorReport(summary, details, path)
