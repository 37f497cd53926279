"""A table model that calls a function for the text of each cell."""

from collections.abc import Callable
from typing import Any

from tbdesk.model.text import printable
from tbdesk.ui.models.arrays import ArrayModel, Headers
from tbdesk.ui.models.rows import Role
from tbdesk.ui.widgets import tooltip


class TextsModel(ArrayModel):
    _text: Callable[[int, int], str]

    def show(self, size: int, headers: Headers, text: Callable[[int, int], str]) -> None:
        self.reshape(min(size, self.size), self.headers)
        self._text = text
        self.reshape(size, headers)
        if size:
            self.dataChanged.emit(self.index(0, 0), self.index(size - 1, len(headers) - 1))

    def cell(self, row: int, column: int, role: int) -> Any:
        if role == Role.ToolTipRole:
            text = self._text(row, column)
            return tooltip(text) if len(text) > 20 else None
        return printable(self._text(row, column)[:400]) if role == Role.DisplayRole else None
