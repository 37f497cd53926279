"""Reads the column of a table of metrics that holds the clock time."""

import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tbdesk.formats.lines.columns import Flaws, Floats, TimeReader
from tbdesk.formats.lines.spelling import MIN_UNIX_TIME
from tbdesk.formats.metrics.batches import RowBatch
from tbdesk.model.clock import Clock

_ZONE_STEP = 900  # Time zones change only at a full quarter of an hour.


class ClockColumn:
    def __init__(
        self, name: str, sample: Sequence[str], mark: str | None, day_first: bool | None, origin: float
    ) -> None:
        """`origin` is added to each time, for a file whose times count from its start."""
        self._name, self._origin = name, origin
        self._reader = TimeReader(sample, mark, day_first)
        if origin:
            self._reader.take_as_seconds()
        self._holds_numbers = self._reader.clock is Clock.RELATIVE or (
            self._reader.clock is Clock.UTC and not any(":" in cell or "T" in cell for cell in sample)
        )

    @property
    def ambiguous_date(self) -> str:
        return self._reader.ambiguous_date

    def read(self, batch: RowBatch) -> tuple[Floats, Flaws]:
        """Returns seconds since 1970. Raises StartOver when a date shows in which order the earlier dates are."""
        if not self._holds_numbers:
            times, flaws = self._reader.read(batch.cells(self._name))
            return _in_local_zone(times) if self._reader.clock is Clock.LOCAL else times, flaws
        numbers = batch.numbers(self._name)
        times = numbers.spread(len(batch.lines))
        times[~(abs(times) < 1e19)] = np.nan
        if self._reader.clock is Clock.UTC:
            units = np.select([times < 1e10, times < 1e13, times < 1e16], [1, 1e3, 1e6], 1e9)
            times = np.where(times > MIN_UNIX_TIME, times / units, np.nan)
        return times + self._origin, dict.fromkeys(numbers.bad_rows.tolist(), "is not a time")


def _in_local_zone(times: Floats) -> Floats:
    """A time with no zone is taken to be this machine's, so that it agrees with the times in event files."""
    quarters, indices = np.unique(times // _ZONE_STEP * _ZONE_STEP, return_inverse=True)
    shifts = np.zeros(len(quarters))
    for index, quarter in enumerate(quarters.tolist()):
        with suppress(ValueError, OverflowError, OSError):
            shifts[index] = time.mktime((*time.gmtime(quarter)[:8], -1)) - quarter
    return times + shifts[indices]
