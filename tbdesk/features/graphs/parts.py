"""One box of a graph's outline."""

from dataclasses import dataclass, field
from enum import Enum, auto

MAX_LISTED_OPS = 3
"""A closed scope with no more ops than this lists them, and counts as one layer."""


class PartKind(Enum):
    NODE = auto()
    SCOPE = auto()
    REPEAT = auto()
    """Its children are several copies of the same unit, one after another or side by side."""


@dataclass(slots=True, eq=False)
class GraphPart:
    """It changes only while its outline is built."""

    kind: PartKind
    key: str
    """Unique in the outline. Workspaces store it."""
    name: str
    """The node or scope of the graph that it stands for."""
    label: str
    op: str = ""
    children: list["GraphPart"] = field(default_factory=list)
    is_layer: bool = False
    """The node is a layer that the model's author wrote, and not one op of many."""
    copies: int = 1
    start: int = 0
    stop: int = 0
    """The leaves are numbered in the order of the tree, so those of a part are a range."""

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def unit(self) -> list["GraphPart"]:
        """The children of the first copy."""
        return self.children[: len(self.children) // self.copies]

    def number_leaves(self) -> list["GraphPart"]:
        leaves: list[GraphPart] = []
        self._collect(leaves)
        return leaves

    def _collect(self, leaves: list["GraphPart"]) -> None:
        self.start = len(leaves)
        if self.kind is PartKind.NODE:
            leaves.append(self)
        for child in self.children:
            child._collect(leaves)
        self.stop = len(leaves)
