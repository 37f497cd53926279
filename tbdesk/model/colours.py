"""A slot is a whole number that stands for a colour and a dash pattern. Low slots take the palette's colours."""

from collections.abc import Iterable

SLOTS_PER_DASH = 8
DASH_NAMES = ("solid", "dashed", "dotted", "dash-dot", "long-dash", "dash-dot-dot")
"""The dash patterns that the user can choose, by their numbers."""
_FIRST_CUSTOM_SLOT = 1 << 40
_SLOTS_PER_CUSTOM_COLOUR = 1 << 12
BASELINE_SLOT = _FIRST_CUSTOM_SLOT + (1 << 24) * _SLOTS_PER_CUSTOM_COLOUR
"""It comes after the slots of all custom colours. Its lines are thick, and have the colour of text."""


def is_baseline_slot(slot: int) -> bool:
    return slot >= BASELINE_SLOT


def custom_colour_slot(colour: str) -> int:
    """Returns the slot for a colour that the user chose, given as `#rrggbb`."""
    return _FIRST_CUSTOM_SLOT + int(colour[1:], 16) * _SLOTS_PER_CUSTOM_COLOUR


def custom_colour(slot: int) -> str | None:
    """Returns the colour that the user chose, or None if the slot takes its colour from the palette."""
    if not _FIRST_CUSTOM_SLOT <= slot < BASELINE_SLOT:
        return None
    return f"#{(slot - _FIRST_CUSTOM_SLOT) // _SLOTS_PER_CUSTOM_COLOUR:06x}"


def dash_number(slot: int) -> int:
    if slot >= _FIRST_CUSTOM_SLOT:
        slot %= _SLOTS_PER_CUSTOM_COLOUR
    return slot // SLOTS_PER_DASH


def with_dash(slot: int, number: int) -> int:
    return slot + (number - dash_number(slot)) * SLOTS_PER_DASH


def train_runs_by_validation(names: Iterable[str]) -> dict[str, str]:
    """Maps the name of each `validation` run to the `train` run beside it. Keras logs one training as such a pair."""
    present = set(names)
    pairs = {}
    for name in present:
        if f"/{name}".endswith("/validation"):
            train_name = name.removesuffix("validation") + "train"
            if train_name in present:
                pairs[name] = train_name
    return pairs


def with_next_dash(slot: int) -> int:
    """Returns the slot with the same colour and the next dash pattern."""
    return slot + SLOTS_PER_DASH
