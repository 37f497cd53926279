"""Folders and files dropped on the window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

_DRAGGING = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)


class DropTarget(QObject):
    def __init__(self, parent: QObject, open_paths: Callable[[list[str]], None]) -> None:
        super().__init__(parent)
        self._open_paths = open_paths

    def watch(self, widget: QWidget) -> None:
        """Drops on its children count too, so each top-level window needs this once."""
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or event.type() not in _DRAGGING:
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths:
            return False
        # Never a move, whatever key is held: the file manager would delete the logs afterwards.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self._open_paths(paths)
        return True
