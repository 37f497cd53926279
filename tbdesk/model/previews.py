"""How a table of metrics or a printed log was understood, so that the user can check it and choose otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

LEFT_OUT = "Left out"
"""How the use of a column begins if it gives nothing."""


class MetricsChoice(NamedTuple):
    """Names of columns. None leaves the choice to tbdesk, and "" means that no column has the role."""

    step: str | None = None
    run: str | None = None
    time: str | None = None

    def over(self, other: "MetricsChoice") -> "MetricsChoice":
        """Takes from `other` what this choice leaves open."""
        return MetricsChoice(*(theirs if mine is None else mine for mine, theirs in zip(self, other, strict=True)))


class MetricsPreview(NamedTuple):
    path: str
    names: tuple[str, ...]
    """The first header, or the keys of the first JSON objects. A choice is remembered under these names."""
    rows: tuple[tuple[str, ...], ...]
    uses: tuple[str, ...]
    """For each column, a few words that say what became of it."""
    used: MetricsChoice
    """The columns that were used. No field is None."""
    detected: MetricsChoice
    """The columns that tbdesk would choose by itself. No field is None."""
    chosen: MetricsChoice = MetricsChoice()
    """What the user has chosen so far."""
    detected_runs: tuple[str, ...] = ()
    """tbdesk may find several columns that tell runs apart. `detected` has only the first."""
    later_columns: tuple[tuple[str, str], ...] = ()
    """The name and the use of each column that appears only further down in the file."""


class PrintedPreview(NamedTuple):
    path: str
    pattern: str
    """The user's regular expression, or "" if the lines were recognised without one."""


FilePreview = MetricsPreview | PrintedPreview


def missing_column(choice: MetricsChoice, headers: Sequence[tuple[str, ...]]) -> str:
    """Returns a message if the choice names a column that none of these tables has, and otherwise ""."""
    present = {name.casefold(): name for header in headers for name in header if name}
    absent = ", ".join(repr(name) for name in choice if name and name.casefold() not in present)
    if not absent:
        return ""
    message = f"no table of metrics has the column {absent}"
    return f"{message}; the columns are {', '.join(list(present.values())[:40])}" if present else message
