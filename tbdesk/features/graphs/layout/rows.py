"""Orders the slots of each rank so that few links cross, and then gives each slot its x."""

from bisect import bisect_right, insort
from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from tbdesk.model.pacing import paced

_ORDERING_SWEEPS = 10
_PLACING_ROUNDS = 24
_MIN_ROUNDS = 2
_WORK_LIMIT = 100_000  # A large layout gets fewer sweeps and rounds, so that it takes a few seconds at most.
_BOX_GAP = 18
_LANE_GAP = 10
_LANE_WEIGHT = 0.15


class RowSlot(NamedTuple):
    """The room that a box takes in its rank. A lane is the slot of a link that only passes through the rank."""

    rank: int
    left: float
    right: float
    """`left` and `right` are distances from the slot's x."""
    is_lane: bool


class SlotLink(NamedTuple):
    """Joins slots of neighbouring ranks. An offset is the distance of the link's end from the slot's x."""

    upper: int
    upper_offset: float
    lower: int
    lower_offset: float


def ordered_rows(slots: list[RowSlot], links: list[SlotLink]) -> list[list[int]]:
    """Moves each slot to the mean position of its neighbours, down and up in turn, and keeps the best order."""
    above: list[list[tuple[int, float]]] = [[] for _ in slots]
    below: list[list[tuple[int, float]]] = [[] for _ in slots]
    for upper, upper_offset, lower, lower_offset in paced(links):
        above[lower].append((upper, upper_offset / (slots[upper].left + slots[upper].right + 1)))
        below[upper].append((lower, lower_offset / (slots[lower].left + slots[lower].right + 1)))
    rows = _first_rows(slots, above, below)
    position = {slot: index for row in rows for index, slot in enumerate(row)}
    best, fewest = list(rows), _crossings(rows, below, position)
    for sweep in range(_rounds(_ORDERING_SWEEPS, len(links))):
        if not fewest:
            break
        is_downwards = sweep % 2 == 0
        neighbours = above if is_downwards else below
        for rank in paced(range(len(rows)) if is_downwards else reversed(range(len(rows)))):
            # A slot with no neighbour on that side keeps its place.
            means = {
                slot: fmean([position[other] + shift for other, shift in neighbours[slot]])
                for slot in rows[rank]
                if neighbours[slot]
            }
            tied_order = list(means) if sweep % 4 < 2 else list(reversed(means))
            moved = iter(sorted(tied_order, key=means.__getitem__))
            rows[rank] = [next(moved) if slot in means else slot for slot in rows[rank]]
            position.update((slot, index) for index, slot in enumerate(rows[rank]))
        if (crossings := _crossings(rows, below, position)) < fewest:
            best, fewest = list(rows), crossings
    return best


