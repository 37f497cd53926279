"""A formula, as the user typed it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tbdesk.model.text import counted


@dataclass(frozen=True)
class Formula:
    name: str
    expression: str

    def __str__(self) -> str:
        if not set(self.name) & set("=\"'"):
            return f"{self.name} = {self.expression}"
        quote = "'" if '"' in self.name else '"'
        return f"{quote}{self.name}{quote} = {self.expression}"


def runs_without(name: str, outcomes: Iterable[Mapping[str, str]]) -> str:
    """Takes each run's `formulas`. Returns words such as "2 runs with no val/loss", or "" if all have this formula."""
    causes = Counter(cause for by_name in outcomes if (cause := by_name.get(name)))
    if len(causes) > 2:
        return f"{counted(causes.total(), 'run')}, such as one with {causes.most_common(1)[0][0]}"
    return " and ".join(f"{counted(count, 'run')} with {cause}" for cause, count in causes.most_common())
