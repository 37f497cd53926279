"""What a session knows of each file and each opened path. Only the session's thread may change these."""

import os
import time

from tbdesk.formats.interface import Advice, Reading
from tbdesk.loading.found import Found, Inventory
from tbdesk.loading.polling import Poller
from tbdesk.model.problem import Problem
from tbdesk.model.scope import Scope
from tbdesk.model.snapshot import Survey
from tbdesk.storage.compression import plain_name

GRACE_SECONDS = 30.0
"""How long a file may be gone before its data goes too."""


class LogFile:
    def __init__(self, path: str, found: Found, advice: Advice) -> None:
        self.path = path
        self.format, status = found.format, found.status
        self.reader = found.format.reader(path, found.name, advice)
        self.status = status
        self.reading: Reading | None = None
        self.failure: Problem | None = None
        self.stale = True
        """It may hold something that has not been read."""
        self.in_hand = False
        """A worker has its reader, or soon will."""
        self.wanted = True
        """Workers read this, to give up early."""
        self.read_through = False
        self.slices = 0
        self.changed_at = time.monotonic() - max(0, time.time() - status.modified_ns / 1e9)
        self.retry_at = 0.0
        self.grew_at = float("-inf")


class OpenPath:
    def __init__(self, path: str, advice: Advice) -> None:
        self.path = path
        self.parent = os.path.dirname(path)
        self.poller = Poller(path, advice)
        self.files: dict[str, Found] = {}
        """Replaced whole, never changed, so workers may read it."""
        self.problems: tuple[Problem, ...] = ()
        self.survey = Survey()
        self.searching = False
        """A worker has its poller, or soon will."""
        self.search_again = False
        self.searched = False
        self.loaded = False
        self.cancelled = False
        """Workers read this, to give up early."""
        self._missing_since: dict[str, float] = {}

    def update(self, inventory: Inventory, scope: Scope) -> None:
        """Take in what was found, keeping files that are out of reach or have only just gone."""
        now, files, missing_since = time.monotonic(), dict(inventory.files), {}
        arrived = {files[path].status.identity for path in files.keys() - self.files.keys()} - {0}
        unpacked = {plain_name(path) for path in files.keys() - self.files.keys()}
        for path in self.files.keys() - files.keys():
            found = self.files[path]
            if found.status.identity in arrived or plain_name(path) in unpacked:
                continue  # It was only renamed, compressed or unpacked.
            if inventory.complete and not _is_below_any(found.folder, inventory.unreachable):
                missing_since[path] = self._missing_since.get(path, now)
            if path not in missing_since or now - missing_since[path] < GRACE_SECONDS:
                files[path] = found
        if scope.exclude:  # At once, and whenever the search began.
            files = {
                path: one
                for path, one in files.items()
                if not scope.excludes_any_of(f"{one.folder}/{one.name}".lstrip("/"))
            }
        self.files, self._missing_since = files, missing_since
        self.problems, self.survey = inventory.problems, inventory.survey


def _is_below_any(folder: str, ancestors: frozenset[str]) -> bool:
    while folder and folder not in ancestors:
        folder = folder.rpartition("/")[0]
    return folder in ancestors
