"""Reads all the histograms of a track. It takes long, so it is not for the GUI thread."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.media.analysis.histograms import PERCENTILES, Cumulative, cumulative, outliers
from tbdesk.features.media.analysis.tracks import Track
from tbdesk.formats.events.media import histogram_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.series.reduction import Floats


class _Read(NamedTuple):
    outcome: Cumulative | str | None
    percentiles: Floats | None = None
    non_finite: int = 0


def _read(point: MediaPoint) -> _Read:
    try:
        histogram = histogram_at(point)
    except MediaError as error:
        return _Read(f"a fault in {point.place}: {error}")
    with np.errstate(all="ignore"):
        outcome = cumulative(histogram)
        return _Read(outcome, outcome.percentiles() if isinstance(outcome, Cumulative) else None, histogram.non_finite)


class Distributions:
    def __init__(self, track: Track, earlier: "Distributions | None" = None) -> None:
        """What the `earlier` version read is not read again."""
        known = earlier._read if earlier else {}
        self._read: dict[MediaPoint, _Read] = {point: known.get(point) or _read(point) for point in track.points()}
        sound = [
            (point.step, one.outcome, one.percentiles)
            for point, one in self._read.items()
            if isinstance(one.outcome, Cumulative)
        ]
        wide = set(outliers([(one.places[0], one.places[-1]) for _, one, _ in sound]))
        flagged = {point.step: one.outcome for point, one in self._read.items() if isinstance(one.outcome, str)}
        self.flagged = dict(sorted((flagged | {sound[index][0]: "enormous edges" for index in wide}).items()))
        """By step, why a histogram is left out."""
        sound = [one for index, one in enumerate(sound) if index not in wide]
        self.steps = np.array([step for step, _, _ in sound], np.int64)
        self.each = [one for _, one, _ in sound]
        self.percentiles = np.array([one for _, _, one in sound], np.float64).reshape(-1, len(PERCENTILES))
        self.non_finite = sum(one.non_finite for one in self._read.values())
        self.nbytes = sum(500 + 2 * one.places.nbytes for one in self.each)
