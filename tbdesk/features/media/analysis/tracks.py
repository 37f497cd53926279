"""A tag's values over the steps of one run, for every kind but scalars."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.model.caching import once_for_each
from tbdesk.model.media import MediaPoint
from tbdesk.model.run import Kind, PointBlock, Run, Segment
from tbdesk.model.text import natural_key
from tbdesk.runs.restarts import RunHistory, history

_ENDINGS = {
    Kind.IMAGE: re.compile(r"(?<=.)/image(?:/[0-9]+)?$"),
    Kind.AUDIO: re.compile(r"(?<=.)/audio(?:/[0-9]+)?$"),
    Kind.TEXT: re.compile(r"(?<=.)/text_summary$"),
    Kind.PR_CURVE: re.compile(r"(?<=.)/pr_curves$"),
}
"""What writers add to the name that the user gave. TF1 has a tag for each sample of a batch."""
_Piece = tuple[Segment, str, PointBlock]


class Track:
    """In order of steps. Several points at one step are its samples. Tracks of the same points are equal."""

    def __init__(self, name: str, kind: Kind, pieces: list[_Piece], story: RunHistory | None) -> None:
        self.name, self.kind, self._story = name, kind, story
        self._pieces = sorted(pieces, key=lambda piece: natural_key(piece[1]))
        self.tags = tuple(dict.fromkeys(tag for _, tag, _ in self._pieces))
        self.outline = tuple((series.size, *series.reach) for _, _, series in self._pieces)
        """Tracks that share it very likely share their steps."""

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        return (
            self.tags,
            self.outline,
            *((one.path, series.wall_times[-1:].tobytes()) for one, _, series in self._pieces),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Track) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _columns(self) -> NDArray[np.int64]:
        """Step, piece and place in it. What a restart superseded goes only where its step was logged again."""
        parts = {id(part.segment): part for part in self._story.parts} if self._story else {}
        columns, stale = [], []
        for number, (segment, _, series) in enumerate(self._pieces):
            columns.append(np.stack([series.steps, np.full(series.size, number), np.arange(series.size)]))
            mask = self._story.superseded(part, series) if self._story and (part := parts.get(id(segment))) else None
            stale.append(np.zeros(series.size, np.bool_) if mask is None else mask)
        whole, is_stale = np.hstack(columns), np.concatenate(stale)
        whole = whole[:, ~(is_stale & np.isin(whole[0], whole[0, ~is_stale]))] if is_stale.any() else whole
        return np.ascontiguousarray(whole[:, whole[0].argsort(kind="stable")])

    @property
    def steps(self) -> NDArray[np.int64]:
        steps: NDArray[np.int64] = self._columns[0]
        return steps

    def shown_step(self, cursor: int | None) -> int:
        """The last at or before the cursor, or else the first. With no cursor, the latest."""
        return int(self.steps[-1 if cursor is None else max(0, int(self.steps.searchsorted(cursor, "right")) - 1)])

    def rows_at(self, cursor: int | None) -> range:
        step = self.shown_step(cursor)
        return range(self.steps.searchsorted(step), self.steps.searchsorted(step, "right"))

    def point(self, row: int) -> MediaPoint:
        step, piece, place = self._columns[:, row].tolist()
        segment, tag, series = self._pieces[piece]
        offset = (offsets := series.offsets).item(place)
        nth = place - int(offsets.searchsorted(offset))
        return MediaPoint(segment.path, offset, tag, nth, step, series.wall_times.item(place), segment.is_mindspore)

    def points(self) -> Iterator[MediaPoint]:
        return map(self.point, range(len(self.steps)))


@once_for_each
def _tracks(run: Run) -> dict[Kind, list[Track]]:
    pieces: defaultdict[tuple[Kind, str], list[_Piece]] = defaultdict(list)
    for segment in run.segments:
        for (tag, kind), series in segment.series.items():
            if kind is not Kind.SCALAR and not series.is_timings:
                pieces[kind, _ENDINGS[kind].sub("", tag) if kind in _ENDINGS else tag].append((segment, tag, series))
    found, story = defaultdict(list), history(run) if len(run.segments) > 1 else None
    for (kind, name), own in pieces.items():
        found[kind].append(Track(name, kind, own, story))
    return found


def tracks(run: Run, kind: Kind) -> list[Track]:
    return _tracks(run).get(kind, []) if kind in run.kinds else []
