"""Work that can pause. The window runs it a few milliseconds at a time; everything else runs it straight through."""

from collections.abc import Generator
from typing import TypeVar, cast

T = TypeVar("T")
Pausable = Generator[None, None, T]


def finish(work: Pausable[T]) -> T:
    """Runs the work to its end, and returns its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return cast(T, end.value)
