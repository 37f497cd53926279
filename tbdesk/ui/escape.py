"""Lets Esc close a dialog that is not modal. The main window has Esc as a shortcut, and would take the key."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog


class _EscapeFilter(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return False


def close_on_escape(dialog: QDialog) -> None:
    dialog.installEventFilter(_EscapeFilter(dialog))
