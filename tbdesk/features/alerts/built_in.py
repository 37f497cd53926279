"""The alerts about NaN and spikes in one run. Tags and ranks that go wrong together give one alert."""

import math
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tbdesk.features.alerts.model import Alert, AlertKind
from tbdesk.features.alerts.scanning import BadPoint, SegmentScan
from tbdesk.features.alerts.tag_roles import TagRole, role_of
from tbdesk.model.run import Run, Segment
from tbdesk.series.later_peak import later_peak


class _FoundPoint(NamedTuple):
    point: BadPoint
    is_lasting: bool
    """It is in a loss or a gradient norm that has not recovered from a NaN."""


@dataclass
class _Episode:
    first: BadPoint
    tags: set[str]
    is_lasting: bool


class BuiltInChecks:
    def __init__(self) -> None:
        self.alerts: list[Alert] = []
        self._scans: dict[str, SegmentScan] = {}

    @property
    def has_left_out(self) -> bool:
        return any(scan.has_left_out for scan in self._scans.values())

    def update(self, run: Run) -> None:
        """May raise OSError."""
        segments = dict(_named(run))
        self._scans = {name: self._scans.get(name) or SegmentScan() for name in segments}
        for name, segment in segments.items():
            self._scans[name].update(segment)
        reported = {(alert.kind, alert.tag, alert.step) for alert in self.alerts}
        self.alerts = []
        for names in _launches(segments):
            found = [_found(point, segments[name]) for name in names for point in self._scans[name].bad_points()]
            # What was reported keeps leading its episode, even if a tag that arrives later went wrong before it.
            found.sort(key=lambda one: ((one.point.kind, one.point.tag, one.point.step) not in reported, *_order(one)))
            launched = [segments[name] for name in names]
            self.alerts += [_alert(run, names[0], launched, episode) for episode in _episodes(found)]


def _named(run: Run) -> Iterator[tuple[str, Segment]]:
    counts: Counter[str] = Counter()
    for segment in run.segments:
        counts[segment.path] += 1
        if segment.points:
            yield f"{segment.path} {counts[segment.path]}", segment


def _launches(segments: dict[str, Segment]) -> list[list[str]]:
    """Segments that were written at the same time belong to one launch."""
    launches: list[list[str]] = []
    end = -math.inf
    for name, segment in sorted(segments.items(), key=lambda item: item[1].first_time):
        if not (launches and segment.first_time <= end):
            launches.append([])
        launches[-1].append(name)
        end = max(end, segment.last_time)
    return launches


def _found(point: BadPoint, segment: Segment) -> _FoundPoint:
    if point.kind is AlertKind.SPIKE or role_of(point.tag) is TagRole.OTHER:
        return _FoundPoint(point, False)
    return _FoundPoint(point, not math.isfinite(segment.scalars[point.tag].chunks[-1].summary.last))


def _order(found: _FoundPoint) -> tuple[int, int]:
    return found.point.step, role_of(found.point.tag).value


def _episodes(found: list[_FoundPoint]) -> list[_Episode]:
    families: defaultdict[TagRole | None, list[_Episode]] = defaultdict(list)
    for point, is_lasting in found:
        episodes = families[role_of(point.tag) if point.kind is AlertKind.SPIKE else None]
        after = bisect_left(episodes, point.step, key=_first_step)
        for episode in episodes[max(0, after - 1) : after + 1]:
            distance = point.step - episode.first.step
            if abs(distance) <= min(point.reach, episode.first.reach) or (episode.is_lasting and distance >= 0):
                episode.tags.add(point.tag)
                episode.is_lasting = episode.is_lasting or is_lasting
                break
        else:
            insort(episodes, _Episode(point, {point.tag}, is_lasting), key=_first_step)
    return [episode for episodes in families.values() for episode in episodes]


def _first_step(episode: _Episode) -> int:
    return episode.first.step


def _alert(run: Run, launch: str, segments: list[Segment], episode: _Episode) -> Alert:
    kind, tag, _, step, value, wall_time, _, level = episode.first
    detail = ""
    if kind is AlertKind.SPIKE:
        detail = f"Before that, it was about {level:.3g}."
        chunks = (chunk for segment in segments if tag in segment.scalars for chunk in segment.scalars[tag].chunks)
        if peak := later_peak(chunks, step, value):
            detail += f" It later reached {peak:.3g}."
    return Alert(kind, run.key, run.name, tag, step, value, wall_time, detail, launch, len(episode.tags) - 1)
