"""When to look at a source again. Mounts send no notifications, so following is polling."""

import time
from collections.abc import Callable, Collection

from tbdesk.loading.discovery import SourceTree
from tbdesk.loading.found import Inventory
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.model.load_rules import LoadRules

_LONGEST_WAIT = 30.0
_SECONDS_PER_PAGE = 10.0
_PATIENCE = 70  # Idle files are left alone for this many times as long as looking at all of them took.


class Poller:
    """Files that grew lately are checked at every poll, the rest as often as is cheap. One thread at a time."""

    def __init__(self, path: str, readers: Readers, timing: Timing) -> None:
        self._tree = SourceTree(path, readers, timing)
        self._timing = timing
        self._next_sweep = self._next_listing = 0.0
        self._sweep_cost = 0.0

    def is_due(self) -> bool:
        """Whether there is more to look at than the active files. Any thread may ask."""
        return time.monotonic() >= self._next_sweep

    def reread_tables(self) -> None:
        """Any thread may call this."""
        self._tree.has_new_answers = True

    def take_scope(self, scope: LoadRules) -> None:
        """Any thread may call this."""
        self._tree.scope = scope

    def survey(self, stopped: Callable[[], bool], report: Callable[[Inventory], None]) -> Inventory:
        """List every folder, whatever its time stamp says: some mounts never change it."""
        start = time.monotonic()
        inventory = self._tree.walk(stopped, report, afresh=True)
        now = time.monotonic()
        self._next_listing = now + max(_LONGEST_WAIT, 500 * (now - start))
        self._next_sweep = now
        return inventory

    def poll(self, active: Collection[str], stopped: Callable[[], bool]) -> Inventory | None:
        """None if nothing has changed."""
        start = time.monotonic()
        if start >= self._next_listing:
            return self.survey(stopped, _ignore)
        if start < self._next_sweep:
            return self._tree.check_files(active)
        walks = self._tree.needs_walk()
        inventory = self._tree.walk(stopped, _ignore, afresh=False) if walks else self._tree.check_files()
        # One slow sweep, on a busy machine, is no reason to back off.
        cost = time.monotonic() - start
        wait = _PATIENCE * min(cost, self._sweep_cost) / (4 if walks else 1)
        self._sweep_cost = cost
        self._next_sweep = start + min(max(self._timing.full_poll, wait), _LONGEST_WAIT)
        return inventory


class RemotePoller(Poller):
    """Each look lists the source anew. They get rarer the longer it has been quiet, and the dearer they are."""

    def __init__(self, path: str, readers: Readers, timing: Timing) -> None:
        super().__init__(path, readers, timing)
        self._is_store = not path.startswith("ssh://")
        self._seen: object = None
        self._changed_at = 0.0

    def is_due(self) -> bool:
        return self._timing.remote_clock() >= self._next_sweep

    def survey(self, stopped: Callable[[], bool], report: Callable[[Inventory], None]) -> Inventory:
        start = self._timing.remote_clock()
        inventory = self._tree.walk(stopped, report, afresh=True)
        now, is_first = self._timing.remote_clock(), self._seen is None
        if (seen := (inventory.files, bool(inventory.unreachable))) != self._seen:
            self._seen, self._changed_at = seen, now
        shortest, longest = self._timing.store_poll if self._is_store else self._timing.ssh_poll
        pages = (inventory.survey.logs + inventory.survey.other_files) // 1000 * self._is_store
        cost = 0 if is_first or inventory.unreachable else 4 * (now - start)  # The first includes the login.
        wait = min(max(shortest, cost, (now - self._changed_at) / 10), longest)
        self._next_sweep = now + max(wait, pages * _SECONDS_PER_PAGE)
        return inventory

    def poll(self, active: Collection[str], stopped: Callable[[], bool]) -> Inventory | None:
        return self.survey(stopped, _ignore)


def retry_delay(quiet_for: float, timing: Timing) -> float:
    """How long to leave a failing or doubtful file that has not changed for `quiet_for` seconds."""
    return min(max(timing.poll, quiet_for / 20), _LONGEST_WAIT)


def _ignore(partial: Inventory) -> None:
    pass
