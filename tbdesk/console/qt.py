"""Detects a missing display, and explains why Qt does not load."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tbdesk.console.messages import CommandError
from tbdesk.ui.requirements import install_hint

WINDOW_SYSTEM_STARTED = "The window system has started."
"""The process of `tbdesk.show` prints this for its parent."""


@contextmanager
def explaining_missing_qt() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        hint = "" if isinstance(error, ModuleNotFoundError) else install_hint()
        raise CommandError(f"Qt could not be loaded: {error}. {hint}".strip()) from None


def has_display() -> bool:
    is_configured = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    return is_configured or sys.platform in ("win32", "darwin")
