"""What is kept with a run about its printed log. The lines themselves stay in the file."""

from typing import NamedTuple

from tbdesk.model.run import PointBlock, Run


class Failure(NamedTuple):
    cause: str
    """“error”, “out of memory”, “time limit” or “stopped”."""
    message: str
    offset: int


class PointPlaces(NamedTuple):
    """Where the points of one kind of line are, in one launch."""

    tags: tuple[str, ...]
    block: PointBlock
    """Its values are the offsets of the lines in the file's text."""


class PrintedFile(NamedTuple):
    path: str
    size: int
    """The length of the text that has been read, after unpacking."""
    places: tuple[PointPlaces, ...]
    """The latest launch comes first, and in each launch the main kind of line."""
    line_starts: tuple[tuple[int, int], ...]
    """Some offsets, each with the number of its line, from which other lines can be counted."""
    failure: Failure | None


def printed_files(run: Run) -> list[PrintedFile]:
    return [extra for extra in run.extras if isinstance(extra, PrintedFile)]


def failure_of(run: Run) -> Failure | None:
    """A failure no longer counts if a later file of the run has points, as the run was then resumed."""
    files = printed_files(run)
    for file in reversed(files):
        if file.failure:
            return file.failure
        if file.places and len(run.members) > 1:
            break
    return None
