"""A noisy line, drawn smoothed, with its extremes as a faint band."""

from collections.abc import Iterator, Sequence

import numpy as np

from tbdesk.charts.figure import Sample
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.plain_lines import PlainLine
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Area, Shape
from tbdesk.charts.stretches import LineStretch
from tbdesk.series.reduction import Floats, Indices, search
from tbdesk.series.smoothing import smoothed

_MIN_POINTS = 300
"""With automatic smoothing, a shorter line is drawn as it was logged."""
_BIN_WIDTH = 4
"""In screen pixels."""
_MIN_POINTS_PER_BIN = 3
_PLAIN_BINS = 200


class EnvelopeLayer(LineLayer):
    """Without smoothed values, the line is the mean of every few pixels, so zooming in leads to the logged values.

    The values must be finite, and x must not decrease.
    """

    def __init__(self, key: str, label: str, slot: int, pieces: Sequence[Points], log_x: bool, log_y: bool) -> None:
        super().__init__(key, label, slot, pieces, log_x=log_x, log_y=log_y)
        self._pieces = [
            piece.at(slice(int(piece.x.searchsorted(0, "right")), None)) if log_x else piece for piece in pieces
        ]
        self._is_smoothed = pieces[0].smoothed is not None
        self.band_strength = 1.0
        self._drawn_means: list[tuple[Floats, Floats]] = []
        """The x and y of the means that were last drawn, for hovering."""

    def background(self, frame: Frame) -> Iterator[Shape]:
        if not (bins := self._bins(frame)):
            yield from super().background(frame)
        box = frame.box
        for piece, starts, end in bins:
            if len(starts) > 1:
                # The band reaches from the first point to the last, and has its other corners at the bins' centres.
                x = np.r_[piece.x[starts[0]], _centres(piece, starts, end), piece.x[end - 1]]
                low, high = (
                    frame.y.pixels(_drawable(np.pad(extreme.reduceat(piece.values[:end], starts), 1, "edge"), frame))
                    for extreme in (np.minimum, np.maximum)
                )
                low, high = low.clip(box.top, box.bottom), high.clip(box.top, box.bottom)
                yield Area(frame.x.pixels(x), low, high, self.slot, faint=True, strength=self.band_strength)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        self._drawn_means = drawn = [
            (_centres(piece, starts, end), np.add.reduceat(piece.values[:end], starts) / np.diff(starts, append=end))
            for piece, starts, end in ([] if self._is_smoothed else self._bins(frame))
        ]
        if not drawn:
            yield from super().shapes(frame)
        for x, means in drawn:
            line = LineStretch(x, means, 0, means > 0 if frame.y.log else None)
            yield from line.shapes(frame, self.slot, faint=False, is_raw=False)

    def plain_lines(self) -> list[PlainLine]:
        """Automatic smoothing depends on the zoom, so the means are those of a chart that shows the whole line."""
        lines = super().plain_lines()
        return lines if self._is_smoothed else list(map(_with_means, lines))

    def nearest(self, x: float, y: float) -> Sample | None:
        sample = super().nearest(x, y)
        if sample is None or not self._drawn_means:
            return sample
        line = min(self._drawn_means, key=lambda line: abs(line[0] - sample.x).min())
        return sample._replace(smoothed=float(np.interp(sample.x, *line)))

    def _bins(self, frame: Frame) -> list[tuple[Points, Indices, int]]:
        """Returns each piece in view, where its bins start, and where the last ends. Sparse points get no bins."""
        count = max(1, round((frame.x.end - frame.x.start) / _BIN_WIDTH))
        edges = frame.columns[np.linspace(0, len(frame.columns) - 1, count + 1).round().astype(np.intp)]
        bins = []
        for piece in self._pieces:
            bounds = np.unique(search(piece.x, edges))
            if len(bounds) > 1:
                bins.append((piece, bounds[:-1], int(bounds[-1])))
        points = sum(end - starts[0] for _, starts, end in bins)
        filled = sum(len(starts) for _, starts, _ in bins)
        return bins if filled > 1 and points >= _MIN_POINTS_PER_BIN * filled else []


def _with_means(line: PlainLine) -> PlainLine:
    if len(line.x) < _MIN_POINTS_PER_BIN * _PLAIN_BINS:
        return line
    starts = np.arange(_PLAIN_BINS) * len(line.x) // _PLAIN_BINS
    counts = np.diff(starts, append=len(line.x))
    centres, means = (np.add.reduceat(column, starts, dtype=np.float64) / counts for column in (line.x, line.values))
    return line._replace(smoothed=np.interp(line.x, centres, means))


def _centres(piece: Points, starts: Indices, end: int) -> Floats:
    centres: Floats = (piece.x[starts] + piece.x[np.r_[starts[1:], end] - 1]) / 2
    return centres


def _drawable(values: Floats, frame: Frame) -> Floats:
    return values.clip(1e-300) if frame.y.log else values


def noisy_layer(
    names: tuple[str, str, int], pieces: Sequence[Points], smoothing: float | None, logs: tuple[bool, bool]
) -> LineLayer:
    """`names` are key, label and slot. `smoothing` is a weight, 0 for none, or None for automatic."""
    log_x, log_y = logs
    if smoothing:
        pieces = [piece._replace(smoothed=smoothed(piece.values, smoothing)) for piece in pieces]
    if (
        smoothing != 0
        and sum(len(piece.x) for piece in pieces) >= _MIN_POINTS
        and all((piece.x[1:] >= piece.x[:-1]).all() and np.isfinite(piece.values).all() for piece in pieces)
    ):
        return EnvelopeLayer(*names, pieces, log_x, log_y)
    return LineLayer(*names, pieces, log_x=log_x, log_y=log_y)


def lighten_bands(layers: Sequence[object]) -> None:
    """Call with all the layers of a chart, so that bands which lie on each other are still faint."""
    envelopes = [layer for layer in layers if isinstance(layer, EnvelopeLayer)]
    for envelope in envelopes:
        envelope.band_strength = min(max(2.5 / len(envelopes), 0.12), 1)


def smoothing_captions(smoothing: float | None, layers: Sequence[object]) -> tuple[str, ...]:
    """Returns what a saved picture must say about layers from `noisy_layer`."""
    has_bands = any(isinstance(layer, EnvelopeLayer) for layer in layers)
    if smoothing:
        faint = "bands span the lowest and highest readings" if has_bands else "lines are the readings"
        return (f"Smoothing {smoothing:g}; faint {faint}",)
    return (
        ("Where readings are dense, lines are their means, and faint bands span their extremes",) if has_bands else ()
    )
