"""Lists one folder, and finds out which reader gets each of its files."""

import os
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tbdesk.formats.events.format import EventsReader
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading import clutter
from tbdesk.loading.readers import ReaderClaim, Readers
from tbdesk.loading.sniffing import SniffResult, has_suffix_of_a_log, names_for_plugins, sniff_folder
from tbdesk.storage import volumes
from tbdesk.storage.compression import plain_name
from tbdesk.storage.listing import Listing, Status
from tbdesk.storage.locations import child

# A folder's time stamp may be this coarse. A second change within this time may leave it as it is.
_SETTLING_SECONDS = 2.0


class FolderOwner(NamedTuple):
    """The claim that a folder belongs to, because the claim owns the subfolders of a folder above."""

    claim: ReaderClaim
    path: str
    """The real path of the claim's folder."""
    relative: str
    """The path of the claim's folder below the source."""

    def prefix_of(self, path: str) -> str:
        """The path of a subfolder below the claim's folder, ending in `/`."""
        return path[len(self.path) :].replace(os.sep, "/").strip("/") + "/"

    def watches_folder(self, path: str) -> bool:
        return self.claim.reader.watches(self.prefix_of(path))

    def watched_files(self, path: str, listing: Listing) -> dict[str, ReaderClaim]:
        watches, prefix = self.claim.reader.watches, self.prefix_of(path)
        return {name: self.claim for name in listing.files if watches(prefix + name)}


class ListedFolder(NamedTuple):
    status: Status
    seen_at: float
    """When the folder was first seen with this status."""
    is_settled: bool
    """The listing was made long enough after the last change that any further change shows in the status."""
    owner: FolderOwner | None
    subfolders: list[str]
    logs: list[tuple[str, ReaderClaim]]
    """The claimed files, by name."""
    other_files: int
    links: Mapping[str, ReaderClaim | None] = {}
    subfolder_claim: ReaderClaim | None = None
    is_environment: bool = False
    is_data: bool = False
    """The folder holds mostly images, audio or weights."""
    sniffed: Mapping[str, SniffResult] = {}
    undecided: Mapping[str, Status] = {}
    """The files that may still turn out to be logs, by path."""
    not_sniffed: int = 0
    unreadable: Mapping[str, OSError] = {}
    """The files that could not be checked, by name."""
    skipped: Mapping[str, str] = {}
    """The reason for each subfolder that is not searched."""
    is_shared: bool = False
    """A claim owns some of what is in the folder, and the rest is searched as usual."""
    for_plugins: frozenset[str] = frozenset()
    """The names of the files and links that no reader has claimed, and that a plugin may want."""

    def is_up_to_date(self) -> bool:
        """Assumes that the folder's own status has not changed."""
        if any(map(has_suffix_of_a_log, self.unreadable)):
            return False
        return self.is_settled and not any(volumes.has_changed(*file) for file in self.undecided.items())


