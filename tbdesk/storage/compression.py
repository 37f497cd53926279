"""Compressed files, unpacked a piece at a time so that they can be followed and never fill the memory."""

import re
import sys
from typing import Any

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_MAGIC = {
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_MOST_DICTIONARY = 256 << 20


class DamagedData(Exception):
    pass


def method_of(head: bytes) -> str | None:
    return next((name for name, magic in _MAGIC.items() if re.match(magic, head)), None)


def plain_name(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in SUFFIXES else name


class _Gzip:
    """zlib's decompressor with the interface of the other three."""

    def __init__(self) -> None:
        import zlib

        self._inner = zlib.decompressobj(31)
        self.needs_input, self.eof, self.unused_data = True, False, b""

    def decompress(self, data: bytes, most: int) -> bytes:
        inner = self._inner
        unpacked = inner.decompress(inner.unconsumed_tail + data, most)
        self.needs_input = len(unpacked) < most and not inner.unconsumed_tail
        self.eof, self.unused_data = inner.eof, inner.unused_data
        return unpacked


def _decompressor(method: str) -> Any:
    if method == "gzip":
        return _Gzip()
    if method == "bzip2":
        import bz2

        return bz2.BZ2Decompressor()
    if method == "xz":
        import lzma

        return lzma.LZMADecompressor(memlimit=_MOST_DICTIONARY)
    return _zstd().ZstdDecompressor()


class Unpacker:
    """Takes streams that follow each other too, as appending and parallel compressors make them."""

    def __init__(self, method: str) -> None:
        self.method = method
        self._stream: Any = None
        self._waiting = b""

    @property
    def needs_input(self) -> bool:
        return not self._waiting and (self._stream is None or self._stream.needs_input)

    @property
    def is_cut_off(self) -> bool:
        """If the file ends here."""
        return self._stream is not None

    def unpack(self, data: bytes, most: int) -> bytes:
        """Give `data` only when it `needs_input`. Raises Damaged."""
        data, self._waiting = self._waiting + data, b""
        if self._stream is None:
            if not (data := data.lstrip(b"\0")):  # Padding.
                return b""
            self._stream = _decompressor(self.method)
        try:
            unpacked: bytes = self._stream.decompress(data, most)
        except MemoryError:
            raise
        except Exception as error:  # Each library has a class of its own.
            raise DamagedData(str(error)) from None
        if self._stream.eof:
            self._waiting, self._stream = self._stream.unused_data, None
        return unpacked


def packed(data: bytes) -> bytes:
    """For keeping in memory. It is about as quick as copying."""
    return bytes(_zstd().compress(data, -7))


def unpacked(data: bytes) -> bytes:
    return bytes(_zstd().decompress(data))


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
