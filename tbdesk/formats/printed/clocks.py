"""Turns the printed parts of times into seconds since 1970. A time without a zone is taken as UTC."""

from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from tbdesk.formats.printed.forms import ClockForm
from tbdesk.formats.printed.scanning import Floats

DAY = 86400
NO_DATE = "the times have no date, so the day on which the file was last changed was taken as the first day"
NO_YEAR = "the dates have no year, so it was taken from the time at which the file was last changed"
MONTH_FIRST = "dates such as 03/04/2025 were read with the month first where that is possible"


def times_from(clock: ClockForm, read: Callable[[int, bool], Floats], modified: float) -> tuple[Floats, str]:
    """`read` gives the numbers at a place, and is told if they are seconds. Also returns what was assumed."""
    hours, minutes = (read(place, False) for place in clock.time[:2])
    if clock.half:
        hours = hours % 12 + (12 if clock.half == "PM" else 0)
    seconds = 3600 * hours + 60 * minutes + read(clock.time[2], True)
    if clock.zone:
        seconds -= clock.zone_sign * (3600 * read(clock.zone[0], False) + 60 * read(clock.zone[1], False))
    seconds[~(np.abs(seconds) < 2 * DAY)] = np.nan
    date = [read(place, False) for place in clock.date]
    if clock.fixed_day:
        date = [np.full(len(seconds), float(clock.fixed_day))]
    if clock.named_month:
        date.insert(0, np.full(len(seconds), float(clock.named_month)))
    if len(date) < 2:
        return seconds + modified // DAY * DAY, NO_DATE
    if len(date) == 2:
        year = np.full(len(seconds), float(datetime.fromtimestamp(modified, UTC).year))
        times = _midnights(year, date[0], date[1]) + seconds
        return np.where(times > modified + DAY, _midnights(year - 1, date[0], date[1]) + seconds, times), NO_YEAR
    first, second, third = date
    if third[0] > 31:
        times = _midnights(third, np.where(first > 12, second, first), np.where(first > 12, first, second))
        return times + seconds, "" if clock.named_month else MONTH_FIRST
    return _midnights(np.where(first < 100, first + 2000, first), second, third) + seconds, ""


def _midnights(year: Floats, month: Floats, day: Floats) -> Floats:
    is_valid = (year >= 1970) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(is_valid, 12 * (year - 1970) + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    return np.where(is_valid, DAY * (months.astype("datetime64[D]").astype(np.int64) + day - 1), np.nan)
