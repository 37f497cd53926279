"""What a format must provide. Readers never print, and never give a file up for good."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from tbdesk.formats.lines.parser import Head
from tbdesk.model.answers import Answers
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Dataset, SummaryLine
from tbdesk.storage.listing import Status

SNIFF_SIZE = 64 << 10
GetAnswers = Callable[[], Answers]
"""What the user has said about tables, as of now. Any thread may ask."""


class FileReading(NamedTuple):
    """All that has been read of one file so far. Immutable."""

    contents: Any
    """The same object as last time if nothing was added; None if nothing can be shown yet."""
    problems: tuple[Problem, ...]
    position: int
    caught_up: bool
    doubtful: bool = False
    """Its damage may mend with no change of size or time, as on NFS; look again now and then."""


class FileReader(Protocol):
    """Remembers its place in one file, and holds it open only during `read`. One thread at a time may use it."""

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        """Read what is new, asking `should_pause` now and then whether to pause. May raise OSError."""


class Format(NamedTuple):
    description: str
    """Empty for files that only accompany a log."""
    claims_name: Callable[[str], bool]
    """For the files of a folder."""
    claims_content: Callable[[bytes], bool]
    """For a file opened by itself, given its first SNIFF_SIZE bytes."""
    reader: Callable[[str, str, GetAnswers], FileReader]
    """Takes the real path, and the name under which it was found."""
    assemble: Callable[[str, str, str, Sequence[Any]], Dataset]
    """Takes a key, a name, a label, and the contents of one folder's files in order of name."""
    describe: Callable[[Sequence[Any]], list[SummaryLine]]
    """Sums up one source's datasets."""
    belong_together: Callable[[str, str], bool] | None = None
    """Whether a file that is opened by itself brings along the one of the second name, from beside it."""
    claims_text: Callable[[Head], bool] | None = None
    """For text files, compressed or not, in a folder or alone. Such files are read again when the advice changes."""
    name_decides: bool = False
    """Even for a file opened by itself, as its content is like another format's."""
    part_of: "Format | None" = None
    """Its files' contents go into that format's datasets."""
