"""A kind of logged value, other than scalars, that has a panel of its own."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from tbdesk.model.run import Kind, Run
from tbdesk.model.snapshot import Snapshot


class MediaKind(NamedTuple):
    title: str
    noun: str
    kinds: tuple[Kind, ...]
    overlaid: bool = False
    """All runs of a tag share one card."""

    def is_in(self, runs: Iterable[Run]) -> bool:
        return any(not kinds.isdisjoint(self.kinds) for kinds in set(map(attrgetter("kinds"), runs)))

    def fits(self, snapshot: Snapshot) -> bool:
        """Its panel comes to the front only once it is known that there are no scalars and no other logs."""
        has_only_runs = all(source.kinds <= {"runs"} for source in snapshot.sources)
        return has_only_runs and not snapshot.loading and self.is_in(snapshot.runs)
