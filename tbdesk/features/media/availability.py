"""The kinds of media, and when their panels have data."""

from collections.abc import Iterable
from importlib import import_module
from operator import attrgetter
from typing import NamedTuple

from tbdesk.model.run import GRAPHS, Kind, Run
from tbdesk.model.snapshot import Snapshot


class MediaKind(NamedTuple):
    title: str
    noun: str
    kinds: tuple[Kind, ...]
    overlaid: bool = False
    """All runs of a tag share one card."""

    def is_in(self, runs: Iterable[Run]) -> bool:
        return any(not kinds.isdisjoint(self.kinds) for kinds in set(map(attrgetter("kinds"), runs)))


MEDIA = {
    "histograms": MediaKind("Histograms", "histograms", (Kind.HISTOGRAM,)),
    "images": MediaKind("Images", "images", (Kind.IMAGE,)),
    "text": MediaKind("Text", "text", (Kind.TEXT,), overlaid=True),
    "audio": MediaKind("Audio", "audio", (Kind.AUDIO,)),
    "pr-curves": MediaKind("PR curves", "PR curves", (Kind.PR_CURVE,), overlaid=True),
    "tensors": MediaKind("Tensors", "tensors", (Kind.TENSOR,)),
    "graphs": MediaKind("Graphs", "graphs", GRAPHS),
}
"""The keys are panel names."""


def has_data(panel: str, snapshot: Snapshot) -> bool:
    return MEDIA[panel].is_in(snapshot.runs)


def fits(panel: str, snapshot: Snapshot) -> bool:
    """A media panel comes to the front only once it is known that there are no scalars and no other logs."""
    has_only_runs = all(source.kinds <= {"runs"} for source in snapshot.sources)
    return has_only_runs and not snapshot.loading and has_data(panel, snapshot)


def prepare(snapshot: Snapshot) -> None:
    """Imports what the media panels need on the loader's thread, as that would stall the GUI thread."""
    if any(run.kinds for run in snapshot.runs):
        import_module("tbdesk.features.media.analysis.distributions")
        import_module("numpy.ma")  # `np.unique` imports it when it is first called.
