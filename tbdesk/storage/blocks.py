"""A read-only file whose bytes come a block at a time."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from tbdesk.storage.cache import BLOCK

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class BlockFile(io.RawIOBase):
    def __init__(self, size: int, block: Callable[[int, int], bytes]) -> None:
        """`block` takes a number and how much of that block is needed, and gives less only if the file has shrunk."""
        self._size, self._block = size, block
        self._position, self._number, self._data = 0, -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if offset < 0:
            raise OSError("that is before the start of the file")
        self._position = offset
        return offset

    def readall(self) -> bytes:
        return self.read(max(0, self._size - self._position)) or b""

    def readinto(self, buffer: WriteableBuffer) -> int:
        target, filled = memoryview(buffer).cast("B")[: max(0, self._size - self._position)], 0
        while filled < len(target):
            number, start = divmod(self._position + filled, BLOCK)
            end = min(BLOCK, start + len(target) - filled)
            if number != self._number or len(self._data) < end:
                self._data, self._number = self._block(number, end), number
            piece = memoryview(self._data)[start:end]
            target[filled : filled + len(piece)] = piece
            filled += len(piece)
            if len(piece) < end - start:
                break
        self._position += filled
        return filled
