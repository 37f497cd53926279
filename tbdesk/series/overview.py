"""The overview of a long line: a few points for each block of it, from which a chart draws all but a deep zoom.

A line is computed in parts, such as a few chunks with their smoothing. Each part gets the state of the one before.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.pausing import Pausable
from tbdesk.series import overview_cache
from tbdesk.series.reduction import Floats, span
from tbdesk.series.thinned_part import LineColumns, ThinnedPart, joined_columns, thinned_part

MIN_LONG_SIZE = 1 << 15
"""A shorter line is simply kept whole while it is shown."""
_MIN_BLOCKS = 2048
_MAX_BLOCK_SIZE = 2048
_RECENT_PARTS = 4

BlockTest = Callable[[Floats, Floats], NDArray[np.bool_]]
"""Takes the lowest and the highest x of some blocks, and returns which of them are wanted."""


class LinePart(NamedTuple):
    fingerprint: bytes
    """Differs whenever `compute` gives another result for the same state."""
    compute: Callable[[Floats], tuple[LineColumns, Floats]]
    """Takes the state after the part before. Returns the points, and the state for the next part."""


class LineRecipe(NamedTuple):
    parts: Sequence[LinePart]
    settings: str
    """Everything besides the parts that the points depend on, such as the weight of the smoothing."""
    state: Floats
    size: int
    """About how many points there are."""
    is_cached: bool
    drawable_x: Callable[[NDArray[Any]], NDArray[np.bool_] | None]
    """Returns which points the x axis can show, or None for all."""


_recent: deque[tuple[ThinnedPart, LineColumns]] = deque(maxlen=_RECENT_PARTS)
"""The parts that were last computed in full. While the user pans or zooms, the same ones lie at the axis's ends."""


class Overview:
    def __init__(self, recipe: LineRecipe, parts: Sequence[ThinnedPart]) -> None:
        self._recipe = recipe
        self.parts = parts
        self.numbers = [number for number, part in enumerate(parts) if part.facts.size > part.facts.hidden_by_x]
        """The parts that have points to draw."""
        drawn = [parts[number] for number in self.numbers]
        self.size = sum(part.facts.size for part in parts)
        self.hidden_by_x = sum(part.facts.hidden_by_x for part in parts)
        self.backward_steps = sum(part.facts.backward_steps for part in drawn) + sum(
            after.facts.first_x < before.facts.last_x for before, after in pairwise(drawn)
        )
        self._blocks = np.hstack([part.blocks for part in drawn]) if drawn else np.empty((4, 0))
        self._first_blocks = np.cumsum([0, *(part.blocks.shape[1] for part in drawn)])[:-1]

    def exact(self, number: int) -> LineColumns:
        """Computes all points of a part again, less those that the x axis cannot show. May raise OSError."""
        recipe, part = self._recipe, self.parts[number]
        for recent_part, columns in tuple(_recent):
            if recent_part is part:
                return columns
        columns, _ = recipe.parts[number].compute(self.parts[number - 1].state if number else recipe.state)
        if (drawable := recipe.drawable_x(columns.x)) is not None:
            columns = columns.at(drawable)
        _recent.append((part, columns))
        return columns

    def parts_with(self, is_wanted: BlockTest) -> set[int]:
        """Returns the parts that have a block that `is_wanted`."""
        if not self.numbers:
            return set()
        has_block = np.logical_or.reduceat(is_wanted(self._blocks[0], self._blocks[1]), self._first_blocks)
        return {self.numbers[index] for index in np.flatnonzero(has_block)}

    def exact_where(self, number: int, is_wanted: BlockTest) -> LineColumns:
        """Like `exact`, but may have only the overview's points before the first wanted block, and after the last."""
        part, exact = self.parts[number], self.exact(number)
        if part.facts.backward_steps:
            return exact
        lows, highs = part.blocks[:2, is_wanted(part.blocks[0], part.blocks[1])]
        inside, replaced = (span(points.x, lows[0], highs[-1]) for points in (exact, part.points))
        before, after = part.points.at(slice(replaced.start)), part.points.at(slice(replaced.stop, None))
        return joined_columns([before, exact.at(inside), after])

    def block_sizes(self, low: float, high: float) -> Floats:
        """Returns the sizes of the blocks in a range of x."""
        return self._blocks_within(low, high)[0]

    def sample(self, low: float, high: float, stride: int) -> Floats:
        """Returns about every `stride`th drawn value in a range of x. Each block stands for its first value."""
        sizes, firsts = self._blocks_within(low, high)
        return firsts[sizes.cumsum().searchsorted(np.arange(0, sizes.sum(), stride), "right")]

    def _blocks_within(self, low: float, high: float) -> tuple[Floats, Floats]:
        lows, highs, sizes, firsts = self._blocks
        inside = (highs >= low) & (lows <= high)
        return sizes[inside], firsts[inside]


def overview_of(recipe: LineRecipe) -> Pausable[Overview]:
    """Computes only the parts that no earlier overview has, in memory or in the cache. May raise OSError."""
    block_size = min(1 << max(0, (recipe.size // _MIN_BLOCKS).bit_length() - 1), _MAX_BLOCK_SIZE)
    # A part's key covers all parts before it, since its state depends on them. It leaves out the size of the blocks,
    # since the smaller blocks from when the line was shorter serve as well.
    key = recipe.settings.encode()
    keys = []
    for part in recipe.parts:
        key = hashlib.sha256(key + part.fingerprint).digest()
        keys.append(key)
    parts: list[ThinnedPart] = []
    for start in range(0, len(keys), overview_cache.PARTS_PER_ITEM):
        item_keys = keys[start : start + overview_cache.PARTS_PER_ITEM]
        computed = 0
        for key, known in zip(item_keys, overview_cache.known_parts(item_keys, recipe.is_cached), strict=True):
            if known is None:
                columns, state = recipe.parts[len(parts)].compute(parts[-1].state if parts else recipe.state)
                known = thinned_part(columns, recipe.drawable_x(columns.x), block_size, state)
                overview_cache.remember(key, known)
                computed += known.facts.size
                yield
            parts.append(known)
        if recipe.is_cached:
            overview_cache.save(item_keys, parts[start:], computed)
        yield
    return Overview(recipe, parts)
