"""Keeps what was found below a path, and notices when it changes."""

from collections.abc import Callable, Collection

from tbdesk.loading.folders import FolderLister, ListedFolder
from tbdesk.loading.found import Inventory
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.loading.walk import OfferedFiles, SourceWalk
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.pacing import paced
from tbdesk.storage import locations, volumes


class SourceTree:
    """The folders and files below one opened path. Only one thread at a time may use it."""

    def __init__(self, path: str, readers: Readers, timing: Timing) -> None:
        self.path = path
        self.has_new_answers = False
        """Any thread may set this, to make the next walk check every text file again."""
        self.rules = LoadRules()
        """Any thread may set this too."""
        self._readers = readers
        self._timing = timing
        self._folders: dict[str, ListedFolder] = {}
        self._offered: OfferedFiles = {}
        self._latest: Inventory | None = None

    def walk(self, stopped: Callable[[], bool], report: Callable[[Inventory], None], afresh: bool) -> Inventory:
        """`report` gets what a long walk has found so far. Unless `afresh`, unchanged folders are not listed."""
        if self.has_new_answers:
            self.has_new_answers = False
            self._folders = {}
        lister = FolderLister(self._readers, self._folders, afresh, stopped)
        walk = SourceWalk(self.path, self._readers, lister, self.rules, stopped)
        self._latest = walk.run(report, self._timing.search_report, self._offered)
        self._folders, self._offered = walk.folders, walk.offered
        return self._latest

    def needs_walk(self) -> bool:
        if self._latest is None or self._latest.problems or not self._latest.files or not self._latest.complete:
            return True
        changed = volumes.has_changed
        for folder_path, results in self._offered.items():
            for name, result in paced(results.items()):
                if result.may_change and changed(locations.child(folder_path, name), result.status):
                    return True
        folders = paced(self._folders.items())
        return any(not folder.is_up_to_date() or changed(path, folder.status) for path, folder in folders)

    def check_files(self, only: Collection[str] | None = None) -> Inventory | None:
        """Checks the status of the known files. Returns None if none of them has changed."""
        if (latest := self._latest) is None:
            return None
        changes = {}
        for path in paced(latest.files if only is None else only):
            if (found := latest.files.get(path)) and volumes.has_changed(path, found.status):
                try:
                    changes[path] = found._replace(status=volumes.status(path))
                except OSError:
                    self._latest = latest = latest._replace(complete=False)  # The next walk finds out why.
        if not changes:
            return None
        self._latest = latest._replace(files=latest.files | changes)
        return self._latest._replace(complete=True)
