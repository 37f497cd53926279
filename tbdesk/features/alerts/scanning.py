"""Looks for the first NaN and for spikes in one segment of a run. Each point is looked at once, or not at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.alerts.model import AlertKind
from tbdesk.features.alerts.tag_roles import TagRole, role_of
from tbdesk.model.chunks import Chunk, PointArrays, points_of
from tbdesk.model.run import PointBlock, Segment
from tbdesk.series.spikes import EPISODE_GAP, MIN_RATIO, high_points_in

MAX_EPISODES = 200
"""For one tag or condition. Beyond this, the first episode and the latest are kept."""
_STEADY_LOSSES = (TagRole.LOSS, TagRole.VALIDATION_LOSS)
_VALIDATION_RATIO = 5  # One evaluation can be poor while the training is fine, as with batch normalisation.
_NEAR_POINTS = 10
_NEVER = -(2**62)


class BadPoint(NamedTuple):
    kind: AlertKind
    tag: str
    position: int
    step: int
    value: float
    wall_time: float
    reach: float
    """Another tag that goes wrong within this many steps belongs to the same episode."""
    level: float = math.nan
    """For a spike, the usual level before it."""


@dataclass
class _TagScan:
    first_point: str
    """If this changes, the file was replaced."""
    checked: int = 0
    last_high: int = _NEVER
    spikes: list[BadPoint] = field(default_factory=list)
    non_finite: BadPoint | None = None


def episode_starts(positions: NDArray[np.intp], previous: int, gap: int) -> NDArray[np.intp]:
    """Returns the indices of the positions that are more than `gap` after the one before."""
    return np.flatnonzero(np.diff(positions, prepend=previous) > gap)


class SegmentScan:
    def __init__(self) -> None:
        self.has_left_out = False
        self._tags: dict[str, _TagScan] = {}
        self._scanned: Segment | None = None

    def bad_points(self) -> list[BadPoint]:
        return [point for scan in self._tags.values() for point in (*scan.spikes, scan.non_finite) if point]

    def update(self, segment: Segment) -> None:
        """May raise OSError."""
        if segment is self._scanned:
            return
        earlier, self._tags = self._tags, {}
        roles = {tag: role_of(tag) for tag in segment.scalars}
        # Beside an unsteady loss, a plain “loss” is usually a sum that includes it.
        has_steady_losses = TagRole.UNSTEADY_LOSS not in roles.values()
        for tag, role in roles.items():
            may_spike = role is TagRole.GRADIENT_NORM or (has_steady_losses and role in _STEADY_LOSSES)
            if may_spike or (segment.non_finite and segment.scalars[tag].non_finite):
                block = segment.scalars[tag]
                scan = self._tags[tag] = _continued(earlier.get(tag), block)
                if block.size > scan.checked:
                    # The last point is checked again, as it may have come from a line that was half written.
                    start = max(0, scan.checked - 1)
                    if block.non_finite and scan.non_finite is None:
                        scan.non_finite = _first_non_finite(tag, block)
                    if may_spike:
                        self._find_spikes(tag, block, scan, start)
                    scan.checked = block.size
        self._scanned = segment

    def _find_spikes(self, tag: str, block: PointBlock, scan: _TagScan, start: int) -> None:
        if scan.spikes and scan.spikes[-1].position >= start:
            scan.spikes.pop()
            scan.last_high = _NEVER
        reader = _PointReader(tag, block)
        min_ratio = _VALIDATION_RATIO if role_of(tag) is TagRole.VALIDATION_LOSS else MIN_RATIO
        for positions, levels in high_points_in(block.chunks, start, min_ratio):
            for at in episode_starts(positions, scan.last_high, EPISODE_GAP):
                scan.spikes.append(reader.point(AlertKind.SPIKE, int(positions[at]))._replace(level=float(levels[at])))
            scan.last_high = int(positions[-1])
            if len(scan.spikes) > MAX_EPISODES:
                del scan.spikes[1 : 1 - MAX_EPISODES]
                self.has_left_out = True


def _continued(scan: _TagScan | None, block: PointBlock) -> _TagScan:
    first = block.chunks[0].summary
    first_point = repr((first.first_step, first.first_time, first.first))
    return scan if scan and scan.first_point == first_point and scan.checked <= block.size else _TagScan(first_point)


class _PointReader:
    """Reads points at rising positions, and each chunk at most once."""

    def __init__(self, tag: str, block: PointBlock) -> None:
        self._tag, self._block = tag, block
        self._number = self._offset = 0
        self._points: PointArrays | None = None

    def point(self, kind: AlertKind, position: int) -> BadPoint:
        chunks = self._block.chunks
        while position >= self._offset + chunks[self._number].size:
            self._offset += chunks[self._number].size
            self._number += 1
            self._points = None
        self._points = self._points or points_of([chunks[self._number]])
        step, wall_time, value = (array.item(position - self._offset) for array in self._points)
        first_step, last_step = self._block.step_range
        reach = _NEAR_POINTS * abs(last_step - first_step) / max(1, self._block.size - 1)
        return BadPoint(kind, self._tag, position, int(step), value, wall_time, reach)


def _first_non_finite(tag: str, block: PointBlock) -> BadPoint | None:
    """Many tags are NaN until they are first measured. Only for a training loss does that count."""
    start = 0 if role_of(tag) is TagRole.LOSS else _first_position(block.chunks, 0, finite=True)
    position = None if start is None else _first_position(block.chunks, start, finite=False)
    return None if position is None else _PointReader(tag, block).point(AlertKind.NON_FINITE, position)


def _first_position(chunks: Sequence[Chunk], start: int, finite: bool) -> int | None:
    offset = 0
    for chunk in chunks:
        summary = chunk.summary
        if offset + chunk.size > start and (summary.non_finite < chunk.size if finite else summary.non_finite):
            skipped = max(0, start - offset)
            if (matches := np.isfinite(chunk.values()[skipped:]) == finite).any():
                return offset + skipped + int(matches.argmax())
        offset += chunk.size
    return None
