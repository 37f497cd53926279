"""How Trackio's inbox is recognised. It is read with the databases beside it, which may have the same rows."""

import os
import re
from functools import partial

from tbdesk.features.trackers.databases.reader import tracker_databases, with_its_log
from tbdesk.features.trackers.following.cursor import Follower, PausingCursor
from tbdesk.features.trackers.following.names import is_image
from tbdesk.formats.interface import Claim, Cursor, Folder, GetAnswers, Reader
from tbdesk.formats.run_parts import RUNS
from tbdesk.storage import locations

_INBOX = "inbox"
_WRITER = "[0-9a-f]{16}"
_FRAGMENT = r"[0-9]{8}\.jsonl"
_WATCHED = re.compile(rf"{_INBOX}/|(?:{_INBOX}/[^/]+|{_WRITER})/(?:{_FRAGMENT})?")


class TrackioInboxReader(Reader):
    """It has no description, so that a single file of an inbox that is opened by itself is still a table of metrics."""

    kind = RUNS

    def claim(self, folder: Folder) -> list[Claim]:
        name = os.path.basename(folder.path)
        if _INBOX in folder.listing.folders and _holds_an_inbox(folder):
            files = [file for database in tracker_databases(folder) for file in with_its_log(database)]
        elif name == _INBOX and any(re.fullmatch(_WRITER, writer) for writer in folder.listing.folders):
            files = []
        elif re.fullmatch(_WRITER, name) and os.path.basename(locations.parent(folder.path)) == _INBOX:
            files = [file for file in folder.files if re.fullmatch(_FRAGMENT, file)]
        else:
            return []
        return [Claim(tuple(files), owns_subfolders=True, hint=folder.path)]

    def watches(self, path: str) -> bool:
        return _WATCHED.fullmatch(path) is not None

    def shares(self, path: str) -> bool:
        return True

    def needs_from_archive(self, path: str) -> bool:
        is_in_default_folder = ".cache/huggingface/trackio/" in path and "/artifacts/" not in path
        return "/._" not in path and (is_in_default_folder or ("/media/" in f"/{path}" and is_image(path)))

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return PausingCursor(partial(_follower, claim.hint))


def _holds_an_inbox(folder: Folder) -> bool:
    """An empty inbox counts too, since the folder above it does not change when the first writer begins."""
    if (inbox := folder.list_subfolder(_INBOX)) is None:
        return False
    has_writer = any(re.fullmatch(_WRITER, writer) for writer in inbox.folders)
    return has_writer or not any(inbox) or os.path.basename(folder.path) == "trackio"


def _follower(folder: str) -> Follower:
    from tbdesk.features.trackers.databases.store import TrackerStore

    return TrackerStore(folder)
