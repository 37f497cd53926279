"""What the user has chosen to see of a graph, and its form in a workspace."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from tbdesk.features.graphs.folding import Folding
from tbdesk.features.graphs.roles import Clutter


class GraphChoices(NamedTuple):
    """They go by name, so they hold for every run and step of the same model."""

    folding: Folding = Folding()
    shown: frozenset[Clutter] = frozenset()
    selected: str = ""
    """The name of a node or scope, or the key of a part."""
    is_tracing: bool = False
    unhidden: str = ""
    """A hidden node or scope that is drawn because it was asked for."""

    def stored(self) -> dict[str, tuple[str, ...]]:
        lists = {
            **self.folding._asdict(),
            "shown": [clutter.value for clutter in self.shown],
            "traced" if self.is_tracing else "selected": filter(None, [self.selected]),
            "unhidden": filter(None, [self.unhidden]),
        }
        stored = {key: tuple(sorted(names)) for key, names in lists.items()}
        return {key: names for key, names in stored.items() if names}

    @classmethod
    def from_stored(cls, stored: Mapping[str, tuple[str, ...]]) -> Self:
        def first(key: str) -> str:
            return next(iter(stored.get(key, ())), "")

        return cls(
            Folding(*(frozenset(stored.get(key, ())) for key in Folding._fields)),
            frozenset(clutter for clutter in Clutter if clutter.value in stored.get("shown", ())),
            first("traced") or first("selected"),
            bool(first("traced")),
            first("unhidden"),
        )
