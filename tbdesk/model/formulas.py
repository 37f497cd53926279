"""A formula, as the user typed it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Formula:
    name: str
    expression: str

    def __str__(self) -> str:
        return f"{self.name} = {self.expression}"
