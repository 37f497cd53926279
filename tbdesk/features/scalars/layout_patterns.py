"""Matches the patterns of a logged layout against tags. A layout comes from a log, so it may hold any pattern."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from tbdesk.model.patterns import PatternError, SafePattern, SlowPatternError
from tbdesk.model.run import LoggedChart
from tbdesk.model.text import counted

_MAX_PATTERN_LENGTH = 5000
_MAX_MATCHED_LENGTH = 200
_TIME_LIMIT_SECONDS = 1.0
"""The processor time for all of a layout's patterns together: once to compile them, and once to match them."""


class LayoutPatterns:
    """A pattern that is invalid or was refused matches only the tag with exactly that name."""

    def __init__(self, layout: tuple[LoggedChart, ...]) -> None:
        self._texts = list(dict.fromkeys(text for chart in layout for text in chart.patterns))
        self._patterns: dict[str, SafePattern] = {}
        self._refused: list[str] = []
        deadline = time.thread_time() + _TIME_LIMIT_SECONDS
        for text in self._texts:
            if len(text) > _MAX_PATTERN_LENGTH or time.thread_time() > deadline:
                self._refused.append(text)
                continue
            with suppress(PatternError):
                self._patterns[text] = SafePattern(text)

    def tags_by_pattern(self, tags: Sequence[str]) -> dict[str, list[str]]:
        found = {}
        seconds_left = _TIME_LIMIT_SECONDS
        for text, pattern in list(self._patterns.items()):
            if pattern.is_simple:
                found[text] = [tag for tag in tags if tag == text or pattern.match(tag[:_MAX_MATCHED_LENGTH])]
                continue
            deadline = time.thread_time() + seconds_left
            try:
                found[text] = _matching_until(deadline, pattern, tags)
            except SlowPatternError:
                self._refused.append(text)
                del self._patterns[text]
            seconds_left = deadline - time.thread_time()
        names = set(tags).intersection(self._texts)
        return {text: [text] if text in names else [] for text in self._texts} | found

    @property
    def refusal(self) -> str:
        """Says which patterns were refused, or is "" if none was."""
        if not self._refused:
            return ""
        message = f"In the logged layout of charts, {SlowPatternError(self._refused[0])}"
        if len(self._refused) > 1:
            message += f", and so {counted(len(self._refused) - 1, 'other was', 'others were')}"
        return f"{message}."


@lru_cache(maxsize=8)
def patterns_of(layout: tuple[LoggedChart, ...]) -> LayoutPatterns:
    """The result is kept, so that a refused pattern is not tried again whenever a tag is added."""
    return LayoutPatterns(layout)


def _matching_until(deadline: float, pattern: SafePattern, tags: Sequence[str]) -> list[str]:
    matching = []
    for tag in tags:
        if time.thread_time() > deadline:
            raise SlowPatternError(pattern.pattern)
        if tag == pattern.pattern or pattern.match(tag[:_MAX_MATCHED_LENGTH]):
            matching.append(tag)
    return matching
