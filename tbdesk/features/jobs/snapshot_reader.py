"""Recognises PyTorch's memory snapshots."""

import re

from tbdesk.features.jobs.reader import JOBS
from tbdesk.formats.interface import Claim, Folder, GetAnswers
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.storage.errors import Unreachable

_SUFFIXES = (".pickle", ".pkl")
_RAY_PARAMETERS = "params.pkl"  # Each trial of a sweep has one, and opening thousands of them takes time.
_LIKELY_NAME = re.compile("snap|mem|oom", re.IGNORECASE)
_PICKLE = re.compile(rb"\x80[\x02-\x05][^\0]")
_KEYS = re.compile(rb"\x08(?:\0\0\0)?segments|\x0d(?:\0\0\0)?device_traces")
_HEAD_SIZE = 1024
_MAX_MISSES = 20


class MemorySnapshotReader(SingleFileReader):
    kind = JOBS
    description = "PyTorch's memory snapshots"

    def claim(self, folder: Folder) -> list[Claim]:
        """Gives up after a few other pickles, as those are most likely a data set."""
        names = [name for name in folder.files if name.endswith(_SUFFIXES) and name != _RAY_PARAMETERS]
        claims = []
        misses = 0
        for name in sorted(names, key=lambda name: not _LIKELY_NAME.search(name)):
            if _is_snapshot(folder, name):
                claims.append(self.claim_file(name))
            elif (misses := misses + 1) >= _MAX_MISSES:
                break
        return claims

    def claims_lone_file(self, head: bytes) -> bool:
        """Any pickle is claimed, so that the user learns why it cannot be shown."""
        return _PICKLE.match(head) is not None

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.jobs.formats.notes import ReaderWithNotes
        from tbdesk.features.jobs.formats.snapshots.parser import parse_snapshot
        from tbdesk.formats.whole_file import WholeFileReader

        return ReaderWithNotes(WholeFileReader(path, parse_snapshot))


def _is_snapshot(folder: Folder, name: str) -> bool:
    try:
        head = folder.first_bytes(name, _HEAD_SIZE)
    except Unreachable:
        raise
    except OSError:
        head = b""
    if not head:  # The file may be just about to be written, or else the reader will say why it cannot be read.
        return "snapshot" in name.lower() and name.endswith(".pickle")
    return bool(_PICKLE.match(head) and _KEYS.search(head))
