"""What a chart of scalars draws."""

from dataclasses import dataclass
from enum import StrEnum

MAX_WEIGHT = 0.999


def check_weight(weight: float) -> None:
    if not 0 <= weight <= MAX_WEIGHT:
        raise ValueError(f"the smoothing weight must be from 0 to {MAX_WEIGHT}, not {weight}")


class XAxis(StrEnum):
    STEP = "step"
    SINCE_START = "since-start"
    RELATIVE = "relative"
    WALL = "wall"
    INDEX = "index"
    TAG = "tag"
    """The values of another scalar, whose tag is `x_tag`."""


class Relation(StrEnum):
    """How charts show a run in relation to the baseline."""

    NONE = "none"
    DIFFERENCE = "difference"
    RATIO = "ratio"


@dataclass(frozen=True)
class Margin:
    """Two tags that are drawn as a band around a third."""

    tag: str
    lower: str
    upper: str


@dataclass(frozen=True)
class ChartSpec:
    name: str
    tags: tuple[str, ...]
    right: tuple[str, ...] = ()
    """The tags, out of `tags`, that go on a second y axis."""
    margins: tuple[Margin, ...] = ()
    x: XAxis | None = None
    """None means the panel's x axis."""
    x_tag: str = ""

    @classmethod
    def of(cls, tag: str) -> "ChartSpec":
        return cls(tag, (tag,))

    @property
    def all_tags(self) -> tuple[str, ...]:
        return *self.tags, *(edge for margin in self.margins for edge in (margin.lower, margin.upper))
