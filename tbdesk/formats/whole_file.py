"""A reader for files that are written all at once. Whenever such a file changes, all of it is read again."""

from collections.abc import Callable
from typing import Any

from tbdesk.formats.single_file import FileReading
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.storage import headroom, volumes
from tbdesk.storage.listing import Status

Parser = Callable[[str, bytes, list[Problem]], Pausable[Any]]
"""Takes the path, the file's bytes, and a list to which it appends problems."""

MAX_SIZE = 2 << 30


class WholeFileReader:
    def __init__(self, path: str, parse: Parser, largest: int = MAX_SIZE) -> None:
        self._path = path
        self._parse = parse
        self._largest = largest
        self._status: Status | None = None
        self._parsing: Pausable[Any] | None = None
        self._problems: list[Problem] = []
        self._latest = FileReading(None, (), 0, caught_up=False)

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Returns the old contents until the new version has been parsed completely."""
        if status != self._status:
            if status.size > self._largest:
                limit = f"{self._largest >> 30} GiB" if self._largest >= 1 << 30 else f"{self._largest >> 20} MiB"
                raise OSError(f"it is larger than {limit}")
            headroom.require(status.size)
            with volumes.open_file(self._path) as file:
                data = file.readall()
            self._problems = []
            self._parsing = self._parse(self._path, data, self._problems)
            self._status = status
        while self._parsing:
            try:
                next(self._parsing)
            except StopIteration as end:
                self._parsing = None
                self._latest = FileReading(end.value, tuple(self._problems), status.size, caught_up=True)
            except BaseException:
                self._status = self._parsing = None
                raise
            else:
                if should_pause():
                    return self._latest._replace(caught_up=False)
        return self._latest
