"""Reads a family of one run into the rows of its heat map. This reads files, so the GUI thread must not call it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.features.layers.anomalies import LayerAnomaly, SpikeSearch, first_non_finite, lasting_growth
from tbdesk.features.layers.cells import RowBinner, StepColumns, held
from tbdesk.features.layers.histograms import MAX_HISTOGRAMS, HistogramSeries
from tbdesk.model.chunks import Chunk, size_of
from tbdesk.model.pacing import paced
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import reason
from tbdesk.model.run import Kind, Run
from tbdesk.model.text import counted
from tbdesk.runs.families import TagFamily
from tbdesk.runs.positions import ChunkLists, columns_of
from tbdesk.runs.tracks import tracks
from tbdesk.series.later_peak import later_peak
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import Limits

MAX_ROWS = 5000


class FamilyRow(NamedTuple):
    tag: str
    lines: ChunkLists
    """One for each attempt or rank."""
    end: float
    """The step up to which the last point is drawn."""
    usual: float
    means: Floats
    anomaly: LayerAnomaly | None = None
    non_finite: LayerAnomaly | None = None


class PeakTable(NamedTuple):
    columns: StepColumns
    peaks: Floats
    """It has a row for each FamilyRow. See RowCells."""


class FamilyMap(NamedTuple):
    family: TagFamily
    rows: list[FamilyRow]
    step_range: tuple[float, float]
    whole: PeakTable
    notes: tuple[str, ...]
    detail: PeakTable | None = None
    """Narrower columns for the steps that the chart is zoomed to."""
    has_anomalies: bool = False
    """The search for anomalies has ended."""


class FamilyReader:
    """Keeps what it has read of one family, so that a growing log costs little. One thread at a time may use it."""

    def __init__(self) -> None:
        self._binners: defaultdict[str, RowBinner] = defaultdict(RowBinner)
        self._histograms: defaultdict[str, HistogramSeries] = defaultdict(HistogramSeries)
        self._searches: defaultdict[tuple[str, int], SpikeSearch] = defaultdict(SpikeSearch)

    def overview(self, run: Run, family: TagFamily) -> Pausable[FamilyMap]:
        """A long series is drawn from the summaries of its chunks, so this is much faster than `with_anomalies`."""
        failures: dict[str, str] = {}
        lines = yield from self._lines(run, family, failures)
        ranges = {tag: _drawn_range(_flat(tag_lines)) for tag, tag_lines in paced(lines.items())}
        low = min((low for low, _ in ranges.values()), default=0.0)
        high = max((high for _, high in ranges.values()), default=1.0)
        columns = StepColumns.over(low, high)
        rows, peaks = [], []
        for tag, tag_lines in lines.items():
            try:
                cells = self._binners[tag].cells(_flat(tag_lines), columns)
            except OSError as error:
                failures[tag] = reason(error)
                continue
            rows.append(FamilyRow(tag, tag_lines, ranges[tag][1], _usual_level(cells.means), cells.means))
            peaks.append(held(cells.peaks, columns, ranges[tag][1]))
            yield
        notes = _failure_notes(failures)
        if len(family.tags) > MAX_ROWS:
            notes += (f"Showing the first {MAX_ROWS:,} of {len(family.tags):,} tags",)
        if any(series.is_sampled for series in self._histograms.values()):
            notes += (f"Up to {MAX_HISTOGRAMS} evenly spaced histograms of each tag are used",)
        table = PeakTable(columns, np.array(peaks).reshape(len(rows), columns.size))
        return FamilyMap(family, rows, (low, max(high, math.nextafter(low, math.inf))), table, notes)

    def with_anomalies(self, found: FamilyMap) -> Pausable[FamilyMap]:
        rows = []
        failures: dict[str, str] = {}
        for row in found.rows:
            non_finite, anomalies = [], []
            try:
                for number, line in enumerate(row.lines):
                    non_finite.append(first_non_finite(line))
                    anomalies.append((yield from self._searches[row.tag, number].first(line)))
                    anomalies.append(lasting_growth(line, row.means, row.usual))
                if (first := _earliest([*anomalies, *non_finite])) and math.isfinite(first.value):
                    first = first._replace(later_peak=later_peak(_flat(row.lines), first.step, first.value))
            except OSError as error:
                failures[row.tag] = reason(error)
                first = _earliest([*anomalies, *non_finite])
            rows.append(row._replace(anomaly=first, non_finite=_earliest(non_finite)))
        return found._replace(rows=rows, notes=found.notes or _failure_notes(failures), has_anomalies=True)

    def _lines(self, run: Run, family: TagFamily, failures: dict[str, str]) -> Pausable[dict[str, ChunkLists]]:
        by_tag = {track.name: track for track in tracks(run, Kind.HISTOGRAM)} if family.is_histograms else {}
        lines: dict[str, ChunkLists] = {}
        for tag in family.tags[:MAX_ROWS]:
            try:
                found = [self._histograms[tag].chunks(by_tag[tag])] if by_tag else columns_of(run, tag)
            except OSError as error:
                failures[tag] = reason(error)
                continue
            if by_tag and self._histograms[tag].failure:
                failures[tag] = self._histograms[tag].failure
            if any(found):
                lines[tag] = [line for line in found if line]
            yield
        return lines


def with_detail(found: FamilyMap, limits: Limits) -> Pausable[FamilyMap]:
    """Adds narrower columns for a zoomed chart, if that shows more."""
    low, high = found.step_range
    low = low if limits.low is None else min(max(low, limits.low), high)
    high = high if limits.high is None else max(min(high, limits.high), low)
    columns = StepColumns.over(low, high)
    if columns.width >= found.whole.columns.width:
        return found._replace(detail=None)
    before = found.whole.peaks[:, found.whole.columns.at(low).clip(0, found.whole.columns.size - 1)]
    table = np.empty((len(found.rows), columns.size))
    for number, row in enumerate(found.rows):
        try:
            peaks = RowBinner().cells(_flat(row.lines), columns).peaks
        except OSError as error:
            return found._replace(detail=None, notes=_failure_notes({row.tag: reason(error)}))
        if np.isnan(peaks[0]) and low < row.end:  # The point that holds here is before the first column.
            peaks[0] = before[number]
        table[number] = held(peaks, columns, row.end)
        yield
    return found._replace(detail=PeakTable(columns, table))


def _flat(lines: ChunkLists) -> Sequence[Chunk]:
    return lines[0] if len(lines) == 1 else [chunk for line in lines for chunk in line]


def _drawn_range(chunks: Sequence[Chunk]) -> tuple[float, float]:
    """The last point is drawn as wide as the others."""
    summaries = [chunk.summary for chunk in chunks]
    low, high = min(summary.low_step for summary in summaries), max(summary.high_step for summary in summaries)
    return float(low), high + max(1, (high - low) / max(1, size_of(chunks) - 1))


def _usual_level(means: Floats) -> float:
    """Zeros are left out, as they can be no scale. Returns 0 if there is nothing else."""
    positive = np.sort(means[np.isfinite(means) & (means > 0)])
    return positive.item((len(positive) - 1) // 2) if len(positive) else 0.0


def _earliest(anomalies: Sequence[LayerAnomaly | None]) -> LayerAnomaly | None:
    return min(filter(None, anomalies), key=lambda anomaly: anomaly.step, default=None)


def _failure_notes(failures: dict[str, str]) -> tuple[str, ...]:
    return tuple(
        f"{counted(len(failures), 'tag was', 'tags were')} not read in full. {tag}: {cause}"
        for tag, cause in list(failures.items())[:1]
    )
