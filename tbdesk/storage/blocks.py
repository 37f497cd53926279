"""A read-only file that gets its bytes one block at a time."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from tbdesk.storage.cache import BLOCK

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class BlockFile(io.RawIOBase):
    def __init__(self, size: int, read_block: Callable[[int, int], bytes]) -> None:
        """`read_block` takes a block's number and the bytes needed of it. It returns fewer only if the file shrank."""
        self._size = size
        self._read_block = read_block
        self._position = 0
        self._number, self._data = -1, b""  # The block that was read last.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if offset < 0:
            raise OSError("cannot seek before the start of the file")
        self._position = offset
        return offset

    def readall(self) -> bytes:
        return self.read(max(0, self._size - self._position)) or b""

    def readinto(self, buffer: WriteableBuffer) -> int:
        target = memoryview(buffer).cast("B")[: max(0, self._size - self._position)]
        filled = 0
        while filled < len(target):
            number, start = divmod(self._position + filled, BLOCK)
            end = min(BLOCK, start + len(target) - filled)
            if number != self._number or len(self._data) < end:
                self._data, self._number = self._read_block(number, end), number
            piece = memoryview(self._data)[start:end]
            target[filled : filled + len(piece)] = piece
            filled += len(piece)
            if len(piece) < end - start:
                break
        self._position += filled
        return filled
