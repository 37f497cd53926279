"""Lists the entries of a panel's button menus for the command palette."""

import re
from collections.abc import Iterator

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from tbdesk.ui.panels.panel import PaletteEntry


def menu_entries(panel: QWidget, kind: str) -> Iterator[PaletteEntry]:
    for button in panel.findChildren(QPushButton):
        if button.isVisibleTo(panel) and button.isEnabled() and (menu := button.menu()):
            yield from _entries(menu, _plain(button.text()), kind)


def _entries(menu: QMenu, path: str, kind: str) -> Iterator[PaletteEntry]:
    menu.aboutToShow.emit()  # Menus are filled on this signal.
    submenus = {submenu.menuAction(): submenu for submenu in menu.findChildren(QMenu)}
    for action in menu.actions():
        if action.isEnabled() and not action.isSeparator():
            text = f"{path} › {_plain(action.text())}"
            if action in submenus:
                yield from _entries(submenus[action], text, kind)
            else:
                yield PaletteEntry(text, kind, action.trigger)


def _plain(text: str) -> str:
    return re.sub("&(.)", r"\1", text.partition("\t")[0])
