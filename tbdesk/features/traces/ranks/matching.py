"""Finds the same collective in the traces of several ranks, and aligns their clocks on it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.ranks.summary import CollectiveCall, RankSummary
from tbdesk.series.reduction import Floats, Indices

_MAX_GAP_NS = 100_000
"""If one rank starts this long after another has ended, the two were not in the same collective."""

_CallsByRow = dict[int, list[CollectiveCall]]
_Match = dict[int, CollectiveCall]


class GroupMatches(NamedTuple):
    """The collectives of one process group. The arrays have a row for each, and a column for each member."""

    members: Indices
    """The members' positions in the list of ranks, in rising order."""
    calls: list[CollectiveCall]
    """For each collective, the call of one member."""
    starts: Floats
    """On each member's own time axis. It is NaN where a damaged trace lacks the collective."""
    ends: Floats

    def only(self, is_kept: NDArray[np.bool_]) -> "GroupMatches":
        calls = [self.calls[row] for row in np.flatnonzero(is_kept)]
        return GroupMatches(self.members, calls, self.starts[is_kept], self.ends[is_kept])


class RankAlignment(NamedTuple):
    groups: list[GroupMatches]
    origins: Floats
    """Where the time 0 of each rank's trace lies on one common axis, in nanoseconds. The earliest is 0."""
    offsets: Floats
    """How far each rank's clock is ahead, in nanoseconds."""


def aligned(ranks: Sequence[RankSummary]) -> RankAlignment:
    """`ranks` must be in rising order."""
    calls: defaultdict[str | None, _CallsByRow] = defaultdict(dict)
    for row, rank in enumerate(ranks):
        for call in rank.calls:
            calls[call.group].setdefault(row, []).append(call)
    damaged = {row for row, rank in enumerate(ranks) if rank.is_damaged}
    groups = [_as_arrays(_matches(members, damaged)) for members in calls.values() if len(members) > 1]
    groups = [group for group in groups if group.calls]
    clock_origins = np.array([float(rank.clock_start - ranks[0].clock_start) for rank in ranks])
    origins = _aligned_origins(groups, clock_origins)
    groups = [group.only(_are_simultaneous(group, origins)) for group in groups]
    return RankAlignment([group for group in groups if group.calls], origins - origins.min(), clock_origins - origins)


def _matches(members: _CallsByRow, damaged: set[int]) -> list[_Match]:
    """A damaged trace joins the matches that it can, and does not prevent the others."""
    has_sequences = all(call.sequence is not None for calls in members.values() for call in calls)
    lots: defaultdict[Hashable, _CallsByRow] = defaultdict(dict)
    for row, calls in members.items():
        for call in calls:
            if (key := call.sequence if has_sequences else call.step) is not None:
                lots[key].setdefault(row, []).append(call)
    intact = members.keys() - damaged
    matches: list[_Match] = []
    for lot in lots.values():
        if not intact <= lot.keys():
            continue
        counts = Counter(len(lot[row]) for row in intact or lot)
        count = max(counts)
        if (intact and len(counts) > 1) or (has_sequences and count > 1):
            continue
        rows = [row for row, calls in lot.items() if len(calls) == count]
        if len(rows) > 1:
            matches += [{row: lot[row][index] for row in rows} for index in range(count)]
    return matches


def _as_arrays(matches: list[_Match]) -> GroupMatches:
    members = sorted({row for match in matches for row in match})
    starts = np.array([[match[row].start if row in match else np.nan for row in members] for match in matches], float)
    ends = np.array([[match[row].end if row in match else np.nan for row in members] for match in matches], float)
    return GroupMatches(np.array(members, np.intp), [next(iter(match.values())) for match in matches], starts, ends)


def _aligned_origins(groups: list[GroupMatches], clock_origins: Floats) -> Floats:
    """Groups are chained through the ranks that they share. A rank with no match keeps its own clock."""
    groups_of: defaultdict[int, list[int]] = defaultdict(list)
    for number in sorted(range(len(groups)), key=lambda number: -len(groups[number].calls)):
        for row in groups[number].members.tolist():
            groups_of[row].append(number)
    origins = np.full(len(clock_origins), np.nan)
    visited: set[int] = set()
    for first in range(len(origins)):
        if not np.isnan(origins[first]):
            continue
        origins[first] = clock_origins[first]
        placed = [first]
        for row in placed:  # The list grows as ranks are placed.
            for number in groups_of[row]:
                if number not in visited:
                    visited.add(number)
                    placed += _place_members(groups[number], row, origins)
    return origins


def _place_members(group: GroupMatches, placed_row: int, origins: Floats) -> list[int]:
    """Ranks leave a collective together, so they are aligned on its end. Returns the members that are new."""
    reference = group.ends[:, np.isnan(group.ends).sum(axis=0).argmin()]
    lags = np.zeros(len(group.members))
    for column, ends in enumerate(group.ends.T):
        differences = ends - reference
        if len(differences := differences[~np.isnan(differences)]):
            lags[column] = np.median(differences)
    is_new = np.isnan(origins[group.members])
    group_origin = origins[placed_row] + lags[group.members.searchsorted(placed_row)]
    origins[group.members[is_new]] = group_origin - lags[is_new]
    return list(group.members[is_new].tolist())


def _are_simultaneous(group: GroupMatches, origins: Floats) -> NDArray[np.bool_]:
    shifts = origins[group.members]
    gaps = np.nanmax(group.starts + shifts, axis=1) - np.nanmin(group.ends + shifts, axis=1)
    return np.asarray(gaps <= _MAX_GAP_NS)
