"""A reader for files that are written at one go, and so are read again from the top whenever they change."""

from collections.abc import Callable
from typing import Any

from tbdesk.formats.single_file import FileReading
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.storage import headroom, volumes
from tbdesk.storage.listing import Status

Parser = Callable[[str, bytes, list[Problem]], Pausable[Any]]
"""Takes the path and the bytes, and adds to the problems."""

MAX_SIZE = 2 << 30


class WholeFileReader:
    def __init__(self, path: str, parse: Parser, largest: int = MAX_SIZE) -> None:
        self._path, self._parse, self._largest = path, parse, largest
        self._status: Status | None = None
        self._job: Pausable[Any] | None = None
        self._problems: list[Problem] = []
        self._latest = FileReading(None, (), 0, caught_up=False)

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Until the new version is read, the old one's contents stand."""
        if status != self._status:
            if status.size > (largest := self._largest):
                raise OSError(
                    f"it is larger than {f'{largest >> 30} GiB' if largest >> 30 else f'{largest >> 20} MiB'}"
                )
            headroom.require(status.size)
            with volumes.open_file(self._path) as file:
                data = file.readall()
            self._problems = []
            self._status, self._job = status, self._parse(self._path, data, self._problems)
        while self._job:
            try:
                next(self._job)
            except StopIteration as end:
                self._job, self._latest = (
                    None,
                    FileReading(end.value, tuple(self._problems), status.size, caught_up=True),
                )
            except BaseException:
                self._status = self._job = None
                raise
            else:
                if should_pause():
                    return self._latest._replace(caught_up=False)
        return self._latest
