"""The files in a .zip or .tar, one after another. Devices are skipped."""

import io
import stat
import struct
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import IO, Any, NamedTuple

from tbdesk.storage import compression
from tbdesk.storage.locations import with_slashes

_MAX_MEMBERS = 1_000_000
_MAX_HEADER_BYTES = 4 << 20
_MAX_TARGET_BYTES = 4096
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08", b"PK00")
_MAX_READS_AT_END = 8  # tarfile skips a member by reading the size in its header, even past the end of the file.
DAMAGE_ERRORS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    compression.DamagedData,
    EOFError,
    ValueError,
)


class ArchiveTooLarge(Exception):
    pass


class MemberKind(Enum):
    FILE = auto()
    FOLDER = auto()
    HARD_LINK = auto()
    SYMBOLIC_LINK = auto()


_TAR_KINDS = {
    tarfile.DIRTYPE: MemberKind.FOLDER,
    tarfile.LNKTYPE: MemberKind.HARD_LINK,
    tarfile.SYMTYPE: MemberKind.SYMBOLIC_LINK,
}


class ArchiveMember(NamedTuple):
    name: str
    modified_ns: int
    read: Callable[[int], bytes] | None
    """None if the member's format is not supported. The function is valid until the next member is yielded."""
    kind: MemberKind = MemberKind.FILE
    target: str = ""
    """The name that a link leads to."""


def check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > compression.FREE_BYTES + compression.MAX_RATIO * packed:
        raise ArchiveTooLarge(f"the archive unpacks to over {compression.MAX_RATIO} times its size")


def members(file: io.RawIOBase, check_cancelled: Callable[[], None]) -> Iterator[ArchiveMember]:
    """Yields the archive's files, folders and links. The format is recognised by content, not by name.

    Raises ArchiveTooLarge, OSError, one of DAMAGE_ERRORS, or whatever `check_cancelled` raises.
    """
    head = file.read(tarfile.BLOCKSIZE) or b""
    file.seek(0)
    if _is_tar_header(head):  # A plain tar starts with a name, which may look like any signature.
        entries = _tar_members(_UnpackingStream(file, None, check_cancelled))
    elif head.startswith(_ZIP_SIGNATURES):
        entries = _zip_members(file)
    else:
        entries = _tar_members(_UnpackingStream(file, compression.method_of(head), check_cancelled))
    for count, member in enumerate(entries):
        check_cancelled()
        if count >= _MAX_MEMBERS:
            raise ArchiveTooLarge(f"the archive has over {_MAX_MEMBERS:,} files")
        if member:
            yield member


def _is_tar_header(block: bytes) -> bool:
    """A header has a checksum, so other data does not pass by chance."""
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


def _zip_members(file: io.RawIOBase) -> Iterator[ArchiveMember | None]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, OverflowError):
        raise zipfile.BadZipFile("its table of contents is missing or damaged; it may be only partly copied") from None
    for info in archive.infolist():
        if not info.filename:
            yield None
            continue
        # Python unpacks bzip2 and LZMA members with no limit on memory.
        is_supported = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not info.flag_bits & 0x61
        modified = int(time.mktime((*info.date_time, 0, 0, -1))) * 10**9
        read = _lazy_reader(archive, info) if is_supported else None
        if info.is_dir():
            yield ArchiveMember(_zip_name(info), modified, None, MemberKind.FOLDER)
        elif stat.S_ISLNK(info.external_attr >> 16):
            yield ArchiveMember(_zip_name(info), modified, None, MemberKind.SYMBOLIC_LINK, _zip_link_target(read))
        else:
            yield ArchiveMember(_zip_name(info), modified, read)


def _zip_link_target(read: Callable[[int], bytes] | None) -> str:
    """A zip stores a link's target as its contents. Returns an empty text if they cannot be read."""
    if read:
        with suppress(*DAMAGE_ERRORS):
            return read(_MAX_TARGET_BYTES).decode()
    return ""


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 without saying so, and some on Windows write backslashes."""
    try:
        name = info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        name = info.filename
    return name.replace("\\", "/")


def _lazy_reader(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Callable[[int], bytes]:
    opened: IO[bytes] | None = None

    def read(count: int) -> bytes:
        nonlocal opened
        if not 0 <= info.header_offset < 2**62:
            raise zipfile.BadZipFile("its offset in the archive is invalid")
        if opened is None:
            opened = archive.open(info)
        return opened.read(count)

    return read


class _UnpackingStream:
    """Decompresses the archive for tarfile, whose own decompression has no limits."""

    def __init__(self, file: io.RawIOBase, method: str | None, check_cancelled: Callable[[], None]) -> None:
        self._file = file
        self._check_cancelled = check_cancelled
        self._unpacker = compression.Unpacker(method) if method else None
        self._reads_at_end = 0
        self.position = 0
        self.limit = 0
        """Reading past this position fails, since tarfile would keep a header of any size in memory."""

    def read(self, count: int) -> bytes:
        self._check_cancelled()
        data = self._decompress(self._unpacker, count) if self._unpacker else (self._file.read(count) or b"")
        if not data:
            self._reads_at_end += 1
        if self._reads_at_end > _MAX_READS_AT_END:
            raise EOFError("it is cut off")
        self.position += len(data)
        check_ratio(self.position, self._file.tell())
        if self.position > self.limit:
            raise ArchiveTooLarge(f"the archive has a header of over {_MAX_HEADER_BYTES >> 20} MiB")
        return data

    def _decompress(self, unpacker: compression.Unpacker, count: int) -> bytes:
        """Returns no bytes only at the end of the file."""
        while True:
            packed = b""
            if unpacker.needs_input:
                packed = self._file.read(16 << 10) or b""
                if not packed:
                    if unpacker.is_cut_off:
                        raise EOFError("it is cut off")
                    return b""
            if data := unpacker.unpack(packed, count):
                return data


def _tar_members(stream: _UnpackingStream) -> Iterator[ArchiveMember | None]:
    fileobj: Any = stream
    stream.limit = _MAX_HEADER_BYTES
    try:
        with tarfile.open(fileobj=fileobj, mode="r|", bufsize=64 << 10, encoding="utf-8") as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                stream.limit = archive.offset + _MAX_HEADER_BYTES
                opened = archive.extractfile(info) if info.isreg() and not info.issparse() else None
                read = opened.raw.read if opened else None  # type: ignore[attr-defined]
                modified = int(max(0, min(info.mtime, 2**33))) * 10**9
                kind = MemberKind.FILE if info.isreg() else _TAR_KINDS.get(info.type)
                name, target = with_slashes(info.name), with_slashes(info.linkname)
                yield ArchiveMember(name, modified, read, kind, target) if kind else None
            # tarfile mistakes a damaged header for the end. Reading the rest also verifies the checksum.
            while rest := stream.read(64 << 10):
                if rest.strip(b"\0"):
                    raise tarfile.ReadError(f"the header at byte {archive.offset:,} of its contents is damaged")
    except RecursionError:
        raise ArchiveTooLarge("the archive's headers are nested too deeply") from None
