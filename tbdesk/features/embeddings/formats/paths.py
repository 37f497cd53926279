"""Finds the files that a configuration names, and never one outside the opened folder."""

import os
import re

from tbdesk.features.embeddings.model import EmbeddingError, StoredFile
from tbdesk.model.problem import reason
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Unreachable

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]|[A-Za-z][A-Za-z0-9+.-]+://")
_MAX_PARTS = 100
_OUTSIDE = "leads outside the opened folder, so it is not read"


class PathFinder:
    def __init__(self, folder: str, source: str) -> None:
        """`folder` is the real path of the folder that paths are relative to. `source` is what was opened."""
        self.folder = folder
        opened = volumes.real_path(source) if source else folder
        # The opened path may be a file, or may have a link to this folder.
        self._root = opened if locations.is_within(folder, opened) else folder
        self.moved: dict[str, str] = {}
        """The paths that were found in another place than the one named, each with that place."""

    def find(self, written: str) -> StoredFile:
        """Raises EmbeddingError or Unreachable."""
        parts = [part for part in re.split(r"[/\\]", written) if part not in ("", ".")]
        if len(parts) > _MAX_PARTS or "\0" in written:
            raise EmbeddingError("is not a valid path")
        try:
            if not _ABSOLUTE.match(written):
                return self._file_at(self.folder, parts)
            if locations.is_within(written, self._root):
                return self._file_at(self._root, re.split(r"[/\\]", written[len(self._root) :]))
            raise EmbeddingError(_OUTSIDE)
        except EmbeddingError:
            if found := self._moved_file(written, parts):
                return found
            raise

    def _moved_file(self, written: str, parts: list[str]) -> StoredFile | None:
        """Writers store absolute paths, or paths from where the training ran. Both break when logs are copied."""
        if ".." in parts:
            return None
        for start in range(1, len(parts)):
            if _ABSOLUTE.match(written) or parts[start - 1] == os.path.basename(self.folder):
                try:
                    found = self._file_at(self.folder, parts[start:])
                except EmbeddingError:
                    continue
                self.moved[written] = "/".join(parts[start:])
                return found
        return None

    def _file_at(self, path: str, parts: list[str]) -> StoredFile:
        """Follows one name at a time, so that no link or `..` on the way can lead outside."""
        try:
            for part in parts:
                if part not in ("", "."):
                    path = locations.parent(path) if part == ".." else volumes.real_path(os.path.join(path, part))
                if not locations.is_within(path, self._root):
                    raise EmbeddingError(_OUTSIDE)
            status = volumes.status(path)
        except Unreachable:
            raise
        except FileNotFoundError:
            raise EmbeddingError("is missing") from None
        except OSError as error:
            raise EmbeddingError(f"cannot be read: {reason(error)}") from None
        if not status.is_file:
            raise EmbeddingError("is not a file")
        return StoredFile(path, status)
