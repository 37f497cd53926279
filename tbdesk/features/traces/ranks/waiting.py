"""Splits the time in matched collectives into waiting and transfer, and finds the rank that the others wait for.

The last rank to arrive has the shortest kernel. Only durations are used, so clocks that disagree do no harm.
"""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.model import Ints
from tbdesk.features.traces.ranks.matching import GroupMatches
from tbdesk.series.reduction import Floats

MIN_LEAD_SHARE = 0.05
"""A straggler's lead is at least this share of the median window."""


class RankWaits(NamedTuple):
    """Sums over each rank's matched collectives. Times are nanoseconds."""

    counts: Ints
    last_counts: Ints
    """How often the rank was the last to arrive."""
    transfers: Floats
    waits: Floats
    lateness: Floats

    def latest(self) -> tuple[int, float] | None:
        """Returns the position of the rank with the most lateness, and its lead. None if nothing is matched."""
        rows = np.flatnonzero(self.counts)
        if not len(rows):
            return None
        latest = int(rows[self.lateness[rows].argmax()])
        usual = float(np.median(self.lateness[rows[rows != latest]]))
        return latest, float(self.lateness[latest]) - max(0.0, usual)


def waits_in(group: GroupMatches) -> Floats:
    """Each member's duration less the shortest, for each collective."""
    durations = group.ends - group.starts
    return np.asarray(durations - np.nanmin(durations, axis=1, keepdims=True))


def lateness_in(group: GroupMatches) -> Floats:
    """The median duration of the other members less each member's own, for each collective."""
    durations = group.ends - group.starts
    order = durations.argsort(axis=1)  # NaN goes last.
    in_order, places = np.take_along_axis(durations, order, 1), order.argsort(axis=1)
    others = (~np.isnan(durations)).sum(axis=1, keepdims=True) - 1
    # Without a member, the durations behind its own move one place forward.
    low, high = (
        np.take_along_axis(in_order, middle + (middle >= places), 1) for middle in ((others - 1) // 2, others // 2)
    )
    return np.asarray((low + high) / 2 - durations)


def summed_waits(groups: list[GroupMatches], rank_count: int) -> RankWaits:
    sums = RankWaits(np.zeros(rank_count, np.int64), np.zeros(rank_count, np.int64), *np.zeros((3, rank_count)))
    for group in groups:
        waits = waits_in(group)
        sums.counts[group.members] += (~np.isnan(waits)).sum(axis=0)
        sums.last_counts[group.members] += (waits == 0).sum(axis=0)
        sums.transfers[group.members] += np.nansum(group.ends - group.starts - waits, axis=0)
        sums.waits[group.members] += np.nansum(waits, axis=0)
        sums.lateness[group.members] += np.nansum(lateness_in(group), axis=0)
    return sums
