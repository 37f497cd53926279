"""Runs as points in the space of their hyperparameters and results."""

from typing import Any, NamedTuple


class Trial(NamedTuple):
    key: str
    line_key: str
    label: str
    is_ticked: bool


class Dimension(NamedTuple):
    id: str
    title: str
    values: list[Any]
    """One for each trial; None is a blank."""
    is_flipped: bool = False
    """Logarithmic where it would have been linear, and the other way round."""


class Sweep(NamedTuple):
    trials: list[Trial]
    offered: list[Dimension]
    axes: list[Dimension]
    """Those of the offered ones that are drawn in parallel."""
    x: Dimension | None
    result: Dimension | None
