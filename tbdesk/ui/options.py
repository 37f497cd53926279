"""A feature's options, as its panels see them."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal


class OptionsHandle(QObject):
    """The value is kept in the workspace, and a change can be undone."""

    changed = Signal()
    """Also emitted when an undo or a workspace sets the value."""

    def __init__(self, value: Any, parent: QObject) -> None:
        super().__init__(parent)
        self._value = value

    def get(self) -> Any:
        return self._value

    def set(self, value: Any) -> None:
        if value != self._value:
            self._value = value
            self.changed.emit()

    def change(self, **fields: Any) -> None:
        self.set(replace(self._value, **fields))
