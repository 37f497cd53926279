"""An archive as a folder. Its files are unpacked into cache blocks, so their names never become paths on disk."""

from __future__ import annotations

import io
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tbdesk.storage import cache
from tbdesk.storage.archives.members import DAMAGE_ERRORS, ArchiveMember, ArchiveTooLarge, check_ratio, members
from tbdesk.storage.blocks import BlockFile
from tbdesk.storage.cache import BLOCK
from tbdesk.storage.errors import Interrupted
from tbdesk.storage.listing import Folders, Listing, ListingEntry, Status, add_file, file_entry, listing_of
from tbdesk.storage.locations import with_slashes

if TYPE_CHECKING:
    from tbdesk.storage.volumes import Volume

_MAX_PROBLEMS = 20


class _ArchiveIndex(NamedTuple):
    files: list[tuple[str, int, int, str]]
    """Each file's name, size, modification time and cache key."""
    problems: list[str]


class Archive:
    """The volume for the files in one archive. Any thread may use it."""

    def __init__(self, path: str, container: Volume, is_wanted: Callable[[str], bool]) -> None:
        self._path = path
        self._container = container
        self._is_wanted = is_wanted
        self._status: Status | None = None
        self._folders: Folders = {}
        self._problems: list[str] = []
        self._unpack_lock = threading.Lock()

    def update_listing(self, stopped: Callable[[], bool]) -> list[str]:
        if (status := self._container.status(self._path)) != self._status:
            stored = cache.get(self._key(status))
            with self._unpack_lock:
                index = _ArchiveIndex(*json.loads(stored)) if stored else self._unpack(status, stopped)
            self._folders = self._folders_of(index)
            self._problems = index.problems
            self._status = status
        return self._problems

    def status(self, path: str) -> Status:
        if path == self._path:
            return self._container.status(path)._replace(is_folder=True, is_file=False)
        return self._entry(path).status

    def has_changed(self, path: str, previous: Status) -> bool:
        with suppress(OSError):
            return self.status(path) != previous
        return True

    def real_path(self, path: str) -> str:
        return path

    def list_folder(self, path: str) -> Listing:
        return listing_of(self._folders.get(self._inner_path(path), {}))

    def open_file(self, path: str) -> io.RawIOBase:
        entry = self._entry(path)
        return BlockFile(entry.status.size, partial(self._read_block, entry.key))

    def _inner_path(self, path: str) -> str:
        return with_slashes(path[len(self._path) :])

    def _entry(self, path: str) -> ListingEntry:
        folder, _, name = self._inner_path(path).rpartition("/")
        if (entry := self._folders.get(folder, {}).get(name)) is None:
            raise FileNotFoundError("No such file or directory")
        return entry

    def _key(self, status: Status) -> str:
        return f"{self._path} unpacked {status[:3]}"

    def _read_block(self, key: str, number: int, needed: int) -> bytes:
        block_key = f"{key} {number}"
        if (data := cache.get(block_key)) is None:
            with self._unpack_lock:
                if cache.get(block_key) is None:  # Another thread may have unpacked the archive meanwhile.
                    status = self._container.status(self._path)
                    if status == self._status:
                        self._unpack(status, stopped=lambda: False)
            if (data := cache.get(block_key)) is None:
                raise OSError("the archive has changed, or no longer fits into the cache")
        return data

    def _folders_of(self, index: _ArchiveIndex) -> Folders:
        """If logs.zip holds only logs/, that level is dropped, so that names are the same as for the folder."""
        tops = {name.removeprefix("./").partition("/")[0] for name, *_ in index.files}
        top = tops.pop() if len(tops) == 1 else ""
        is_wrapped = os.path.basename(self._path).lower().startswith(f"{top.lower()}.")
        prefix = f"{top}/" if is_wrapped else ""
        folders = Folders()
        for name, size, modified_ns, key in index.files:
            add_file(folders, "", name.removeprefix("./").removeprefix(prefix), file_entry(size, modified_ns, key))
        return folders

    def _unpack(self, status: Status, stopped: Callable[[], bool]) -> _ArchiveIndex:
        total = 0
        max_total = cache.limit() * 4 // 5
        sizes: dict[str, int] = {}
        unpacked: list[tuple[ArchiveMember, str]] = []
        problems: list[str] = []

        def check_cancelled() -> None:
            if stopped():
                raise Interrupted("unpacking was cancelled")

        def unpack_member(member: ArchiveMember, key: str) -> None:
            nonlocal total
            assert member.read
            block = bytearray()
            try:
                while piece := member.read(min(64 << 10, BLOCK - len(block))):
                    check_cancelled()
                    total += max(len(piece), 4096)
                    check_ratio(total, status.size)
                    if total > max_total:
                        raise ArchiveTooLarge(
                            f"the archive unpacks to more than the cache's limit allows ({max_total / 1e9:.3g} GB)"
                        )
                    block += piece
                    if len(block) == BLOCK:
                        write_block(key, block)
            finally:
                write_block(key, block)

        def write_block(key: str, block: bytearray) -> None:
            if block and not cache.put(f"{key} {sizes[key] // BLOCK}", bytes(block)):
                raise OSError(f"the archive cannot be unpacked, as {cache.folder()} is full or read-only")
            sizes[key] += len(block)
            block.clear()

        with self._container.open_file(self._path) as file:
            try:
                for member in members(file, check_cancelled):
                    if not self._is_wanted(member.name):
                        continue
                    if not member.read:
                        problems.append(f"{member.name} is encrypted or in an unsupported format; unpack it yourself")
                        continue
                    key = f"{self._key(status)} {len(unpacked)}"
                    sizes[key] = 0
                    unpacked.append((member._replace(read=None), key))
                    try:
                        unpack_member(member, key)
                    except DAMAGE_ERRORS as error:
                        problems.append(f"{member.name} is damaged ({error}); {sizes[key]:,} bytes of it were read")
            except ArchiveTooLarge as error:
                problems.append(f"{error}, so unpacking stopped; unpack it yourself to read it all")
            except DAMAGE_ERRORS as error:
                lost = f"nothing after {unpacked[-1][0].name} can be read" if unpacked else "nothing in it can be read"
                problems.append(f"the archive is damaged ({error}); {lost}")
        if len(problems) > _MAX_PROBLEMS + 2:
            problems[_MAX_PROBLEMS:-1] = [f"{len(problems) - _MAX_PROBLEMS - 1:,} more files cannot be unpacked"]
        files = [(member.name, sizes[key], member.modified_ns, key) for member, key in unpacked]
        index = _ArchiveIndex(files, problems)
        if total <= max_total:  # An index that the limit cut short is not cached, as the limit may be raised.
            cache.put(self._key(status), json.dumps(index).encode())
        return index
