"""The text of a file that may be compressed, in any supported encoding, and still growing."""

import io

from tbdesk import kernel
from tbdesk.formats.text import Normaliser
from tbdesk.storage import compression, volumes

PIECE = 128 << 10
"""Pieces are small, because parsing one holds the GIL."""
_PACKED_PIECE = 8 << 10  # Damaged data loses the output of one such piece.
_MAX_COMPARED = 16 << 20
_EDGE_SIZE = 4096
# A compressed file's lines are limited too, as a blank or bad one takes as long as a hundred bytes of good lines.
_FREE_LINES, _MAX_LINES_PER_BYTE = 2_000_000, 10
_MAX_PACKED_HEAD = 1 << 20  # bzip2 gives nothing before the end of its first block.


class TextSource:
    def __init__(self) -> None:
        self.position = 0
        """The offset in the file itself, before unpacking."""
        self._unpacked = self._lines = self._checksum = 0
        self._first_bytes = self._last_bytes = b""
        self._unpacker: compression.Unpacker | None = None
        self._normaliser: Normaliser | None = None
        self._stop_reason = ""

    @property
    def fault(self) -> str:
        """Why the text ends early, once `read` has returned None."""
        if self._unpacker and self._unpacker.is_cut_off and not self._stop_reason:
            return (
                f"the {self._unpacker.method} data is cut off at byte {self.position:,}; everything before it was read"
            )
        return self._stop_reason

    def still_applies(self, file: io.RawIOBase) -> bool:
        """Whether the file has only been appended to. In a long file, only the two ends are compared."""
        file.seek(0)
        if self.position > _MAX_COMPARED:
            first = file.read(len(self._first_bytes))
            file.seek(self.position - len(self._last_bytes))
            last = file.read(len(self._last_bytes))
            return first == self._first_bytes and last == self._last_bytes
        checksum = 0
        for start in range(0, self.position, PIECE):
            checksum = kernel.default().crc32c(file.read(min(PIECE, self.position - start)), checksum)
        return checksum == self._checksum

    def read(self, file: io.RawIOBase, size: int, limit: int = PIECE) -> bytes | None:
        """Returns the next piece as a Normaliser gives it, which may be empty, or None at the end."""
        if self._stop_reason:
            return None
        if not self.position:
            file.seek(0)
            method = compression.method_of(file.read(16))
            self._unpacker = compression.Unpacker(method) if method else None
        data = self._unpack(self._unpacker, file, size, limit) if self._unpacker else self._read_raw(file, size, limit)
        if not data:
            return data
        self._normaliser = self._normaliser or Normaliser(data)
        return self._normaliser.take(data)

    def _read_raw(self, file: io.RawIOBase, size: int, limit: int) -> bytes | None:
        file.seek(self.position)
        if not (data := file.read(max(0, min(limit, size - self.position)))):
            return None
        self._first_bytes = self._first_bytes or data[:_EDGE_SIZE]
        self._last_bytes = data[-_EDGE_SIZE:]
        self.position += len(data)
        if self.position <= _MAX_COMPARED:
            self._checksum = kernel.default().crc32c(data, self._checksum)
        return data

    def _unpack(self, unpacker: compression.Unpacker, file: io.RawIOBase, size: int, limit: int) -> bytes | None:
        packed = self._read_raw(file, size, _PACKED_PIECE) if unpacker.needs_input else b""
        if packed is None:
            return None
        try:
            data = unpacker.unpack(packed, limit)
        except compression.DamagedData as error:
            self._stop_reason = (
                f"the {unpacker.method} data is damaged before byte {self.position:,} ({error}); the rest is lost"
            )
            return None
        self._unpacked += len(data)
        self._lines += data.count(b"\n")
        if self._unpacked > compression.FREE_BYTES + compression.MAX_RATIO * self.position:
            excess = f"{compression.MAX_RATIO} times its size"
        elif self._lines > _FREE_LINES + _MAX_LINES_PER_BYTE * self.position:
            excess = f"{_MAX_LINES_PER_BYTE} lines for each of its bytes"
        else:
            return data
        self._stop_reason = f"it unpacks to over {excess}, so reading stopped; unpack it to read it all"
        return data


def read_head(path: str, count: int) -> bytes:
    """Returns about the first `count` bytes of a file's text."""
    source = TextSource()
    head = b""
    with volumes.open_file(path) as file:
        while len(head) < count and (data := source.read(file, _MAX_PACKED_HEAD, count)) is not None:
            head += data
    return head
