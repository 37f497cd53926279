"""An archive as a folder. Its files are unpacked into cache blocks, so their names never become paths on disk."""

from __future__ import annotations

import io
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tbdesk.storage import cache
from tbdesk.storage.archives.unpacking import ArchiveIndex, UnpackedFile, Unpacking
from tbdesk.storage.blocks import BlockFile
from tbdesk.storage.listing import Folders, Listing, ListingEntry, Status, add_file, file_entry, listing_of
from tbdesk.storage.locations import with_slashes

if TYPE_CHECKING:
    from tbdesk.storage.volumes import Volume

_INDEX_VERSION = 4  # Earlier versions left out links, the files of experiment trackers, or those of embeddings.
_LINK_TO_NOTHING = "it is a link to something that is not in the archive; `tar -h` packs what links lead to"


class Archive:
    """The volume for the files in one archive. Any thread may use it."""

    def __init__(self, path: str, container: Volume, is_wanted: Callable[[str], bool]) -> None:
        self._path = path
        self._container = container
        self._is_wanted = is_wanted
        self._status: Status | None = None
        self._folders: Folders = {}
        self._real_paths: dict[str, str] = {}
        """The path of the file that symbolic links lead to, by its cache key."""
        self._problems: list[str] = []
        self._unpack_lock = threading.Lock()

    def update_listing(self, stopped: Callable[[], bool]) -> list[str]:
        if (status := self._container.status(self._path)) != self._status:
            stored = cache.get(self._key(status))
            with self._unpack_lock:
                index = _stored_index(stored) if stored else self._unpack(status, stopped)
            self._folders = self._folders_of(index)
            self._real_paths = self._link_targets()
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
        with suppress(FileNotFoundError):
            if (entry := self._entry(path)).is_link:
                return self._real_paths.get(entry.key, path)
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
        if entry.is_link and not entry.key:
            raise FileNotFoundError(_LINK_TO_NOTHING)
        return entry

    def _key(self, status: Status) -> str:
        return f"{self._path} unpacked {_INDEX_VERSION} {status[:3]}"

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

    def _folders_of(self, index: ArchiveIndex) -> Folders:
        """If logs.zip holds only logs/, that level is dropped, so that names are the same as for the folder."""
        files = [file for file in index.files if not file.is_symbolic_link] or index.files
        tops = {file.name.removeprefix("./").partition("/")[0] for file in files}
        tops = tops - {"wandb"} or tops  # Releases that did not unpack it named the other runs without it.
        top = tops.pop() if len(tops) == 1 else ""
        is_wrapped = os.path.basename(self._path).lower().startswith(f"{top.lower()}.")
        prefix = f"{top}/" if is_wrapped else ""
        folders = Folders()
        for file in index.files:
            entry = file_entry(file.size, file.modified_ns, file.key)._replace(is_link=file.is_symbolic_link)
            add_file(folders, "", file.name.removeprefix("./").removeprefix(prefix), entry)
        return folders

    def _link_targets(self) -> dict[str, str]:
        """As on a disk, a file and the symbolic links to it have one real path, so that it is read once."""
        linked_keys = {entry.key for entries in self._folders.values() for entry in entries.values() if entry.is_link}
        paths: dict[str, str] = {}
        for folder, entries in self._folders.items():
            for name, entry in entries.items():
                # If the file itself was skipped, the first link to it takes its place.
                if entry.key in linked_keys and not (entry.is_link and entry.key in paths):
                    paths[entry.key] = self._path + f"{folder}/{name}".replace("/", os.sep)
        return paths

    def _unpack(self, status: Status, stopped: Callable[[], bool]) -> ArchiveIndex:
        unpacking = Unpacking(self._key(status), status.size, self._is_wanted, stopped)
        with self._container.open_file(self._path) as file:
            index = unpacking.run(file)
        if unpacking.fits_into_cache:  # An index that the limit cut short is not cached, as the limit may be raised.
            cache.put(self._key(status), json.dumps(index).encode())
        return index


def _stored_index(stored: bytes) -> ArchiveIndex:
    files, problems = json.loads(stored)
    return ArchiveIndex([UnpackedFile(*file) for file in files], problems)
