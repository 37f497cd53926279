"""What the user adds to a chart. Their texts may hold math."""

import math
from dataclasses import dataclass
from typing import Literal

MAX_ANNOTATIONS = 200
MAX_STEP = 2**63


@dataclass(frozen=True)
class ReferenceLine:
    axis: Literal["x", "y"]
    """A line at a value of y is horizontal."""
    value: float
    label: str = ""

    def __post_init__(self) -> None:
        if not math.isfinite(self.value):
            raise ValueError("a reference line must be at a finite number")


@dataclass(frozen=True)
class StepNote:
    step: int
    text: str


def check_annotation_count(count: int, plural: str) -> None:
    if count > MAX_ANNOTATIONS:
        raise ValueError(f"there may be at most {MAX_ANNOTATIONS} {plural}, not {count:,}")
