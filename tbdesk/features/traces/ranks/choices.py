"""What the user chose about ranks. Several panels share it, and a workspace keeps it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from tbdesk.features.traces.ranks.heat import MEASURES

CHOICES = "rank-choices"
"""The name under which it is stored among the panels."""


class RankChoices(NamedTuple):
    run: str = ""
    measure: str = ""
    """A key of MEASURES, or "" for the one that fits the run."""
    overlaid: frozenset[str] = frozenset()
    """The panels that overlay all ranks."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, tuple[str, ...]]) -> "RankChoices":
        measure = next((name for name in stored.get("measure", ()) if name in MEASURES), "")
        return cls(next(iter(stored.get("run", ())), ""), measure, frozenset(stored.get("overlaid", ())))

    def stored(self) -> dict[str, tuple[str, ...]]:
        chosen = {"run": [self.run], "measure": [self.measure], "overlaid": sorted(self.overlaid)}
        return {name: tuple(values) for name, values in chosen.items() if any(values)}

    def run_among(self, names: Collection[str]) -> str:
        return self.run if self.run in names else next(iter(names), "")
