"""Reads all the histograms of a track. This is slow, so do not call it on the GUI thread."""

from typing import NamedTuple

import numpy as np
import numpy.ma  # Otherwise `np.unique` imports it when first called, which would stall the GUI thread.

from tbdesk.features.media.analysis.histograms import PERCENTILES, Cumulative, cumulative, outliers
from tbdesk.formats.events.media import histogram_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.runs.tracks import Track
from tbdesk.series.reduction import Floats


class _ReadResult(NamedTuple):
    outcome: Cumulative | str | None
    """The histogram, the reason why it is invalid, or None if it is empty."""
    percentiles: Floats | None = None
    non_finite: int = 0


def _read(point: MediaPoint) -> _ReadResult:
    try:
        histogram = histogram_at(point)
    except MediaError as error:
        return _ReadResult(f"{point.place} cannot be read: {error}")
    with np.errstate(all="ignore"):
        outcome = cumulative(histogram)
        percentiles = outcome.percentiles() if isinstance(outcome, Cumulative) else None
    return _ReadResult(outcome, percentiles, histogram.non_finite)


class Distributions:
    """The histograms of a track that can be drawn, with their steps and percentiles."""

    def __init__(self, track: Track, earlier: "Distributions | None" = None) -> None:
        """Histograms that the `earlier` version has read are not read again."""
        cached = earlier._results if earlier else {}
        self._results: dict[MediaPoint, _ReadResult] = {
            point: cached.get(point) or _read(point) for point in track.points()
        }
        valid = [
            (point.step, result.outcome, result.percentiles)
            for point, result in self._results.items()
            if isinstance(result.outcome, Cumulative)
        ]
        too_wide = set(outliers([(histogram.edges[0], histogram.edges[-1]) for _, histogram, _ in valid]))
        flagged = {
            point.step: result.outcome for point, result in self._results.items() if isinstance(result.outcome, str)
        }
        flagged |= {valid[index][0]: "extreme values" for index in too_wide}
        self.flagged = dict(sorted(flagged.items()))
        """For each step whose histogram is left out, the reason."""
        drawn = [entry for index, entry in enumerate(valid) if index not in too_wide]
        self.steps = np.array([step for step, _, _ in drawn], np.int64)
        self.histograms = [histogram for _, histogram, _ in drawn]
        self.percentiles = np.array([row for _, _, row in drawn], np.float64).reshape(-1, len(PERCENTILES))
        self.non_finite = sum(result.non_finite for result in self._results.values())
        self.nbytes = sum(500 + 2 * histogram.edges.nbytes for histogram in self.histograms)
