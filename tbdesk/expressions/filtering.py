"""Matches names against the text in a filter box."""

import re
from collections.abc import Callable

from tbdesk.model.patterns import PatternError, SafePattern, SlowPatternError

_refused: set[str] = set()
"""The filters that took too long. A filter is applied again at each change of the data, and must not wait again."""


def matcher(text: str) -> Callable[[str], bool]:
    """Returns a test for whether a name contains `text`, literally or as a regular expression, ignoring case.

    A regular expression that takes too long counts only literally from then on, and `refusal` says so.
    """
    text = text.strip()
    plain = text.casefold()
    pattern = _pattern(text)

    def matches(name: str) -> bool:
        if pattern and text not in _refused:
            try:
                if pattern.search(name):
                    return True
            except SlowPatternError:
                _refused.add(text)
        return plain in name.casefold()

    return matches


def refusal(text: str) -> str:
    """Returns why this filter is not used as a regular expression, or "" if it has not been refused."""
    return str(SlowPatternError(text.strip())) if text.strip() in _refused else ""


def may_be_refused(text: str) -> bool:
    pattern = _pattern(text.strip())
    return pattern is not None and pattern.can_be_slow


def _pattern(text: str) -> SafePattern | None:
    if not text:  # Most filters are empty, and the first pattern costs an import.
        return None
    try:
        return SafePattern(text, re.IGNORECASE)
    except PatternError:
        return None
