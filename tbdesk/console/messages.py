"""Messages and progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import TracebackType
from typing import Self

from tbdesk.model.problem import reason
from tbdesk.model.text import encodable, printable

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class CommandError(Exception):
    """Ends the command with this message and status 1."""


def warn(message: str) -> None:
    text = printable(encodable(message))
    collected = _collected.get()
    if collected is None:
        print(f"tbdesk: {text}", file=sys.stderr)
    else:
        collected.append(text)


@contextmanager
def explaining_failure_to_write(path: str) -> Iterator[None]:
    """Turns an OSError into a CommandError. The path "-" is standard output, whose errors the dispatcher handles."""
    try:
        yield
    except OSError as error:
        if path == "-":
            raise
        raise CommandError(f"{path} could not be written: {reason(error)}") from None


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """In this block, this thread's warnings go to the list and are not printed."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


class Progress:
    """A progress line that updates in place. It is printed only if standard error is a terminal."""

    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._shown = ""

    def __enter__(self) -> Self:
        return self

    def show(self, done: int, total: int) -> None:
        line = f"{self._activity}... {done / max(1, total):4.0%}"
        if line != self._shown and sys.stderr.isatty():
            self._shown = line
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if self._shown:
            print("\r" + " " * len(self._shown), end="\r", file=sys.stderr, flush=True)
