"""The positions and labels of an axis's ticks."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import byte_unit, duration_text, local_time, tick_number
from tbdesk.charts.scale import Scale

_DAY = 86400
_MONDAY_SHIFT = 3 * _DAY  # 1970 began on a Thursday.
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, _DAY)
_LOG_TIMES = (1, 10, 60, 600, 3600, 21600, _DAY, 7 * _DAY, 30 * _DAY, 365 * _DAY)


class Tick(NamedTuple):
    value: float
    label: str


def round_step(min_step: float) -> float:
    """Returns the smallest 1, 2 or 5 times a power of ten that is at least `min_step`."""
    min_step = min(max(min_step, 1e-307), 1e308)
    exponent = math.floor(math.log10(min_step))
    steps = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= min_step * (1 - 1e-9))


def ticks(scale: Scale, unit: Unit, spacing: float, label_size: Callable[[str], float]) -> list[Tick]:
    """Returns ticks at least about `spacing` pixels apart, whose labels never touch. `label_size` measures a label."""
    fitting = abs(scale.end - scale.start) / spacing
    max_count = max(3, int(min(fitting, 6 + fitting / 4)))  # A long axis needs only a few more labels.
    if len(_ticks(scale, unit, max_count)) < 3:  # Values are hard to read off an axis with two labels.
        max_count = max_count * 3 // 2 + 1

    def are_apart(candidates: list[Tick]) -> bool:
        labels = [(scale.pixel(tick.value), label_size(tick.label)) for tick in candidates]
        return all(abs(b - a) >= (a_size + b_size) / 2 for (a, a_size), (b, b_size) in pairwise(labels))

    chosen = next(filter(are_apart, (_ticks(scale, unit, count) for count in range(max_count, 0, -1))), [])
    if len(chosen) > 1:
        return chosen
    # A single label shows no scale, so a short axis gets the first and last of a finer set of ticks.
    for count in (max_count, 2 * max_count):
        finer = _ticks(scale, unit, count)
        if len(finer) > 1 and are_apart([finer[0], finer[-1]]):
            return [finer[0], finer[-1]]
    return chosen or _ticks(scale, unit, 1)[:1]


def row_ticks(scale: Scale, rows: int, names: Callable[[int], str], height: float) -> list[Tick]:
    """Returns a tick for every row if labels of this `height` fit, and otherwise for only some rows."""
    min_step = (scale.high - scale.low) / abs(scale.end - scale.start) * height
    step = 1 if min_step <= 1 else round_step(min_step * 1.8)
    return [Tick(row, names(round(row))) for row in _multiples(scale, step) if 1 <= row <= rows]


def _ticks(scale: Scale, unit: Unit, count: int) -> list[Tick]:
    return _log_ticks(scale, unit, count) or _even_ticks(scale, unit, count)


def _multiples(scale: Scale, step: float, shift: float = 0) -> list[float]:
    first, last = math.ceil((scale.low + shift) / step - 1e-9), math.floor((scale.high + shift) / step + 1e-9)
    values = (index * step - shift for index in range(first, last + 1))
    return [value for value in values if math.isfinite(value)]


def _even_ticks(scale: Scale, unit: Unit, count: int) -> list[Tick]:
    min_step = (scale.high / 2 - scale.low / 2) / count * 2
    largest = max(abs(scale.low), abs(scale.high))
    if unit in (Unit.DURATION, Unit.CLOCK) and largest < 1e11:
        step = _time_step(min_step)
        if unit is Unit.DURATION:
            return [Tick(value, duration_text(value, step)) for value in _multiples(scale, step)]
        if clock := _clock_ticks(scale, step):
            return clock
    if unit is Unit.DATE and scale.low >= 0 and scale.high < 2e11:
        return _date_ticks(scale, min_step)
    if unit is Unit.BYTES:
        name, size = byte_unit(largest)
        step = round_step(min_step / size)
        return [
            Tick(value, f"{tick_number(value / size, step, 1)} {name}" if value else "0")
            for value in _multiples(scale, step * size)
        ]
    step = round_step(max(min_step, 1) if unit is Unit.COUNT else min_step)
    return [Tick(value, tick_number(value, step, largest)) for value in _multiples(scale, step)]


def _time_step(min_step: float) -> float:
    if min_step < 1:
        return round_step(min_step)
    for step in _TIME_STEPS:
        if step >= min_step:
            return step
    return round_step(min_step / _DAY) * _DAY


def _clock_ticks(scale: Scale, step: float) -> list[Tick]:
    start = local_time(scale.low)
    offset = start.utcoffset() if start else None
    chosen = []
    for value in _multiples(scale, step, offset.total_seconds() if offset and step >= 60 else 0):
        # Across a change of daylight saving, midnight is an hour off.
        moment = local_time(value + 3600 if step >= _DAY else value)
        if not moment:
            return []
        if step >= _DAY or (step >= 60 and (moment.hour, moment.minute) == (0, 0)):
            label = moment.strftime("%Y-%m-%d") if step > 20 * _DAY else f"{moment:%b} {moment.day}"
        elif step >= 1:
            label = moment.strftime("%H:%M" if step >= 60 else "%H:%M:%S")
        else:
            label = moment.strftime("%H:%M:%S.%f")[: 9 + math.ceil(-math.log10(step) - 1e-9)]
        chosen.append(Tick(value, label))
    return chosen


def _date_ticks(scale: Scale, min_step: float) -> list[Tick]:
    """Weeks begin on Mondays, and longer steps on the first of a month."""
    if min_step > 14 * _DAY:
        months = next((step for step in (1, 2, 3, 6) if step * 31 * _DAY >= min_step), 0)
        months = months or 12 * int(round_step(max(1, min_step / (365 * _DAY))))
        first, last = (datetime.fromtimestamp(end, UTC).year for end in (scale.low, scale.high))
        numbers = (number for number in range(12 * first, 12 * last + 12) if not number % months)
        starts = (datetime(number // 12, number % 12 + 1, 1, tzinfo=UTC) for number in numbers)
        chosen = (Tick(start.timestamp(), f"{start:%b %Y}" if months < 12 else f"{start:%Y}") for start in starts)
        return [tick for tick in chosen if scale.low <= tick.value <= scale.high]
    step = next(step for step in (*_TIME_STEPS, 2 * _DAY, 7 * _DAY, 14 * _DAY) if step >= min_step)
    result: list[Tick] = []
    for value in _multiples(scale, step, _MONDAY_SHIFT):
        moment = datetime.fromtimestamp(value, UTC)
        day, clock = f"{moment:%b} {moment.day}", moment.strftime("%H:%M" if step >= 60 else "%H:%M:%S")
        if value % _DAY:
            result.append(Tick(value, clock if result else f"{day} {clock}"))
        else:
            result.append(Tick(value, day if result else f"{day}, {moment.year}"))
    return result


def _log_ticks(scale: Scale, unit: Unit, count: int) -> list[Tick]:
    """Returns [] if the scale is linear, or so narrow that evenly spaced ticks are better."""
    if not scale.log:
        return []
    decades = math.log10(scale.high) - math.log10(scale.low)
    if decades < 0.8:
        return []
    if decades * 3 <= count:
        digits = [1, 2, 5]
    elif decades * 2 <= count + 1 or decades < 2:
        digits = [1, 3]
    else:
        digits = [1]
    stride = int(round_step(max(1, decades / count)))
    exponents = range(
        math.floor(math.log10(scale.low) / stride) * stride, math.ceil(math.log10(scale.high)) + 1, stride
    )
    candidates = [float(f"{digit}e{exponent}") for exponent in exponents for digit in digits]
    values = [value for value in candidates if scale.low <= value <= scale.high]
    if unit is Unit.DURATION and scale.high > 100:
        times = [value for value in values if value < 1]
        times += [time for time in _LOG_TIMES if scale.low <= time <= scale.high]
        if len(times) > 1:
            values = times[:: math.ceil(len(times) / count)]
    if unit is Unit.DURATION:
        return [Tick(value, duration_text(value, min(value, 1))) for value in values]
    plain = scale.low >= 1e-3 and scale.high < 1e15
    return [Tick(value, tick_number(value, value, max(value, 1e4) if plain else math.inf)) for value in values]
