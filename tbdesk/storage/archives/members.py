"""The files in a .zip or .tar, one after another. Links and devices are passed over."""

import io
import stat
import struct
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from tbdesk.storage import compression

MOST_MEMBERS = 1_000_000
_FREE_BYTES, _MOST_RATIO = 64 << 20, 200
_LARGEST_HEADER = 4 << 20
_MOST_READS_AT_THE_END = 8  # tarfile skips a member by reading for as long as its header says, end or no end.
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, struct.error, compression.DamagedData, EOFError, ValueError)


class ArchiveTooLarge(Exception):
    pass


class ArchiveMember(NamedTuple):
    name: str
    modified_ns: int
    read: Callable[[int], bytes] | None
    """None if it is packed in a way that is not read. Good until the next member."""


def check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > _FREE_BYTES + _MOST_RATIO * packed:
        raise ArchiveTooLarge(f"it unpacks to over {_MOST_RATIO} times its size")


def members(file: io.RawIOBase, alive: Callable[[], None]) -> Iterator[ArchiveMember]:
    """By content, whatever its name. `alive` may raise, to stop. Raises TooLarge, OSError, or one of DAMAGE."""
    head = file.read(16) or b""
    file.seek(0)
    found = _in_zip(file) if head.startswith(b"PK") else _in_tar(_Stream(file, compression.method_of(head), alive))
    for count, member in enumerate(found):
        alive()
        if count >= MOST_MEMBERS:
            raise ArchiveTooLarge(f"it holds over {MOST_MEMBERS:,} files")
        if member:
            yield member


def _in_zip(file: io.RawIOBase) -> Iterator[ArchiveMember | None]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, OverflowError):
        raise zipfile.BadZipFile("its table of contents is missing or damaged; it may be only partly copied") from None
    for info in archive.infolist():
        if not info.filename or info.is_dir() or stat.S_ISLNK(info.external_attr >> 16):
            yield None
            continue
        # Python unpacks bzip2 and LZMA members with no limit on memory.
        is_plain = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not info.flag_bits & 0x61
        modified = int(time.mktime((*info.date_time, 0, 0, -1))) * 10**9
        yield ArchiveMember(_zip_name(info), modified, _opened_when_read(archive, info) if is_plain else None)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 without saying so, and some on Windows write backslashes."""
    try:
        name = info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        name = info.filename
    return name.replace("\\", "/")


def _opened_when_read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Callable[[int], bytes]:
    opened: list[IO[bytes]] = []

    def read(count: int) -> bytes:
        if not 0 <= info.header_offset < 2**62:
            raise zipfile.BadZipFile("its place is wrong")
        opened[:] = opened or [archive.open(info)]
        return opened[0].read(count)

    return read


class _Stream:
    """Unpacked bytes for tarfile, whose own unpacking has no limits."""

    def __init__(self, file: io.RawIOBase, method: str | None, alive: Callable[[], None]) -> None:
        self._file, self._alive = file, alive
        self._unpacker = compression.Unpacker(method) if method else None
        self._reads_at_the_end = 0
        self.position = self.limit = 0
        """tarfile keeps a header in memory, however large."""

    def read(self, count: int) -> bytes:
        self._alive()
        data = b"" if self._unpacker else self._file.read(count) or b""
        while self._unpacker and not data:
            if self._unpacker.needs_input and not (data := self._file.read(16 << 10) or b""):
                if self._unpacker.is_cut_off:
                    raise EOFError("it is cut off")
                break
            data = self._unpacker.unpack(data, count)
        self._reads_at_the_end += not data
        if self._reads_at_the_end > _MOST_READS_AT_THE_END:
            raise EOFError("it is cut off")
        self.position += len(data)
        check_ratio(self.position, self._file.tell())
        if self.position > self.limit:
            raise ArchiveTooLarge(f"it has a header of over {_LARGEST_HEADER >> 20} MiB")
        return data


def _in_tar(stream: _Stream) -> Iterator[ArchiveMember | None]:
    own: Any = stream
    stream.limit = _LARGEST_HEADER
    try:
        with tarfile.open(fileobj=own, mode="r|", bufsize=64 << 10, encoding="utf-8") as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                stream.limit = archive.offset + _LARGEST_HEADER
                opened = archive.extractfile(info) if info.isreg() and not info.issparse() else None
                modified = int(max(0, min(info.mtime, 2**33))) * 10**9
                yield ArchiveMember(info.name, modified, opened.raw.read if opened else None) if info.isreg() else None  # type: ignore[attr-defined]
            # tarfile takes a damaged header for the end. Reading on also verifies the checksum.
            while rest := stream.read(64 << 10):
                if rest.strip(b"\0"):
                    raise tarfile.ReadError(f"the header at byte {archive.offset:,} of its contents is damaged")
    except RecursionError:
        raise ArchiveTooLarge("its headers are nested too deeply") from None
