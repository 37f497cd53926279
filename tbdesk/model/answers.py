"""What only the user can say about a table: which column is which, and how its dates are ordered."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]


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
"""A column's name for each role; an empty one says that there is none."""


class Answers(NamedTuple):
    by_header: Mapping[tuple[str, ...], ColumnRoles] = {}
    day_first_by_path: Mapping[str, bool] = {}
    """By file, since the same export may be saved in another country."""
    roles: Mapping[ColumnRole, str] = {}
    """For every table that has these columns."""
    day_first: bool | None = None

    def is_day_first(self, path: str) -> bool | None:
        return self.day_first_by_path.get(path) if self.day_first is None else self.day_first


class TablePreview(NamedTuple):
    """A table as it is shown to someone who is asked about it."""

    path: str
    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    roles: ColumnRoles
    recognised: ColumnRoles
    """The roles that it would have had with no answer."""
    doubtful_date: str = ""
    is_of_jobs: bool = True
    """If not, its columns have no roles to choose."""


class UnreadFile(NamedTuple):
    """A file that was recognised, but gives nothing as it stands."""

    path: str
    trouble: str
    form: TablePreview | None = None
    """Set if an answer from the user would help."""


class OpenTable(NamedTuple):
    """A table among the open logs whose columns or dates the user can explain."""

    name: str
    preview: TablePreview
    needs_answer: bool
    has_rows: bool


class TableHolder:
    """The base of the datasets that are read from such tables."""

    def tables(self, is_lone_file: bool) -> list[OpenTable]:
        raise NotImplementedError
