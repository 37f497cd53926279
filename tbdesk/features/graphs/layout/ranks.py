"""Gives each box a rank, so that links point down. Nothing here recurses, as a chain may be very long."""

from collections.abc import Sequence

from tbdesk.model.pacing import paced

Pair = tuple[int, int]


def ranks_of(count: int, pairs: Sequence[Pair]) -> list[int]:
    """Returns ranks from 0. Only a link that closes a cycle leads to a rank that is not greater than its source's."""
    order = _forward_order(count, pairs)
    position = {box: index for index, box in enumerate(order)}
    above: list[set[int]] = [set() for _ in order]
    below: list[set[int]] = [set() for _ in order]
    for source, target in paced(pairs):
        if source != target:
            upper, lower = (source, target) if position[source] < position[target] else (target, source)
            below[upper].add(lower)
            above[lower].add(upper)
    ranks = [0] * count
    for box in paced(order):
        ranks[box] = max((ranks[upper] + 1 for upper in above[box]), default=0)
    # A side input moves down to where it is used. So does the short chain that prepares it.
    for box in paced(reversed(order)):
        if below[box] and len(below[box]) >= len(above[box]):
            ranks[box] = min(ranks[lower] for lower in below[box]) - 1
    used = {rank: index for index, rank in enumerate(sorted(set(ranks)))}
    return [used[rank] for rank in ranks]


def _forward_order(count: int, pairs: Sequence[Pair]) -> list[int]:
    """Sorts topologically by a depth-first search, which ignores the links that lead back into its own path."""
    targets: list[list[int]] = [[] for _ in range(count)]
    for source, target in paced(pairs):
        targets[source].append(target)
    has_input = {target for _, target in pairs}
    is_seen = [False] * count
    finished = []
    for start in paced(sorted(range(count), key=has_input.__contains__)):
        if is_seen[start]:
            continue
        is_seen[start] = True
        path = [(start, iter(targets[start]))]
        while path:
            box, remaining = path[-1]
            following = next((target for target in remaining if not is_seen[target]), None)
            if following is None:
                finished.append(box)
                path.pop()
            else:
                is_seen[following] = True
                path.append((following, iter(targets[following])))
    return finished[::-1]


def connected_groups(count: int, pairs: Sequence[Pair]) -> list[list[int]]:
    """Returns the boxes of each connected part, in ascending order."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for source, target in paced(pairs):
        neighbours[source].append(target)
        neighbours[target].append(source)
    seen: set[int] = set()
    groups = []
    for start in paced(range(count)):
        if start not in seen:
            seen.add(start)
            group = [start]
            for box in group:  # The list grows as it is read.
                new = set(neighbours[box]) - seen
                seen |= new
                group += new
            groups.append(sorted(group))
    return groups
