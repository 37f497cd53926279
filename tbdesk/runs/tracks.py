"""A tag's values over the steps of one run, for every kind but scalars."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.events.mesh_tags import PART_SUFFIX
from tbdesk.model.caching import cached_per_object
from tbdesk.model.media import MediaPoint
from tbdesk.model.run import Kind, PointBlock, Run, Segment
from tbdesk.model.text import natural_key
from tbdesk.runs.restarts import RunHistory, history

_TAG_SUFFIXES = {
    Kind.IMAGE: re.compile(r"(?<=.)/image(?:/[0-9]+)?$"),
    Kind.AUDIO: re.compile(r"(?<=.)/audio(?:/[0-9]+)?$"),
    Kind.TEXT: re.compile(r"(?<=.)/text_summary$"),
    Kind.PR_CURVE: re.compile(r"(?<=.)/pr_curves$"),
    Kind.MESH: PART_SUFFIX,
}
"""The suffixes that writers add to the name that the user gave. TF1 has a tag for each sample of a batch."""
_Piece = tuple[Segment, str, PointBlock]


class Track:
    """A tag's points in step order. Points at the same step are its samples. Tracks with the same points are equal."""

    def __init__(self, name: str, kind: Kind, pieces: list[_Piece], run_history: RunHistory | None) -> None:
        self.name, self.kind = name, kind
        self._history = run_history
        self._pieces = sorted(pieces, key=lambda piece: natural_key(piece[1]))
        self.tags = tuple(dict.fromkeys(tag for _, tag, _ in self._pieces))
        self.step_summary = tuple((block.size, *block.step_range) for _, _, block in self._pieces)
        """Tracks with the same summary very likely have the same steps."""

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        return (
            self.tags,
            self.step_summary,
            *((segment.path, repr(block.chunks[-1].summary.last_time)) for segment, _, block in self._pieces),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Track) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _columns(self) -> NDArray[np.int64]:
        """Has a column for each point: its step, its piece, and its index in that piece.

        A point that a restart superseded is dropped only if its step was logged again.
        """
        parts = {id(part.segment): part for part in self._history.parts} if self._history else {}
        columns, superseded = [], []
        for number, (segment, _, block) in enumerate(self._pieces):
            columns.append(np.stack([block.steps, np.full(block.size, number), np.arange(block.size)]))
            part = parts.get(id(segment))
            for chunk in block.chunks:
                flags = self._history.superseded(part, chunk) if self._history and part else False
                superseded.append(np.broadcast_to(flags, chunk.size))
        joined, is_superseded = np.hstack(columns), np.concatenate(superseded)
        if is_superseded.any():
            is_replaced = is_superseded & np.isin(joined[0], joined[0, ~is_superseded])
            joined = joined[:, ~is_replaced]
        return np.ascontiguousarray(joined[:, joined[0].argsort(kind="stable")])

    @property
    def steps(self) -> NDArray[np.int64]:
        steps: NDArray[np.int64] = self._columns[0]
        return steps

    def shown_step(self, cursor: int | None) -> int:
        """Returns the last step at or before the cursor, or else the first step. With no cursor, returns the latest."""
        return int(self.steps[-1 if cursor is None else max(0, int(self.steps.searchsorted(cursor, "right")) - 1)])

    def rows_at(self, cursor: int | None) -> range:
        step = self.shown_step(cursor)
        return range(self.steps.searchsorted(step), self.steps.searchsorted(step, "right"))

    @cached_property
    def _offsets_and_times(self) -> list[tuple[NDArray[np.int64], NDArray[np.float64]]]:
        return [(block.offsets, block.wall_times) for _, _, block in self._pieces]

    def point(self, row: int) -> MediaPoint:
        step, piece, index = self._columns[:, row].tolist()
        segment, tag, _ = self._pieces[piece]
        offsets, times = self._offsets_and_times[piece]
        offset = offsets.item(index)
        index_in_record = index - int(offsets.searchsorted(offset))
        time = times.item(index)
        return MediaPoint(segment.path, offset, tag, index_in_record, step, time, segment.is_mindspore, segment.media)

    def last_points(self, rows: range, count: int) -> list[MediaPoint]:
        """Returns the last `count` points that each tag has in each file, among the rows of one step."""
        pieces = self._columns[1, rows.start : rows.stop]
        ends = (np.flatnonzero(np.diff(pieces, append=-1)) + 1).tolist()
        return [self.point(row) for start, end in pairwise([0, *ends]) for row in rows[start:end][-count:]]

    def points(self) -> Iterator[MediaPoint]:
        return map(self.point, range(len(self.steps)))


@cached_per_object
def _tracks(run: Run) -> dict[Kind, list[Track]]:
    pieces: defaultdict[tuple[Kind, str], list[_Piece]] = defaultdict(list)
    for segment in run.segments:
        for (tag, kind), block in segment.series.items():
            if kind is not Kind.SCALAR and not block.is_timings:
                name = _TAG_SUFFIXES[kind].sub("", tag) if kind in _TAG_SUFFIXES else tag
                pieces[kind, name].append((segment, tag, block))
    run_history = history(run) if len(run.segments) > 1 else None
    by_kind = defaultdict(list)
    for (kind, name), track_pieces in pieces.items():
        by_kind[kind].append(Track(name, kind, track_pieces, run_history))
    return by_kind


def tracks(run: Run, kind: Kind) -> list[Track]:
    return _tracks(run).get(kind, []) if kind in run.kinds else []
