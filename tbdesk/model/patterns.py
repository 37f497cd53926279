"""Regular expressions from users and from logs. They mean what they do in `re`, but none can freeze the program.

A pattern that cannot be slow is run by `re`. Any other is run by the `regex` package, which can stop a search.
"""

import re
import time
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tbdesk.model.pattern_translation import Translation

TIME_LIMIT_SECONDS = 0.3
"""The processor time that a pattern may use beyond what `_fair_seconds` allows for its searches."""
_FIRST_TIMEOUT_SECONDS = 0.05
_MAX_SHORT_TEXT = 200  # One simple repeat takes quadratic time at worst, which is little at this length.
_MAX_REPEATED_PARTS = 50_000
_MAX_QUOTED_LENGTH = 100


class PatternError(re.error, ValueError):
    """The pattern is not valid, or it takes too long. Programs that catch `re.error` catch this too."""


class SlowPatternError(PatternError):
    """The pattern is valid, but it was refused."""

    def __init__(self, text: str) -> None:
        quoted = text if len(text) <= _MAX_QUOTED_LENGTH else text[:_MAX_QUOTED_LENGTH] + "…"
        super().__init__(f"the regular expression “{quoted}” was refused, as it takes too long to match")


class SafePattern:
    """Its searches share one time limit, and once that is passed they all fail at once. Any thread may use it."""

    def __init__(self, text: str, flags: int = 0) -> None:
        """Raises PatternError."""
        self.pattern = text
        try:
            self._plain, self._translation = _parsed(text, flags)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise PatternError(f"{text!r} is not a valid regular expression: {error}") from error
        self.group_names: tuple[str, ...] = tuple(self._plain.groupindex)
        self._is_too_large = self._translation.size > 2 * len(text) + _MAX_REPEATED_PARTS
        self.can_be_slow = self._is_too_large or self._translation.choices > 0
        self.is_simple = not self._is_too_large and self._translation.choices <= 1
        """It is quick on every short text."""
        self._seconds_left = TIME_LIMIT_SECONDS

    def search(self, text: str) -> Any:
        """Returns a match or None, as `re` does. Raises SlowPatternError."""
        if not self.can_be_slow or (self.is_simple and len(text) <= _MAX_SHORT_TEXT):
            return self._plain.search(text)
        return self._within_limit(self._stoppable().search, text)

    def match(self, text: str) -> Any:
        """Like `search`, but only at the start of the text."""
        if not self.can_be_slow or (self.is_simple and len(text) <= _MAX_SHORT_TEXT):
            return self._plain.match(text)
        return self._within_limit(self._stoppable().match, text)

    def _stoppable(self) -> Any:
        if self._is_too_large:
            raise SlowPatternError(self.pattern)
        try:
            return _compiled_by_regex(self._translation.text, bool(self._plain.flags & re.ASCII))
        except RecursionError:
            raise SlowPatternError(self.pattern) from None

    def _within_limit(self, find: Callable[..., Any], text: str) -> Any:
        # `regex` counts the processor time of all threads, and on Windows the time on the clock. So its timeout only
        # interrupts the search, and this thread's own processor time decides whether to try again.
        fair_seconds = _fair_seconds(self.pattern, text)
        timeout = _FIRST_TIMEOUT_SECONDS
        while self._seconds_left > 0:
            started = time.thread_time()
            try:
                # If it released the GIL, each search could wait for milliseconds to get it back.
                match = find(text, concurrent=False, timeout=timeout)
            except TimeoutError:
                self._seconds_left -= min(time.thread_time() - started, timeout)
                timeout *= 2
            except MemoryError:
                self._seconds_left = 0
            else:
                used = min(time.thread_time() - started, timeout)  # Any more was a garbage collection.
                self._seconds_left = min(TIME_LIMIT_SECONDS, self._seconds_left + fair_seconds - used)
                return match
        raise SlowPatternError(self.pattern)


class ExactNames(SafePattern):
    """Matches these whole names and no others, however many they are."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__("")
        self.names = frozenset(names)

    def search(self, text: str) -> Any:
        return super().search(text) if text in self.names else None


def _fair_seconds(pattern: str, text: str) -> float:
    """Returns several times what an ordinary search takes, so that no number of them reaches the limit."""
    return 50e-6 + len(text) * (2e-6 + 4e-9 * len(pattern))


@lru_cache(maxsize=256)
def _parsed(text: str, flags: int) -> "tuple[re.Pattern[str], Translation]":
    from tbdesk.model.pattern_translation import translated

    with warnings.catch_warnings(action="ignore"):  # `re` warns of sets that may change their meaning one day.
        plain = re.compile(text, flags)
        return plain, translated(plain)


@lru_cache(maxsize=256)
def _compiled_by_regex(text: str, is_ascii: bool) -> Any:
    import regex

    return regex.compile(text, regex.VERSION0 | (regex.ASCII if is_ascii else regex.UNICODE))


AnyPattern = str | re.Pattern[str] | SafePattern | None


def safe_pattern(pattern: AnyPattern) -> SafePattern:
    """None matches every text. Raises PatternError."""
    if isinstance(pattern, SafePattern):
        return pattern
    if isinstance(pattern, re.Pattern):
        return SafePattern(pattern.pattern, pattern.flags)
    return SafePattern(pattern or "")


def checked_line_pattern(text: str) -> str:
    """Returns a pattern for printed lines, or "" for none. Raises PatternError."""
    if text and not set(SafePattern(text).group_names) - {"step", "time"}:
        raise PatternError("the pattern needs a named group for a value, such as (?P<loss>\\S+)")
    return text
