"""Runs as points in the space of their hyperparameters and results."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Trial(NamedTuple):
    key: str
    line_key: str
    label: str
    is_ticked: bool
    divergence: str = ""
    """If the run ended in NaN or infinity: where the first such value is."""
    has_failed: bool = False
    """The run diverged, or its log says that it failed."""
    facet: str = ""
    """Empty if the runs are not split into facets."""


@dataclass(frozen=True, eq=False)
class Dimension:
    id: str
    title: str
    values: list[Any]
    """One value for each trial. None means that the value is missing."""
    is_flipped: bool = False
    """Reverses the automatic choice between a linear and a logarithmic scale."""


class Sweep(NamedTuple):
    trials: list[Trial]
    offered: list[Dimension]
    axes: list[Dimension]
    """The offered dimensions that are drawn as parallel coordinates."""
    x: Dimension | None
    result: Dimension | None
    not_offered: int = 0
    """The number of hyperparameters that differ between the runs, but are beyond the limit."""
