"""Builds a run's segments from plain lists of values, for readers of small files."""

import math
from array import array
from collections.abc import Mapping, Sequence

from tbdesk.model.run import Segment


def segments_of_series(path: str, series: Mapping[str, Sequence[float]]) -> tuple[Segment, ...]:
    """The steps count each tag's values from 0, and there are no wall times. Raises TypeError for a non-number."""
    import numpy as np

    from tbdesk.formats.growing import GrowingSegment

    segment = GrowingSegment(path)
    for tag, values in series.items():
        segment.append(tag, np.arange(len(values)), math.nan, np.array(array("d", values)))
    return (segment.segment(),)
