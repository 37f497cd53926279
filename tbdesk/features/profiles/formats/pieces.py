"""Reads a file that is written all at once, but is too large to hold in memory while it is parsed."""

import io
from collections.abc import Callable, Iterator
from typing import Any

from tbdesk.formats.single_file import FileReading
from tbdesk.formats.text import Normaliser
from tbdesk.formats.whole_file import MAX_SIZE
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.storage import headroom, volumes
from tbdesk.storage.listing import Status

PieceParser = Callable[[str, Iterator[bytes], list[Problem]], Pausable[Any]]
"""Takes the path, the file's text in pieces, and a list to which it appends problems."""

PIECE_SIZE = 1 << 20


class PiecewiseReader:
    """Like `WholeFileReader`, it parses the file again whenever that changes, and has it open only during `read`."""

    def __init__(self, path: str, parse: PieceParser, piece_size: int = PIECE_SIZE) -> None:
        self._path, self._parse, self._piece_size = path, parse, piece_size
        self._status: Status | None = None
        self._file: io.RawIOBase | None = None
        self._position = 0
        self._parsing: Pausable[Any] | None = None
        self._problems: list[Problem] = []
        self._latest = FileReading(None, (), 0, caught_up=False)

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Returns the old contents until the new version has been parsed completely."""
        if status != self._status:
            if status.size > MAX_SIZE:
                raise OSError(f"it is larger than {MAX_SIZE >> 30} GiB")
            headroom.require(status.size // 2)  # Numbers take about half the room of their text.
            self._status, self._position, self._problems = status, 0, []
            self._parsing = self._parse(self._path, self._pieces(), self._problems)
        if self._parsing is None:
            return self._latest
        try:
            with volumes.open_file(self._path) as self._file:
                self._file.seek(self._position)
                while True:
                    next(self._parsing)
                    if should_pause():
                        return self._latest._replace(caught_up=False)
        except StopIteration as end:
            self._parsing = None
            self._latest = FileReading(end.value, tuple(self._problems), status.size, caught_up=True)
            return self._latest
        except BaseException:
            self._status = self._parsing = None
            raise

    def _pieces(self) -> Iterator[bytes]:
        piece = self._next_piece()
        normaliser = Normaliser(piece)
        while piece:
            yield normaliser.take(piece)
            piece = self._next_piece()

    def _next_piece(self) -> bytes:
        assert self._file
        headroom.require()
        piece = b""
        while len(piece) < self._piece_size and (more := self._file.read(self._piece_size - len(piece))):
            piece += more
        self._position += len(piece)
        return piece
