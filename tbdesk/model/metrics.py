"""A metric sums up one scalar tag of a run as a single number."""

from dataclasses import dataclass
from enum import StrEnum


class Statistic(StrEnum):
    LAST = "last"
    MIN = "min"
    MAX = "max"
    AT = "at"
    MEAN = "mean"


@dataclass(frozen=True)
class Metric:
    tag: str
    statistic: Statistic = Statistic.LAST
    number: int = 0
    """The step for AT, and how many of the last points for MEAN."""

    def __str__(self) -> str:
        """Returns the metric as it is written in a condition."""
        if self.statistic in (Statistic.AT, Statistic.MEAN):
            return f"{self.statistic}({self.tag}, {self.number})"
        return f"{self.statistic}({self.tag})"
