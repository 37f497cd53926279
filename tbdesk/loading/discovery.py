"""Finds the logs below a path, for all formats in one walk, and notices when they change."""

import os
import time
from collections import deque
from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from tbdesk.formats import registry
from tbdesk.formats.configs.format import HYDRA_FOLDER
from tbdesk.formats.interface import SNIFF_SIZE, Format, GetAnswers
from tbdesk.loading import clutter
from tbdesk.loading.companions import configs_around, worth_reading
from tbdesk.loading.found import FoundFile, Inventory
from tbdesk.loading.sniffing import SniffResult, sniff_folder, text_format
from tbdesk.loading.workers import in_parallel
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem, reason
from tbdesk.model.snapshot import SearchStats
from tbdesk.model.text import counted
from tbdesk.storage import locations, volumes
from tbdesk.storage.compression import plain_name
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.listing import Status

# A folder's time stamp may be this coarse, so a listing made sooner after a change may have missed the next one.
_SETTLING_SECONDS = 2.0
_FOLDERS_AT_ONCE = 64


class _ListedFolder(NamedTuple):
    status: Status
    seen_at: float
    """When it was first seen with this status."""
    settled: bool
    folders: list[str]
    logs: list[tuple[str, Format]]
    links: list[str]
    other_files: int
    is_environment: bool
    verdicts: dict[str, SniffResult]
    undecided: dict[str, Status]
    """By path, the files that may yet turn out to be logs."""
    passed_over: int
    skipped: dict[str, str]
    is_data: bool

    def is_as_listed(self) -> bool:
        return self.settled and not any(volumes.has_changed(*file) for file in self.undecided.items())


class SourceTree:
    """One opened path. One thread at a time may use it."""

    def __init__(self, path: str, get_answers: GetAnswers) -> None:
        self.path = path
        self.has_new_answers = False
        """Any thread may set this, to have the next walk look at every text file again."""
        self.scope = LoadRules()
        """Any thread may set this too."""
        self._get_answers = get_answers
        self._folders: dict[str, _ListedFolder] = {}
        self._latest: Inventory | None = None

    def walk(self, stopped: Callable[[], bool], report: Callable[[Inventory], None], afresh: bool) -> Inventory:
        """`report` gets what a long walk has found so far. Unless `afresh`, quiet folders are not listed."""
        if self.has_new_answers:
            self.has_new_answers, self._folders = False, {}
        walk = _Walk(self.path, self._folders, afresh, self._get_answers, self.scope, stopped)
        self._latest = walk.run(report)
        self._folders = walk.folders
        return self._latest

    def needs_walk(self) -> bool:
        if self._latest is None or self._latest.problems or not self._latest.files or not self._latest.complete:
            return True
        changed = volumes.has_changed
        return any(not folder.is_as_listed() or changed(path, folder.status) for path, folder in self._folders.items())

    def check_files(self, only: Collection[str] | None = None) -> Inventory | None:
        """Look at the known files again. None if all are as they were."""
        if (latest := self._latest) is None:
            return None
        changes = {}
        for path in latest.files if only is None else only:
            if (found := latest.files.get(path)) and volumes.has_changed(path, found.status):
                try:
                    changes[path] = found._replace(status=volumes.status(path))
                except OSError:
                    self._latest = latest = latest._replace(complete=False)  # The next walk finds out why.
        if not changes:
            return None
        self._latest = latest._replace(files=latest.files | changes)
        return self._latest._replace(complete=True)


