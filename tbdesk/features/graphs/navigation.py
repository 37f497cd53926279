"""Finds the box at a point of a diagram, or the one that an arrow key leads to. Box 0 is the whole diagram."""

import numpy as np

from tbdesk.features.graphs.box_text import NODE_HEIGHT
from tbdesk.features.graphs.diagram import GraphDiagram

_SIDEWAYS_COST = 2.5


def box_at(diagram: GraphDiagram, x: float, y: float) -> int:
    """Returns the innermost box."""
    left, top, right, bottom = diagram.box_bounds.T
    return int(np.flatnonzero((left <= x) & (x <= right) & (top <= y) & (y <= bottom)).max(initial=0))


def next_box(diagram: GraphDiagram, start: int | None, right: int, down: int) -> int:
    """Returns the nearest box in a direction, or 0. An open box counts as being where its title is."""
    if len(diagram.boxes) < 2:
        return 0
    lefts, tops, rights, _ = diagram.box_bounds[1:].T
    if start is None:
        return int(tops.argmin()) + 1
    left, top, own_right, _ = diagram.box_bounds[start]
    across = np.maximum(0, np.maximum(lefts - own_right, left - rights))
    if down:
        ahead, aside = (tops - top) * down, across + abs(lefts + rights - left - own_right) / 100
    else:
        ahead, aside = lefts - own_right if right > 0 else left - rights, abs(tops - top)
    costs = np.where(ahead > (NODE_HEIGHT / 2 if down else 0), ahead + _SIDEWAYS_COST * aside, np.inf)
    return int(costs.argmin()) + 1 if np.isfinite(costs.min()) else 0
