"""Lays out connected boxes in ranks from top to bottom, and finds a route for each link."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from tbdesk.features.graphs.layout.ranks import ranks_of
from tbdesk.features.graphs.layout.rows import RowSlot, SlotLink, ordered_rows, slot_positions
from tbdesk.model.pacing import paced

Point = tuple[float, float]

MAX_LANES = 100_000
"""How many times in all the links of one scope may pass through a rank. Further links take the direct way."""
LABEL_HEIGHT = 12
LABEL_INDENT = 5
_RANK_GAP = 15
_PORT_GAP = 4
_GAP_BELOW_LABEL = 7
_MAX_EXTRA_GAP = 50
_GAP_PER_SIDESTEP = 0.1
_TURN = 9


class PortKind(Enum):
    """A port is a point on the top or bottom of a scope, where a link enters or leaves it."""

    ENTRY = auto()
    EXIT = auto()


class LayoutBox(NamedTuple):
    width: float
    height: float
    port: PortKind | None = None
    label_reach: float = 0
    """If links have labels below the box: how far these reach to the right of its middle."""


class LayoutLink(NamedTuple):
    """An offset is the distance of the link's end from the middle of the box's bottom or top."""

    source: int
    source_offset: float
    target: int
    target_offset: float


class BoxLayout(NamedTuple):
    """Everything lies between the origin and the width and height."""

    width: float
    height: float
    tops: list[Point]
    """The middle of the top of each box."""
    routes: list[list[Point]]


def layered(boxes: Sequence[LayoutBox], links: Sequence[LayoutLink]) -> BoxLayout:
    ranks = _ranks_with_ports(boxes, links)
    slots = [
        RowSlot(rank, box.width / 2, max(box.width / 2, box.label_reach), is_lane=False)
        for box, rank in zip(boxes, ranks, strict=True)
    ]
    lanes, slot_links = _add_lanes(slots, links)
    rows = ordered_rows(slots, slot_links)
    x = slot_positions(slots, slot_links, rows)
    left = min(place - slot.left for place, slot in zip(x, slots, strict=True))
    x = [place - left for place in x]
    bands = _bands(boxes, links, slots, slot_links, x)
    routes = [_route(link, passed, boxes, slots, x, bands) for link, passed in paced(zip(links, lanes, strict=True))]
    width = max(place + slot.right for place, slot in zip(x, slots, strict=True))
    height = max([bands[-1][1], *(y for route in routes for _, y in route)])
    return BoxLayout(width, height, [(x[box], bands[rank][0]) for box, rank in enumerate(ranks)], routes)


def _ranks_with_ports(boxes: Sequence[LayoutBox], links: Sequence[LayoutLink]) -> list[int]:
    ranks = ranks_of(len(boxes), [(link.source, link.target) for link in links])
    inner = sorted({rank for box, rank in zip(boxes, ranks, strict=True) if box.port is None})
    first = 1 if any(box.port is PortKind.ENTRY for box in boxes) else 0
    renumbered = {rank: index for index, rank in enumerate(inner, first)}
    of_ports = {PortKind.ENTRY: 0, PortKind.EXIT: first + len(inner)}
    return [of_ports[box.port] if box.port else renumbered[rank] for box, rank in zip(boxes, ranks, strict=True)]


def _add_lanes(slots: list[RowSlot], links: Sequence[LayoutLink]) -> tuple[list[list[int]], list[SlotLink]]:
    """Returns the lanes that each link passes, from the top. Links that start at the same point share their lanes."""
    shared: dict[tuple[int, float, int], int] = {}
    slot_links: dict[SlotLink, None] = {}
    lanes: list[list[int]] = [[] for _ in links]
    spans = [slots[link.target].rank - slots[link.source].rank for link in links]
    remaining = MAX_LANES
    for index in paced(sorted(range(len(links)), key=lambda index: abs(spans[index]))):
        source, source_offset, target, target_offset = links[index]
        start, end = slots[source].rank, slots[target].rank
        leads_down = end > start
        # A link that leads up passes beside both its ends.
        passed = range(start + 1, end) if leads_down else range(end, start + 1)
        if len(passed) > remaining:
            continue
        remaining -= len(passed)
        for rank in passed:
            if (source, source_offset, rank) not in shared:
                shared[source, source_offset, rank] = len(slots)
                slots.append(RowSlot(rank, 0, 0, is_lane=True))
            lanes[index].append(shared[source, source_offset, rank])
        stops = [(lane, 0.0) for lane in lanes[index]]
        if leads_down:
            stops = [(source, source_offset), *stops, (target, target_offset)]
        slot_links.update((SlotLink(*upper, *lower), None) for upper, lower in pairwise(stops))
    return lanes, list(slot_links)


def _bands(
    boxes: Sequence[LayoutBox],
    links: Sequence[LayoutLink],
    slots: list[RowSlot],
    slot_links: list[SlotLink],
    x: list[float],
) -> list[tuple[float, float]]:
    """Returns the top and bottom of each rank. Links bend only between ranks, so they never cross a box."""
    count = max(slot.rank for slot in slots) + 1
    heights, sidesteps = [0.0] * count, [0.0] * count
    for box, slot in zip(boxes, slots, strict=False):
        heights[slot.rank] = max(heights[slot.rank], box.height + (LABEL_HEIGHT if box.label_reach else 0))
    for upper, upper_offset, lower, lower_offset in paced(slot_links):
        rank = slots[upper].rank
        sidesteps[rank] = max(sidesteps[rank], abs(x[upper] + upper_offset - x[lower] - lower_offset))
    labelled = {slot.rank for box, slot in zip(boxes, slots, strict=False) if box.label_reach}
    has_turns = any(slots[link.target].rank <= slots[link.source].rank for link in links)
    turn_room = _TURN if has_turns else 0
    bands = []
    top: float = turn_room
    for rank, (height, sidestep, next_height) in enumerate(zip(heights, sidesteps, [*heights[1:], 0], strict=True)):
        bands.append((top, top + height))
        gap = _RANK_GAP
        if sidestep < 1 and not (height and next_height):
            gap = _PORT_GAP
        elif sidestep < 1 and rank in labelled:
            gap = _GAP_BELOW_LABEL
        top += height + gap + turn_room + min(sidestep * _GAP_PER_SIDESTEP, _MAX_EXTRA_GAP)
    return bands


def _route(
    link: LayoutLink,
    lanes: list[int],
    boxes: Sequence[LayoutBox],
    slots: list[RowSlot],
    x: list[float],
    bands: list[tuple[float, float]],
) -> list[Point]:
    start_x, end_x = x[link.source] + link.source_offset, x[link.target] + link.target_offset
    top, bottom = bands[slots[link.source].rank]
    end_y = bands[slots[link.target].rank][0]
    points = [(start_x, top + boxes[link.source].height), (start_x, bottom)]
    if slots[link.target].rank > slots[link.source].rank:
        points += [(x[lane], y) for lane in lanes for y in bands[slots[lane].rank]]
    elif lanes:
        points += [(start_x, bottom + _TURN), (x[lanes[-1]], bottom + _TURN)]
        points += [(x[lane], y) for lane in reversed(lanes) for y in reversed(bands[slots[lane].rank])]
        points += [(x[lanes[0]], end_y - _TURN), (end_x, end_y - _TURN)]
    return simplified([*points, (end_x, end_y)])


def simplified(points: list[Point]) -> list[Point]:
    """Leaves out repeated points, and those in the middle of a vertical line."""
    kept: list[Point] = []
    for x, y in points:
        point = round(x, 2), y
        if kept and abs(kept[-1][0] - x) < 0.5:
            point = kept[-1][0], y
            if len(kept) > 1 and kept[-2][0] == point[0]:
                kept.pop()
        if not kept or point != kept[-1]:
            kept.append(point)
    return kept
