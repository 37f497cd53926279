"""Choosing one of several values, from a combo box or from a submenu."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from tbdesk.ui import widgets

Value = TypeVar("Value")


class ValueChooser(widgets.Chooser, Generic[Value]):
    """It keeps the value of each entry, so an entry still has its value after the logs have changed."""

    def __init__(self, name: str, choose: Callable[[Value], object], letters: int = 0) -> None:
        super().__init__()
        self._values: list[Value] = []
        widgets.style_chooser(self, name, letters)
        self.activated.connect(lambda index: choose(self._values[index]))

    def offer(self, texts: Mapping[Value, str], current: object) -> None:
        self._values = list(texts)
        widgets.offer(self, list(texts.values()), self._index_of(current))

    def show_value(self, value: Value) -> None:
        self.setCurrentIndex(self._index_of(value))

    def _index_of(self, value: object) -> int:
        return next((index for index, other in enumerate(self._values) if other == value), -1)


def add_choices(
    menu: QMenu, title: str, texts: Mapping[Value, str], current: object, choose: Callable[[Value], object]
) -> None:
    """Adds a submenu in which the current value is marked."""
    submenu = menu.addMenu(title)
    group = QActionGroup(submenu)
    for value, text in texts.items():
        action = submenu.addAction(widgets.caption(text), partial(choose, value))
        action.setCheckable(True)
        action.setChecked(value == current)
        group.addAction(action)
