"""What a reader must provide. Readers never print, and never give up on a file for good."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tbdesk.formats.lines.parser import Head
from tbdesk.model.answers import Answers
from tbdesk.model.previews import FilePreview
from tbdesk.model.problem import Note, Problem
from tbdesk.model.snapshot import Dataset, SummaryLine
from tbdesk.storage import volumes
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.listing import Listing, Status
from tbdesk.storage.locations import child

SNIFF_SIZE = 64 << 10

GetAnswers = Callable[[], Answers]
"""Returns the user's current answers about tables. Any thread may call it."""


class Folder(NamedTuple):
    """A folder, as it is offered to a reader."""

    path: str
    files: Sequence[str]
    """The names that no earlier reader has claimed. Images, audio and weights are left out, as they can be many."""
    listing: Listing
    """Everything in the folder."""

    def first_bytes(self, name: str, count: int) -> bytes:
        """Raises OSError."""
        with volumes.open_file(child(self.path, name)) as file:
            return file.read(count) or b""

    def list_subfolder(self, relative: str) -> Listing | None:
        """Takes a path with `/`. Returns None if it cannot be listed, which the search reports. Raises Unreachable."""
        try:
            return volumes.list_folder(os.path.join(self.path, *relative.strip("/").split("/")))
        except Unreachable:
            raise
        except OSError:
            return None


class Claim(NamedTuple):
    """Files of one folder that one cursor reads."""

    files: tuple[str, ...]
    """Their names. They are watched together, such as a database and its -wal file. A name need not exist yet."""
    owns_subfolders: bool = False
    """The files below the folder belong to the claim too, and are offered to no other reader."""
    on_demand: bool = False
    """The claim is listed at once, but read only while a panel or a command requires it."""
    hint: Any = None
    """What `Reader.hint_for` found in the file."""


class ClaimedFile(NamedTuple):
    path: str
    """The real path, with links resolved."""
    name: str
    """The path below the claim's folder, with `/`."""
    status: Status
    hint: Any = None


class ReadTask(NamedTuple):
    """One turn of reading."""

    files: tuple[ClaimedFile, ...]
    """The claim's files as they are now, in order of name."""
    should_pause: Callable[[], bool]
    """Ask this now and then. If it is true, return what has been read, and continue in the next turn."""
    report: Callable[[int, int], None]
    """A cursor that cannot pause passes the bytes done and the total. Raises Interrupted if nobody needs the result."""
    cached_source_size: int = 0
    """The bytes of all logs of the source, which share the disk cache. It is 0 if the cache must not be used."""
    is_source_folder: bool = False
    """The claim's folder is the one that was opened, so no path from a log may lead above it."""
    source_path: str = ""
    """The folder or file that was opened."""


class Update(NamedTuple):
    """The result of one turn of reading."""

    changed: Mapping[str, Any] = {}
    """New or changed parts, which must be immutable. The key is the dataset's path below the claim's folder.

    The key "" is the folder's own dataset. For runs, a part is a RunPart. A part that is None adds no data.
    """
    removed: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    """All the problems of the claim, not only the new ones."""
    caught_up: bool = True
    position: int = 0
    """How many bytes have been read, for the progress bar."""
    doubtful: bool = False
    """Damage may disappear with no change of size or time, as on NFS, so the claim is read again now and then."""
    notes: tuple[Note, ...] = ()
    """All that was assumed or left out, not only what is new."""
    preview: FilePreview | None = None


class Cursor(Protocol):
    """Remembers how far a claim has been read. One thread at a time uses it, and no file stays open between turns."""

    def read(self, task: ReadTask) -> Update:
        """Reads what is new. May raise OSError, and is then tried again later."""


class DatasetKind(NamedTuple):
    """How the parts that readers give become datasets. Readers of the same kind add to the same datasets."""

    name: str
    assemble: Callable[[str, str, str, Sequence[Any]], Dataset]
    """Takes a key, a name, a label, and the parts, in order of reader and then of file name."""
    summarise: Callable[[Sequence[Any]], list[SummaryLine]]
    """Sums up one source's datasets for the Sources panel."""


class Reader:
    """Recognises and reads one format. Any thread may call it, so it keeps no state.

    Every reader's module is imported whenever logs are opened. Import parsers and heavy libraries inside `open`.
    """

    kind: DatasetKind
    description = ""
    """For the list of what tbdesk opens. Empty for files that only accompany a log."""
    looks_into: tuple[str, ...] = ()
    """Names of folders that are otherwise skipped as clutter, but that this reader may claim as a whole."""
    name_decides = False
    """The name counts even for a file that is opened by itself, because the content is like another format's."""
    uses_answers = False
    """The files are read again when the user's answers about tables change."""
    min_cached_size: int | None = None
    """If set, the result for a claim of this many bytes may be cached. It must be plain records and ArrayChunks."""
    text_rank = 0
    """A text file is offered to the readers in order of this number. A reader that accepts much has a high one."""
    run_per_file = False
    """If a folder has several such files, each is a run that is named after it. See loading/run_names.py."""

    def claim(self, folder: Folder) -> list[Claim]:
        """Override this to claim several files together, or a whole folder. May raise OSError."""
        if not folder.files:
            return []
        return [self.claim_file(name) for name in folder.files if self.claims_name(name)]

    def claim_file(self, name: str) -> Claim:
        """The claim for a file that was recognised by its name or by its content."""
        return Claim((name,))

    def claims_name(self, name: str) -> bool:
        return False

    def claims_lone_file(self, head: bytes) -> bool:
        """For a file that is opened by itself. `head` is its first SNIFF_SIZE bytes, as they are on disk."""
        return False

    def claims_json(self, head: bytes) -> bool:
        """For a text file that no reader has claimed by name. `head` is unpacked, and may end inside a line."""
        return False

    def claims_text(self, head: Head) -> bool:
        """For a text file that is still unclaimed after `claims_json`. `head` has whole lines."""
        return False

    def hint_for(self, path: str) -> Any:
        """A small fact for `unread_parts`, about a text file that was recognised by its content. May raise OSError."""
        return None

    def companions(self, name: str, list_folder: Callable[[], Sequence[str]]) -> list[str]:
        """The names of the files that are opened along with a lone file, each with a claim of its own."""
        return []

    def watches(self, path: str) -> bool:
        """Whether a claim that owns subfolders needs this path below its folder. A folder's path ends in `/`."""
        return True

    def shares(self, path: str) -> bool:
        """Whether such a claim takes only the files that it watches in this folder, and leaves the rest to be searched.

        The path is below the claim's folder and ends in `/`. It is empty for that folder itself.
        """
        return False

    def run_id(self, name: str) -> str:
        """For a file whose name has the id of its run. Files with the same id are launches of one run."""
        return ""

    def needs_from_archive(self, path: str) -> bool:
        """Whether to unpack a file that is otherwise left in its archive, such as an image. The path has `/`."""
        return False

    def unread_parts(self, files: Sequence[ClaimedFile]) -> Mapping[str, Any]:
        """The parts to show while a claim has not been read. It must not touch any file."""
        return {}

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        """It must not touch any file, as the loader's own thread calls it."""
        raise NotImplementedError
