"""Cuts a tall layout into columns, so that it has about the shape of a window."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate, pairwise

from tbdesk.features.graphs.layout.layers import BoxLayout, LayoutBox, LayoutLink, Point, simplified
from tbdesk.model.pacing import paced

_ASPECT = 1.5
_ASPECT_IN_A_SCOPE = 2.6  # What comes before and after the scope adds to the height.
_MAX_UNCUT_HEIGHT = 640
_MIN_COLUMN_HEIGHT = 300
_MAX_CUT_LINES = 3
_MAX_SIDE_WITH_WHOLE_BLOCKS = 1500  # A cut through several lines tears a block apart, so it is the last resort.
_REQUIRED_GAIN = 0.85
_COLUMN_GAP = 30
_LINE_GAP = 5
_HEAD_ROOM = 12
_ABOVE_RANK = 3


def in_columns(layout: BoxLayout, boxes: list[LayoutBox], links: list[LayoutLink]) -> BoxLayout:
    """Cuts only where few lines pass. These then lead from the foot of one column to the head of the next."""
    if layout.height <= _MAX_UNCUT_HEIGHT:
        return layout
    aspect = _ASPECT_IN_A_SCOPE if any(box.port for box in boxes) else _ASPECT
    cuts = _best_cuts(_line_counts(layout, boxes, links), layout, aspect)
    return _cut(layout, boxes, cuts) if cuts else layout


def _line_counts(layout: BoxLayout, boxes: list[LayoutBox], links: list[LayoutLink]) -> dict[float, int]:
    """Returns how many lines pass each height just above a rank. Cycles and ports are never cut off."""
    tops = sorted({y for _, y in layout.tops})
    port_tops = {y for (_, y), box in zip(layout.tops, boxes, strict=True) if box.port}
    changes = [0] * (len(tops) + 2)
    ends: defaultdict[tuple[int, int, float], int] = defaultdict(int)
    for link in paced(links):
        start, end = (bisect_left(tops, layout.tops[box][1]) for box in (link.source, link.target))
        if end > start:
            line = start, link.source, link.source_offset
            ends[line] = max(ends[line], end)
        else:
            changes[end] += _MAX_CUT_LINES + 1
            changes[start + 2] -= _MAX_CUT_LINES + 1
    for (start, _, _), end in ends.items():
        changes[start + 1] += 1
        changes[end + 1] -= 1
    counts = list(accumulate(changes))
    return {
        top - _ABOVE_RANK: counts[rank]
        for rank, (above, top) in enumerate(pairwise(tops), 1)
        if port_tops.isdisjoint((above, top))
    }


def _best_cuts(line_counts: dict[float, int], layout: BoxLayout, aspect: float) -> list[float]:
    """Returns the cuts with which the layout fits the smallest window. Cutting more lines must gain more."""
    best: list[float] = []
    best_side = layout.height
    for most_lines in (1, _MAX_CUT_LINES):
        if most_lines > 1 and best_side <= _MAX_SIDE_WITH_WHOLE_BLOCKS:
            break
        possible = [height for height, count in line_counts.items() if count <= most_lines]
        side_to_beat = best_side * _REQUIRED_GAIN
        limit = layout.height
        while (limit := limit * 0.93) > _MIN_COLUMN_HEIGHT:
            cuts = _cuts_within(possible, layout.height, limit)
            tallest = max(end - start for start, end in pairwise([0, *cuts, layout.height]))
            side = max(tallest, (len(cuts) + 1) * (layout.width + _COLUMN_GAP) / aspect)
            if side < min(side_to_beat, best_side):
                best, best_side = cuts, side
    return best


def _cuts_within(possible: list[float], height: float, limit: float) -> list[float]:
    """Fills each column up to `limit`, or up to the first possible cut after that."""
    cuts = [0.0]
    while height - cuts[-1] > limit:
        index = max(bisect_right(possible, cuts[-1] + limit) - 1, bisect_right(possible, cuts[-1]))
        if index >= len(possible):
            break
        cuts.append(possible[index])
    return cuts[1:]


def _cut(layout: BoxLayout, boxes: list[LayoutBox], cuts: list[float]) -> BoxLayout:
    places: list[list[float]] = [[] for _ in range(len(cuts) + 1)]
    for (x, y), box in zip(layout.tops, boxes, strict=True):
        places[bisect_right(cuts, y)] += [x - box.width / 2, x + max(box.width / 2, box.label_reach)]
    passing: list[set[float]] = [set() for _ in cuts]
    for route in paced(layout.routes):
        for (x, y), (next_x, next_y) in pairwise(route):
            first, last = bisect_right(cuts, y), bisect_right(cuts, next_y)
            places[first].append(x)
            for column in range(first, last):
                passing[column].add(x if column == first else next_x)
                places[column + 1].append(next_x)
    lefts = [0.0, *accumulate(max(column) - min(column) + _COLUMN_GAP for column in places)]
    head = _HEAD_ROOM + _LINE_GAP * (max(map(len, passing)) - 1)
    shifts = [(lefts[index] - min(places[index]), head - start) for index, start in enumerate([0.0, *cuts])]

    def shifted(point: Point) -> Point:
        right, down = shifts[bisect_right(cuts, point[1])]
        return point[0] + right, point[1] + down

    def turns(column: int, x: float, next_x: float) -> list[Point]:
        """Several lines turn around each other without crossing."""
        inset = _LINE_GAP * sorted(passing[column], reverse=True).index(x)
        foot = cuts[column] + shifts[column][1] + inset
        between = lefts[column + 1] - _COLUMN_GAP + 2 * _LINE_GAP + inset
        start, end = x + shifts[column][0], next_x + shifts[column + 1][0]
        return [(start, foot), (between, foot), (between, inset), (end, inset)]

    routes = []
    for route in paced(layout.routes):
        points = [shifted(route[0])]
        for (x, y), following in pairwise(route):
            first = bisect_right(cuts, y)
            for column in range(first, bisect_right(cuts, following[1])):
                points += turns(column, x if column == first else following[0], following[0])
            points.append(shifted(following))
        routes.append(simplified(points))
    tallest = max(end - start for start, end in pairwise([0, *cuts, layout.height]))
    height = tallest + 2 * head - _HEAD_ROOM + _LINE_GAP
    return BoxLayout(lefts[-1] - _COLUMN_GAP, height, [shifted(top) for top in layout.tops], routes)
