"""Finds the logs below a path, for all formats in one walk."""

import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice

from tbdesk.formats.configs.format import HYDRA_FOLDER, ConfigReader
from tbdesk.formats.interface import SNIFF_SIZE, Reader
from tbdesk.loading import clutter
from tbdesk.loading.companions import configs_around, worth_reading
from tbdesk.loading.folders import FolderLister, FolderOwner, ListedFolder
from tbdesk.loading.found import FoundFile, Inventory
from tbdesk.loading.readers import ReaderClaim, Readers
from tbdesk.loading.run_names import with_run_ids, with_run_names
from tbdesk.loading.sniffing import (
    SniffResult,
    has_suffix_of_a_log,
    reader_for_text,
    unrecognised_logs,
    unrecognised_note,
)
from tbdesk.loading.threads import in_parallel
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Note, Problem, reason
from tbdesk.model.snapshot import SearchStats
from tbdesk.model.text import counted
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.listing import Listing, Status

_FOLDERS_AT_ONCE = 64
# A report costs as much as all that was found so far. Space them out, or a long search is quadratic.
_REPORT_WAIT_FACTOR = 40

OfferedFiles = dict[str, Mapping[str, SniffResult]]
"""What the plugins said of the files of each folder."""


class SourceWalk:
    """One breadth-first search of a source."""

    def __init__(
        self, root: str, readers: Readers, lister: FolderLister, rules: LoadRules, stopped: Callable[[], bool]
    ) -> None:
        self.folders: dict[str, ListedFolder] = {}
        self.offered: OfferedFiles = {}
        self._root = self._real_root = root
        self._readers = readers
        self._lister = lister
        self._rules = rules
        self._stopped = stopped
        self._data_folders = clutter.DataFolderDetector()
        self._listed_ahead: dict[str, ListedFolder | OSError] | None = {} if locations.is_remote(root) else None
        """Remote folders are listed many at a time, before the walk reaches them."""
        self._owners: dict[str, FolderOwner] = {}
        self._files: dict[str, FoundFile] = {}
        self._configs_around: dict[str, FoundFile] = {}
        self._problems: list[Problem] = []
        self._skipped: dict[str, str] = {}
        self._unreachable: set[str] = set()
        self._other_files = 0
        self._unrecognised: set[str] = set()
        self._pending: deque[tuple[str, str]] = deque()
        self._links: deque[tuple[str, str, str, ReaderClaim | None]] = deque()
        self._for_plugins: dict[tuple[str, str], list[str]] = {}
        """The names of the files that no reader has claimed, by their folder's real path and path below the source."""

    def run(self, report: Callable[[Inventory], None], report_seconds: float, earlier: OfferedFiles) -> Inventory:
        try:
            self._begin()
        except OSError as error:
            self._fail(self._root, "", error)
        next_report = time.monotonic() + report_seconds
        # Links go last, so that a run which can be reached without a link gets that name.
        while self._pending or self._links:
            if self._stopped():
                return self._inventory(complete=False)
            if self._pending:
                self._enter(*self._pending.popleft())
            else:
                self._follow_link(*self._links.popleft())
            if time.monotonic() >= next_report:
                started = time.monotonic()
                report(self._inventory(complete=False))
                now = time.monotonic()
                next_report = now + max(report_seconds, _REPORT_WAIT_FACTOR * (now - started) if report_seconds else 0)
        if self._for_plugins and self._readers.for_plugins:
            self._offer_to_plugins(self._readers.for_plugins, earlier, report)
        return self._inventory(complete=not self._stopped())

    def _offer_to_plugins(self, reader: Reader, earlier: OfferedFiles, report: Callable[[Inventory], None]) -> None:
        """This comes last, so that the other logs are read while the plugins are imported."""
        from tbdesk.loading.plugin_files import PluginOffers

        offers = PluginOffers(reader, lambda: report(self._inventory(complete=False)))
        for (folder, relative), names in self._for_plugins.items():
            try:
                results, unreadable, skipped = offers.offer(folder, names, earlier.get(folder, {}), self._stopped)
            except Unreachable as error:
                self._fail(folder, relative, error)
                break
            self.offered[folder] = results
            below = f"{relative}/" if relative else ""
            self._skipped |= {below + name: reason(cause) for name, cause in unreadable.items()}
            if skipped and not self.folders[folder].not_sniffed:
                self._note_not_sniffed(skipped, relative)
            for name, result in results.items():
                if result.reader:
                    path = locations.child(folder, name)
                    if name in self.folders[folder].links:
                        path = volumes.real_path(path)
                    claimed = ReaderClaim(reader, reader.claim_file(name)._replace(hint=result.hint))
                    self._add_file(path, folder, relative, name, claimed, result.status)
                    self._other_files -= 1
                    self._unrecognised.discard(below + name)
        self._problems += offers.problems

    def _plugin_claim_for_lone_file(self, name: str, status: Status) -> ReaderClaim | None:
        if (reader := self._readers.for_plugins) is None:
            return None
        from tbdesk.loading.plugin_files import PluginOffers

        offers = PluginOffers(reader, lambda: None)
        plugin = offers.plugin_for_lone_file(self._real_root, name, status)
        self._problems += offers.problems
        return None if plugin is None else ReaderClaim(reader, reader.claim_file(name)._replace(hint=plugin))

    def _begin(self) -> None:
        messages = volumes.update_listing(self._root, self._stopped, self._readers.is_worth_unpacking)
        self._problems += [Problem(self._root, message) for message in messages]
        self._real_root = volumes.real_path(self._root)
        status = volumes.status(self._real_root)
        if status.is_folder:
            self._pending.append((self._real_root, ""))
        else:
            self._add_lone_file(status)
        for reader in self._readers.all:
            if isinstance(reader, ConfigReader):
                self._configs_around = configs_around(self._real_root, not status.is_folder, reader)

    def _inventory(self, complete: bool) -> Inventory:
        has_hydra_config = any(found.folder == HYDRA_FOLDER for found in self._files.values())
        notes: list[Note] = []
        candidates = self._files if has_hydra_config else self._files | self._configs_around
        files = with_run_ids(with_run_names(worth_reading(candidates, notes)))
        if files and self._unrecognised:  # A source without logs gets a longer explanation.
            notes.append(unrecognised_note(self._root, list(self._unrecognised)))
        redundant = frozenset(self._files.keys() - files.keys())
        stats = SearchStats(len(self.folders), len(files), self._other_files + len(redundant), dict(self._skipped))
        unreachable = frozenset(self._unreachable)
        return Inventory(files, tuple(self._problems), stats, unreachable, complete, redundant, tuple(sorted(notes)))

    def _add_lone_file(self, status: Status) -> None:
        if not status.is_file:
            raise OSError("it is a pipe or a device, not a file")
        name, folder = os.path.basename(self._root), locations.parent(self._real_root)
        claimed = self._claim_for_lone_file(name, folder) or self._plugin_claim_for_lone_file(name, status)
        if claimed is None:
            self._other_files += 1
            return
        reader, claim = claimed
        self._add_file(self._real_root, folder, "", name, claimed, status)
        for other in claim.files:
            path = locations.child(folder, other)
            if other != name:
                with suppress(FileNotFoundError):
                    self._add_file(path, folder, "", other, claimed, volumes.status(path))
        for other in reader.companions(name, lambda: volumes.list_folder(folder).files):
            path = locations.child(folder, other)
            self._add_file(path, folder, "", other, ReaderClaim(reader, reader.claim_file(other)), volumes.status(path))

    def _claim_for_lone_file(self, name: str, folder: str) -> ReaderClaim | None:
        """The content takes priority over the name, since the user chose this file whatever it is called."""
        claims = self._readers.claims_in(folder, [name], Listing([], [name], []))
        by_name = next(
            (claimed for claimed in claims if name in claimed.claim.files and claimed.reader.description), None
        )
        with volumes.open_file(self._real_root) as file:
            if by_name and by_name.reader.name_decides:
                return by_name
            reader = self._readers.for_lone_file(file.read(SNIFF_SIZE))
        if reader is None and by_name:
            return by_name
        reader = reader or reader_for_text(self._real_root, self._readers, is_alone=True)
        if reader is None:
            return None
        return ReaderClaim(reader, reader.claim_file(name)._replace(hint=reader.hint_for(self._real_root)))

    def _add_file(self, path: str, folder: str, relative: str, name: str, claimed: ReaderClaim, status: Status) -> None:
        """`folder` and `relative` are the claim's folder, as a real path and below the source."""
        reader, claim = claimed
        if claim.owns_subfolders:
            key = os.path.join(folder, "")
        elif len(claim.files) > 1:
            key = locations.child(folder, claim.files[0])
        else:
            key = path
        self._files.setdefault(path, FoundFile(relative, name, reader, claim, key, status))

    def _enter(self, path: str, relative: str) -> None:
        if path in self.folders:
            return
        if path not in self._owners and (pattern := self._data_folders.skipped_pattern(relative)):
            self._skipped[pattern] = "many similar folders held only data"
            return
        try:
            folder = self._list(path) if self._listed_ahead is None else self._list_ahead(path, self._listed_ahead)
        except OSError as error:
            if not (relative and isinstance(error, FileNotFoundError)):
                self._fail(path, relative, error)
            return
        self.folders[path] = folder
        owner = FolderOwner(folder.subfolder_claim, path, relative) if folder.subfolder_claim else folder.owner
        is_searched = owner is None or (folder.is_shared and not folder.subfolder_claim)
        if is_searched and clutter.is_below_wandb(relative):
            self._enter_below_wandb(path, relative, folder)
            return
        if relative and is_searched:
            skip_reason = (
                "a Python environment" if folder.is_environment else clutter.why_skipped(relative.rpartition("/")[2])
            )
            if skip_reason:
                self._skipped[relative] = skip_reason
                return
        self._other_files += folder.other_files
        self._data_folders.note(relative, folder.is_data)
        below = f"{relative}/" if relative else ""
        for name, skip_reason in folder.skipped.items():
            self._skipped[below + name] = skip_reason
        if folder.not_sniffed:
            self._note_not_sniffed(folder.not_sniffed, relative)
        for name, cause in folder.unreadable.items():
            if self._is_excluded(below + name):
                continue
            if has_suffix_of_a_log(name):
                self._fail(locations.child(path, name), relative, cause)
            else:
                self._skipped[below + name] = reason(cause)
        for name in unrecognised_logs(folder.sniffed):
            if not self._rules.excludes(below + name):
                self._unrecognised.add(below + name)
        # A link is added later, if it leads to a file.
        for name in sorted(folder.for_plugins):
            if name not in folder.links and not self._rules.excludes(below + name):
                self._for_plugins.setdefault((path, relative), []).append(name)
        prefix = os.path.join(path, "")
        self._add_logs(path, prefix, relative, folder)
        for name in folder.subfolders:
            is_left_to_others = folder.is_shared and (
                clutter.why_skipped(name) or not (owner and owner.watches_folder(prefix + name))
            )
            if owner and not is_left_to_others:
                self._owners[prefix + name] = owner
            self._queue(prefix + name, relative, name)
        for name, claimed in folder.links.items():
            if not self._is_excluded(below + name) and (claimed or not owner or folder.is_shared):
                self._links.append((path, relative, name, claimed))

    def _note_not_sniffed(self, count: int, relative: str) -> None:
        files = f"{counted(count, 'file')} in {relative or 'the folder itself'}"
        self._skipped[files] = "many similar files were not logs"

    def _enter_below_wandb(self, path: str, relative: str, folder: ListedFolder) -> None:
        """Only W&B's logs are read there. The other files repeat those, or logs that are elsewhere."""

        def is_wanted(claimed: ReaderClaim) -> bool:
            return clutter.WANDB_FOLDER in claimed.reader.looks_into

        logs = [(name, claimed) for name, claimed in folder.logs if is_wanted(claimed)]
        self._other_files += folder.other_files + len(folder.logs) - len(logs)
        self._add_logs(path, os.path.join(path, ""), relative, folder._replace(logs=logs))
        parent, _, folder_name = relative.rpartition("/")
        is_launch = clutter.WANDB_LAUNCH.fullmatch(folder_name)
        if len(logs) < len(folder.logs) or (is_launch and folder.subfolders):
            self._skipped[f"{parent}/*/files" if is_launch else relative] = clutter.why_skipped(clutter.WANDB_FOLDER)
        if not is_launch and not folder.is_environment:
            for name in folder.subfolders:
                self._queue(locations.child(path, name), relative, name)
        for name, claimed in folder.links.items():
            is_followed = is_wanted(claimed) if claimed else clutter.WANDB_LAUNCH.fullmatch(name)
            if is_followed and not self._is_excluded(f"{relative}/{name}"):
                self._links.append((path, relative, name, claimed))

    def _add_logs(self, path: str, prefix: str, relative: str, folder: ListedFolder) -> None:
        below = f"{relative}/" if relative else ""
        for name, claimed in folder.logs:
            if self._is_excluded(below + name):
                continue
            try:
                status = volumes.status(prefix + name)
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    self._fail(prefix + name, relative, error)
                continue
            if (owner := folder.owner) and claimed == owner.claim:
                self._add_file(prefix + name, owner.path, owner.relative, owner.prefix_of(path) + name, claimed, status)
            else:
                self._add_file(prefix + name, path, relative, name, claimed, status)

    def _queue(self, path: str, parent: str, name: str) -> None:
        relative = f"{parent}/{name}" if parent else name
        skip_reason = clutter.why_skipped(name)
        if skip_reason and name not in self._readers.looks_into and path not in self._owners:
            self._skipped[relative] = skip_reason
            if (below := clutter.SEARCHED_BELOW.get(name)) and not self._is_excluded(f"{relative}/{below}"):
                self._pending.append((os.path.join(path, *below.split("/")), f"{relative}/{below}"))
        elif self._is_excluded(relative):
            pass
        elif locations.is_within(self._real_root, path):
            self._skipped[relative] = "a link back to a folder above it"
        else:
            self._pending.append((path, relative))

    def _is_excluded(self, relative: str) -> bool:
        if self._rules.exclude and self._rules.excludes(relative):
            self._skipped[relative] = "it is excluded"
            return True
        return False

    def _follow_link(self, folder: str, relative: str, name: str, claimed: ReaderClaim | None) -> None:
        link = locations.child(folder, name)
        try:
            status = volumes.status(link)
        except OSError as error:
            if claimed:
                self._fail(link, relative, error)
            else:
                self._skipped[f"{relative}/{name}" if relative else name] = reason(error)
            return
        if status.is_folder:
            self._queue(volumes.real_path(link), relative, name)
        elif status.is_file and claimed:
            self._add_file(volumes.real_path(link), folder, relative, name, claimed, status)
        else:
            self._other_files += 1
            if status.is_file and name in self.folders[folder].for_plugins:
                self._for_plugins.setdefault((folder, relative), []).append(name)

    def _list(self, path: str) -> ListedFolder:
        return self._lister.list_folder(path, self._owners.get(path))

    def _list_ahead(self, path: str, listed: dict[str, ListedFolder | OSError]) -> ListedFolder:
        if path not in listed:
            upcoming = islice(self._pending, _FOLDERS_AT_ONCE)
            wanted = (pending for pending, relative in upcoming if not self._data_folders.skipped_pattern(relative))
            paths = list(dict.fromkeys([path, *wanted]))
            listed |= zip(paths, in_parallel(self._list, paths), strict=True)
        if isinstance(folder := listed.pop(path), OSError):
            raise folder
        return folder

    def _fail(self, path: str, relative: str, error: OSError) -> None:
        if isinstance(error, Unreachable):
            path, relative = self._root, ""
            self._pending.clear()
            self._links.clear()
        self._problems.append(Problem(path, f"cannot be read: {reason(error)}"))
        self._unreachable.add(relative)
