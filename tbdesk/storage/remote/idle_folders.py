"""Decides which folders need not be listed again over SSH, where one listing takes four requests."""

import heapq
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from tbdesk.storage.listing import ListingEntry, Status

_CHECK_INTERVALS = ((3600.0, 300.0), (600.0, 60.0))
"""Pairs of how long a folder has been idle, and the seconds between two checks of it. The longest comes first."""
_LISTING_INTERVAL = 3600.0  # Some file systems never change a folder's time, so only a listing finds a new file.
_MAX_STATUSES = 3  # For more files than this, a listing is cheaper.
_MAX_WATCHED = 16


class FolderCheck(Enum):
    NOTHING = auto()
    OWN_STATUS = auto()
    """Ask for the folder's status, which changes when a file or folder is added to it."""
    STATUSES = auto()
    """Ask for the status of everything in the folder."""
    LISTING = auto()


class _SeenFolder(NamedTuple):
    status: Status | None
    entries: Mapping[str, ListingEntry]
    changed_at: float
    checked_at: float
    listed_at: float
    generation: int


class IdleFolders:
    """The history of one host's folders. Any thread may use it."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.generation = 0
        """Listings from an earlier generation are not used again."""
        self._clock = clock
        self._seen: dict[str, _SeenFolder] = {}
        self._watched: dict[str, set[str]] = {}
        """For each source, the folders in which a new run is most likely."""
        self._lock = threading.Lock()

    def distrust_all(self) -> None:
        self.generation += 1

    def begin_search(self, root: str) -> None:
        """`root` is always listed, which also shows any change to the folders that are directly in it."""
        with self._lock:
            deeper = {
                folder: seen.changed_at
                for folder, seen in self._seen.items()
                if folder.startswith(f"{root}/")
                and "/" in folder[len(root) + 1 :]
                and any(entry.status.is_folder for entry in seen.entries.values())
            }
            self._watched[root] = set(heapq.nlargest(_MAX_WATCHED, deeper, key=deeper.__getitem__))

    def forget(self, root: str) -> None:
        with self._lock:
            self._watched.pop(root, None)

    def check_for(self, folder: str, status: Status | None) -> FolderCheck:
        """`status` is the folder's own, as far as it is known."""
        now = self._clock()
        with self._lock:
            seen = self._seen.get(folder)
            if not seen or folder in self._watched or seen.status != status or seen.generation != self.generation:
                return FolderCheck.LISTING
            is_watched = any(folder in watched for watched in self._watched.values())
        interval = next((interval for idle, interval in _CHECK_INTERVALS if now - seen.changed_at >= idle), None)
        if status is None or interval is None or _has_had_a_turn(folder, _LISTING_INTERVAL, seen.listed_at, now):
            return FolderCheck.LISTING
        if _has_had_a_turn(folder, interval, seen.checked_at, now):
            has_links = any(entry.is_link for entry in seen.entries.values())
            return FolderCheck.LISTING if has_links or len(seen.entries) > _MAX_STATUSES else FolderCheck.STATUSES
        return FolderCheck.OWN_STATUS if is_watched else FolderCheck.NOTHING

    def note_unchanged(self, folder: str) -> None:
        with self._lock:
            if seen := self._seen.get(folder):
                self._seen[folder] = seen._replace(checked_at=self._clock())

    def note_failure(self, folder: str) -> None:
        """The folder's old listing must not hide the failure at the next refresh."""
        with self._lock:
            if seen := self._seen.get(folder):
                self._seen[folder] = seen._replace(status=None)

    def note_listing(
        self, folder: str, status: Status | None, entries: Mapping[str, ListingEntry], generation: int
    ) -> None:
        """`generation` is the one in which the listing began."""
        now = self._clock()
        with self._lock:
            before = self._seen.get(folder)
            if before is None:
                # Only here is the host's clock trusted. If it is behind, a live run seems idle until its next check.
                statuses = [status, *(entry.status for entry in entries.values())]
                newest = max((one.modified_ns for one in statuses if one), default=0) / 1e9
                changed_at = now - max(0.0, time.time() - newest)
            else:
                changed_at = before.changed_at if before.entries == entries else now
                self._forget_below(folder, [name for name in before.entries if name not in entries])
            self._seen[folder] = _SeenFolder(status, entries, changed_at, now, now, generation)

    def _forget_below(self, folder: str, names: list[str]) -> None:
        for name in names:
            if removed := self._seen.pop(f"{folder}/{name}", None):
                self._forget_below(f"{folder}/{name}", list(removed.entries))


def _has_had_a_turn(folder: str, interval: float, since: float, now: float) -> bool:
    """A folder has one turn in each interval. Its name decides when, so that the checks are spread evenly."""
    offset = zlib.crc32(folder.encode(errors="surrogateescape")) / 2**32 * interval
    return (now + offset) // interval != (since + offset) // interval
