"""Numbers, durations and times as people read them."""

import math
import re
from datetime import UTC, datetime

from tbdesk.charts.figure import Unit
from tbdesk.model.clock import Clock

_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_TIME_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))
_BYTE_UNITS = {"TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1}
_WITH_THOUSANDS_COMMAS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_DURATION_PART = re.compile(r"(\d+(?:\.\d*)?) *(d|h|min|s) *")
_DURATION = re.compile(f"-?(?:{_DURATION_PART.pattern})+")


def _trimmed(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _decimals(step: float) -> int:
    return max(0, -math.floor(math.log10(step) + 1e-9))


def scientific(value: float, decimals: int) -> str:
    mantissa, exponent = f"{value:.{min(decimals, 16)}e}".split("e")
    return f"{_trimmed(mantissa)}e{int(exponent)}"


def tick_number(value: float, step: float, largest: float) -> str:
    """Uses just enough digits to distinguish ticks that are `step` apart, on an axis that reaches `largest`."""
    if value == 0:
        return "0"
    if not 1e-3 <= largest < 1e15:
        exponent = max(-307, math.floor(math.log10(abs(value)) + 1e-9))
        return scientific(value, _decimals(step / 10.0**exponent))
    if largest < 1e4:
        return _trimmed(f"{value:.{_decimals(step)}f}")
    for size, suffix in _SUFFIXES:
        if abs(value) >= size and _decimals(step / size) <= 2:
            return _trimmed(f"{value / size:.{_decimals(step / size)}f}") + suffix
    return _trimmed(f"{value:,.{_decimals(step)}f}")


def short_count(count: int) -> str:
    """Returns text such as `950`, `12k` or `4.6M`."""
    for size, suffix in _SUFFIXES:
        if count >= max(size * 0.9995, 1e4):
            return f"{count / size:.3g}{suffix}"
    return f"{count:,}"


def value_text(value: float, digits: int = 7) -> str:
    """The default is seven significant digits, which is the precision of a float32."""
    if not math.isfinite(value):
        if math.isnan(value):
            return "NaN"
        return "∞" if value > 0 else "−∞"
    if value == int(value) and abs(value) < 1e15:
        return f"{int(value):,}"
    if not 1e-3 <= abs(value) < 1e7:
        return scientific(value, digits - 1)
    if digits >= 7:
        return f"{value:,.7g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    return f"{value:,.{decimals}f}"


def duration_text(seconds: float, step: float = 0.001) -> str:
    """Returns text such as `1 h 20 min`."""
    if not abs(seconds) < 1e11:
        return f"{value_text(seconds)} s"
    parts = []
    rest = round(abs(seconds), _decimals(step))
    for size, name in _TIME_UNITS:
        whole, rest = divmod(rest, size)
        if whole:
            parts.append(f"{whole:,.0f} {name}")
    if rest:
        parts.append(_trimmed(f"{rest:.{_decimals(step)}f}") + " s")
    if not parts:
        return "0"
    return ("-" if seconds < 0 else "") + " ".join(parts)


def brief_duration(seconds: float, largest: float = 0) -> str:
    """Returns three digits and a unit, as in `35.2 min`. The unit also suits `largest`, the column's maximum."""
    units = ((72 * 3600, 86400, "d"), (6000, 3600, "h"), (999.5, 60, "min"), (0, 1, "s"))
    size, name = next((size, name) for threshold, size, name in units if max(abs(seconds), largest) >= threshold)
    amount = seconds / size
    return f"{round(amount, 3) + 0.0:.3g} {name}" if abs(amount) < 999 else f"{value_text(round(amount))} {name}"


def stamp_text(seconds: float, clock: Clock) -> str:
    """Formats a time as the log states it, without converting the time zone."""
    if clock is Clock.RELATIVE or not 0 <= seconds < 2e11:
        return f"{round(seconds, 3):,.15g} s"
    text = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"
    return f"{text} UTC" if clock is Clock.UTC else text


def byte_unit(size: float) -> tuple[str, int]:
    return next(((name, unit) for name, unit in _BYTE_UNITS.items() if abs(size) >= unit), ("B", 1))


def bytes_text(size: float, digits: int = 6) -> str:
    """Returns text such as `2.5 GiB`."""
    name, unit = byte_unit(size)
    return f"{size / unit:.{digits}g} {name}" if size else "0"


def local_time(seconds: float) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds).astimezone()
    except (OverflowError, OSError, ValueError):
        return None


def position_text(x: float, unit: Unit) -> str:
    if unit is Unit.CLOCK and (moment := local_time(x)):
        return moment.strftime("%Y-%m-%d %H:%M:%S.%f")[:-3]
    if unit is Unit.DATE:
        return stamp_text(x, Clock.LOCAL)
    if unit is Unit.BYTES:
        return bytes_text(x)
    return duration_text(x) if unit is Unit.DURATION else value_text(x)


def parse_position(text: str, unit: Unit) -> float:
    """Parses the output of `position_text`, or a tick label. Raises ValueError for invalid text."""
    text = text.strip().replace("−", "-")
    if unit is Unit.CLOCK and "-" in text[1:] and "e" not in text:
        try:
            return datetime.fromisoformat(text).timestamp()
        except OSError:  # Windows has no local time before 1970.
            raise ValueError(f"{text} is out of range") from None
    if unit is Unit.DATE:
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    if _WITH_THOUSANDS_COMMAS.fullmatch(text):
        text = text.replace(",", "")
    if unit is Unit.DURATION and _DURATION.fullmatch(text):
        sizes = {"s": 1} | {name: size for size, name in _TIME_UNITS}
        total = sum(float(number) * sizes[name] for number, name in _DURATION_PART.findall(text))
        return -total if text.startswith("-") else total
    if unit is Unit.BYTES:
        for name, size in _BYTE_UNITS.items():
            if text.endswith(name):
                return parse_position(text.removesuffix(name), Unit.NUMBER) * size
    factor = next((size for size, suffix in _SUFFIXES if text.upper().endswith(suffix.upper())), None)
    value = float(text[:-1]) * factor if factor else float(text)
    if not math.isfinite(value):
        raise ValueError(text)
    return value
