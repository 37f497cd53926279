"""What a session knows of each claim and each opened path. Only the session's thread may change these."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from tbdesk.formats.interface import ClaimedFile, Cursor, GetAnswers, Update
from tbdesk.loading.cached_cursor import CachedCursor
from tbdesk.loading.found import FoundFile, Inventory
from tbdesk.loading.polling import Poller, RemotePoller
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.previews import FilePreview
from tbdesk.model.problem import Note, Problem
from tbdesk.model.snapshot import SearchStats
from tbdesk.storage.compression import plain_name
from tbdesk.storage.locations import is_remote

LIVE_SECONDS = 150.0
"""How long a run counts as live after it has grown. Writers flush every two minutes by default."""
_POLL_DELAY_PER_FILE = 0.0003


class OpenClaim:
    """The files that one cursor reads, and the data that it has returned so far."""

    def __init__(
        self, found: FoundFile, files: tuple[ClaimedFile, ...], get_answers: GetAnswers, source: "OpenSource"
    ) -> None:
        self.key = found.claim_key
        self.found = found
        """The newest file at the time when the claim was made."""
        self.reader = found.reader
        self.claim = found.claim
        self.source = source
        """The last source that found the claim."""
        self._get_answers = get_answers
        self.cursor = self.new_cursor()
        self.files = files
        self.size = sum(file.status.size for file in files)
        self.parts: Mapping[str, Any] = self.reader.unread_parts(files)
        self.part_times: dict[str, float] = {}
        """When each part last changed after the first reading. A claim may hold many runs, and only one be live."""
        self.problems: tuple[Problem, ...] = ()
        self.notes: tuple[Note, ...] = ()
        self.preview: FilePreview | None = None
        self.failure: Problem | None = None
        """Why the last turn of reading raised an error."""
        self.position = 0
        self.doubtful = False
        self.stale = True
        """The files may hold something that has not been read."""
        self.wanted = True
        """Workers check this, so that they can stop early."""
        self.is_required = False
        """Only a claim that is read on demand can be required."""
        self.read_through = False
        """The first reading has reached the end, or has failed."""
        self.has_new_files = False
        """The first search has found more of the claim's files since the last turn of reading began."""
        self.slices = 0
        """The number of turns since the claim last caught up. Claims with fewer turns are read first."""
        age = time.time() - found.status.modified_ns / 1e9
        self.changed_at = time.monotonic() - max(0, age)
        self.retry_at = 0.0
        self.grew_at = float("-inf")

    def new_cursor(self) -> Cursor:
        cursor = self.reader.open(self.claim, self._get_answers)
        if self.reader.min_cached_size is None:
            return cursor
        return CachedCursor(cursor, self._get_answers, self.reader.min_cached_size, self.source.min_cached_seconds)

    @property
    def is_only_listed(self) -> bool:
        return self.claim.on_demand and not self.is_required

    @property
    def all_problems(self) -> tuple[Problem, ...]:
        return (*self.problems, self.failure) if self.failure else self.problems

    def apply(self, update: Update) -> bool:
        """Returns whether any part has changed."""
        self.problems = update.problems
        self.position = update.position
        self.doubtful = update.doubtful
        self.notes, self.preview = update.notes, update.preview
        self.failure = None
        if self.read_through:
            self.part_times |= dict.fromkeys(update.changed, time.monotonic())
        self.stale = self.stale or not update.caught_up
        self.read_through = self.read_through or (update.caught_up and not self.has_new_files)
        self.slices = 0 if update.caught_up else self.slices + 1
        if not update.changed and not update.removed:
            return False
        parts = {**self.parts, **update.changed}
        for name in update.removed:
            parts.pop(name, None)
        self.parts = parts
        return True

    def unload(self) -> None:
        """Frees the data of a claim that is no longer required. Its problems stay listed until its files change."""
        self.cursor = self.new_cursor()
        self.parts = self.reader.unread_parts(self.files)
        self.stale = True
        self.read_through = False
        self.position = 0


