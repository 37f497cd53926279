"""Compressed files, unpacked a piece at a time so that they can be followed and never fill the memory."""

import re
import sys
from typing import Any

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
FREE_BYTES, MAX_RATIO = 64 << 20, 200
"""A file or an archive may unpack to `FREE_BYTES` plus `MAX_RATIO` times its size."""
_MAGIC = {
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_MAX_DICTIONARY_BYTES = 256 << 20


class DamagedData(Exception):
    pass


def method_of(head: bytes) -> str | None:
    return next((name for name, magic in _MAGIC.items() if re.match(magic, head)), None)


def plain_name(name: str) -> str:
    """Returns the name without its compression suffix."""
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in SUFFIXES else name


class _Gzip:
    """zlib's decompressor with the interface of the other three."""

    def __init__(self) -> None:
        import zlib

        self._inner = zlib.decompressobj(31)
        self.needs_input = True
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        inner = self._inner
        unpacked = inner.decompress(inner.unconsumed_tail + data, max_length)
        self.needs_input = len(unpacked) < max_length and not inner.unconsumed_tail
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

        return lzma.LZMADecompressor(memlimit=_MAX_DICTIONARY_BYTES)
    return _zstd().ZstdDecompressor()


class Unpacker:
    """Decompresses a file, which may hold several streams, as appending and parallel compressors produce."""

    def __init__(self, method: str) -> None:
        self.method = method
        self._stream: Any = None
        self._unused_input = b""

    @property
    def needs_input(self) -> bool:
        return not self._unused_input and (self._stream is None or self._stream.needs_input)

    @property
    def is_cut_off(self) -> bool:
        """True if a stream is unfinished, so that the file is cut off if it ends here."""
        return self._stream is not None

    def unpack(self, data: bytes, max_length: int) -> bytes:
        """Pass `data` only while `needs_input` is true. Raises DamagedData."""
        data = self._unused_input + data
        self._unused_input = b""
        if self._stream is None:
            data = data.lstrip(b"\0")  # Zeros between streams are padding.
            if not data:
                return b""
            self._stream = _decompressor(self.method)
        try:
            unpacked: bytes = self._stream.decompress(data, max_length)
        except MemoryError:
            raise
        except Exception as error:  # Each library raises its own exception class.
            raise DamagedData(str(error)) from None
        if self._stream.eof:
            self._unused_input = self._stream.unused_data
            self._stream = None
        return unpacked


def packed(data: bytes) -> bytes:
    """Compresses data that is kept in memory, about as quickly as copying it."""
    return bytes(_zstd().compress(data, -7))


def unpacked(data: bytes) -> bytes:
    return bytes(_zstd().decompress(data))


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
