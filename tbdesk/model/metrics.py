"""One number that stands for a run's scalar."""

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
        """As a condition names it."""
        has_number = self.statistic in (Statistic.AT, Statistic.MEAN)
        return f"{self.statistic}({self.tag}{f', {self.number}' * has_number})"
