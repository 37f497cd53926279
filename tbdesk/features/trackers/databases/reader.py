"""How the databases of MLflow and Trackio are recognised."""

import os

from tbdesk.features.trackers.following.cursor import Follower, PausingCursor
from tbdesk.formats.interface import Claim, Cursor, Folder, GetAnswers, Reader
from tbdesk.formats.run_parts import RUNS
from tbdesk.storage.errors import Unreachable

_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_MAGIC = b"SQLite format 3\0"
_HEAD_SIZE = 256 << 10
_MAX_CHECKED = 1000


class TrackerDatabaseReader(Reader):
    kind = RUNS
    description = "the SQLite databases of MLflow and Trackio, and Trackio's inbox"

    def claim(self, folder: Folder) -> list[Claim]:
        return [self.claim_file(name) for name in tracker_databases(folder)]

    def claim_file(self, name: str) -> Claim:
        return Claim(with_its_log(name))

    def claims_lone_file(self, head: bytes) -> bool:
        return head.startswith(_MAGIC)

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return PausingCursor(_follower)


def with_its_log(name: str) -> tuple[str, ...]:
    return name, f"{name}-wal"


def tracker_databases(folder: Folder) -> list[str]:
    """Other programs' databases are left alone. Raises Unreachable."""
    names = [name for name in folder.files if name.lower().endswith(_SUFFIXES) and not name.startswith("._")]
    if not names:
        return []
    present = frozenset(folder.listing.files)
    return [name for name in names[:_MAX_CHECKED] if _is_of_a_tracker(folder, name, present)]


def _is_of_a_tracker(folder: Folder, name: str, present: frozenset[str]) -> bool:
    stem = os.path.splitext(name)[0]
    # By these names, even a database that is empty or damaged is known.
    if stem.lower() in ("mlflow", "mlruns") or (
        os.path.basename(folder.path) == "trackio" and f"{stem}.lock" in present
    ):
        return not stem.startswith("registry-")
    try:
        if folder.first_bytes(name, len(_MAGIC)) != _MAGIC:
            return False
        # The tables are made first, so their definitions are near the start, or are still in the log.
        head = b"".join(folder.first_bytes(file, _HEAD_SIZE) for file in (name, f"{name}-wal") if file in folder.files)
    except Unreachable:
        raise
    except OSError:
        return False
    is_mlflow = b"run_uuid" in head and b"experiment_id" in head
    return is_mlflow or (b"run_name" in head and b"TABLE metrics" in head and b"TABLE configs" in head)


def _follower() -> Follower:
    from tbdesk.features.trackers.databases.store import TrackerStore

    return TrackerStore()
