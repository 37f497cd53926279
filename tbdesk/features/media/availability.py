"""The kinds of media, and when their panels have data."""

from tbdesk.model.media_kinds import MediaKind
from tbdesk.model.run import Kind
from tbdesk.model.snapshot import Snapshot

MEDIA = {
    "histograms": MediaKind("Histograms", "histograms", (Kind.HISTOGRAM,)),
    "images": MediaKind("Images", "images", (Kind.IMAGE,)),
    "text": MediaKind("Text", "text", (Kind.TEXT,), overlaid=True),
    "audio": MediaKind("Audio", "audio", (Kind.AUDIO,)),
    "pr-curves": MediaKind("PR curves", "PR curves", (Kind.PR_CURVE,), overlaid=True),
    "tensors": MediaKind("Tensors", "tensors", (Kind.TENSOR,)),
}
"""The keys are panel names."""


def has_data(panel: str, snapshot: Snapshot) -> bool:
    return MEDIA[panel].is_in(snapshot.runs)


def fits(panel: str, snapshot: Snapshot) -> bool:
    return MEDIA[panel].fits(snapshot)