def _rounds(wanted: int, size: int) -> int:
    return max(_MIN_ROUNDS, min(wanted, _WORK_LIMIT // (size + 1)))


def _first_rows(
    slots: list[RowSlot], above: list[list[tuple[int, float]]], below: list[list[tuple[int, float]]]
) -> list[list[int]]:
    """A depth-first search keeps each branch together."""
    rows: list[list[int]] = [[] for _ in range(max(slot.rank for slot in slots) + 1)]
    seen: set[int] = set()
    pending = sorted(range(len(slots)), key=lambda slot: slots[slot].rank)[::-1]
    while pending:
        slot = pending.pop()
        if slot not in seen:
            seen.add(slot)
            rows[slots[slot].rank].append(slot)
            pending += [other for other, _ in reversed(below[slot] + above[slot])]
    return rows


def _crossings(rows: list[list[int]], below: list[list[tuple[int, float]]], position: dict[int, int]) -> int:
    count = 0
    for row in paced(rows):
        ends: list[float] = []
        for slot in row:
            for end in sorted(position[other] + shift for other, shift in below[slot]):
                count += len(ends) - bisect_right(ends, end)
                insort(ends, end)
    return count


def slot_positions(slots: list[RowSlot], links: list[SlotLink], rows: list[list[int]]) -> list[float]:
    """Joins slots into straight columns, and moves each column towards its neighbours as far as there is room."""
    column, shift = _columns(slots, links, rows)
    to_the_right: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    for row in paced(rows):
        for left, right in pairwise(row):
            gap = _BOX_GAP if slots[left].right and slots[right].left else _LANE_GAP
            distance = shift[left] + slots[left].right + gap + slots[right].left - shift[right]
            to_the_right[column[left]].append((column[right], distance))
    pulls: defaultdict[int, list[tuple[int, float, float]]] = defaultdict(list)
    for upper, upper_offset, lower, lower_offset in paced(links):
        if column[upper] != column[lower]:
            distance = shift[upper] + upper_offset - shift[lower] - lower_offset
            # A lane follows the boxes, and hardly moves them.
            pulls[column[lower]].append((column[upper], distance, _LANE_WEIGHT if slots[upper].is_lane else 1))
            pulls[column[upper]].append((column[lower], -distance, _LANE_WEIGHT if slots[lower].is_lane else 1))
    order = _from_left_to_right(column, to_the_right)
    x = _separated(dict.fromkeys(order, 0.0), order, to_the_right)
    for _ in range(_rounds(_PLACING_ROUNDS, len(order))):
        for moved, others in paced(pulls.items()):
            total = sum(weight for _, _, weight in others)
            x[moved] = sum((x[other] + distance) * weight for other, distance, weight in others) / total
        x = _separated(x, order, to_the_right)
    return [x[column[slot]] + shift[slot] for slot in range(len(slots))]


def _columns(slots: list[RowSlot], links: list[SlotLink], rows: list[list[int]]) -> tuple[list[int], list[float]]:
    """Returns the top slot of each slot's column, and the distance between the two. Columns never cross."""
    position = {slot: index for row in rows for index, slot in enumerate(row)}
    by_rank: list[list[SlotLink]] = [[] for _ in rows]
    for link in paced(links):
        by_rank[slots[link.lower].rank].append(link)
    column, shift = list(range(len(slots))), [0.0] * len(slots)
    for rank_links in paced(by_rank):
        straight: list[tuple[int, int]] = []
        lanes = [link for link in rank_links if slots[link.upper].is_lane and slots[link.lower].is_lane]
        boxes = [link for link in rank_links if not (slots[link.upper].is_lane or slots[link.lower].is_lane)]
        for link in [*lanes, *_middle_links(boxes, position), *_middle_links(rank_links, position)]:
            upper, lower = position[link.upper], position[link.lower]
            at = bisect_right(straight, (upper, lower))
            is_clear_on_left = at == 0 or (straight[at - 1][0] < upper and straight[at - 1][1] < lower)
            is_clear_on_right = at == len(straight) or (straight[at][0] > upper and straight[at][1] > lower)
            if is_clear_on_left and is_clear_on_right:
                straight.insert(at, (upper, lower))
                column[link.lower] = column[link.upper]
                shift[link.lower] = shift[link.upper] + link.upper_offset - link.lower_offset
    return column, shift


def _middle_links(links: list[SlotLink], position: dict[int, int]) -> list[SlotLink]:
    """Returns the links that are the middle one at both their ends. A fork into two has none, and stays symmetric."""
    if len(links) < 2:
        return links
    at_slot: defaultdict[int, list[SlotLink]] = defaultdict(list)
    for link in sorted(links, key=lambda link: (position[link.upper], position[link.lower])):
        at_slot[link.upper].append(link)
        at_slot[link.lower].append(link)
    middle = {slot: ends[len(ends) // 2] for slot, ends in at_slot.items() if len(ends) % 2}
    return [link for link in links if middle.get(link.upper) is link and middle.get(link.lower) is link]


def _from_left_to_right(column: list[int], to_the_right: defaultdict[int, list[tuple[int, float]]]) -> list[int]:
    waiting = dict.fromkeys(column, 0)
    for neighbours in to_the_right.values():
        for right, _ in neighbours:
            waiting[right] += 1
    order = [top for top, count in waiting.items() if not count]
    for left in order:  # The list grows as it is read.
        for right, _ in to_the_right[left]:
            waiting[right] -= 1
            if not waiting[right]:
                order.append(right)
    return order


def _separated(
    wanted: dict[int, float], order: list[int], to_the_right: defaultdict[int, list[tuple[int, float]]]
) -> dict[int, float]:
    """Pushing to the right removes all overlaps, and so does pushing to the left. The mean of both has none either."""
    high, low = dict(wanted), dict(wanted)
    for left in paced(order):
        for right, distance in to_the_right[left]:
            high[right] = max(high[right], high[left] + distance)
    for left in paced(reversed(order)):
        for right, distance in to_the_right[left]:
            low[left] = min(low[left], low[right] - distance)
    return {top: (high[top] + low[top]) / 2 for top in order}
