"""An archive seen as a folder. It is unpacked into the cache's blocks, so that no name in it becomes a path on disk."""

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
from tbdesk.storage.archives.members import DAMAGE, ArchiveMember, ArchiveTooLarge, check_ratio, members
from tbdesk.storage.blocks import BlockFile
from tbdesk.storage.cache import BLOCK
from tbdesk.storage.errors import Interrupted
from tbdesk.storage.listing import Folders, Listing, ListingEntry, Status, add_file, file_entry, listing_of
from tbdesk.storage.locations import with_slashes

if TYPE_CHECKING:
    from tbdesk.storage.volumes import Volume

_MOST_TROUBLES = 20


class _ArchiveIndex(NamedTuple):
    files: list[tuple[str, int, int, str]]
    """Name, size, time and key."""
    troubles: list[str]


class Archive:
    """Any thread may call it."""

    def __init__(self, path: str, outside: Volume, is_wanted: Callable[[str], bool]) -> None:
        self._path, self._outside, self._is_wanted = path, outside, is_wanted
        self._status: Status | None = None
        self._folders: Folders = {}
        self._troubles: list[str] = []
        self._unpacking = threading.Lock()

    def look_again(self, stopped: Callable[[], bool]) -> list[str]:
        if (status := self._outside.status(self._path)) != self._status:
            stored = cache.get(self._key(status))
            with self._unpacking:
                contents = _ArchiveIndex(*json.loads(stored)) if stored else self._unpack(status, stopped)
            self._folders, self._troubles, self._status = self._tree(contents), contents.troubles, status
        return self._troubles

    def status(self, path: str) -> Status:
        if path == self._path:
            return self._outside.status(path)._replace(is_folder=True, is_file=False)
        return self._entry(path).status

    def has_changed(self, path: str, known: Status) -> bool:
        with suppress(OSError):
            return self.status(path) != known
        return True

    def real_path(self, path: str) -> str:
        return path

    def list_folder(self, path: str) -> Listing:
        return listing_of(self._folders.get(self._inside(path), {}))

    def open_file(self, path: str) -> io.RawIOBase:
        entry = self._entry(path)
        return BlockFile(entry.status.size, partial(self._block, entry.key))

    def _inside(self, path: str) -> str:
        return with_slashes(path[len(self._path) :])

    def _entry(self, path: str) -> ListingEntry:
        folder, _, name = self._inside(path).rpartition("/")
        if (entry := self._folders.get(folder, {}).get(name)) is None:
            raise FileNotFoundError("No such file or directory")
        return entry

    def _key(self, status: Status) -> str:
        return f"{self._path} unpacked {status[:3]}"

    def _block(self, key: str, number: int, needed: int) -> bytes:
        if (data := cache.get(f"{key} {number}")) is None:
            with self._unpacking:
                if cache.get(f"{key} {number}") is None and self._status == (now := self._outside.status(self._path)):
                    self._unpack(now, bool)
            if (data := cache.get(f"{key} {number}")) is None:
                raise OSError("the archive has changed, or no longer fits into the cache")
        return data

    def _tree(self, contents: _ArchiveIndex) -> Folders:
        """logs.zip that holds only logs/ gives the same names as that folder does."""
        tops = {name.removeprefix("./").partition("/")[0] for name, *_ in contents.files}
        own = f"{tops.pop()}/" if len(tops) == 1 else "/"
        is_wrapped = os.path.basename(self._path).lower().startswith(f"{own[:-1].lower()}.")
        folders = Folders()
        for name, *facts in contents.files:
            add_file(folders, "", name.removeprefix("./").removeprefix(own * is_wrapped), file_entry(*facts))  # type: ignore[arg-type]
        return folders

    def _unpack(self, status: Status, stopped: Callable[[], bool]) -> _ArchiveIndex:
        total, room = 0, cache.limit() * 4 // 5

        def alive() -> None:
            if stopped():
                raise Interrupted("it was cancelled")

        def store(member: ArchiveMember, key: str) -> None:
            nonlocal total
            assert member.read
            block = bytearray()
            try:
                while piece := member.read(min(64 << 10, BLOCK - len(block))):
                    alive()
                    check_ratio(total := total + max(len(piece), 4096), status.size)
                    if total > room:
                        raise ArchiveTooLarge(f"it unpacks to more than the cache's limit allows ({room / 1e9:.3g} GB)")
                    block += piece
                    if len(block) == BLOCK:
                        keep(key, block)
            finally:
                keep(key, block)

        def keep(key: str, block: bytearray) -> None:
            if block and not cache.put(f"{key} {sizes[key] // BLOCK}", bytes(block)):
                raise OSError(f"it cannot be unpacked, as {cache.folder()} is full or read-only")
            sizes[key] += len(block)
            block.clear()

        sizes, found, troubles = dict[str, int](), list[tuple[ArchiveMember, str]](), list[str]()
        with self._outside.open_file(self._path) as file:
            try:
                for member in filter(lambda member: self._is_wanted(member.name), members(file, alive)):
                    if not member.read:
                        troubles.append(f"{member.name} is encrypted or packed in a rare way; unpack it yourself")
                        continue
                    sizes[key := f"{self._key(status)} {len(found)}"] = 0
                    found.append((member._replace(read=None), key))
                    try:
                        store(member, key)
                    except DAMAGE as error:
                        troubles.append(f"{member.name} is damaged ({error}); {sizes[key]:,} bytes of it were read")
            except ArchiveTooLarge as error:
                troubles.append(f"{error}, so unpacking stopped; unpack it yourself to read it all")
            except DAMAGE as error:
                lost = f"what follows {found[-1][0].name} is lost" if found else "nothing in it can be read"
                troubles.append(f"the archive is damaged ({error}); {lost}")
        if len(troubles) > _MOST_TROUBLES + 2:
            troubles[_MOST_TROUBLES:-1] = [f"{len(troubles) - _MOST_TROUBLES - 1:,} more files cannot be unpacked"]
        contents = _ArchiveIndex([(one.name, sizes[key], one.modified_ns, key) for one, key in found], troubles)
        if total <= room:  # With a higher limit, there would be more.
            cache.put(self._key(status), json.dumps(contents).encode())
        return contents
