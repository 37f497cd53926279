"""Folders, files and URLs dropped on the window."""

from collections.abc import Callable
from urllib.parse import unquote

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from tbdesk.storage.locations import SCHEMES, is_remote

_DRAG_EVENTS = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)


def _locations(data: QMimeData) -> list[str]:
    """A file manager drags URLs, which are percent-encoded; a terminal or an editor drags text."""
    if paths := [_location(url) for url in data.urls() if url.isLocalFile() or url.scheme() in SCHEMES]:
        return paths
    return [
        line for line in map(str.strip, data.text().splitlines()) if is_remote(line) and line.split(":")[0] in SCHEMES
    ]


def _location(url: QUrl) -> str:
    return url.toLocalFile() if url.isLocalFile() else f"{url.scheme()}://{unquote(url.authority())}{url.path()}"


class DropTarget(QObject):
    def __init__(self, parent: QObject, open_paths: Callable[[list[str]], None]) -> None:
        super().__init__(parent)
        self._open_paths = open_paths

    def watch(self, widget: QWidget) -> None:
        """Accepts drops on the widget and on its children. Call this once for each top-level window."""
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or event.type() not in _DRAG_EVENTS:
            return False
        paths = _locations(event.mimeData())
        if not paths:
            return False
        # Always copy, whatever key is held. After a move, the file manager would delete the logs.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self._open_paths(paths)
        return True
