"""What the window expects of a panel."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QWidget

from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.context import PanelContext


class PanelAction(Enum):
    """A command of the menus that each panel carries out in its own way."""

    SAVE = auto()
    SAVE_ALL = auto()
    SAVE_WITH_OPTIONS = auto()
    SAVE_DATA = auto()
    COPY = auto()
    FIND = auto()
    FIT = auto()
    MAXIMISE = auto()
    RESTORE = auto()
    NEXT = auto()
    PREVIOUS = auto()
    ORIGIN = auto()
    NEW_CHART = auto()


PanelActions = Mapping[PanelAction, Callable[[], object]]


class PaletteEntry(NamedTuple):
    text: str
    kind: str
    run: Callable[[], object]
    first: Callable[[], object] | None = None


class Panel(QFrame):
    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.context = context
        self.is_in_view = False
        self.main_widget: QWidget = self
        """It gets the focus when the panel is brought forward."""
        self.title_widgets: list[QWidget] = []
        """They go to the right of the dock's title."""

    def minimumSizeHint(self) -> QSize:
        """A crowded toolbar is better than a window that has been pushed off the screen."""
        least = super().minimumSizeHint()
        return QSize(min(least.width(), self.screen().availableSize().width() * 7 // 10), least.height())

    def wants_room(self) -> bool:
        """Whether the side should be wider than usual for it."""
        return False

    def set_in_view(self, in_view: bool) -> None:
        """A panel behind another tab is not in view, though Qt calls it visible."""
        self.is_in_view = in_view

    def keep_view(self, name: str) -> None:
        """Called once it is built, to make what the user chooses in it part of the workspace."""

    def show_source(self, source: Snapshot) -> None:
        """For a panel that shows one log at a time: turn to one of this source's."""

    def findable(self) -> list[PaletteEntry]:
        """For the command palette."""
        return []

    def panel_actions(self) -> PanelActions:
        """Those that it can carry out just now."""
        return {}
