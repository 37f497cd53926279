"""Where an axis is labelled, and with what."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import byte_unit, duration_text, local_time, tick_number
from tbdesk.charts.scale import Scale

_DAY = 86400
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, _DAY)


_LOG_TIMES = (1, 10, 60, 600, 3600, 21600, _DAY, 7 * _DAY, 30 * _DAY, 365 * _DAY)


class Tick(NamedTuple):
    value: float
    label: str


def round_step(least: float) -> float:
    """The smallest 1, 2 or 5 times a power of ten that is at least `least`."""
    exponent = math.floor(math.log10(least := min(max(least, 1e-307), 1e308)))
    return next(step for digit in (1, 2, 5, 10) if (step := float(f"{digit}e{exponent}")) >= least * (1 - 1e-9))


def ticks(scale: Scale, unit: Unit, spacing: float, room: Callable[[str], float]) -> list[Tick]:
    """At least about `spacing` pixels apart, and far enough that labels which need `room` never touch."""
    fitting = abs(scale.end - scale.start) / spacing
    most = max(3, int(min(fitting, 6 + fitting / 4)))  # A long axis needs not many more labels than a short one.
    if len(_ticks(scale, unit, most)) < 3:  # Two labels are too few to read values between.
        most = most * 3 // 2 + 1

    def are_apart(some: list[Tick]) -> bool:
        places = [(scale.pixel(tick.value), room(tick.label)) for tick in some]
        return all(abs(b - a) >= (a_room + b_room) / 2 for (a, a_room), (b, b_room) in pairwise(places))

    found = next(filter(are_apart, (_ticks(scale, unit, count) for count in range(most, 0, -1))), [])
    if len(found) > 1:
        return found
    # One label gives no scale, so a short axis gets just the outermost two of finer ticks.
    finer = [some for count in (most, 2 * most) if len(some := _ticks(scale, unit, count)) > 1]
    return next(filter(are_apart, ([some[0], some[-1]] for some in finer)), found or _ticks(scale, unit, 1)[:1])


def row_ticks(scale: Scale, rows: int, names: Callable[[int], str], height: float) -> list[Tick]:
    """Every row if its label, of that `height`, fits; otherwise a few."""
    least = (scale.high - scale.low) / abs(scale.end - scale.start) * height
    step = 1 if least <= 1 else round_step(least * 1.8)
    return [Tick(row, names(round(row))) for row in _multiples(scale, step) if 1 <= row <= rows]


def _ticks(scale: Scale, unit: Unit, count: int) -> list[Tick]:
    return _log_ticks(scale, unit, count) or _even_ticks(scale, unit, count)


def _multiples(scale: Scale, step: float, shift: float = 0) -> list[float]:
    first, last = math.ceil((scale.low + shift) / step - 1e-9), math.floor((scale.high + shift) / step + 1e-9)
    return [value for index in range(first, last + 1) if math.isfinite(value := index * step - shift)]


def _even_ticks(scale: Scale, unit: Unit, count: int) -> list[Tick]:
    least = (scale.high / 2 - scale.low / 2) / count * 2
    largest = max(abs(scale.low), abs(scale.high))
    if unit in (Unit.DURATION, Unit.CLOCK) and largest < 1e11:
        step = round_step(least) if least < 1 else next((s for s in _TIME_STEPS if s >= least), 0)
        step = step or round_step(least / _DAY) * _DAY
        if unit is Unit.DURATION:
            return [Tick(value, duration_text(value, step)) for value in _multiples(scale, step)]
        if clock := _clock_ticks(scale, step):
            return clock
    if unit is Unit.BYTES:
        name, size = byte_unit(largest)
        step = round_step(least / size)
        return [
            Tick(value, f"{tick_number(value / size, step, 1)} {name}" if value else "0")
            for value in _multiples(scale, step * size)
        ]
    step = round_step(max(least, 1) if unit is Unit.COUNT else least)
    return [Tick(value, tick_number(value, step, largest)) for value in _multiples(scale, step)]


def _clock_ticks(scale: Scale, step: float) -> list[Tick]:
    start = local_time(scale.low)
    offset = start.utcoffset() if start else None
    found = []
    for value in _multiples(scale, step, offset.total_seconds() if offset and step >= 60 else 0):
        # Across a change of daylight saving, midnight is an hour off.
        if not (moment := local_time(value + 3600 * (step >= _DAY))):
            return []
        if step >= _DAY or (step >= 60 and (moment.hour, moment.minute) == (0, 0)):
            label = moment.strftime("%Y-%m-%d") if step > 20 * _DAY else f"{moment:%b} {moment.day}"
        elif step >= 1:
            label = moment.strftime("%H:%M" if step >= 60 else "%H:%M:%S")
        else:
            label = moment.strftime("%H:%M:%S.%f")[: 9 + math.ceil(-math.log10(step) - 1e-9)]
        found.append(Tick(value, label))
    return found


def _log_ticks(scale: Scale, unit: Unit, count: int) -> list[Tick]:
    """Nothing if the range is so narrow that even steps serve better."""
    if not scale.log or (decades := math.log10(scale.high) - math.log10(scale.low)) < 0.8:
        return []
    digits = (1, 2, 5) if decades * 3 <= count else (1, 3) if decades * 2 <= count + 1 or decades < 2 else (1,)
    stride = int(round_step(max(1, decades / count)))
    exponents = range(
        math.floor(math.log10(scale.low) / stride) * stride, math.ceil(math.log10(scale.high)) + 1, stride
    )
    values = [
        value for e in exponents for digit in digits if scale.low <= (value := float(f"{digit}e{e}")) <= scale.high
    ]
    if unit is Unit.DURATION and scale.high > 100:
        usual = [value for value in (*(v for v in values if v < 1), *_LOG_TIMES) if scale.low <= value <= scale.high]
        values = usual[:: math.ceil(len(usual) / count) or 1] if len(usual) > 1 else values
    if unit is Unit.DURATION:
        return [Tick(value, duration_text(value, min(value, 1))) for value in values]
    plain = scale.low >= 1e-3 and scale.high < 1e15
    return [Tick(value, tick_number(value, value, max(value, 1e4) if plain else math.inf)) for value in values]
