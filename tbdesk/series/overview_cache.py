"""Keeps the parts of overviews, in memory and in the disk cache. Keys come from the points, so none is ever stale.

Any thread may call this.
"""

import io
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from weakref import WeakValueDictionary

import numpy as np

from tbdesk.series.thinned_part import LineColumns, PartFacts, ThinnedPart, joined_columns
from tbdesk.storage import cache
from tbdesk.storage.stamps import program_stamp

PARTS_PER_ITEM = 32
_MIN_SAVED_POINTS = 1 << 18  # Fewer are computed about as fast as they are loaded.
_in_use: WeakValueDictionary[bytes, ThinnedPart] = WeakValueDictionary()
_recent: deque[ThinnedPart] = deque(maxlen=256)
"""Keeps the newest parts alive, so that work that was stopped need not start again."""


def remember(key: bytes, part: ThinnedPart) -> None:
    _in_use[key] = part
    _recent.append(part)


def known_parts(keys: Sequence[bytes], is_cached: bool) -> Sequence[ThinnedPart | None]:
    """`keys` are those of one item: PARTS_PER_ITEM of them, or the last ones of a line."""
    parts = [_in_use.get(key) for key in keys]
    if is_cached and not all(parts) and (data := cache.get(_item_key(keys))):
        loaded = _loaded(data)
        for key, part in zip(keys, loaded, strict=True):
            _in_use[key] = part
        return loaded
    return parts


def save(keys: Sequence[bytes], parts: Sequence[ThinnedPart], computed_points: int) -> None:
    """A growing line's last item changes all the time, so it is saved only if much of it had to be computed."""
    if computed_points < (1 if len(keys) == PARTS_PER_ITEM else _MIN_SAVED_POINTS):
        return
    points = joined_columns([part.points for part in parts])
    arrays = [
        points.x,
        points.steps,
        np.array(points.lines),
        np.array(points.is_smoothed),
        np.hstack([part.blocks for part in parts]),
        np.array([part.facts for part in parts], np.float64),
        np.array([part.state for part in parts]),
        np.cumsum([(0, 0), *((len(part.points.x), part.blocks.shape[1]) for part in parts)], axis=0),
    ]
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    cache.put(_item_key(keys), file.getvalue())


def _loaded(data: bytes) -> list[ThinnedPart]:
    file = io.BytesIO(data)
    x, steps, lines, is_smoothed, blocks, facts, states, ends = (np.load(file) for _ in range(8))
    points = LineColumns(x, steps, tuple(lines), bool(is_smoothed))
    parts = []
    for (start, stop), numbers, state in zip(pairwise(ends.tolist()), facts.tolist(), states, strict=True):
        part_facts = PartFacts._make([*map(int, numbers[:4]), *numbers[4:]])
        parts.append(ThinnedPart(points.at(slice(start[0], stop[0])), blocks[:, start[1] : stop[1]], part_facts, state))
    return parts


def _item_key(keys: Sequence[bytes]) -> str:
    return f"overview {program_stamp()} {keys[-1].hex()}"
