"""The user's answers about tables: which column has which role, and whether dates put the day first."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from tbdesk.model.previews import MetricsChoice


class ColumnRole(StrEnum):
    ID = "id"
    SUBMIT = "submit"
    START = "start"
    END = "end"
    DURATION = "duration"
    GPUS = "gpus"
    USER = "user"
    STATE = "state"
    MODEL = "model"


ColumnRoles = Mapping[ColumnRole, str]
"""The column name for each role. An empty name means that no column has the role."""


class Answers(NamedTuple):
    by_header: Mapping[tuple[str, ...], ColumnRoles] = {}
    day_first_by_path: Mapping[str, bool] = {}
    """Kept per file, because tables with the same header may come from different countries."""
    roles: Mapping[ColumnRole, str] = {}
    """Roles that apply to every table that has these columns."""
    day_first: bool | None = None
    metrics_by_header: Mapping[tuple[str, ...], MetricsChoice] = {}
    metrics: MetricsChoice = MetricsChoice()
    """Columns of metrics tables, from flags or arguments. Each applies to every table that has that column."""
    patterns_by_path: Mapping[str, str] = {}
    pattern: str = ""
    """A regular expression for every printed log."""

    def pattern_for(self, path: str) -> str:
        return self.pattern or self.patterns_by_path.get(path, "")

    def metrics_choice_for(self, names: tuple[str, ...]) -> MetricsChoice:
        """A name from a flag matches whatever its letter case. The result spells it as the table does."""
        spelt = {"": "", **{name.casefold(): name for name in names}, **{name: name for name in names}}
        given = (None if name is None else spelt.get(name, spelt.get(name.casefold())) for name in self.metrics)
        return MetricsChoice(*given).over(self.metrics_by_header.get(names, MetricsChoice()))

    def is_day_first(self, path: str) -> bool | None:
        return self.day_first_by_path.get(path) if self.day_first is None else self.day_first


class TablePreview(NamedTuple):
    """The start of a table, shown to the user along with a question about it."""

    path: str
    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    roles: ColumnRoles
    recognised: ColumnRoles
    """The roles that tbdesk recognises without any answer from the user."""
    date_to_confirm: str = ""
    """An example of a date that could have the day or the month first."""
    is_job_table: bool = True
    """Only tables of jobs have column roles to choose."""


class UnreadFile(NamedTuple):
    """A file that was recognised, but from which no data could be read."""

    path: str
    message: str
    preview: TablePreview | None = None
    """Set if an answer from the user would help."""


class OpenTable(NamedTuple):
    """A table among the open logs whose columns or dates the user can explain."""

    name: str
    preview: TablePreview
    needs_answer: bool
    has_rows: bool


class TableHolder:
    """The base class of datasets that are read from tables that the user can explain."""

    def tables(self, is_lone_file: bool) -> list[OpenTable]:
        raise NotImplementedError
