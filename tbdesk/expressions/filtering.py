"""What a filter box means."""

import re
import warnings
from collections.abc import Callable


def matcher(text: str) -> Callable[[str], bool]:
    """Finds `text` in a name, in any case, either as it stands or as a regular expression."""
    plain = text.strip().casefold()
    try:
        with warnings.catch_warnings(action="ignore"):
            search = re.compile(text.strip(), re.IGNORECASE).search
    except (re.error, OverflowError, RecursionError):
        return lambda name: plain in name.casefold()
    return lambda name: search(name) is not None or plain in name.casefold()