class FolderLister:
    """Lists the folders of one search. Several threads may call it at once."""

    def __init__(
        self, readers: Readers, earlier: dict[str, ListedFolder], afresh: bool, stopped: Callable[[], bool]
    ) -> None:
        """Unless `afresh`, the `earlier` listing of a folder that has not changed is used again."""
        self._readers = readers
        self._earlier = earlier
        self._afresh = afresh
        self._stopped = stopped

    def list_folder(self, path: str, owner: FolderOwner | None) -> ListedFolder:
        """Raises OSError."""
        status = volumes.status(path)
        now = seen_at = time.monotonic()
        earlier = self._earlier.get(path)
        if earlier and earlier.status == status and earlier.owner == owner:
            if not self._afresh and earlier.is_up_to_date():
                return earlier
            seen_at = earlier.seen_at
        listing = volumes.list_folder(path)
        # The file system's clock may differ from ours, but is unlikely to differ by an hour.
        is_settled = now - seen_at > _SETTLING_SECONDS or time.time() - status.modified_ns / 1e9 > 3600
        if owner is None or owner.claim.reader.shares(owner.prefix_of(path)):
            return self._offer_to_readers(path, listing, status, seen_at, is_settled, owner)
        # Links are not followed, so that a claim never reaches outside its folder.
        watches, prefix = owner.claim.reader.watches, owner.prefix_of(path)
        subfolders = [name for name in listing.folders if watches(f"{prefix}{name}/")]
        logs = [(name, owner.claim) for name in listing.files if watches(prefix + name)]
        return ListedFolder(status, seen_at, is_settled, owner, subfolders, logs, len(listing.files) - len(logs))

    def _offer_to_readers(
        self, path: str, listing: Listing, status: Status, seen_at: float, is_settled: bool, owner: FolderOwner | None
    ) -> ListedFolder:
        folder_name = os.path.basename(path)
        files = clutter.without_bulk(listing.files)
        present = {*files, *listing.links}
        # If a file has a compressed copy, only the plain file is read.
        files = [name for name in files if (plain := plain_name(name)) == name or plain not in present]
        owned = owner.watched_files(path, listing) if owner else {}
        names = [name for name in (*files, *listing.links) if name not in owned]
        claims = self._readers.claims_in(path, names, listing)
        if owner:  # A reader may claim such a folder when it is opened by itself, but here it has it already.
            claims = [claim for claim in claims if claim.reader is not owner.claim.reader]
        by_name = {name: claim for claim in reversed(claims) for name in claim.claim.files} | owned
        subfolder_claim = next((claim for claim in claims if claim.claim.owns_subfolders), None)
        is_environment = ("pyvenv.cfg" in present or "conda-meta" in listing.folders) and not any(map(_is_log, claims))

        unclaimed = []
        if not clutter.holds_no_text_logs(folder_name, listing):
            ignored = clutter.wandb_own_files(path)
            unclaimed = [name for name in names if name not in by_name and name not in ignored]
        earlier = self._earlier.get(path)
        sniffed, unreadable, not_sniffed = sniff_folder(
            path, unclaimed, earlier.sniffed if earlier else {}, self._readers, self._stopped
        )
        for name, result in sniffed.items():
            if result.reader:
                by_name[name] = ReaderClaim(result.reader, result.reader.claim_file(name)._replace(hint=result.hint))

        left_over = clutter.without_bulk([name for name in unclaimed if name not in by_name and name not in unreadable])
        logs = [(name, by_name[name]) for name in listing.files if name in by_name] if by_name else []
        is_shared = subfolder_claim.reader.shares("") if subfolder_claim else owner is not None
        if subfolder_claim and not is_shared:
            skipped = {}
            subfolders = [name for name in listing.folders if subfolder_claim.reader.watches(f"{name}/")]
        else:
            skipped = clutter.skipped_below(folder_name, listing)
            if subfolder_claim:
                skipped = {name: why for name, why in skipped.items() if not subfolder_claim.reader.watches(f"{name}/")}
            ignored = clutter.skipped_by_wandb(path, listing)
            subfolders = [name for name in listing.folders if name not in skipped and name not in ignored]
        return ListedFolder(
            status,
            seen_at,
            is_settled and not self._stopped(),
            owner,
            subfolders,
            logs,
            other_files=len(listing.files) - len(logs),
            links={name: by_name.get(name) for name in listing.links},
            subfolder_claim=subfolder_claim,
            is_environment=is_environment,
            is_data=not (logs or listing.folders or listing.links) and len(listing.files) >= 2 * len(files) + 10,
            sniffed=sniffed,
            undecided={child(path, name): result.status for name, result in sniffed.items() if result.may_change},
            not_sniffed=not_sniffed,
            unreadable=unreadable,
            skipped=skipped,
            is_shared=is_shared,
            for_plugins=names_for_plugins(left_over, sniffed),
        )


def _is_log(claim: ReaderClaim) -> bool:
    """Tables of metrics and files of settings have common names, which a Python environment may hold too."""
    return claim.reader.kind is not RUNS or isinstance(claim.reader, EventsReader)
