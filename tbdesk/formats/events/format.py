"""How event files are recognised."""

from collections.abc import Mapping, Sequence

from tbdesk import kernel
from tbdesk.formats.events.reader import EventFileReader, PageSizes
from tbdesk.formats.interface import Claim, ClaimedFile, Cursor, GetAnswers, Reader, ReadTask, Update
from tbdesk.formats.run_parts import RUNS
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE
from tbdesk.model.run import RunPart, Segment

# Other files that contain an event file's name: rsync's partial copies, macOS and Windows attributes, and markers.
_IGNORED_PREFIXES = (".events.out.", "._")
_IGNORED_SUFFIXES = (".profile-empty", "Zone.Identifier", ".sagemaker-uploaded", ".gstmp", ".crc")
_FIRST_KEYS_OF_AN_EVENT = b"\x09\x10\x1a\x2a"


class _EventsCursor:
    def __init__(self, sizes: PageSizes | None) -> None:
        self._sizes = sizes
        self._reader: EventFileReader | None = None
        self._segments: tuple[Segment, ...] = ()

    def read(self, task: ReadTask) -> Update:
        (file,) = task.files
        self._reader = self._reader or EventFileReader(file.path, sizes=self._sizes)
        reading = self._reader.read(file.status, task.should_pause, task.cached_source_size)
        changed = {} if reading.contents is self._segments else {"": RunPart("events", reading.contents)}
        self._segments = reading.contents
        return Update(changed, (), reading.problems, reading.caught_up, reading.position, reading.doubtful)


class EventsReader(Reader):
    kind = RUNS
    description = "TensorBoard event files (*tfevents*) and MindSpore summaries (events.out.events.summary.*)"

    def __init__(self, sizes: PageSizes | None = None) -> None:
        self._sizes = sizes

    def claims_name(self, name: str) -> bool:
        has_event_name = "tfevents" in name or name.startswith("events.out.events.summary.")
        return has_event_name and not name.startswith(_IGNORED_PREFIXES) and not name.endswith(_IGNORED_SUFFIXES)

    def claims_lone_file(self, head: bytes) -> bool:
        """TFRecord data sets have the same framing, so the first payload must also begin like an Event."""
        rest = memoryview(head)
        # An archive holds valid record headers too, but none this near to its start.
        start = kernel.default().find_header(rest)
        if not 0 <= start < 256 or head.startswith(b"PK\x03\x04"):
            return False
        rest = rest[start:]
        while len(rest) > FRAME_SIZE and not any(rest[:8]):
            rest = rest[FRAME_SIZE:]
        return len(rest) > HEADER_SIZE and rest[HEADER_SIZE] in _FIRST_KEYS_OF_AN_EVENT

    def unread_parts(self, files: Sequence[ClaimedFile]) -> Mapping[str, None]:
        return {"": None}  # The run is listed at once, and fills in as it is read.

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _EventsCursor(self._sizes)
