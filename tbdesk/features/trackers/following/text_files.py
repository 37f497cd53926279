"""Text files that grow by whole lines, and small ones that are written at once."""

from collections.abc import Iterator

from tbdesk.formats.lines.faults import LineFaults
from tbdesk.formats.lines.parser import Lines
from tbdesk.formats.text import Normaliser, as_text
from tbdesk.model.problem import Problem
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status

MAX_LINE_LENGTH = 16 << 20
MAX_SMALL_FILE_SIZE = 4 << 20
_PIECE = 512 << 10
_EDGE_SIZE = 256
_MAX_LISTED = 10


def read_small_text(path: str, status: Status) -> str:
    """Raises OSError."""
    if not status.is_file:
        raise OSError("it is not a file")
    if status.size > MAX_SMALL_FILE_SIZE:
        raise OSError(f"it is larger than {MAX_SMALL_FILE_SIZE >> 20} MiB")
    with volumes.open_file(path) as file:
        return as_text(file.readall())


class AppendedLines:
    """Remembers how far a file has been read. Its methods may raise OSError."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.status: Status | None = None
        """The status up to which the file has been read."""
        self._position = 0
        self._line = 1
        self._first_bytes = self._last_bytes = self._rest = b""
        self._is_in_long_line = False
        self._normaliser: Normaliser | None = None
        self._faults = LineFaults(_MAX_LISTED)

    def still_applies(self, status: Status) -> bool:
        """Whether the file has at most been appended to. Only the two ends of the old part are compared."""
        if status == self.status or not self._position:
            return True
        if status.size <= self._position:
            return False
        with volumes.open_file(self.path) as file:
            first = file.read(len(self._first_bytes))
            file.seek(self._position - len(self._last_bytes))
            return first == self._first_bytes and file.read(len(self._last_bytes)) == self._last_bytes

    def new_lines(self, status: Status) -> Iterator[Lines]:
        """The file is closed between two pieces. The lines that the caller skips become problems."""
        while self._position < status.size and (piece := self._read_piece(status.size)):
            lines = self._whole_lines(piece)
            yield lines
            self._faults.add(lines.faults)
        self.status = status

    def unfinished_line(self) -> Lines | None:
        """Returns the last line if it has no line end. It comes again from `new_lines` once it has one."""
        return Lines(self._rest + b"\n", self._line, may_be_cut=True) if self._rest.strip() else None

    def problems(self) -> list[Problem]:
        return [Problem(self.path, message) for message in self._faults.messages()]

    def _read_piece(self, size: int) -> bytes:
        with volumes.open_file(self.path) as file:
            file.seek(self._position)
            data = file.read(min(_PIECE, size - self._position)) or b""
        self._position += len(data)
        self._first_bytes = self._first_bytes or data[:_EDGE_SIZE]
        self._last_bytes = (self._last_bytes + data[-_EDGE_SIZE:])[-_EDGE_SIZE:]
        return data

    def _whole_lines(self, piece: bytes) -> Lines:
        self._normaliser = self._normaliser or Normaliser(piece)
        piece = self._normaliser.take(piece)
        if self._is_in_long_line:
            _, line_end, piece = piece.partition(b"\n")
            self._is_in_long_line = not line_end
        data = self._rest + piece
        end = data.rfind(b"\n") + 1
        lines = Lines(data[:end], self._line)
        self._rest = data[end:]
        self._line += lines.count
        if len(self._rest) > MAX_LINE_LENGTH:
            lines.skip(self._line, f"is longer than {MAX_LINE_LENGTH >> 20} MiB")
            self._rest, self._is_in_long_line = b"", True
            self._line += 1
        return lines
