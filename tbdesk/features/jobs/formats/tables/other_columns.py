"""Keeps the columns of a table of jobs that have no role, such as the partition or the account."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from tbdesk.features.jobs.model import LogColumn, NumberColumn
from tbdesk.features.jobs.options import JobField
from tbdesk.formats.lines.cells import CellColumn, Cells
from tbdesk.formats.lines.columns import CategoryEncoder
from tbdesk.formats.lines.layout import folded
from tbdesk.formats.lines.parser import Columns, StartOver
from tbdesk.kernel.interface import Field
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.clock import Clock
from tbdesk.model.text import unique_name

_CLOCKS = {Field.DECIMAL: None, Field.LOCAL_TIME: Clock.LOCAL, Field.ZONED_TIME: Clock.UTC}
_CODE = re.compile(r"0\d|\d{16}|\+")  # As a number, such a text would not be shown as it was written.
_MAX_RESTARTS = 3


class OtherColumns:
    """Numbers and times are stored as such, because a text for each of a million distinct values is slow and large."""

    def __init__(self, names: Sequence[str], skipped: Collection[int | None], sample: Sequence[Sequence[str]]) -> None:
        self._names = names
        self._encoders = {index: CategoryEncoder() for index in range(len(names)) if index not in skipped}
        kinds = {index: _kind_of([row[index] for row in sample]) for index in self._encoders}
        self._kinds = {index: kind for index, kind in kinds.items() if kind is not None}
        self._restarts = 0

    def parse(self, cells: Cells) -> Columns:
        """Raises StartOver if a column of numbers or times turns out to have texts too."""
        columns = Columns()
        for index, encoder in self._encoders.items():
            column = cells.column(index)
            values = column.parsed(self._kinds[index]) if index in self._kinds else encoder.codes(column)
            if values is None:
                del self._kinds[index]
                self._restarts += 1
                if self._restarts >= _MAX_RESTARTS:
                    self._kinds.clear()
                raise StartOver
            columns[_stored_name(index)] = values
        return columns

    def build(self, columns: Columns) -> dict[str, LogColumn]:
        """Leaves out the columns that are empty for every job."""
        built: dict[str, LogColumn] = {}
        taken = {field.value for field in JobField}
        for index, encoder in self._encoders.items():
            values = columns[_stored_name(index)]
            cells: NumberColumn | CategoryColumn | None
            if index in self._kinds:
                cells = None if np.isnan(values).all() else NumberColumn(values, _CLOCKS[self._kinds[index]])
            else:
                cells = encoder.labels(values)
            if cells is not None:
                title = self._names[index] or f"Column {index + 1}"
                key = unique_name(folded(title) or title, taken)
                taken.add(key)
                built[key] = LogColumn(title, cells)
        return built


def _stored_name(index: int) -> str:
    return f"column {index}"


def _kind_of(texts: list[str]) -> Field | None:
    """Returns None for a column of texts."""
    column = CellColumn.of(texts)
    for kind in _CLOCKS:
        if (values := column.parsed(kind)) is not None and not np.isnan(values).all():
            return None if kind is Field.DECIMAL and any(map(_CODE.match, texts)) else kind
    return None
