"""A sliding view of a file's bytes. It avoids mmap, which kills the process when a file shrinks."""

import io
from types import TracebackType
from typing import Self

CHUNK_SIZE = 1 << 20

# Fresh memory costs a page fault every 4 KiB, which is slower than the read that fills it.
_spare_buffers: list[bytearray] = []


class FileWindow:
    def __init__(self, file: io.RawIOBase | io.BufferedIOBase, size: int, chunk_size: int | None = None) -> None:
        """`chunk_size` is how much to read at once. By default, a file with an attribute of that name sets it."""
        self.size = size
        """Nothing beyond this size is read. The size is lowered if the file turns out to be shorter."""
        self.reads = 0
        self._file = file
        self._chunk_size: int = getattr(file, "chunk_size", CHUNK_SIZE) if chunk_size is None else chunk_size
        self._start = self._end = 0
        self._buffer = memoryview(b"")

    def __enter__(self) -> Self:
        try:
            self._borrowed = _spare_buffers.pop()
        except IndexError:
            self._borrowed = bytearray(CHUNK_SIZE)
        self._buffer = memoryview(self._borrowed)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        _spare_buffers.append(self._borrowed)

    def _contains(self, offset: int, count: int) -> bool:
        return self._start <= offset and offset + count <= self._end

    def view(self, offset: int, at_least: int) -> memoryview:
        """Returns `at_least` or more bytes from `offset`, unless the file ends. The next call invalidates them."""
        if not self._contains(offset, max(0, min(at_least, self.size - offset))):
            self._slide(offset, max(0, min(max(at_least, self._chunk_size), self.size - offset)))
        return self._buffer[offset - self._start : self._end - self._start]

    def peek(self, offset: int, count: int) -> bytes:
        """Returns a few bytes from any offset, without moving the window."""
        count = max(0, min(count, self.size - offset))
        if self._contains(offset, count):
            return bytes(self._buffer[offset - self._start : offset - self._start + count])
        target = memoryview(bytearray(count))
        return bytes(target[: self._read_into(target, offset)])

    def _slide(self, offset: int, count: int) -> None:
        overlap = self._buffer[offset - self._start : self._end - self._start] if self._contains(offset, 0) else b""
        if count > len(self._buffer):
            self._buffer = memoryview(bytearray(count))
        filled = len(overlap)
        self._buffer[:filled] = overlap
        self._start, self._end = offset, offset + filled  # In case the read fails.
        filled += self._read_into(self._buffer[filled:count], offset + filled)
        self._start, self._end = offset, offset + filled
        self.reads += 1

    def _read_into(self, target: memoryview, offset: int) -> int:
        self._file.seek(offset)
        filled = 0
        while filled < len(target):
            if not (count := self._file.readinto(target[filled:])):
                self.size = offset + filled
                break
            filled += count
        return filled