class FileChanges(NamedTuple):
    """How a search has changed a source's files."""

    has_changed: bool
    has_removed: bool
    claim_keys: set[str] | None
    """The claims that need to be looked at, or None for all of them."""


class OpenSource:
    def __init__(self, path: str, readers: Readers, timing: Timing) -> None:
        self.path = path
        self.is_remote = is_remote(path)
        poller_type = RemotePoller if self.is_remote else Poller
        self.poller = poller_type(path, readers, timing)
        self.min_cached_seconds = timing.worth_caching
        self._grace_seconds = timing.grace
        self.files: dict[str, FoundFile] = {}
        """The dictionary is replaced and never modified, so workers may read it."""
        self.files_version = 0
        """Counts the changes to `files`, other than to a file's size, time or identity."""
        self.needs_full_pass = True
        """Claims may have to be read although their files are unchanged, as after a cancel."""
        self.size = 0
        """The bytes of all its logs."""
        self.problems: tuple[Problem, ...] = ()
        self.notes: tuple[Note, ...] = ()
        self.search_stats = SearchStats()
        self.searching = False
        """A worker is using the poller, or is about to."""
        self.search_again = False
        self.searched = False
        self.first_poll_at = 0.0
        self.loaded = False
        self.cancelled = False
        self.paused = False
        """Nothing more is downloaded. Only a remote source can be paused."""
        self.lacks_memory = False
        self.is_silent = False
        """A worker has been stuck on this source for a while."""
        self.is_given_up = False
        """A worker has been stuck for so long that commands stop waiting."""
        self._missing_since: dict[str, float] = {}

    def is_stopped(self) -> bool:
        """Workers check this, so that they can stop early."""
        return self.cancelled or self.paused or self.lacks_memory

    def delay_polls(self) -> None:
        self.first_poll_at = time.monotonic() + _POLL_DELAY_PER_FILE * len(self.files)

    def update(self, inventory: Inventory, rules: LoadRules) -> FileChanges:
        """Applies the result of a search. Keeps files that are unreachable or have only just disappeared."""
        now = time.monotonic()
        before, files = self.files, dict(inventory.files)
        missing_since = {}
        missing = set() if before.keys() <= files.keys() else before.keys() - files.keys()
        added = files.keys() - before.keys() if missing else set()
        new_identities = {files[path].status.identity for path in added} - {0}
        new_plain_names = set(map(plain_name, added))
        for path in missing - inventory.redundant:
            found = self.files[path]
            if found.status.identity in new_identities or plain_name(path) in new_plain_names:
                continue  # The file was only renamed, compressed or unpacked.
            if inventory.complete and not _is_below_any(found.relative_path, inventory.unreachable):
                missing_since[path] = self._missing_since.get(path, now)
            if path not in missing_since or now - missing_since[path] < self._grace_seconds:
                files[path] = found
        if rules.exclude:  # Excluded files go at once, even if the search began before the rules changed.
            files = {path: found for path, found in files.items() if not rules.excludes_any_of(found.relative_path)}
        self.files = files
        self.size = sum([found.status.size for found in files.values()])
        self._missing_since = missing_since
        self.problems, self.notes = inventory.problems, inventory.notes
        self.search_stats = inventory.search_stats

        changed = [path for path, found in files.items() if found != before.get(path)]
        removed = [path for path in (before if rules.exclude else missing) if path not in files]
        if removed or not all(path in before and _is_same_file(before[path], files[path]) for path in changed):
            self.files_version += 1
        claim_keys = {files[path].claim_key for path in changed}
        claim_keys.update(before[path].claim_key for path in (*changed, *removed) if path in before)
        # The claim of a missing file is not updated until the file is back.
        needs_full_pass = self.needs_full_pass
        self.needs_full_pass = bool(missing)
        return FileChanges(bool(claim_keys), bool(removed), None if needs_full_pass else claim_keys)


def _is_same_file(before: FoundFile, now: FoundFile) -> bool:
    return before._replace(status=now.status) == now


def _is_below_any(folder: str, ancestors: frozenset[str]) -> bool:
    while folder and folder not in ancestors:
        folder = folder.rpartition("/")[0]
    return folder in ancestors
