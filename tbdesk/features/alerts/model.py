"""An alert, and how it is put in words."""

import math
from enum import StrEnum
from typing import Any, NamedTuple

from tbdesk.charts.numbers import local_time
from tbdesk.model.text import counted, encodable, printable


class AlertKind(StrEnum):
    NON_FINITE = "non_finite"
    SPIKE = "spike"
    STALLED = "stalled"
    CONDITION = "condition"


KIND_TITLES = {
    AlertKind.NON_FINITE: "NaN or infinity",
    AlertKind.SPIKE: "Spike",
    AlertKind.STALLED: "Stalled",
    AlertKind.CONDITION: "Condition",
}


COLUMN_TITLES = ("Alert", "Run", "Tag", "Step", "Value", "Logged", "Details")


class Alert(NamedTuple):
    kind: AlertKind
    run_key: str
    run: str
    tag: str
    step: int
    value: float
    wall_time: float
    """NaN if the log has no times."""
    detail: str = ""
    """For a condition, its text. Otherwise a sentence, or nothing."""
    launch: str = ""
    """Tells equal alerts of different launches apart."""
    other_tags: int = 0
    """The number of other tags that went wrong in the same episode."""
    is_new: bool = False
    """It was not in the logs when they were opened."""

    @property
    def identity(self) -> tuple[object, ...]:
        condition = self.detail if self.kind is AlertKind.CONDITION else ""
        return self.kind, self.run_key, self.tag, self.step, self.launch, condition

    @property
    def value_text(self) -> str:
        return "NaN" if math.isnan(self.value) else f"{self.value:.5g}"

    @property
    def remark(self) -> str:
        others = f"The same happened to {counted(self.other_tags, 'other tag')}." if self.other_tags else ""
        return " ".join(filter(None, (self.detail, others)))

    @property
    def message(self) -> str:
        """One line of plain text, without the run's name."""
        step, value = f"step {self.step:,}", self.value_text
        beginnings = {
            AlertKind.NON_FINITE: f"{self.tag} became {value} at {step}.",
            AlertKind.SPIKE: f"{self.tag} spiked to {value} at {step}.",
            AlertKind.STALLED: f"Its last point is at {step}, where {self.tag} was {value}.",
            AlertKind.CONDITION: f"At {step}, with a value of {value}, this became true:",
        }
        sentences = [beginnings[self.kind], self.remark]
        if self.kind is AlertKind.STALLED:  # Here the remark says what happened, and the step is only a detail.
            sentences.reverse()
        return printable(encodable(" ".join(sentences).strip()))

    def cells(self, run_label: str) -> tuple[str, ...]:
        """Returns a text for each of COLUMN_TITLES."""
        moment = local_time(self.wall_time)
        return (
            KIND_TITLES[self.kind] + (" (new)" if self.is_new else ""),
            run_label,
            self.tag,
            f"{self.step:,}",
            self.value_text,
            f"{moment:%Y-%m-%d %H:%M}" if moment else "",
            self.remark,
        )

    def as_json(self) -> dict[str, Any]:
        """JSON has no NaN or infinity, so these are text."""
        return {
            "kind": self.kind.value,
            "run": encodable(self.run),
            "tag": self.tag,
            "step": self.step,
            "value": self.value if math.isfinite(self.value) else repr(self.value),
            "wall_time": self.wall_time if math.isfinite(self.wall_time) else None,
            "condition": self.detail if self.kind is AlertKind.CONDITION else None,
            "message": self.message,
            "new": self.is_new,
        }
