"""The files of one host or bucket. Statuses come from the latest listings, so they cause no network traffic."""

import io
from collections.abc import Callable
from functools import partial

from tbdesk.storage.blocks import BlockFile
from tbdesk.storage.errors import Interrupted, Unreachable
from tbdesk.storage.listing import FOLDER, Folders, Listing, ListingEntry, Status, add_file, listing_of
from tbdesk.storage.locations import address_of, split
from tbdesk.storage.remote.cached_file import CachedFile
from tbdesk.storage.remote.connection import Connection
from tbdesk.storage.remote.idle_folders import FolderCheck, IdleFolders
from tbdesk.storage.remote.interface import ConnectionTiming, all_of

_MAX_OBJECTS = 1_000_000


class Host:
    """The volume for one host or bucket. Any thread may use it. Its private methods take paths without the origin."""

    def __init__(self, origin: str, timing: ConnectionTiming | None = None) -> None:
        address = address_of(origin)
        self.connection = Connection(address, timing)
        self._origin = origin
        self._is_store = address.scheme != "ssh"
        self._trees: dict[str, Folders] = {}
        """For each source in an object store, the listing of everything below it."""
        self._folders: Folders = {}
        self._looked_up: dict[str, ListingEntry | None] = {}
        """The paths that were looked up one by one. None means that there was no such file."""
        self._idle = IdleFolders((timing or ConnectionTiming()).clock)
        self._roots: dict[str, str] = {}
        """For each source over SSH, the folder that is listed at every refresh."""

    def update_listing(self, source: str, stopped: Callable[[], bool]) -> list[str]:
        address_of(source)  # Refuses a location that holds a secret.
        path = split(source)[1]
        previous = self._looked_up.get(path)
        is_file = previous is not None and previous.status.is_file
        if self._is_store and not is_file:
            tree, is_complete = self._list_recursively(path, stopped)
            self._trees[path] = tree
            for other in tuple(self._looked_up):
                if other.startswith(f"{path}/"):
                    self._looked_up.pop(other, None)
            if tree or path in self._looked_up:  # An empty prefix may be a file. That is checked only once.
                self._looked_up[path] = FOLDER if tree or not path else None
                return [] if is_complete else [f"there are over {_MAX_OBJECTS:,} objects; the rest were not listed"]
            del self._trees[path]
        for suffix in ("-wal", "-journal"):  # They are part of a database that was opened by itself.
            if path + suffix in self._looked_up:
                self._look_up(path + suffix)
        entry = self._look_up(path)
        if entry and not self._is_store:
            self._roots[path] = entry.key if entry.status.is_folder else entry.key.rpartition("/")[0]
            self._idle.begin_search(self._roots[path])
        return []

    def forget(self, source: str) -> None:
        path = split(source)[1]
        self._trees.pop(path, None)
        if (root := self._roots.pop(path, None)) is not None:
            self._idle.forget(root)

    def try_again(self) -> None:
        self.connection.reset()
        self._idle.distrust_all()

    def status(self, path: str) -> Status:
        return self._entry(split(path)[1]).status

    def has_changed(self, path: str, previous: Status) -> bool:
        return self.status(path) != previous

    def real_path(self, path: str) -> str:
        path_on_host = split(path)[1]
        entry = self._entry(path_on_host)
        return self._origin + (entry.key if entry.is_link else path_on_host)

    def list_folder(self, path: str) -> Listing:
        folder = split(path)[1]
        if (entries := self._entries_from_tree(folder)) is None:
            entries = self._folders[folder] if self._is_unchanged(folder) else self._list(folder)
        return listing_of(entries)

    def open_file(self, path: str) -> io.RawIOBase:
        entry = self._entry(split(path)[1])
        if not entry.status.is_file:
            raise OSError("it is not a file")
        cached_file = CachedFile(self._origin + entry.key, entry.status, partial(self._read, entry.key))
        return BlockFile(entry.status.size, cached_file.block)

    def _list(self, folder: str) -> dict[str, ListingEntry]:
        generation, status = self._idle.generation, self._known_status(folder)
        try:
            entries: dict[str, ListingEntry] = self.connection.call(lambda backend: backend.entries(folder))
        except OSError:
            self._idle.note_failure(folder)
            raise
        self._folders[folder] = entries
        for name in entries:
            self._looked_up.pop(f"{folder}/{name}", None)
        for entry in entries.values():
            self._remember_link_target(entry)
        if not self._is_store:
            self._idle.note_listing(folder, status, entries, generation)
        return entries

    def _is_unchanged(self, folder: str) -> bool:
        """Whether the folder's last listing can be used again. An idle folder is checked only now and then."""
        status = self._known_status(folder)
        check = self._idle.check_for(folder, status)
        if check in (FolderCheck.NOTHING, FolderCheck.LISTING):
            return check is FolderCheck.NOTHING
        expected: dict[str, Status | None] = {folder: status}
        if check is FolderCheck.STATUSES:
            expected = {entry.key: entry.status for entry in self._folders[folder].values()}
        try:
            statuses = self.connection.call(lambda sftp: all_of(sftp.status(path) for path in expected))
        except (Unreachable, Interrupted):
            raise
        except OSError:
            return False
        if statuses != list(expected.values()):
            return False
        if check is FolderCheck.STATUSES:
            self._idle.note_unchanged(folder)
        return True

    def _known_status(self, folder: str) -> Status | None:
        """Makes no request."""
        parent, _, name = folder.rpartition("/")
        entry = self._looked_up.get(folder) or self._folders.get(parent, {}).get(name)
        return entry.status if entry else None

    def _read(self, key: str, ranges: list[tuple[int, int]]) -> list[bytes]:
        return self.connection.call(lambda backend: all_of(backend.read(key, start, end) for start, end in ranges))

    def _list_recursively(self, path: str, stopped: Callable[[], bool]) -> tuple[Folders, bool]:
        """Returns the folders below `path`, and whether the listing is complete."""
        tree = Folders()
        count = 0
        token = ""
        while count < _MAX_OBJECTS:
            if stopped():
                raise Interrupted("loading was paused")
            entries, token = self.connection.call(lambda store, token=token: store.page(path, token))  # type: ignore[misc]
            for entry in entries:
                add_file(tree, path, entry.key[len(path) :], entry)
            count += max(1, len(entries))
            if not token:
                return tree, True
        return tree, False

    def _entries_from_tree(self, folder: str) -> dict[str, ListingEntry] | None:
        roots = [root for root in tuple(self._trees) if f"{folder}/".startswith(f"{root}/")]
        return self._trees.get(max(roots, key=len), {}).get(folder, {}) if roots else None

    def _entry(self, path: str) -> ListingEntry:
        entry = self._find_entry(path)
        if entry is None:
            raise FileNotFoundError("No such file or directory")
        return entry

    def _find_entry(self, path: str) -> ListingEntry | None:
        looked_up = self._looked_up.get(path, False)  # One call, as another thread may remove the path.
        if not isinstance(looked_up, bool):
            return looked_up
        folder, _, name = path.rpartition("/")
        entries = self._entries_from_tree(folder)
        if entries is None:
            entries = self._folders.get(folder)
        return self._look_up(path) if entries is None else entries.get(name)

    def _look_up(self, path: str) -> ListingEntry | None:
        try:
            entry: ListingEntry | None = self.connection.call(lambda backend: backend.entry(path))
        except FileNotFoundError:
            entry = None
        except PermissionError:
            # Otherwise the folders above a source would be requested again at each refresh.
            self._looked_up.setdefault(path, None)
            raise
        self._looked_up[path] = entry
        if entry:
            self._remember_link_target(entry)
        return entry

    def _remember_link_target(self, entry: ListingEntry) -> None:
        if entry.is_link and (entry.status.is_file or entry.status.is_folder):
            self._looked_up[entry.key] = entry._replace(is_link=False)
