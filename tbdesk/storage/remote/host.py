"""The files of one host or bucket. It answers from its last listings, so that asking costs no traffic."""

import io
from collections.abc import Callable
from functools import partial

from tbdesk.storage.blocks import BlockFile
from tbdesk.storage.errors import Interrupted
from tbdesk.storage.listing import FOLDER, Folders, Listing, ListingEntry, Status, add_file, listing_of
from tbdesk.storage.locations import address_of, split
from tbdesk.storage.remote.copies import CachedFile
from tbdesk.storage.remote.interface import ConnectionTiming, all_of
from tbdesk.storage.remote.link import Connection

MOST_OBJECTS = 1_000_000


class Host:
    """Any thread may call it. Inside, paths are without the host."""

    def __init__(self, origin: str, timing: ConnectionTiming | None = None) -> None:
        address = address_of(origin)
        self.link = Connection(address, timing)
        self._origin, self._is_store = origin, address.scheme != "ssh"
        self._trees: dict[str, Folders] = {}
        """For each source in an object store, all that is below it."""
        self._folders: Folders = {}
        self._singles: dict[str, ListingEntry | None] = {}
        """What was asked for by name. None if there was no such file."""

    def look_again(self, source: str, stopped: Callable[[], bool]) -> list[str]:
        address_of(source)
        path = split(source)[1]
        is_file = bool((known := self._singles.get(path)) and known.status.is_file)
        if self._is_store and not is_file:
            tree, is_whole = self._list_deeply(path, stopped)
            self._trees[path] = tree
            for below in [one for one in tuple(self._singles) if one.startswith(f"{path}/")]:
                self._singles.pop(below, None)
            if tree or path in self._singles:  # Only once is an empty folder asked whether it is a file.
                self._singles[path] = FOLDER if tree or not path else None
                return [] if is_whole else [f"it holds over {MOST_OBJECTS:,} objects, and the rest were not listed"]
            del self._trees[path]
        self._look_up(path)
        return []

    def forget(self, source: str) -> None:
        self._trees.pop(split(source)[1], None)

    def status(self, path: str) -> Status:
        return self._entry(split(path)[1]).status

    def has_changed(self, path: str, known: Status) -> bool:
        return self.status(path) != known

    def real_path(self, path: str) -> str:
        entry = self._entry(own := split(path)[1])
        return self._origin + (entry.key if entry.is_link else own)

    def list_folder(self, path: str) -> Listing:
        folder = split(path)[1]
        if (entries := self._in_a_tree(folder)) is None:
            entries = self._folders[folder] = self.link.call(lambda backend: backend.entries(folder))
            for name in entries:
                self._singles.pop(f"{folder}/{name}", None)
            for entry in entries.values():
                self._note_target(entry)
        return listing_of(entries)

    def open_file(self, path: str) -> io.RawIOBase:
        entry = self._entry(split(path)[1])
        if not entry.status.is_file:
            raise OSError("it is not a file")
        copy = CachedFile(self._origin + entry.key, entry.status, partial(self._read, entry.key))
        return BlockFile(entry.status.size, copy.block)

    def _read(self, key: str, ranges: list[tuple[int, int]]) -> list[bytes]:
        return self.link.call(lambda backend: all_of(backend.read(key, start, end) for start, end in ranges))

    def _list_deeply(self, path: str, stopped: Callable[[], bool]) -> tuple[Folders, bool]:
        tree, count, token = Folders(), 0, ""
        while count < MOST_OBJECTS:
            if stopped():
                raise Interrupted("it was paused")
            entries, token = self.link.call(lambda store, token=token: store.page(path, token))  # type: ignore[misc]
            for entry in entries:
                add_file(tree, path, entry.key[len(path) :], entry)
            count += max(1, len(entries))
            if not token:
                return tree, True
        return tree, False

    def _in_a_tree(self, folder: str) -> dict[str, ListingEntry] | None:
        roots = [root for root in tuple(self._trees) if f"{folder}/".startswith(f"{root}/")]
        return self._trees.get(max(roots, key=len), {}).get(folder, {}) if roots else None

    def _entry(self, path: str) -> ListingEntry:
        folder, _, name = path.rpartition("/")
        if (single := self._singles.get(path, False)) is not False:
            entry = single if isinstance(single, ListingEntry) else None
        elif (entries := self._in_a_tree(folder)) is not None or (entries := self._folders.get(folder)) is not None:
            entry = entries.get(name)
        else:
            entry = self._look_up(path)
        if entry is None:
            raise FileNotFoundError("No such file or directory")
        return entry

    def _look_up(self, path: str) -> ListingEntry | None:
        try:
            entry: ListingEntry | None = self.link.call(lambda backend: backend.entry(path))
        except FileNotFoundError:
            entry = None
        except PermissionError:
            self._singles.setdefault(path, None)  # Or what lies above a source would be asked for at each refresh.
            raise
        self._singles[path] = entry
        if entry:
            self._note_target(entry)
        return entry

    def _note_target(self, entry: ListingEntry) -> None:
        if entry.is_link and (entry.status.is_file or entry.status.is_folder):
            self._singles[entry.key] = entry._replace(is_link=False)
