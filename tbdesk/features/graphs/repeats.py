"""Finds blocks that repeat: the same ops with the same wiring and shapes, in a chain or side by side."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

from tbdesk.features.graphs.parts import GraphPart, PartKind
from tbdesk.features.graphs.wiring import Wire
from tbdesk.model.pacing import paced

MAX_UNIT_LENGTH = 32
_MIN_FOLDED_NODES = 4
_MIN_NODES_IN_A_PAIR = 8
_MIN_SIDE_BY_SIDE = 3
_DIGITS = str.maketrans("", "", "0123456789_")


class PartSignatures:
    """Parts that are alike get the same number."""

    def __init__(self, leaves: list[GraphPart], edges: Iterable[tuple[int, int, Wire]], kept: Collection[str]) -> None:
        """The nodes named in `kept` are like no other, so they are never folded away."""
        self._numbers: dict[Hashable, int] = {}
        self._kept = kept
        self._sources: list[list[int]] = [[] for _ in leaves]
        self._targets: list[list[int]] = [[] for _ in leaves]
        self._shapes: list[list[str]] = [[] for _ in leaves]
        for source, target, wire in paced(edges):
            self._sources[target].append(source)
            self._targets[source].append(target)
            self._shapes[target].append(wire.shape)

    def fold(self, part: GraphPart) -> int:
        """Puts the repeated children of this part, and of all below it, into repeats. Returns the part's number."""
        if part.kind is PartKind.NODE:
            return self._number((part.op, *self._shapes[part.start], part.name if part.name in self._kept else ""))
        numbers = [self.fold(child) for child in paced(part.children)]
        part.children = self._with_repeats(part.children, numbers)
        return self._number((tuple(numbers), self._inner_edges(part.start, part.stop)))

    def _number(self, signature: Hashable) -> int:
        return self._numbers.setdefault(signature, len(self._numbers))

    def _inner_edges(self, start: int, stop: int) -> tuple[tuple[int, int], ...]:
        return tuple(
            (source - start, target - start)
            for target in paced(range(start, stop))
            for source in self._sources[target]
            if start <= source < stop
        )

    def _with_repeats(self, children: list[GraphPart], numbers: list[int]) -> list[GraphPart]:
        places: defaultdict[int, list[int]] = defaultdict(list)
        for index, number in enumerate(numbers):
            places[number].append(index)
        result = []
        done = 0
        for index in paced(range(len(children))):
            if index < done:
                continue
            alike = places[numbers[index]]
            first = bisect_right(alike, index)
            lengths = [other - index for other in alike[first : first + MAX_UNIT_LENGTH]]
            length, copies = self._longest_chain(children, numbers, index, lengths)
            start = index
            if copies == 1:
                copies = self._side_by_side(children, numbers, index)
            elif length > 1:
                start = self._best_start(children, numbers, index, length, copies)
            done = start + length * copies
            result += children[index:start]
            result.append(_repeat(children[start:done], copies) if copies > 1 else children[start])
        return result

    def _longest_chain(
        self, children: list[GraphPart], numbers: list[int], index: int, lengths: list[int]
    ) -> tuple[int, int]:
        """Returns the length of the unit that covers the most children from `index` on, and its number of copies."""
        best_length = best_copies = 1
        for length in lengths:
            if length > MAX_UNIT_LENGTH:
                break
            if best_copies > 1 and length % best_length == 0 and length * 2 <= best_length * best_copies:
                continue
            copies = self._chain(children, numbers, index, length)
            # A few layers that come twice, such as a convolution and its activation, are not a block.
            min_size = _MIN_NODES_IN_A_PAIR if copies == 2 and length > 1 else _MIN_FOLDED_NODES
            is_worth_it = copies > 1 and copies * _size(children[index : index + length]) >= min_size
            if is_worth_it and length * copies > best_length * best_copies:
                best_length, best_copies = length, copies
        return best_length, best_copies

    def _best_start(self, children: list[GraphPart], numbers: list[int], index: int, length: int, copies: int) -> int:
        """Returns where the first whole block of the chain at `index` begins.

        The chain may have been found in the middle of a block. A block begins where the fewest tensors enter it,
        and where those are used most, as by a branch and its shortcut.
        """

        def entry_cost(start: int) -> tuple[int, int]:
            inside = range(children[start].start, children[start + length - 1].stop)
            sources = [source for leaf in inside for source in self._sources[leaf] if source not in inside]
            return len(set(sources)), -len(sources)

        for start in paced(sorted(range(index, index + length), key=entry_cost)):
            if self._chain(children, numbers, start, length) == copies:
                return start
        return index

    def _chain(self, children: list[GraphPart], numbers: list[int], index: int, length: int) -> int:
        """Counts the copies of a unit, of which each feeds the next and nothing else."""
        unit = numbers[index : index + length]
        start = children[index].start
        size = children[index + length - 1].stop - start
        copies = 1
        while numbers[index + copies * length : index + (copies + 1) * length] == unit:
            middle = start + copies * size
            targets = [target for leaf in range(middle - size, middle) for target in self._targets[leaf]]
            if not targets or min(targets) < middle - size or not middle <= max(targets) < middle + size:
                break
            if self._inner_edges(middle, middle + size) != self._inner_edges(middle - size, middle):
                break
            copies += 1
        return copies

    def _side_by_side(self, children: list[GraphPart], numbers: list[int], index: int) -> int:
        """Counts the scopes that differ only in a number in their names, and have the same neighbours."""
        first = children[index]
        copies = 1
        while first.kind is PartKind.SCOPE and numbers[index + copies : index + copies + 1] == [numbers[index]]:
            other = children[index + copies]
            if other.label.translate(_DIGITS) != first.label.translate(_DIGITS):
                break
            if self._neighbours(other) != self._neighbours(first):
                break
            copies += 1
        return copies if copies >= _MIN_SIDE_BY_SIDE else 1

    def _neighbours(self, part: GraphPart) -> list[set[int]]:
        inside = range(part.start, part.stop)
        return [
            {other for leaf in inside for other in ends[leaf] if other not in inside}
            for ends in (self._sources, self._targets)
        ]


def _size(parts: Sequence[GraphPart]) -> int:
    return parts[-1].stop - parts[0].start


def _repeat(members: list[GraphPart], copies: int) -> GraphPart:
    first, last = members[0], members[-1]
    start = first.label.rpartition("[")[0]
    # `Block[0]` and `Block[11]` become `Block[0 … 11]`.
    if start and first.label.endswith("]") and last.label.startswith(f"{start}["):
        label = f"{first.label[:-1]} … {last.label[len(start) + 1 :]}"
    else:
        label = f"{first.label} … {last.label}"
    return GraphPart(
        PartKind.REPEAT, f"{first.key}*", first.name, label, first.op, members, False, copies, first.start, last.stop
    )
