"""The files of one SQLite database, and how to open them without changing them or adding to them."""

import os
import struct
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tbdesk.storage import volumes
from tbdesk.storage.listing import Status

_COPY_PIECE = 4 << 20
_COPY_ATTEMPTS = 3
_WAL_FORMAT_OFFSET = 18
_WAL_HEADER_SIZE = 32
_WAL_BYTE_ORDERS = {b"7\x7f\x06\x82": "<", b"7\x7f\x06\x83": ">"}
_WAL_CHECKS, _WAL_CHECK_SECONDS = 20, 0.002


class DatabaseStatus(NamedTuple):
    main: Status
    wal: Status | None
    journal: Status | None


def database_status(path: str) -> DatabaseStatus:
    """Raises OSError."""
    return DatabaseStatus(volumes.status(path), _status_if_any(f"{path}-wal"), _status_if_any(f"{path}-journal"))


def _status_if_any(path: str) -> Status | None:
    try:
        status = volumes.status(path)
    except FileNotFoundError:
        return None
    return status if status.is_file else None


def uri_of(path: str, options: str) -> str:
    # SQLite takes no host in a URI, so a Windows share is written as a path that starts with two slashes.
    location = Path(path).as_uri().removeprefix("file:")
    return f"file:{location}?{options}" if location.startswith("///") else f"file://{location}?{options}"


def has_wal_format(path: str) -> bool:
    with volumes.open_file(path) as file:
        return (file.read(_WAL_FORMAT_OFFSET + 1) or b"")[_WAL_FORMAT_OFFSET:] == b"\2"


def has_lasting_wal(path: str) -> bool:
    """Some writers make and remove the log for each commit. If it went just as we opened it, SQLite would make one."""
    for _ in range(_WAL_CHECKS):
        if (status := _status_if_any(f"{path}-wal")) is None:
            return False
        if time.time() - status.modified_ns / 1e9 > 1:
            break
        time.sleep(_WAL_CHECK_SECONDS)
    return True


def has_only_a_wal_header(path: str) -> bool:
    status = _status_if_any(f"{path}-wal")
    return status is not None and status.size == _WAL_HEADER_SIZE


def has_damaged_wal(path: str) -> bool:
    """Whether the log's header is not valid. SQLite then ignores the whole log, and does not say so."""
    try:
        with volumes.open_file(f"{path}-wal") as file:
            header = file.read(_WAL_HEADER_SIZE) or b""
    except FileNotFoundError:
        return False
    if len(header) < _WAL_HEADER_SIZE:
        return False
    if (byte_order := _WAL_BYTE_ORDERS.get(header[:4])) is None:
        return True
    first = second = 0
    for even, odd in struct.iter_unpack(f"{byte_order}2I", header[:24]):
        first = (first + even + second) % 2**32
        second = (second + odd + first) % 2**32
    return struct.pack(">2I", first, second) != header[24:]


class DatabaseCopy:
    """A private copy of a database with its log or journal, which SQLite is free to change."""

    def __init__(self, path: str, report: Callable[[int, int], None]) -> None:
        """`report` gets the bytes done and the total. Raises OSError."""
        self._folder = tempfile.TemporaryDirectory(prefix="tbdesk-", ignore_cleanup_errors=True)
        self.path = os.path.join(self._folder.name, "copy.db")
        try:
            if not any(self._copy(path, report) for _ in range(_COPY_ATTEMPTS)):
                raise OSError("the database kept changing while it was copied")
        except BaseException:
            self.remove()
            raise

    def _copy(self, path: str, report: Callable[[int, int], None]) -> bool:
        """Returns False if the files changed meanwhile."""
        before = database_status(path)
        total = sum(status.size for status in before if status)
        done = 0
        for suffix, status in zip(("", "-wal", "-journal"), before, strict=True):
            Path(self.path + suffix).unlink(missing_ok=True)
            if status is None:
                continue
            try:
                with volumes.open_file(path + suffix) as source, open(self.path + suffix, "wb") as target:
                    while piece := source.read(_COPY_PIECE):
                        report(done, total)
                        done += target.write(piece)
            except FileNotFoundError:
                if not suffix:
                    raise
        # A log may grow meanwhile: each commit in it has a checksum, and SQLite ignores one that is incomplete.
        return volumes.status(path) == before.main

    def remove(self) -> None:
        self._folder.cleanup()
