"""Parses one cell as a number or a time, in any common notation. This module avoids NumPy."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from tbdesk.model.clock import Clock

MISSING = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "unknown"))
MIN_UNIX_TIME = 3e8
"""In seconds since 1970. A smaller number is a duration."""
SERIAL_DAYS = (36526, 60000)
"""The numbers that a spreadsheet uses for the years 2000 to 2064."""
NOT_A_NUMBER = "is not a number"
_MAX_NUMBER = 1e19
_DECIMAL_COMMA = re.compile(
    r"-?(?:[\d. ]*\d,(?:\d{1,2}|\d{4,})|(?:0|\d{4,}|\d+[. ][\d. ]+),\d+|\d{1,3}(?:\.\d{3}){2,})"
)
_DECIMAL_POINT = re.compile(
    r"-?(?:[\d, ]*\d\.(?:\d{1,2}|\d{4,})|(?:0|\d{4,}|\d+[, ][\d, ]+)\.\d+|\d{1,3}(?:,\d{3}){2,})"
)
_GROUPED = {
    mark: re.compile(rf"-?[1-9]\d{{0,2}}(?:[ '{group}]\d{{3}})+(?:[{mark}]\d*)?") for mark, group in (".,", ",.")
}
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_ELAPSED = re.compile(r"(?:(\d{1,6})(?:-| days?,? ))?(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)")
_MOMENT = re.compile(
    r"(?P<day>.{6,40}?)(?:(?:T|,? +)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"^(19[789]\d|20\d\d)([01]\d)([0-3]\d)[T_-]?(\d\d)(\d\d)(\d\d)(?=Z?$)")
_TWO_PARTS = re.compile(r"\d+:\d\d(?:[.,]\d+)?")
_DAY = re.compile(r"(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})", re.IGNORECASE)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EPOCH = date(1970, 1, 1).toordinal()


class BadCell(Exception):
    """Says what is wrong with a cell. The message follows the cell's text in a sentence."""


class ParsedTime(NamedTuple):
    clock: Clock
    day_first: float | None
    month_first: float | None
    """The two differ only for a date such as 01/02/2024. Each is None if its order gives no valid date."""


def tidied(cell: str) -> str:
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFKC", cell).strip()


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """Returns None if the cells do not show what `1,234` or `1.234` would mean."""
    texts = [tidied(cell) for cell in cells if "," in cell or "." in cell]
    commas, points = (
        sum(1 for text in texts if pattern.fullmatch(text)) for pattern in (_DECIMAL_COMMA, _DECIMAL_POINT)
    )
    if commas > points:
        return ","
    # Countries that write a decimal comma separate cells with semicolons.
    is_plain = separator == "," or (separator != ";" and not any("," in text for text in texts))
    return "." if points or is_plain else None


def number(cell: str, mark: str | None) -> float:
    """Returns NaN for a missing value. Raises BadCell."""
    if (text := tidied(cell)).lower() in MISSING:
        return math.nan
    if mark is None and _AMBIGUOUS.fullmatch(text):
        raise BadCell("may have a decimal mark or a thousands mark")
    if _TWO_PARTS.fullmatch(text):
        raise BadCell("may be hours and minutes, or minutes and seconds; a spreadsheet may have cut it")
    if _GROUPED[mark or "."].fullmatch(text):
        text = re.sub("[ '.]" if mark == "," else "[ ',]", "", text)
    elif elapsed := _ELAPSED.fullmatch(text):
        return sum(float(part or 0) * size for part, size in zip(elapsed.groups(), (86400, 3600, 60, 1), strict=True))
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < _MAX_NUMBER or "_" in text:
        raise BadCell(NOT_A_NUMBER)
    return value


def moment(cell: str) -> ParsedTime | None:
    """Returns None if the cell is not a date."""
    match = _MOMENT.fullmatch(_COMPACT.sub(r"\1-\2-\3 \4:\5:\6", tidied(cell)))
    if not match:
        return None
    days = _days(match["day"])
    if days == (None, None):
        return None
    hour, minute = int(match["hour"] or 0), int(match["minute"] or 0)
    second = float((match["second"] or "0").replace(",", "."))
    if hour > (12 if match["half"] else 23) or minute > 59 or second >= 61:
        return None
    if half := match["half"]:
        hour %= 12
        if half.upper() == "PM":
            hour += 12
    clock_seconds = 3600 * hour + 60 * minute - zone_offset(match["zone"] or "Z")
    day_first, month_first = (None if day is None else day * 86400 + clock_seconds + second for day in days)
    return ParsedTime(Clock.UTC if match["zone"] else Clock.LOCAL, day_first, month_first)


def offset_in(cell: str) -> int | None:
    """Returns the seconds by which a date's time zone is ahead of UTC, or None if it states no zone."""
    match = _MOMENT.fullmatch(tidied(cell))
    return zone_offset(match["zone"]) if match and match["zone"] else None


def zone_offset(zone: str) -> int:
    if zone[0] not in "+-":
        return 0
    seconds = 3600 * int(zone[1:3]) + 60 * int(zone[3:].lstrip(":") or 0)
    return -seconds if zone[0] == "-" else seconds


@lru_cache(maxsize=4096)
def _days(text: str) -> tuple[int | None, int | None]:
    """Returns the days since 1970, read with the day first and with the month first."""
    if not (match := _DAY.fullmatch(text)):
        return None, None
    first, second, third = match.groups()
    if first.isdigit() and len(first) == 4:
        day = _day(first, second, third)
        return day, day
    if len(third) not in (2, 4):
        return None, None
    day_first, month_first = _day(third, second, first), _day(third, first, second)
    if not (first + second).isdigit():
        day_first = month_first = month_first if day_first is None else day_first
    return day_first, month_first


def _day(year: str, month: str, day: str) -> int | None:
    century = 0
    if len(year) != 4:
        century = 1900 if year >= "70" else 2000
    try:
        month_number = int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1
        return date(century + int(year), month_number, int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
