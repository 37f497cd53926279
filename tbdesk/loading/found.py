"""What a search of a source found."""

from typing import NamedTuple

from tbdesk.formats.interface import Claim, Reader
from tbdesk.model.problem import Note, Problem
from tbdesk.model.snapshot import SearchStats
from tbdesk.storage.listing import Status


class FoundFile(NamedTuple):
    folder: str
    """The claim's folder below the opened path, with `/`. It is empty at the top."""
    name: str
    """The file's path below that folder."""
    reader: Reader
    claim: Claim
    claim_key: str
    """The same for all the files of one claim. For a claim of one file, it is the file's real path."""
    status: Status
    run_name: str = ""
    """Set if the file is a run of its own below the folder."""

    @property
    def relative_path(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name


class Inventory(NamedTuple):
    files: dict[str, FoundFile]
    """The files to read, by real path."""
    problems: tuple[Problem, ...]
    search_stats: SearchStats
    unreachable: frozenset[str]
    """The folders that could not be listed. The files below them must not be treated as deleted."""
    complete: bool
    redundant: frozenset[str] = frozenset()
    """Files that still exist, but are no longer read because another file has the same data."""
    notes: tuple[Note, ...] = ()
