"""Keeps count of how the possible counters of each kind of line move, so that the step can be chosen at any time."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tbdesk.formats.printed.rows import BAR, EPOCH, HEADING, ColumnKey, LineCount, Role, Rows, Stream, count_of
from tbdesk.formats.printed.scanning import Floats

MAX_STEP = 2.0**53


class Trend(NamedTuple):
    first: float = math.nan
    last: float = math.nan
    lowest: float = math.inf
    known: int = 0
    rises: int = 0
    falls: int = 0
    falls_at_new_epoch: int = 0
    is_whole: bool = True

    @property
    def stays(self) -> int:
        return max(0, self.known - 1 - self.rises - self.falls)

    @property
    def is_rising(self) -> bool:
        """A few falls are restarts."""
        return self.is_whole and self.rises > 0 and 2 * self.falls <= self.rises

    @property
    def rises_with_each_line(self) -> bool:
        return self.is_rising and 4 * self.stays <= self.rises

    def extended(self, values: Floats, epochs: Floats, last_epoch: float) -> "Trend":
        if not (is_known := np.abs(values) < MAX_STEP).all():
            values, epochs = values[is_known], epochs[is_known]
        if not len(values):
            return self
        changes = np.diff(values, prepend=self.last)
        is_fall = changes < 0
        at_new_epoch = int((is_fall & (np.diff(epochs, prepend=last_epoch) > 0)).sum()) if is_fall.any() else 0
        return Trend(
            self.first if self.known else float(values[0]),
            float(values[-1]),
            min(self.lowest, float(values.min())),
            self.known + len(values),
            self.rises + int((changes > 0).sum()),
            self.falls + int(is_fall.sum()),
            self.falls_at_new_epoch + at_new_epoch,
            self.is_whole and bool((values == np.floor(values)).all()),
        )


class StreamSummary(NamedTuple):
    seen: LineCount = LineCount()
    last_offset: int = 0
    trends: Mapping[ColumnKey, Trend] = {}
    first_values: Mapping[str, float] = {}
    varies: bool = False
    """Some value is not the same in all lines."""
    has_means: bool = False

    def trend(self, key: ColumnKey) -> Trend:
        return self.trends.get(key, Trend())

    def extended(self, stream: Stream, rows: Rows) -> "StreamSummary":
        keys = [key for key in rows.columns if key.role in (Role.COUNTER, Role.TOTAL) or key in (EPOCH, HEADING, BAR)]
        if not stream.kind.counters:
            keys.append(first_value_key(stream))
        epochs, last_epoch = rows.column(EPOCH), self.trend(EPOCH).last
        trends = {
            **self.trends,
            **{key: self.trend(key).extended(rows.column(key), epochs, last_epoch) for key in keys},
        }
        first_values, varies = dict(self.first_values), self.varies
        for key, column in rows.columns.items():
            if key.role is Role.VALUE and len(values := column[rows.presence[key]] if key in rows.presence else column):
                first = first_values.setdefault(key.name, float(values[0]))
                varies = varies or bool((values != first).any())
        has_means = self.has_means or any(key.role is Role.MEAN for key in rows.columns)
        seen = self.seen.plus(count_of(rows.offsets))
        return StreamSummary(seen, int(rows.offsets[-1]), trends, first_values, varies, has_means)


def first_value_key(stream: Stream) -> ColumnKey:
    """A line's first number may be its counter, whatever its name."""
    return ColumnKey(Role.VALUE, next(iter(stream.kind.names)))
