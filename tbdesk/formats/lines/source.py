"""The text of a file that may be compressed, in any encoding, and still growing."""

import io

from tbdesk import kernel
from tbdesk.formats.text import Normaliser
from tbdesk.storage import compression, volumes

PIECE = 128 << 10
"""Small, since parsing one holds the GIL."""
_PACKED_PIECE = 8 << 10  # Damage costs the output of one such piece.
_MOST_COMPARED = 16 << 20
_EDGE = 4096
_FREE_BYTES, _MOST_RATIO = 64 << 20, 200
_FREE_LINES, _MOST_LINES_A_BYTE = 2_000_000, 10  # A blank or bad line takes as long as a hundred bytes of good ones.
_MOST_PACKED_HEAD = 1 << 20  # bzip2 gives nothing before the end of its first block.


class TextSource:
    def __init__(self) -> None:
        self.position = 0
        """In the file, so before unpacking."""
        self._unpacked = self._lines = self._checksum = 0
        self._first = self._last = b""
        self._unpacker: compression.Unpacker | None = None
        self._normaliser: Normaliser | None = None
        self._stop = ""

    @property
    def fault(self) -> str:
        """Why the text ends early, once `read` has returned None."""
        if self._unpacker and self._unpacker.is_cut_off and not self._stop:
            return f"the {self._unpacker.method} data is cut off at byte {self.position:,}; all before it was read"
        return self._stop

    def still_applies(self, file: io.RawIOBase) -> bool:
        """Whether the file has only been added to. Of a long one, only the two ends are compared."""
        file.seek(0)
        if self.position > _MOST_COMPARED:
            first = file.read(len(self._first))
            file.seek(self.position - len(self._last))
            return (first, file.read(len(self._last))) == (self._first, self._last)
        checksum = 0
        for start in range(0, self.position, PIECE):
            checksum = kernel.default().crc32c(file.read(min(PIECE, self.position - start)), checksum)
        return checksum == self._checksum

    def read(self, file: io.RawIOBase, size: int, most: int = PIECE) -> bytes | None:
        """Returns the next piece as a Normaliser gives it, which may be empty, or None at the end."""
        if self._stop:
            return None
        if not self.position:
            file.seek(0)
            method = compression.method_of(file.read(16))
            self._unpacker = compression.Unpacker(method) if method else None
        data = self._unpack(self._unpacker, file, size, most) if self._unpacker else self._take(file, size, most)
        if not data:
            return data
        self._normaliser = self._normaliser or Normaliser(data)
        return self._normaliser.take(data)

    def _take(self, file: io.RawIOBase, size: int, most: int) -> bytes | None:
        file.seek(self.position)
        if not (data := file.read(max(0, min(most, size - self.position)))):
            return None
        self._first, self._last = self._first or data[:_EDGE], data[-_EDGE:]
        self.position += len(data)
        if self.position <= _MOST_COMPARED:
            self._checksum = kernel.default().crc32c(data, self._checksum)
        return data

    def _unpack(self, unpacker: compression.Unpacker, file: io.RawIOBase, size: int, most: int) -> bytes | None:
        packed = self._take(file, size, _PACKED_PIECE) if unpacker.needs_input else b""
        if packed is None:
            return None
        try:
            data = unpacker.unpack(packed, most)
        except compression.DamagedData as error:
            self._stop = (
                f"the {unpacker.method} data is damaged before byte {self.position:,} ({error}); the rest is lost"
            )
            return None
        self._unpacked += len(data)
        self._lines += data.count(b"\n")
        if self._unpacked > _FREE_BYTES + _MOST_RATIO * self.position:
            excess = f"{_MOST_RATIO} times its size"
        elif self._lines > _FREE_LINES + _MOST_LINES_A_BYTE * self.position:
            excess = f"{_MOST_LINES_A_BYTE} lines for each of its bytes"
        else:
            return data
        self._stop = f"it unpacks to over {excess}, so reading stopped; unpack it to read it all"
        return data


def read_head(path: str, count: int) -> bytes:
    """The first `count` bytes or so of a file's text."""
    source, head = TextSource(), b""
    with volumes.open_file(path) as file:
        while len(head) < count and (data := source.read(file, _MOST_PACKED_HEAD, count)) is not None:
            head += data
    return head
