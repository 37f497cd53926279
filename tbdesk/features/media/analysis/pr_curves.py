"""A precision-recall curve, from its counts."""

from typing import NamedTuple

import numpy as np

from tbdesk.series.reduction import Floats


class PrCurve(NamedTuple):
    """In order of rising recall, and without the thresholds at which nothing is predicted."""

    thresholds: Floats
    counts: Floats
    """Rows of true positives, false positives, true negatives and false negatives."""
    precision: Floats
    recall: Floats

    @property
    def area(self) -> float:
        """By trapezoids, with the first precision held back to a recall of 0."""
        x, y = np.r_[0, self.recall], np.r_[self.precision[:1], self.precision]
        return float((np.diff(x) * (y[1:] + y[:-1]) / 2).sum()) if len(self.recall) else np.nan


def pr_curve(table: Floats) -> PrCurve:
    """Writers that are given only precision and recall log no counts."""
    with np.errstate(all="ignore"):
        is_point = (table[0] + table[1] > 0) if table[:4].any() else np.ones(table.shape[1], np.bool_)
        is_point &= ((table[4:] >= 0) & (table[4:] <= 1.001)).all(axis=0)
    places = np.flatnonzero(is_point)[::-1]
    places = places[table[5, places].argsort(kind="stable")]
    return PrCurve(places / max(1, table.shape[1] - 1), table[:4, places], table[4, places], table[5, places])
