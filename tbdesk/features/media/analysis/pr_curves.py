"""Builds a precision-recall curve from the logged table."""

from typing import NamedTuple

import numpy as np

from tbdesk.series.reduction import Floats


class PrCurve(NamedTuple):
    """The points are sorted by recall. Thresholds at which nothing is predicted are left out."""

    thresholds: Floats
    counts: Floats
    """Rows of true positives, false positives, true negatives and false negatives."""
    precision: Floats
    recall: Floats

    @property
    def area(self) -> float:
        """The area under the curve, by the trapezoid rule. The first precision is extended to a recall of 0."""
        x, y = np.r_[0, self.recall], np.r_[self.precision[:1], self.precision]
        return float((np.diff(x) * (y[1:] + y[:-1]) / 2).sum()) if len(self.recall) else np.nan


def pr_curve(table: Floats) -> PrCurve:
    """The counts in `table` may all be zero: writers that are given only precision and recall log no counts."""
    with np.errstate(all="ignore"):
        is_point = (table[0] + table[1] > 0) if table[:4].any() else np.ones(table.shape[1], np.bool_)
        is_point &= ((table[4:] >= 0) & (table[4:] <= 1.001)).all(axis=0)
    columns = np.flatnonzero(is_point)[::-1]
    columns = columns[table[5, columns].argsort(kind="stable")]
    return PrCurve(columns / max(1, table.shape[1] - 1), table[:4, columns], table[4, columns], table[5, columns])
