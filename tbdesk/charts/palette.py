"""The colour and dashes of each slot. The first six hues are Okabe and Ito's, chosen for colour-blind readers."""

import math
from functools import cache

from tbdesk.model.colours import SLOTS_PER_DASH, custom_colour, custom_colour_slot, dash_number, is_baseline_slot

_ON_LIGHT = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#5b3fa8", "#4d4d4d")
_ON_DARK = ("#3d8fe0", "#f0b030", "#20c090", "#e08fbc", "#8fd6ff", "#f0702a", "#a58cf0", "#c8c8c8")
_DASHES: tuple[tuple[float, ...], ...] = ((), (7, 4), (2, 3), (9, 3, 2, 3), (14, 5), (5, 3, 2, 3, 2, 3), (4, 7))
_HEAT = ((106, 61, 184), (45, 125, 210), (32, 165, 135), (150, 190, 50), (245, 150, 20))
_HEAT_STEPS = 32

NAMED_COLOURS = {
    **dict(zip(("blue", "orange", "green", "pink", "sky-blue", "red", "purple", "grey"), _ON_LIGHT, strict=True)),
    "black": "#000000",
}
DASHED_GREY = 2 * SLOTS_PER_DASH - 1
"""The slot for a total or a limit. It is dashed because other lines often lie exactly on it."""
DARK_GREY = SLOTS_PER_DASH - 1
HUES = SLOTS_PER_DASH - 1
"""The number of slots before the grey one."""
PALE = -2
"""The slot for waiting time, and for anything that must stay in the background."""
ALARM = -3


def colour(slot: int, dark: bool) -> str:
    if slot == PALE:
        return "#565c68" if dark else "#c6cad1"
    if slot == ALARM:
        return "#ff7070" if dark else "#d1242f"
    if is_baseline_slot(slot):
        return "#ffffff" if dark else "#000000"
    return custom_colour(slot) or (_ON_DARK if dark else _ON_LIGHT)[slot % SLOTS_PER_DASH]


def dashes(slot: int) -> tuple[float, ...]:
    """Returns alternating dash and gap lengths in pixels, or () for a solid line."""
    return () if slot < 0 else _DASHES[dash_number(slot) % len(_DASHES)]


def hue_slot(number: int) -> int:
    """Returns the slot for the nth of many lines. Skips grey and plain dashes, which mean a total or a limit."""
    dash = number // HUES % (len(_DASHES) - 1)
    if dash:
        dash += 1
    return number % HUES + dash * SLOTS_PER_DASH


def heat_slot(fraction: float) -> int:
    """Returns a colour from purple at 0 to orange at 1, or grey for NaN."""
    if math.isnan(fraction):
        return DARK_GREY
    return _heat_slot(round(min(max(fraction, 0), 1) * _HEAT_STEPS))


@cache
def _heat_slot(step: int) -> int:
    position = step / _HEAT_STEPS * (len(_HEAT) - 1)
    below = min(int(position), len(_HEAT) - 2)
    channels = (
        round(low + (high - low) * (position - below)) for low, high in zip(*_HEAT[below : below + 2], strict=True)
    )
    return custom_colour_slot("#" + bytes(channels).hex())
