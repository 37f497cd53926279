"""The files that the trace panels need. The loader keeps one set for the whole feature, so all requests go here."""

from collections.abc import Collection

from PySide6.QtCore import QObject

from tbdesk.ui.context import PanelContext


class RequiredTraces(QObject):
    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self._paths: dict[str, frozenset[str]] = {}

    def require(self, purpose: str, paths: Collection[str]) -> None:
        """Asks for these files, instead of those that were needed for the same purpose before."""
        self._paths[purpose] = frozenset(paths)
        self._context.require(frozenset().union(*self._paths.values()))
