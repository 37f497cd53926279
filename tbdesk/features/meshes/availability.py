"""When the Meshes panel has data."""

from tbdesk.model.media_kinds import MediaKind
from tbdesk.model.run import Kind
from tbdesk.model.snapshot import Snapshot

MESHES = MediaKind("Meshes", "meshes", (Kind.MESH,))


def has_data(snapshot: Snapshot) -> bool:
    return MESHES.is_in(snapshot.runs)


def fits(snapshot: Snapshot) -> bool:
    return MESHES.fits(snapshot)
