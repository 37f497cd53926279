"""Decides when to check a source again. Network mounts send no notifications, so tbdesk has to poll."""

import time
from collections.abc import Callable, Collection

from tbdesk.loading.discovery import SourceTree
from tbdesk.loading.found import Inventory
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.model.load_rules import LoadRules

_MAX_WAIT_SECONDS = 30.0
_SECONDS_PER_PAGE = 10.0
_WAIT_FACTOR = 70  # The wait between two checks of all the files, as a multiple of the time that one takes.


class Poller:
    """Checks growing files at every poll, and the rest as often as is cheap. Only one thread at a time may poll."""

    def __init__(self, path: str, readers: Readers, timing: Timing) -> None:
        self._tree = SourceTree(path, readers, timing)
        self._timing = timing
        self._next_full_check = self._next_full_search = 0.0
        self._last_check_seconds = 0.0

    def is_due(self) -> bool:
        """Whether it is time to check all the files, not only the growing ones. Any thread may call this."""
        return time.monotonic() >= self._next_full_check

    def reread_tables(self) -> None:
        """Any thread may call this."""
        self._tree.has_new_answers = True

    def set_rules(self, rules: LoadRules) -> None:
        """Any thread may call this."""
        self._tree.rules = rules

    def full_search(self, stopped: Callable[[], bool], report: Callable[[Inventory], None]) -> Inventory:
        """Lists every folder, whatever its time stamp says, because some mounts never change time stamps."""
        start = time.monotonic()
        inventory = self._tree.walk(stopped, report, afresh=True)
        now = time.monotonic()
        self._next_full_search = now + max(_MAX_WAIT_SECONDS, 500 * (now - start))
        self._next_full_check = now
        return inventory

    def poll(self, active: Collection[str], stopped: Callable[[], bool]) -> Inventory | None:
        """Returns None if nothing has changed."""
        start = time.monotonic()
        if start >= self._next_full_search:
            return self.full_search(stopped, _ignore)
        if start < self._next_full_check:
            return self._tree.check_files(active)
        needs_walk = self._tree.needs_walk()
        inventory = self._tree.walk(stopped, _ignore, afresh=False) if needs_walk else self._tree.check_files()
        # Use the faster of the last two checks, so that one slow check on a busy machine does not delay the next.
        cost = time.monotonic() - start
        wait = _WAIT_FACTOR * min(cost, self._last_check_seconds) / (4 if needs_walk else 1)
        self._last_check_seconds = cost
        self._next_full_check = start + min(max(self._timing.full_poll, wait), _MAX_WAIT_SECONDS)
        return inventory


class RemotePoller(Poller):
    """Each poll searches the whole source. Polls are rarer if the source has long been unchanged, or is slow to list.

    Over SSH, the volume answers for most idle folders from its last listing: see storage/remote/idle_folders.py.
    """

    def __init__(self, path: str, readers: Readers, timing: Timing) -> None:
        super().__init__(path, readers, timing)
        self._is_store = not path.startswith("ssh://")
        self._seen: object = None
        self._changed_at = 0.0

    def is_due(self) -> bool:
        return self._timing.remote_clock() >= self._next_full_check

    def full_search(self, stopped: Callable[[], bool], report: Callable[[Inventory], None]) -> Inventory:
        start = self._timing.remote_clock()
        inventory = self._tree.walk(stopped, report, afresh=True)
        now = self._timing.remote_clock()
        is_first = self._seen is None
        seen = inventory.files, bool(inventory.unreachable)
        if seen != self._seen:
            self._seen = seen
            self._changed_at = now
        shortest, longest = self._timing.store_poll if self._is_store else self._timing.ssh_poll
        pages = (inventory.search_stats.logs + inventory.search_stats.other_files) // 1000 if self._is_store else 0
        cost = 0 if is_first or inventory.unreachable else 4 * (now - start)  # The first poll includes the login.
        wait = min(max(shortest, cost, (now - self._changed_at) / 10), longest)
        self._next_full_check = now + max(wait, pages * _SECONDS_PER_PAGE)
        return inventory

    def poll(self, active: Collection[str], stopped: Callable[[], bool]) -> Inventory | None:
        return self.full_search(stopped, _ignore)


def retry_delay(quiet_for: float, timing: Timing) -> float:
    """Returns the wait before retrying a failed or damaged file that has not changed for `quiet_for` seconds."""
    return min(max(timing.poll, quiet_for / 20), _MAX_WAIT_SECONDS)


def _ignore(partial: Inventory) -> None:
    pass
