"""Finds the line of the user's code in each call stack of a snapshot, and names those lines."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


class SourceLine(NamedTuple):
    path: str
    line: int


class SourceLineFinder:
    def __init__(self) -> None:
        self.functions: dict[SourceLine, str] = {}
        # A pickle may share one long stack among all its entries, so each list is searched only once.
        self._by_stack: dict[int, SourceLine | None] = {}
        self._is_own_code: dict[str, bool] = {}

    def find(self, frames: Any) -> SourceLine | None:
        """Returns the innermost Python frame outside the installed packages. The pickle must keep `frames` alive."""
        if not isinstance(frames, list):
            return None
        if id(frames) not in self._by_stack:
            self._by_stack[id(frames)] = self._search(frames)
        return self._by_stack[id(frames)]

    def _search(self, frames: list[Any]) -> SourceLine | None:
        for frame in frames:
            if not isinstance(frame, dict) or not isinstance(path := frame.get("filename"), str):
                continue
            if path not in self._is_own_code:
                self._is_own_code[path] = path.endswith(".py") and not any(name in path for name in _LIBRARY_FOLDERS)
            if self._is_own_code[path]:
                line, function = frame.get("line"), frame.get("name")
                source = SourceLine(path, line if isinstance(line, int) and 0 < line < 2**31 else 0)
                self.functions.setdefault(source, function if isinstance(function, str) else "")
                return source
        return None


def labels_for(sources: Collection[SourceLine]) -> dict[SourceLine, str]:
    """A line is named by its file's name, or by the whole path if two files have that name."""
    paths_by_name: defaultdict[str, list[str]] = defaultdict(list)
    for path in {source.path for source in sources}:
        paths_by_name[path.replace("\\", "/").rpartition("/")[2]].append(path)
    names = {path: name if len(paths) == 1 else path for name, paths in paths_by_name.items() for path in paths}
    return {source: f"{names[source.path]}:{source.line}" for source in sources}
