"""Which scopes are open, and which repeats show all their copies."""

import heapq
import math
import re
from typing import NamedTuple, Self

from tbdesk.features.graphs.outline import Outline
from tbdesk.features.graphs.parts import MAX_LISTED_OPS, GraphPart, PartKind

_DEFAULT_BOXES = 48
_FEW_BOXES = 10
_MAX_OPENED_BAD_NODES = 60
_MAX_MAIN_SCOPE_BOXES = 2000
_LAYER_WITH_SCOPES = re.compile(r"(?:lstm|gru|(?:simple_)?rnn|bidirectional|multi_head_attention)(?:_\d+)?")


class Folding(NamedTuple):
    """The user's changes to what is open by default, as keys of parts."""

    opened: frozenset[str] = frozenset()
    closed: frozenset[str] = frozenset()
    unfolded: frozenset[str] = frozenset()

    def open_keys(self, default: frozenset[str]) -> frozenset[str]:
        return (default | self.opened) - self.closed

    def with_open(self, keys: set[str], is_open: bool = True) -> Self:
        if is_open:
            return self._replace(opened=self.opened | keys, closed=self.closed - keys)
        return self._replace(opened=self.opened - keys, closed=self.closed | keys, unfolded=self.unfolded - keys)

    def with_unfolded(self, key: str, is_unfolded: bool = True) -> Self:
        return self._replace(unfolded=self.unfolded | {key} if is_unfolded else self.unfolded - {key})

    def revealing(self, outline: Outline, part: GraphPart, default: frozenset[str]) -> Self:
        """Opens all that hides the part."""
        folding, inner = self, part
        open_keys = self.open_keys(default)
        for outer in outline.ancestors(part):
            if outer.kind is PartKind.REPEAT and inner.start >= outer.unit[-1].stop:
                folding = folding.with_unfolded(outer.key)
            elif outer.key not in open_keys and outer.key not in self.unfolded and not _stands_for(outer, part):
                folding = folding.with_open({outer.key})
            inner = outer
        return folding


def _stands_for(outer: GraphPart, part: GraphPart) -> bool:
    """The box of a repeat is also that of its first copy."""
    return outer.kind is PartKind.REPEAT and outer.unit == [part]


def contents_of(part: GraphPart) -> list[GraphPart]:
    """Returns what an open box shows. For a repeat that is its first copy, or what is inside that."""
    if part.kind is not PartKind.REPEAT:
        return part.children
    unit = part.unit
    return unit[0].children if len(unit) == 1 else unit


def open_by_default(outline: Outline, max_depth: float = math.inf) -> frozenset[str]:
    """Opens scopes from the outside in, while the picture stays small enough to be read at a glance.

    A scope that holds mostly single ops is a layer. It stays closed, unless there would be little else to see.
    So does a scope inside more than `max_depth` others.
    """
    opened = set()
    count = len(outline.root.children)
    waiting: list[tuple[int, int, int, GraphPart]] = []

    def offer(parts: list[GraphPart], depth: int) -> None:
        for part in parts:
            if part.children and not (depth and _LAYER_WITH_SCOPES.fullmatch(part.label)):
                heapq.heappush(waiting, (depth, -part.size // part.copies, part.start, part))

    offer(outline.root.children, 0)
    while waiting:
        depth, _, _, part = heapq.heappop(waiting)
        contents = contents_of(part)
        layers = sum(1 for child in contents if child.is_layer or child.children)
        is_main = 2 * part.size > outline.root.size and count < _FEW_BOXES and len(contents) <= _MAX_MAIN_SCOPE_BOXES
        has_room = count + len(contents) - 1 <= _DEFAULT_BOXES
        is_worth_it = 3 * layers >= len(contents) or (count < _FEW_BOXES and part.size > MAX_LISTED_OPS)
        if contents and (is_main or (has_room and is_worth_it and depth <= max_depth)):
            opened.add(part.key)
            count += len(contents) - 1
            offer(contents, depth + 1)
    if path := outline.wiring.graph.bad_path:
        names = path.health if len(path.health) <= _MAX_OPENED_BAD_NODES else [path.origin]
        opened.update(outer.key for part in filter(None, map(outline.find, names)) for outer in outline.ancestors(part))
    return frozenset(opened)
