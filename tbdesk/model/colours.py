"""Slots: whole numbers that stand for a colour and dashes. The palette gives the first ones their colours."""

from collections.abc import Iterable

SLOTS_PER_DASH = 8
_OWN, _ROOM = 1 << 40, 1 << 12


def slot_of(colour: str) -> int:
    """For a colour of the user's own, as `#rrggbb`."""
    return _OWN + int(colour[1:], 16) * _ROOM


def own_colour(slot: int) -> str | None:
    return f"#{(slot - _OWN) // _ROOM:06x}" if slot >= _OWN else None


def dash_number(slot: int) -> int:
    return (slot % _ROOM if slot >= _OWN else slot) // SLOTS_PER_DASH


def with_dash(slot: int, number: int) -> int:
    return slot + (number - dash_number(slot)) * SLOTS_PER_DASH


def partners(names: Iterable[str]) -> dict[str, str]:
    """Keras logs one run as `train` and `validation`. For each of the second kind, its first."""
    present = set(names)
    seconds = (name for name in present if f"/{name}".endswith("/validation"))
    return {name: first for name in seconds if (first := name.removesuffix("validation") + "train") in present}


def beside(slot: int) -> int:
    """The same colour, with the next dashes."""
    return slot + SLOTS_PER_DASH
