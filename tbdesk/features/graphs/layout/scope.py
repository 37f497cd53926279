"""Lays out the boxes of one scope. Parts that are not connected are set in rows."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tbdesk.features.graphs.layout.columns import in_columns
from tbdesk.features.graphs.layout.layers import (
    BoxLayout,
    LayoutBox,
    LayoutLink,
    Point,
    PortKind,
    layered,
    simplified,
)
from tbdesk.features.graphs.layout.ranks import connected_groups
from tbdesk.model.pacing import paced

_ASPECT = 1.3
_PART_GAP = 28


def arranged(boxes: Sequence[LayoutBox], links: Sequence[LayoutLink]) -> BoxLayout:
    """Entries end up on the top edge of the layout, and exits on its bottom edge."""
    ports = [index for index, box in enumerate(boxes) if box.port]
    groups = connected_groups(len(boxes), [*((link.source, link.target) for link in links), *pairwise(ports)])
    groups.sort(key=lambda group: not any(boxes[index].port for index in group))
    place = {box: (number, index) for number, group in enumerate(groups) for index, box in enumerate(group)}
    group_links: list[list[int]] = [[] for _ in groups]
    for index, link in enumerate(links):
        group_links[place[link.source][0]].append(index)
    layouts = []
    for group, indices in paced(zip(groups, group_links, strict=True)):
        own_boxes = [boxes[index] for index in group]
        own_links = [
            link._replace(source=place[link.source][1], target=place[link.target][1])
            for link in map(links.__getitem__, indices)
        ]
        layouts.append(in_columns(layered(own_boxes, own_links), own_boxes, own_links))
    corners = _corners(layouts, keeps_first_apart=bool(ports))
    width = max((x + layout.width for (x, _), layout in zip(corners, layouts, strict=True)), default=0)
    height = max((y + layout.height for (_, y), layout in zip(corners, layouts, strict=True)), default=0)
    tops: list[Point] = [(0, 0)] * len(boxes)
    routes: list[list[Point]] = [[] for _ in links]
    for group, indices, layout, corner in paced(zip(groups, group_links, layouts, corners, strict=True)):
        for index, top in zip(group, moved(layout.tops, corner), strict=True):
            tops[index] = top
        for index, route in zip(indices, layout.routes, strict=True):
            routes[index] = moved(route, corner)
    for index in ports:
        tops[index] = tops[index][0], 0 if boxes[index].port is PortKind.ENTRY else height
    for index, link in enumerate(links):
        if boxes[link.source].port:
            routes[index] = simplified([tops[link.source], *routes[index]])
        if boxes[link.target].port:
            routes[index] = simplified([*routes[index], tops[link.target]])
    return BoxLayout(width, height, tops, routes)


def moved(points: Sequence[Point], by: Point) -> list[Point]:
    return [(x + by[0], y + by[1]) for x, y in points]


def _corners(layouts: list[BoxLayout], keeps_first_apart: bool) -> list[Point]:
    """If `keeps_first_apart`, nothing is set below the first layout, whose links leave downwards."""
    area = sum((layout.width + _PART_GAP) * (layout.height + _PART_GAP) for layout in layouts)
    tallest = max((layout.height for layout in layouts), default=0)
    row_width = max(math.sqrt(area * _ASPECT), 1.5 * tallest * _ASPECT)
    left = layouts[0].width + _PART_GAP if keeps_first_apart else 0
    corners: list[Point] = []
    x = y = bottom = 0.0
    for layout in layouts:
        if x > left and x + layout.width > row_width:
            x, y = left, bottom + _PART_GAP
        corners.append((x, y))
        x += layout.width + _PART_GAP
        if len(corners) > 1 or not keeps_first_apart:
            bottom = max(bottom, y + layout.height)
    return corners
