"""Reads a session's claims, and reads them again when they change. Only the session's thread may call this."""

import heapq
import os
import time
from collections.abc import Callable, Collection
from functools import partial
from operator import attrgetter

from tbdesk.formats.interface import ClaimedFile, Cursor, GetAnswers, ReadTask, Update
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.datasets import run_folder
from tbdesk.loading.explaining import failure
from tbdesk.loading.found import FoundFile, Inventory
from tbdesk.loading.head_start import HeadStart
from tbdesk.loading.polling import retry_delay
from tbdesk.loading.pools import Heartbeat, WorkerPools
from tbdesk.loading.state import LIVE_SECONDS, OpenClaim, OpenSource
from tbdesk.loading.timing import Timing
from tbdesk.loading.workers import Rank
from tbdesk.model.pacing import paced
from tbdesk.model.problem import Problem
from tbdesk.storage import headroom
from tbdesk.storage.errors import Interrupted, Unreachable

_MAX_RETRIES_AT_ONCE = 30  # So that a thousand damaged files cost no more to follow than valid ones.
_REMOTE_RETRY_SECONDS = 600.0  # For a remote file that cannot be read. Each attempt may cost money.
_PROGRESS_SECONDS = 0.25
_NAME = attrgetter("name")


class ClaimTracker:
    def __init__(
        self,
        pools: WorkerPools,
        get_answers: GetAnswers,
        timing: Timing,
        post: Callable[[Callable[[], None]], None],
        uses_cache: bool,
    ) -> None:
        """`post` makes the session's thread call a function."""
        self.by_key: dict[str, OpenClaim] = {}
        self.growing: set[OpenClaim] = set()
        self.changed = False
        self.changed_at = 0.0
        self.claims_version = 0
        """Counts the claims that were made."""
        self.has_recovered = False
        """A claim that failed has now been read. Others may have failed for the same reason."""
        self.head_start = HeadStart()
        self._pools = pools
        self._get_answers = get_answers
        self._timing = timing
        self._post = post
        self._uses_cache = uses_cache
        self._required: frozenset[str] = frozenset()
        self._to_retry: set[OpenClaim] = set()
        self._reading: dict[OpenClaim, int] = {}
        """The number of the task of each claim that is being read, or is waiting for that."""
        self._preferred: frozenset[str] = frozenset()
        self._changed_claims: set[OpenClaim] = set()

    @property
    def busy(self) -> bool:
        return any(not claim.source.is_given_up for claim in self._reading)

    @property
    def backlog(self) -> int:
        return len(self._reading)

    def take_changed_claims(self) -> set[OpenClaim]:
        """Returns the claims whose parts or messages have changed since the last call."""
        changed, self._changed_claims = self._changed_claims, set()
        return changed

    def read_changes(self, source: OpenSource, inventory: Inventory, keys: Collection[str] | None) -> None:
        """Reads those of these claims, or of all, that are new or changed. `source` must already have the inventory."""
        files_by_key: dict[str, list[ClaimedFile]] = {}
        to_check = {path: found for path, found in source.files.items() if keys is None or found.claim_key in keys}
        for path, found in paced(to_check.items()):
            file = ClaimedFile(path, found.name, found.status, found.claim.hint)
            files_by_key.setdefault(found.claim_key, []).append(file)
        present = [found for path, found in to_check.items() if path in inventory.files]
        present.sort(key=lambda found: (found.reader.kind is not RUNS, -found.status.modified_ns))
        for found in paced(present):
            if files := files_by_key.pop(found.claim_key, None):
                files.sort(key=_NAME)
                self._update_claim(source, found, tuple(files))

    def prefer(self, dataset_keys: frozenset[str]) -> None:
        """Reads the files of these datasets before all others."""
        self._preferred = dataset_keys
        self._pools.change_ranks({task: self._rank(claim) for claim, task in paced(self._reading.items())})

    def _rank(self, claim: OpenClaim) -> Rank:
        """Other things being equal, runs go before other logs, and the newest first, since those are shown first."""
        is_preferred = self._preferred and os.path.join(claim.source.path, run_folder(claim.found)) in self._preferred
        return 0 if is_preferred else 1, claim.slices, claim.reader.kind is not RUNS, -claim.found.status.modified_ns

    def _update_claim(self, source: OpenSource, found: FoundFile, files: tuple[ClaimedFile, ...]) -> None:
        claim = self.by_key.get(found.claim_key)
        if claim is None or claim.reader is not found.reader:
            claim = self.by_key[found.claim_key] = OpenClaim(found, files, self._get_answers, source)
            self.claims_version += 1
            claim.is_required = claim.claim.on_demand and claim.key in self._required
            if source.searched:
                self._mark_growing(claim)
        elif not _are_unchanged(claim.files, files):
            size = sum(file.status.size for file in files)
            if not source.searched and len(files) > len(claim.files):  # The first search has found more of the claim.
                claim.has_new_files = True
                claim.read_through = False
            elif size > claim.size:
                self._mark_growing(claim)
            claim.files = files
            claim.size = size
            claim.stale = True
            claim.changed_at = time.monotonic()
            if claim.is_only_listed:
                claim.unload()
                claim.problems = ()
                claim.failure = None
                self._note_change(claim)
        claim.wanted = True
        claim.source = source
        self._read(claim)

    def require(self, keys: frozenset[str]) -> None:
        """Reads these claims on demand, and frees those that were required before."""
        for key in keys ^ self._required:
            claim = self.by_key.get(key)
            if claim is None or not claim.claim.on_demand:
                continue
            claim.is_required = key in keys
            self._note_change(claim)
            if claim.is_required:
                self._read(claim)
            else:
                claim.unload()
                self._to_retry.discard(claim)
        self._required = keys

    def drop_unwanted(self, sources: Collection[OpenSource]) -> None:
        """Forgets the claims that no source lists, and stops reading those that only stopped sources list."""
        listed, wanted, wanted_on_demand = set[str](), set[str](), set[str]()
        for source in sources:
            keys = {found.claim_key for found in source.files.values()}
            listed |= keys
            if not source.is_stopped():
                wanted |= keys
            if not source.paused:  # After Cancel, the user can still look at what was found.
                wanted_on_demand |= keys
        for key, claim in list(self.by_key.items()):
            claim.wanted = key in (wanted_on_demand if claim.claim.on_demand else wanted)
            if key not in listed:
                del self.by_key[key]
                self._changed_claims.discard(claim)
                self._to_retry.discard(claim)
                self.growing.discard(claim)

    def end_head_start(self) -> None:
        for claim in self.head_start.end():
            if self.by_key.get(claim.key) is claim:
                self._read(claim)

    def mark_retries_stale(self) -> None:
        for claim in self._to_retry:
            claim.stale = True

    def expire_growing(self, now: float) -> None:
        if quiet := {claim for claim in self.growing if now - claim.grew_at > LIVE_SECONDS}:
            self.growing -= quiet
            self.changed = True

    def retry(self, now: float) -> None:
        due = [claim for claim in self._to_retry if now >= claim.retry_at and claim.wanted]
        for claim in heapq.nsmallest(_MAX_RETRIES_AT_ONCE, due, key=lambda claim: (not claim.failure, claim.retry_at)):
            claim.stale = True
            self._read(claim)

    def _note_change(self, claim: OpenClaim) -> None:
        self.changed = True
        self._changed_claims.add(claim)

    def _mark_growing(self, claim: OpenClaim) -> None:
        claim.grew_at = time.monotonic()
        self.growing.add(claim)

    def _read(self, claim: OpenClaim) -> None:
        if not claim.stale or not claim.wanted or claim in self._reading or claim.is_only_listed:
            return
        if claim.source.lacks_memory and not claim.claim.on_demand:
            return
        if self.head_start.holds_back(claim):
            return
        claim.stale = claim.has_new_files = False
        work = partial(self._read_in_worker, claim, claim.cursor, claim.files)
        if claim.claim.on_demand:
            self._reading[claim] = self._pools.read_on_demand(claim.source, work)
        else:
            self._reading[claim] = self._pools.read(claim.source, work, self._rank(claim))

    def _read_in_worker(
        self, claim: OpenClaim, cursor: Cursor, files: tuple[ClaimedFile, ...], heartbeat: Heartbeat
    ) -> None:
        deadline = time.monotonic() + self._timing.read_slice
        next_report = time.monotonic() + _PROGRESS_SECONDS

        def is_wanted() -> bool:
            return claim.wanted and claim.cursor is cursor

        def should_pause() -> bool:
            return not is_wanted() or heartbeat.beat() > deadline or headroom.is_short()

        def report(done: int, total: int) -> None:
            nonlocal next_report
            if not is_wanted():
                raise Interrupted
            if (now := heartbeat.beat()) > next_report:
                next_report = now + _PROGRESS_SECONDS
                self._post(partial(self._note_progress, claim, cursor, claim.size * done // max(1, total)))
            if done >= total:
                heartbeat.stop()  # What remains is computing, which may take long but cannot hang.

        outcome: Update | Problem | None = None
        lacked_memory = False
        try:
            if is_wanted() and not claim.claim.on_demand and headroom.is_short():
                self._post(partial(self._stop_for_memory, claim.source))
            elif is_wanted():
                cached_source_size = max(claim.source.size, claim.size) if self._uses_cache else 0
                task = ReadTask(
                    files, should_pause, report, cached_source_size, not claim.found.folder, claim.source.path
                )
                outcome = cursor.read(task)
        except Interrupted:
            pass
        except Exception as error:
            lacked_memory = isinstance(error, MemoryError)
            outcome = failure(claim.source.path if isinstance(error, Unreachable) else claim.key, error)
        self._post(partial(self._end_read, claim, cursor, outcome, lacked_memory))

    def _note_progress(self, claim: OpenClaim, cursor: Cursor, position: int) -> None:
        if claim.cursor is cursor:
            claim.position = position
            self.changed = True

    def _stop_for_memory(self, source: OpenSource) -> None:
        source.lacks_memory = self.changed = True

    def _end_read(
        self, claim: OpenClaim, cursor: Cursor, outcome: Update | Problem | None, lacked_memory: bool
    ) -> None:
        del self._reading[claim]
        if self.by_key.get(claim.key) is not claim:
            return
        if claim.cursor is not cursor:  # The claim was unloaded meanwhile, and may be required again by now.
            self._read(claim)
            return
        before = claim.all_problems, claim.notes, claim.preview, claim.position, claim.read_through
        if isinstance(outcome, Update):
            self.has_recovered = self.has_recovered or claim.failure is not None
            if claim.apply(outcome):
                self._note_change(claim)
                self.changed_at = time.monotonic()
        elif outcome is None:
            claim.stale = True
        else:
            self._note_failure(claim, outcome, lacked_memory)
        if before != (claim.all_problems, claim.notes, claim.preview, claim.position, claim.read_through):
            self._note_change(claim)

        delay = float("inf") if lacked_memory else self._retry_delay(claim)
        if delay is None:
            self._to_retry.discard(claim)
        else:
            claim.retry_at = time.monotonic() + delay
            self._to_retry.add(claim)
        self._read(claim)

    def _note_failure(self, claim: OpenClaim, problem: Problem, lacked_memory: bool) -> None:
        if lacked_memory:
            claim.cursor = claim.new_cursor()  # The old one may have kept half of a record.
            if not claim.claim.on_demand and any(part is not None for part in claim.parts.values()):
                place = f"beyond byte {claim.position:,}"
                problem = Problem(claim.key, f"cannot be read {place}: not enough memory; the data read so far is kept")
        if claim.failure is None:
            claim.changed_at = time.monotonic()
        claim.failure = problem
        claim.read_through = True

    def _retry_delay(self, claim: OpenClaim) -> float | None:
        is_remote = claim.source.is_remote
        if is_remote and claim.failure and claim.failure.path != claim.source.path:
            return _REMOTE_RETRY_SECONDS
        if claim.failure or (claim.doubtful and not is_remote):
            return retry_delay(time.monotonic() - claim.changed_at, self._timing) - self._timing.poll / 2
        return None


def _are_unchanged(before: tuple[ClaimedFile, ...], now: tuple[ClaimedFile, ...]) -> bool:
    """Names are not compared, since two sources may reach one file by different links."""
    if before == now:
        return True
    return [(file.path, file.status) for file in before] == [(file.path, file.status) for file in now]
