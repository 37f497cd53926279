"""Which scalars go into a table, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.chunks import Chunk, points_of, size_of
from tbdesk.model.patterns import AnyPattern, safe_pattern
from tbdesk.model.run import Run, block_sizes, tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.restarts import Superseded, history
from tbdesk.series.array_chunk import selected
from tbdesk.series.windows import ChunkSpans, windows_over

LONG_COLUMNS = ("run", "tag", "step", "wall_time", "value")
_POINTS_AT_ONCE = 1 << 19


class ScalarRows(NamedTuple):
    """Rows that share a run and a tag."""

    run: str
    tag: str
    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.float64]
    superseded: NDArray[np.bool_]


class WideRows(NamedTuple):
    """One run with a row for each step, and further rows where a step repeats."""

    run: str
    steps: NDArray[np.int64]
    superseded: NDArray[np.bool_]
    cells: dict[str, tuple[NDArray[np.intp], NDArray[np.float64]]]
    """For each tag, its row numbers in ascending order, and their values."""


class _TagCells(NamedTuple):
    steps: NDArray[np.int64]
    values: NDArray[np.float64]
    superseded: NDArray[np.bool_]


class ScalarTable:
    def __init__(
        self,
        runs: Iterable[Run],
        run_pattern: AnyPattern = None,
        tag_pattern: AnyPattern = None,
        all_points: bool = False,
        tags: Sequence[str] = (),
    ) -> None:
        """Patterns are searched for anywhere in a name. A part of a larger table gets that table's `tags`."""
        self.all_points = all_points
        matches_run = safe_pattern(run_pattern).search
        self.runs = [run for run in runs if matches_run(run.name)]
        self.tags = list(tags) or sorted(filter(safe_pattern(tag_pattern).search, tags_of(self.runs)), key=natural_key)
        self._order = {tag: index for index, tag in enumerate(self.tags)}
        self.left_out = 0
        """The number of superseded points skipped so far."""

    @property
    def size(self) -> int:
        """The number of points, including superseded ones."""
        segments = (segment for run in self.runs for segment in run.segments)
        return sum(size for segment in segments for tag, size in block_sizes(segment.scalars) if tag in self._order)

    def wide_columns(self) -> list[str]:
        """Returns the column names. A tag with the same name as a fixed column gets a suffix."""
        columns = ["run", "step", "superseded"] if self.all_points else ["run", "step"]
        fixed, taken = set(columns), {*columns, *self.tags}
        for tag in self.tags:
            name = tag
            while tag in fixed and name in taken:
                name += "_tag"
            columns.append(name)
        return columns

    def blocks(self) -> Iterator[ScalarRows]:
        """A long series gives several blocks. May raise OSError, as may `wide_blocks`."""
        for run in self.runs:
            for tag, chunk, superseded in self._chunks_of(run):
                steps, times, values = points_of([chunk])
                yield ScalarRows(run.name, tag, steps, times, values, np.full(chunk.size, superseded))

    def wide_blocks(self, points_at_once: int = _POINTS_AT_ONCE) -> Iterator[WideRows]:
        """A long run gives several blocks, in order of step."""
        for run in self.runs:
            chunks = list(self._chunks_of(run))
            summaries = [chunk.summary for _, chunk, _ in chunks]
            spans = ChunkSpans([(summary.low_step, summary.high_step, summary.size) for summary in summaries])
            for window in windows_over([spans], points_at_once, series_count=len({tag for tag, _, _ in chunks})):
                by_tag: dict[str, list[_TagCells]] = {}
                for tag, chunk, superseded in map(chunks.__getitem__, spans.overlapping(window)):
                    steps = chunk.steps()
                    if (inside := window.contains(steps)).any():
                        flags = np.full(chunk.size, superseded)
                        by_tag.setdefault(tag, []).append(
                            _TagCells(steps[inside], chunk.values()[inside], flags[inside])
                        )
                if by_tag:
                    yield _wide_rows(run.name, by_tag)

    def _chunks_of(self, run: Run) -> Iterator[tuple[str, Chunk, Superseded]]:
        run_history = history(run)
        for tag in sorted(run.scalar_tags & self._order.keys(), key=self._order.__getitem__):
            for part, block in run_history.pieces(tag):
                for chunk in block.chunks:
                    superseded = run_history.superseded(part, chunk)
                    if superseded is False or self.all_points:
                        yield tag, chunk, superseded
                        continue
                    kept = [] if superseded is True else selected(chunk, ~superseded)
                    self.left_out += chunk.size - size_of(kept)
                    yield from ((tag, chunk, False) for chunk in kept)


def _wide_rows(run: str, by_tag: dict[str, list[_TagCells]]) -> WideRows:
    blocks = [block for group in by_tag.values() for block in group]
    steps = np.concatenate([block.steps for block in blocks])
    surviving = ~np.concatenate([block.superseded for block in blocks])
    values = np.concatenate([block.values for block in blocks])
    sizes = [sum(len(block.steps) for block in group) for group in by_tag.values()]
    tags = np.repeat(np.arange(len(sizes)), sizes)
    # A tag's nth point at a step goes into that step's nth row.
    order = np.lexsort((tags, surviving, steps))
    starts_step = np.r_[True, (steps[order][1:] != steps[order][:-1]) | (surviving[order][1:] != surviving[order][:-1])]
    starts_tag = starts_step | np.r_[True, tags[order][1:] != tags[order][:-1]]
    positions = np.arange(len(order))
    repeat = positions - np.maximum.accumulate(np.where(starts_tag, positions, 0))
    heights = np.maximum.reduceat(repeat, np.flatnonzero(starts_step)) + 1
    rows = np.empty(len(order), np.intp)
    rows[order] = (np.cumsum(heights) - heights)[np.cumsum(starts_step) - 1] + repeat
    cells = {}
    bounds = np.cumsum(sizes)[:-1]
    for tag, tag_rows, tag_values in zip(by_tag, np.split(rows, bounds), np.split(values, bounds), strict=True):
        ascending = np.argsort(tag_rows)
        cells[tag] = tag_rows[ascending], tag_values[ascending]
    first_points = order[starts_step]
    return WideRows(run, np.repeat(steps[first_points], heights), np.repeat(~surviving[first_points], heights), cells)
