"""A tag's histograms over the steps, on common buckets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.model.media import Histogram
from tbdesk.series.reduction import Floats

PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_JUMP, _ABSURD, _LASTING = 50, 1e15, 3


class Cumulative(NamedTuple):
    """The count below each of some rising places. Inside a bucket, values are taken to be spread evenly."""

    places: Floats
    counts: Floats

    @property
    def total(self) -> float:
        return float(self.counts[-1])

    def rebinned(self, edges: Floats) -> Floats:
        """Each bucket holds its right edge, and the first its left one too. None of what they cover is lost."""
        below = np.interp(edges, self.places, self.counts)
        below[0] = np.interp(np.nextafter(edges[0], -np.inf), self.places, self.counts, left=0)
        return np.diff(below)

    def percentiles(self) -> Floats:
        wanted = np.array(PERCENTILES) / 100 * self.total
        after = self.counts.searchsorted(wanted).clip(1, len(self.counts) - 1)
        (low, high), (left, right) = (
            (self.counts[after - 1], self.counts[after]),
            (self.places[after - 1], self.places[after]),
        )
        return np.asarray(left + (right - left) * (wanted - low) / (high - low))


def cumulative(histogram: Histogram) -> Cumulative | str | None:
    """What is wrong with it, if anything is. None if it is empty."""
    lefts, rights, counts = (column[histogram.counts != 0] for column in histogram[:3])
    if not len(counts):
        return "only NaN or infinity" if histogram.non_finite else None
    if not all(np.isfinite(column).all() for column in (lefts, rights, counts)):
        return "NaN or infinite edges"
    if max(abs(lefts).max(), abs(rights).max(), counts.max()) > 1e300:
        return "enormous edges"
    order = np.argsort(lefts, kind="stable")
    places = np.column_stack([lefts[order], rights[order]]).ravel()
    rising = np.maximum.accumulate(places)
    if (counts < 0).any() or (rising - places).max() > 1e-5 * max(rising[-1] - rising[0], abs(rising).max()):
        return "negative counts or overlapping buckets"
    return Cumulative(rising, np.r_[0, np.cumsum(counts[order]).repeat(2)[:-1]])


def outliers(spans: Sequence[tuple[float, float]]) -> list[int]:
    """Those that would squash the ones before them. If most are so wide, or three in a row, the scale has changed."""
    widths = np.array([high - low for low, high in spans])
    absurd = np.array([max(-low, high) > _ABSURD for low, high in spans], np.bool_)
    absurd &= not absurd.all()
    usual = float(np.sort(widths[~absurd])[((~absurd).sum() - 1) // 2]) if len(spans) else 0
    found, lowest, highest = [], np.inf, -np.inf
    for index, (low, high) in enumerate(spans):
        wider = max(high, highest) - min(low, lowest)
        limit, row = _JUMP * max(highest - lowest, usual), spans[index : index + _LASTING]
        lasts = sum(limit < max(top, highest) - min(end, lowest) < 2 * _ABSURD for end, top in row) == _LASTING
        if absurd[index] or (highest > lowest and wider > limit and not lasts):
            found.append(index)
        else:
            lowest, highest = min(low, lowest), max(high, highest)
    return found