class _Walk:
    def __init__(
        self,
        root: str,
        earlier: dict[str, _ListedFolder],
        afresh: bool,
        get_answers: GetAnswers,
        scope: LoadRules,
        stopped: Callable[[], bool],
    ) -> None:
        self._get_answers, self._scope, self._stopped = get_answers, scope, stopped
        self._data_sets = clutter.DataFolderDetector()
        self._around: dict[str, FoundFile] = {}
        self.folders: dict[str, _ListedFolder] = {}
        self._root = self._real_root = root
        self._ahead: dict[str, _ListedFolder | OSError] | None = {} if locations.is_remote(root) else None
        """Far away, folders are listed many at a time, before their turn."""
        self._earlier = earlier
        self._afresh = afresh
        self._files: dict[str, FoundFile] = {}
        self._problems: list[Problem] = []
        self._skipped: dict[str, str] = {}
        self._unreachable: set[str] = set()
        self._other_files = 0
        self._pending: deque[tuple[str, str]] = deque()
        self._links: deque[tuple[str, str, str, Format | None]] = deque()

    def run(self, report: Callable[[Inventory], None]) -> Inventory:
        try:
            troubles = volumes.look_again(self._root, self._stopped, clutter.is_worth_unpacking)
            self._problems += [Problem(self._root, trouble) for trouble in troubles]
            self._real_root = volumes.real_path(self._root)
            status = volumes.status(self._real_root)
            if status.is_folder:
                self._pending.append((self._real_root, ""))
            else:
                self._take_lone_file(status)
            self._around = configs_around(self._real_root, not status.is_folder)
        except OSError as error:
            self._fail(self._root, "", error)
        next_report = time.monotonic() + 0.25
        # Links go last, so that a run that has a name without them gets that name.
        while self._pending or self._links:
            if self._stopped():
                return self._inventory(complete=False)
            if self._pending:
                self._enter(*self._pending.popleft())
            else:
                self._follow(*self._links.popleft())
            if time.monotonic() > next_report:
                report(self._inventory(complete=False))
                next_report = time.monotonic() + 0.25
        return self._inventory(complete=not self._stopped())

    def _inventory(self, complete: bool) -> Inventory:
        has_own = any(found.folder == HYDRA_FOLDER for found in self._files.values())
        files = worth_reading(self._files if has_own else self._files | self._around)
        passed_over = frozenset(self._files.keys() - files.keys())
        survey = SearchStats(len(self.folders), len(files), self._other_files + len(passed_over), dict(self._skipped))
        return Inventory(files, tuple(self._problems), survey, frozenset(self._unreachable), complete, passed_over)

    def _take_lone_file(self, status: Status) -> None:
        if not status.is_file:
            raise OSError("it is a pipe or a device, not a file")
        name = os.path.basename(self._root)
        with volumes.open_file(self._real_root) as file:
            named = named if (named := registry.by_name(name)) and named.description else None
            known = named if named and named.name_decides else registry.by_content(file.read(SNIFF_SIZE)) or named
        if not (known := known or text_format(self._real_root, True, self._get_answers)):
            self._other_files += 1
            return
        self._files[self._real_root] = FoundFile("", name, known, status)
        if known.belong_together:
            folder = locations.parent(self._real_root)
            for other in volumes.list_folder(folder).files:
                if known.belong_together(name, other):
                    path = os.path.join(folder, other)
                    self._files[path] = FoundFile("", other, known, volumes.status(path))

    def _enter(self, path: str, relative: str) -> None:
        if path in self.folders:
            return
        if pattern := self._data_sets.pattern_of(relative):
            self._skipped[pattern] = "the many like them held only data"
            return
        try:
            folder = self.folders[path] = (
                self._list(path) if self._ahead is None else self._list_ahead(path, self._ahead)
            )
        except OSError as error:
            if not (relative and isinstance(error, FileNotFoundError)):
                self._fail(path, relative, error)
            return
        if folder.is_environment and relative:
            self._skipped[relative] = "a Python environment"
            return
        self._other_files += folder.other_files
        self._data_sets.note(relative, folder.is_data)
        below = f"{relative}/" if relative else ""
        self._skipped |= {below + name: why for name, why in folder.skipped.items()}
        if folder.passed_over:
            files = f"{counted(folder.passed_over, 'file')} in {relative or 'the folder itself'}"
            self._skipped[files] = "the many like them were no logs"
        prefix = os.path.join(path, "")
        for name, known in folder.logs:
            if self._is_excluded(below + name):
                continue
            try:
                self._files.setdefault(prefix + name, FoundFile(relative, name, known, volumes.status(prefix + name)))
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    self._fail(prefix + name, relative, error)
        for name in folder.folders:
            self._queue(prefix + name, relative, name)
        for name in (name for name in folder.links if not self._is_excluded(below + name)):
            verdict = folder.verdicts.get(name)
            self._links.append((prefix + name, relative, name, verdict.format if verdict else None))

    def _queue(self, path: str, parent: str, name: str) -> None:
        relative = f"{parent}/{name}" if parent else name
        if why := clutter.why_skipped(name):
            self._skipped[relative] = why
        elif self._is_excluded(relative):
            pass
        elif os.path.join(self._real_root, "").startswith(os.path.join(path, "")):
            self._skipped[relative] = "a link back to a folder above it"
        else:
            self._pending.append((path, relative))

    def _is_excluded(self, relative: str) -> bool:
        if is_excluded := bool(self._scope.exclude) and self._scope.excludes(relative):
            self._skipped[relative] = "it is excluded"
        return is_excluded

    def _follow(self, link: str, parent: str, name: str, known: Format | None) -> None:
        known = known or registry.by_name(name)
        try:
            status = volumes.status(link)
        except OSError as error:
            if known:
                self._fail(link, parent, error)
            return
        if status.is_folder:
            self._queue(volumes.real_path(link), parent, name)
        elif status.is_file and known:
            self._files.setdefault(volumes.real_path(link), FoundFile(parent, name, known, status))
        else:
            self._other_files += 1

    def _list_ahead(self, path: str, ahead: dict[str, _ListedFolder | OSError]) -> _ListedFolder:
        if path not in ahead:
            coming = (
                one for one, name in islice(self._pending, _FOLDERS_AT_ONCE) if not self._data_sets.pattern_of(name)
            )
            paths = list(dict.fromkeys([path, *coming]))
            ahead |= zip(paths, in_parallel(self._list, paths), strict=True)
        if isinstance(folder := ahead.pop(path), OSError):
            raise folder
        return folder

    def _list(self, path: str) -> _ListedFolder:
        status, now = volumes.status(path), time.monotonic()
        earlier = self._earlier.get(path)
        unchanged = earlier if earlier and earlier.status == status else None
        if unchanged and not self._afresh and unchanged.is_as_listed():
            return unchanged
        seen_at = unchanged.seen_at if unchanged else now
        listing = volumes.list_folder(path)
        own_name, files = os.path.basename(path), clutter.without_bulk(listing.files)
        present = {*files, *listing.links}
        # Of a file and its compressed copy, the plain one is read.
        files = [name for name in files if (plain := plain_name(name)) == name or plain not in present]
        named = {name: registry.by_name(name) for name in (*files, *listing.links)}
        is_environment = not any(known and not known.part_of for known in named.values()) and (
            "pyvenv.cfg" in present or "conda-meta" in listing.folders
        )
        unnamed = [name for name, known in named.items() if not known]
        unnamed *= not clutter.holds_no_text_logs(own_name, listing)
        skipped = clutter.skipped_below(own_name, listing)
        before = earlier.verdicts if earlier else {}
        verdicts, passed_over = sniff_folder(path, unnamed, before, self._get_answers, self._stopped)
        named |= {name: verdict.format for name, verdict in verdicts.items()}
        logs = [(name, known) for name in files if (known := named[name])]
        undecided = {os.path.join(path, name): one.status for name, one in verdicts.items() if one.may_change}
        # The file system's clock may differ from ours, but hardly by an hour.
        settled = now - seen_at > _SETTLING_SECONDS or time.time() - status.modified_ns / 1e9 > 3600
        settled &= not self._stopped()
        others = len(listing.files) - len(logs)
        return _ListedFolder(
            status,
            seen_at,
            settled,
            [name for name in listing.folders if name not in skipped],
            logs,
            listing.links,
            others,
            is_environment,
            verdicts,
            undecided,
            passed_over,
            skipped,
            is_data=not (logs or listing.folders or listing.links) and len(listing.files) >= 2 * len(files) + 10,
        )

    def _fail(self, path: str, relative: str, error: OSError) -> None:
        if isinstance(error, Unreachable):
            path, relative = self._root, ""
            self._pending.clear()
            self._links.clear()
        self._problems.append(Problem(path, f"cannot be read: {reason(error)}"))
        self._unreachable.add(relative)
