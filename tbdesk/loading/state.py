"""What a session knows of each file and each opened path. Only the session's thread may change these."""

import time
from functools import partial

from tbdesk.formats.interface import FileReading, GetAnswers
from tbdesk.loading.found import FoundFile, Inventory
from tbdesk.loading.polling import Poller, RemotePoller
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import SearchStats
from tbdesk.storage.compression import plain_name
from tbdesk.storage.locations import is_remote

GRACE_SECONDS = 30.0
"""How long a file may be gone before its data goes too."""


class LogFile:
    def __init__(self, path: str, found: FoundFile, get_answers: GetAnswers, source: "OpenSource") -> None:
        self.path = path
        self.source = source
        """The last one that found it."""
        self.format, status = found.format, found.status
        self.new_reader = partial(found.format.reader, path, found.name, get_answers)
        self.reader = self.new_reader()
        self.status = status
        self.reading: FileReading | None = None
        self.failure: Problem | None = None
        self.stale = True
        """It may hold something that has not been read."""
        self.wanted = True
        """Workers read this, to give up early."""
        self.read_through = False
        self.slices = 0
        self.changed_at = time.monotonic() - max(0, time.time() - status.modified_ns / 1e9)
        self.retry_at = 0.0
        self.grew_at = float("-inf")


class OpenSource:
    def __init__(self, path: str, get_answers: GetAnswers) -> None:
        self.path = path
        self.is_remote = is_remote(path)
        self.poller = (RemotePoller if self.is_remote else Poller)(path, get_answers)
        self.files: dict[str, FoundFile] = {}
        """Replaced whole, never changed, so workers may read it."""
        self.problems: tuple[Problem, ...] = ()
        self.survey = SearchStats()
        self.searching = False
        """A worker has its poller, or soon will."""
        self.search_again = False
        self.searched = False
        self.loaded = False
        self.cancelled = False
        self.paused = False
        """Only a remote source is: nothing more of it is fetched."""
        self.lacks_memory = False
        self.is_silent = self.is_given_up = False
        """A worker has been stuck on it for a while; for so long that commands stop waiting."""
        self._missing_since: dict[str, float] = {}

    def is_stopped(self) -> bool:
        """Workers ask this, to give up early."""
        return self.cancelled or self.paused or self.lacks_memory

    def update(self, inventory: Inventory, scope: LoadRules) -> None:
        """Take in what was found, keeping files that are out of reach or have only just gone."""
        now, files, missing_since = time.monotonic(), dict(inventory.files), {}
        arrived = {files[path].status.identity for path in files.keys() - self.files.keys()} - {0}
        unpacked = {plain_name(path) for path in files.keys() - self.files.keys()}
        for path in self.files.keys() - files.keys() - inventory.passed_over:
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
