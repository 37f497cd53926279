"""Matches names against the text in a filter box."""

import re
import warnings
from collections.abc import Callable


def matcher(text: str) -> Callable[[str], bool]:
    """Returns a test for whether a name contains `text`, literally or as a regular expression, ignoring case."""
    plain = text.strip().casefold()
    try:
        with warnings.catch_warnings(action="ignore"):
            search = re.compile(text.strip(), re.IGNORECASE).search
    except (re.error, OverflowError, RecursionError):
        return lambda name: plain in name.casefold()
    return lambda name: search(name) is not None or plain in name.casefold()
