"""Turns a tag's histograms into a series: the root mean square of the values in each. This reads files."""

import math

import numpy as np

from tbdesk.formats.events.media import histogram_at
from tbdesk.model.chunks import Chunk
from tbdesk.model.media import Histogram, MediaError, MediaPoint
from tbdesk.model.pacing import paced
from tbdesk.runs.tracks import Track
from tbdesk.series.array_chunk import ArrayChunk

MAX_HISTOGRAMS = 512


def root_mean_square(histogram: Histogram) -> float | None:
    """Returns NaN if any value is not finite, and None for an empty histogram."""
    if histogram.non_finite:
        return math.nan
    lefts, rights, counts = (column[histogram.counts != 0] for column in histogram[:3])
    if not len(counts):
        return None
    with np.errstate(all="ignore"):
        middles = lefts / 2 + rights / 2
        scale = np.abs(middles).max() or 1
        return float(scale * np.sqrt(np.square(middles / scale) @ counts / counts.sum()))


class HistogramSeries:
    """It remembers the histograms that it has read."""

    def __init__(self) -> None:
        self._values: dict[MediaPoint, float | None] = {}
        self.is_sampled = False
        self.failure = ""

    def chunks(self, track: Track) -> list[Chunk]:
        count = len(track.steps)
        stride = 2 ** max(0, math.ceil(math.log2(count / MAX_HISTOGRAMS)))
        earlier, self._values = self._values, {}
        self.is_sampled, self.failure = stride > 1, ""
        for row in paced(sorted({*range(0, count, stride), count - 1})):
            point = track.point(row)
            try:
                self._values[point] = earlier[point] if point in earlier else root_mean_square(histogram_at(point))
            except MediaError as error:
                self.failure = f"{point.place} cannot be read: {error}"
        rows = [(point.step, point.wall_time, value) for point, value in self._values.items() if value is not None]
        return [ArrayChunk(*map(np.array, zip(*rows, strict=True)))] if rows else []
