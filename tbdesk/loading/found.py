"""What a search of a source found."""

from typing import NamedTuple

from tbdesk.formats.interface import Format
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import SearchStats
from tbdesk.storage.listing import Status


class FoundFile(NamedTuple):
    folder: str
    """Below the opened path, with `/`; empty at the top."""
    name: str
    format: Format
    status: Status


class Inventory(NamedTuple):
    files: dict[str, FoundFile]
    """By real path."""
    problems: tuple[Problem, ...]
    survey: SearchStats
    unreachable: frozenset[str]
    """The folders that could not be listed. Files below them are not gone, only out of sight."""
    complete: bool
    passed_over: frozenset[str] = frozenset()
    """Still there, but no longer worth reading, as another file says the same."""
