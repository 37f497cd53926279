"""Draws a track of histograms as ridges, as a heat map, or as percentile bands."""

import math
from collections.abc import Iterator

import numpy as np

from tbdesk.charts.bands import BandLayer
from tbdesk.charts.cards import MediaCard
from tbdesk.charts.clipping import Box, clip_line
from tbdesk.charts.figure import Axis, Figure, Layer, Pick, Range, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.numbers import value_text
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Area, Markers, Polyline, Raster, Shape, Symbol
from tbdesk.features.media.analysis.distributions import Distributions
from tbdesk.features.media.analysis.histograms import PERCENTILES
from tbdesk.features.media.options import HistogramMode
from tbdesk.model.colours import with_dash
from tbdesk.model.text import counted
from tbdesk.series.reduction import Floats, span

_MAX_RIDGES = 30
_RIDGE_HEIGHT = 0.22  # As a share of the chart's height.
_STRIP_COLUMNS = 32


class _HistogramLayer(LineLayer):
    def __init__(self, data: Distributions, slot: int, row: int) -> None:
        """`row` is the index of the histogram at the cursor."""
        super().__init__("", "", slot, [])
        self.data, self.row = data, row
        self.values: Range = float(data.percentiles[:, 0].min()), float(data.percentiles[:, -1].max())
        flagged = list(data.flagged)
        self.steps: Range = float(min([data.steps[0], *flagged])), float(max([data.steps[-1], *flagged]))

    def _shares(self, row: int, edges: Floats) -> Floats:
        histogram = self.data.histograms[row]
        return histogram.rebinned(edges) / histogram.total

    def marks(self, frame: Frame) -> Iterator[Shape]:
        x = frame.x.pixels(np.array(list(self.data.flagged), np.float64))
        x = np.unique(x[(x >= frame.box.left - 1) & (x <= frame.box.right + 1)].round())
        yield Markers(x, np.full(len(x), frame.box.top), Symbol.NAN, self.slot)


class _FlagMarks(_HistogramLayer):
    """Has steps on the x axis, and draws only the marks for histograms that are left out."""

    def __init__(self, data: Distributions, slot: int, row: int) -> None:
        super().__init__(data, slot, row)
        self.x_range = self.steps


class _HeatMap(_FlagMarks):
    def y_range(self, within: Range | None) -> Range | None:
        return self.values

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        """A column shows the mean of its steps, or else the nearest step. Shades are relative to its fullest bucket."""
        box, steps, columns = frame.box, self.data.steps, frame.columns
        edges = np.linspace(frame.y.low, frame.y.high, max(2, round((box.bottom - box.top) / 3)))
        starts = steps.searchsorted(columns)
        middles = steps[:-1] / 2 + steps[1:] / 2
        nearest = middles.searchsorted(columns[:-1])
        cached: dict[range, Floats] = {}
        for first in range(0, len(nearest), _STRIP_COLUMNS):
            cells = []
            last = min(first + _STRIP_COLUMNS, len(nearest))
            for column in range(first, last):
                rows = range(starts[column], starts[column + 1]) or range(nearest[column], nearest[column] + 1)
                if rows not in cached:
                    shares = sum((self._shares(row, edges) for row in rows), edges[1:] * 0)
                    cached = {rows: np.sqrt(shares.clip(0) / (shares.max() or 1))}
                is_inside = len(steps) == 1 or (columns[column + 1] >= steps[0] and columns[column] <= steps[-1])
                cells.append(cached[rows] if is_inside else np.zeros(len(edges) - 1))
            left, right = (box.left + (box.right - box.left) * place / len(nearest) for place in (first, last))
            shades = np.ceil(np.column_stack(cells)[::-1] * 255).clip(0, 255).astype(np.uint8)
            yield Raster(Box(left, box.top, right, box.bottom), shades, (self.slot,), is_shaded=True)


