"""The bad lines of one file. The first ones are listed, and the others are counted."""

from collections.abc import Iterable
from itertools import islice

MAX_LISTED = 100

Fault = tuple[int, str]
"""A line's number, and the rest of a sentence that begins with "line N"."""


class LineFaults:
    def __init__(self, limit: int = MAX_LISTED, noun: str = "line", plural: str = "lines") -> None:
        self._limit, self._noun, self._plural = limit, noun, plural
        self._listed: list[Fault] = []
        self._count = 0

    def add(self, faults: list[Fault]) -> None:
        self.add_lazily(sorted(faults), len(faults))

    def add_lazily(self, faults: Iterable[Fault], count: int) -> None:
        """Takes from `faults` only those that will be listed, so a generator need not make the others."""
        self._count += count
        self._listed += islice(faults, self._limit - len(self._listed))

    def messages(self, provisional: Iterable[Fault] = ()) -> list[str]:
        """`provisional` faults are those of a last line that may still grow. They are not kept."""
        messages = [f"{self._noun} {number:,} {cause}" for number, cause in sorted([*self._listed, *provisional])]
        if unlisted := self._count - len(self._listed):
            messages.append(f"{unlisted:,} more {self._plural} have problems")
        return messages
