"""Keeps an error in an event handler from crashing the program.

Python 3.11 makes the object of a built-in error, such as ZeroDivisionError, only when something catches it.
PySide6 6.12 takes the bare message for that object, and crashes. But while another error is being handled, Python makes
the object at once. So the window runs inside an `except` block. Python 3.12 always makes the object.
"""

import sys
from collections.abc import Callable


class _PlaceholderError(Exception):
    pass


def run_protected(run: Callable[[], int]) -> int:
    if sys.version_info >= (3, 12):
        return run()
    try:
        raise _PlaceholderError
    except _PlaceholderError:
        return run()


def remove_placeholder(error: BaseException) -> None:
    """Otherwise every traceback would say that the error came while the placeholder was handled."""
    while error.__context__ and not isinstance(error.__context__, _PlaceholderError):
        error = error.__context__
    error.__context__ = None
