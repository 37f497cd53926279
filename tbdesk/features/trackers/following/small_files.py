"""Keeps the text of a run's small files, and reads only those that have changed."""

from collections.abc import Iterable

from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.text_files import read_small_text
from tbdesk.formats.interface import ClaimedFile
from tbdesk.model.pausing import Pausable
from tbdesk.storage.listing import Status


class SmallFiles:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        """By the file's name in its claim."""
        self.version = 0
        """Changes whenever a text has changed."""
        self._statuses: dict[str, Status] = {}

    def read_changes(self, files: Iterable[ClaimedFile], results: ReadResults) -> Pausable[None]:
        present = {file.name: file for file in files}
        for name in self.texts.keys() - present.keys():
            del self.texts[name], self._statuses[name]
            self.version += 1
        for name, file in present.items():
            if self._statuses.get(name) == file.status:
                continue
            with results.reading(file.path):
                text = read_small_text(file.path, file.status)
                # A writer empties the file just before it writes it again.
                if text or name not in self.texts:
                    self.texts[name] = text
                self._statuses[name] = file.status
                self.version += 1
            yield
