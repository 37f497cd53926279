"""Puts a tag's histograms on common buckets, and finds those that cannot be drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.model.media import Histogram
from tbdesk.series.reduction import Floats

PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_MAX_WIDENING = 50
_MAX_EDGE = 1e15
_SCALE_CHANGE_COUNT = 3
"""This many wide histograms in a row are a real change of scale, and not outliers."""


class Cumulative(NamedTuple):
    """The number of values below each edge. Edges are sorted; values are assumed to be spread evenly in a bucket."""

    edges: Floats
    counts: Floats

    @property
    def total(self) -> float:
        return float(self.counts[-1])

    def rebinned(self, edges: Floats) -> Floats:
        """Returns the counts between `edges`, and loses no value in their range.

        Each bucket includes its right edge. The first bucket includes its left edge too.
        """
        below = np.interp(edges, self.edges, self.counts)
        below[0] = np.interp(np.nextafter(edges[0], -np.inf), self.edges, self.counts, left=0)
        return np.diff(below)

    def percentiles(self) -> Floats:
        wanted = np.array(PERCENTILES) / 100 * self.total
        after = self.counts.searchsorted(wanted).clip(1, len(self.counts) - 1)
        low, high = self.counts[after - 1], self.counts[after]
        left, right = self.edges[after - 1], self.edges[after]
        return np.asarray(left + (right - left) * (wanted - low) / (high - low))


def cumulative(histogram: Histogram) -> Cumulative | str | None:
    """Returns the cumulative counts, or a text that says why the histogram is invalid, or None if it is empty."""
    lefts, rights, counts = (column[histogram.counts != 0] for column in histogram[:3])
    if not len(counts):
        return "all values are NaN or infinite" if histogram.non_finite else None
    if not all(np.isfinite(column).all() for column in (lefts, rights, counts)):
        return "NaN or infinite buckets"
    if max(abs(lefts).max(), abs(rights).max(), counts.max()) > 1e300:
        return "extreme values"
    order = np.argsort(lefts, kind="stable")
    edges = np.column_stack([lefts[order], rights[order]]).ravel()
    rising = np.maximum.accumulate(edges)
    if (counts < 0).any() or (rising - edges).max() > 1e-5 * max(rising[-1] - rising[0], abs(rising).max()):
        return "negative counts or overlapping buckets"
    return Cumulative(rising, np.r_[0, np.cumsum(counts[order]).repeat(2)[:-1]])


def outliers(spans: Sequence[tuple[float, float]]) -> list[int]:
    """Returns the indices of the spans that are so wide that the earlier ones would be too narrow to see.

    If most spans are that wide, or three in a row, then the scale has changed and they are not outliers.
    """
    widths = np.array([high - low for low, high in spans])
    is_extreme = np.array([max(-low, high) > _MAX_EDGE for low, high in spans], np.bool_)
    if is_extreme.all():
        is_extreme[:] = False
    normal_widths = np.sort(widths[~is_extreme])
    median_width = float(normal_widths[(len(normal_widths) - 1) // 2]) if len(spans) else 0
    indices = []
    lowest, highest = np.inf, -np.inf
    for index, (low, high) in enumerate(spans):
        new_width = max(high, highest) - min(low, lowest)
        limit = _MAX_WIDENING * max(highest - lowest, median_width)
        wide_count = sum(
            limit < max(end, highest) - min(start, lowest) < 2 * _MAX_EDGE
            for start, end in spans[index : index + _SCALE_CHANGE_COUNT]
        )
        if is_extreme[index] or (highest > lowest and new_width > limit and wide_count < _SCALE_CHANGE_COUNT):
            indices.append(index)
        else:
            lowest, highest = min(low, lowest), max(high, highest)
    return indices