class _Ridges(_HistogramLayer):
    def __init__(self, data: Distributions, slot: int, row: int) -> None:
        super().__init__(data, slot, row)
        self.x_range = self.values

    def y_range(self, within: Range | None) -> Range | None:
        low, high = self.steps
        top = high + (high - low) * _RIDGE_HEIGHT / (1 - _RIDGE_HEIGHT) if high > low else low + 1
        return low, top

    def _rows(self, frame: Frame) -> list[int]:
        """Returns evenly spaced rows from those in view, and the row at the cursor."""
        inside = span(self.data.steps, frame.y.low, frame.y.high)
        stride = max(1, math.ceil((inside.stop - inside.start) / _MAX_RIDGES))
        rows = set(range(inside.stop - 1, inside.start - 1, -stride))
        if inside.start <= self.row < inside.stop:
            rows.add(self.row)
        return sorted(rows, reverse=True)

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        box = frame.box
        edges = np.linspace(frame.x.low, frame.x.high, max(3, min(60, round((box.right - box.left) / 8))))
        x = frame.x.pixels(np.r_[edges[0], edges[:-1] / 2 + edges[1:] / 2, edges[-1]])
        shares = {row: self._shares(row, edges) for row in self._rows(frame)}
        peaks = sorted(share.max() for share in shares.values())
        # A first histogram of all zeros must not flatten the rest, so a peak far above the median is cut off.
        top = 1.0
        if peaks:
            top = min(peaks[-1], 3 * peaks[len(peaks) // 2]) or peaks[-1] or 1
        rise = (box.bottom - box.top) * (_RIDGE_HEIGHT if self.steps[1] > self.steps[0] else 0.9) * 0.95
        for row in sorted(shares, key=lambda row: row == self.row):
            base = np.full(len(x), frame.y.pixel(self.data.steps.item(row)))
            y = (base - np.r_[0, (shares[row] / top).clip(0, 1), 0] * rise).clip(box.top)
            yield from [Area(x, base, y, self.slot, faint=True)] * (4 if row == self.row else 1)
            yield Polyline(*clip_line(x, y, np.arange(len(x)) < len(x) - 1, box), self.slot, faint=row != self.row)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        y = frame.y.pixels(np.array(list(self.data.flagged), np.float64))
        y = np.unique(y[(y >= frame.box.top - 1) & (y <= frame.box.bottom + 1)].round())
        yield Markers(np.full(len(y), frame.box.right), y, Symbol.NAN, self.slot)


class _BucketPicker:
    """Reports the bucket under the pointer, as it was logged."""

    def __init__(self, data: Distributions, has_ridges: bool) -> None:
        self._data, self._has_ridges = data, has_ridges

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        step, value = (frame.y.value(y), frame.x.value(x)) if self._has_ridges else (frame.x.value(x), frame.y.value(y))
        data = self._data
        row = int(abs(data.steps - step).argmin())
        flagged = min(data.flagged, key=lambda flagged_step: abs(flagged_step - step), default=None)
        if flagged is not None and abs(flagged - step) < abs(data.steps.item(row) - step):
            return Pick("", f"Step {flagged:,}", [("Not drawn", data.flagged[flagged])], flagged)
        edges, counts = data.histograms[row]
        total = data.histograms[row].total
        bucket = int(np.maximum(edges[::2] - value, value - edges[1::2]).argmin())
        count = counts[2 * bucket + 1] - counts[2 * bucket]
        facts = [
            ("Bucket", " to ".join(value_text(edge, 4) for edge in edges[2 * bucket : 2 * bucket + 2])),
            ("Count", f"{value_text(count)} of {value_text(total)} ({count / total:.1%})"),
        ]
        names = ({0: "Lowest", 50: "Median", 100: "Highest"}.get(share, f"{share}%") for share in PERCENTILES)
        facts += [(name, value_text(edge, 4)) for name, edge in zip(names, data.percentiles[row], strict=True)][::-1]
        return Pick("", f"Step {data.steps.item(row):,}", facts, data.steps.item(row))

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None


def histogram_notes(data: Distributions) -> tuple[str, ...]:
    notes = []
    if data.non_finite:
        notes.append(f"The log reports {counted(data.non_finite, 'NaN or infinite value')}")
    if data.flagged:
        step = min(data.flagged)
        others = f" and {len(data.flagged) - 1:,} more" if len(data.flagged) > 1 else ""
        notes.append(f"Step {step:,}{others} not drawn: {data.flagged[step]}")
    return tuple(notes)


def _ridges_subtitle(step: int, count: int) -> str:
    if count == 1:
        return f"Step {step:,}"
    subtitle = f"Step {step:,} highlighted · {count:,} histograms"
    return f"{subtitle} (not all drawn)" if count > _MAX_RIDGES else subtitle


def histogram_figure(card: MediaCard, data: Distributions, mode: HistogramMode, cursor: int | None) -> Figure:
    """`data` must have a histogram that is not empty."""
    entry = card.entries[0]
    slot = with_dash(entry.slot, 0)
    row = max(0, int(data.steps.searchsorted(entry.track.shown_step(cursor), "right")) - 1)
    steps, values = Axis("Step", Unit.COUNT, is_step=True), Axis("Value")
    subtitle = counted(len(data.steps), "histogram")
    layers: list[Layer] = []
    captions = []
    has_ridges = mode is HistogramMode.RIDGES
    if has_ridges:
        layers.append(_Ridges(data, slot, row))
        subtitle = _ridges_subtitle(data.steps.item(row), len(data.steps))
    elif mode is HistogramMode.HEAT_MAP:
        layers.append(_HeatMap(data, slot, row))
        captions.append("A stronger colour means a larger share of that step’s values")
    else:
        layers.append(_FlagMarks(data, slot, row))
        captions.append("The line is the median. Bands: 25% to 75%, 5% to 95%, and lowest to highest")
        points = Points(data.steps, data.percentiles[:, 3], None, data.steps, all_finite=True)
        layers += [
            BandLayer(("", "", slot), points, (data.percentiles[:, n], data.percentiles[:, -1 - n]), (False, False))
            for n in range(3)
        ]
    return Figure(
        card.title,
        values if has_ridges else steps,
        steps if has_ridges else values,
        tuple(layers),
        notes=histogram_notes(data),
        captions=tuple(captions),
        picker=_BucketPicker(data, has_ridges),
        legend=(),
        subtitle=subtitle,
        sets_step=True,
    )
