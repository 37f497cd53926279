"""Regular expressions from users and from logs. Each search has a time limit, so none can freeze the program."""

import re
from typing import Any

TIME_LIMIT_SECONDS = 0.05


class PatternError(ValueError):
    """The pattern is not valid, or it takes too long."""


class SafePattern:
    """Any thread may use it."""

    def __init__(self, text: str, flags: int = 0) -> None:
        """Raises PatternError."""
        import regex

        self.pattern = text
        try:
            self._compiled = regex.compile(text, flags)
        except (regex.error, re.error, OverflowError, RecursionError) as error:
            raise PatternError(f"{text!r} is not a valid regular expression: {error}") from None
        self.group_names: tuple[str, ...] = tuple(self._compiled.groupindex)

    def search(self, text: str) -> Any:
        """Returns a match or None, as `re` does. Raises PatternError."""
        try:
            return self._compiled.search(text, timeout=TIME_LIMIT_SECONDS)
        except TimeoutError:
            raise PatternError(f"the regular expression {self.pattern!r} takes too long to match") from None


def checked_line_pattern(text: str) -> str:
    """Returns a pattern for printed lines, or "" for none. Raises PatternError."""
    if text and not set(SafePattern(text).group_names) - {"step", "time"}:
        raise PatternError("the pattern needs a named group for a value, such as (?P<loss>\\S+)")
    return text
