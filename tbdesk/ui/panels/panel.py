"""What the window expects of a panel."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QWidget

from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.context import PanelContext


class PanelAction(Enum):
    """A menu command that each panel carries out in its own way."""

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
    NEW_FORMULA = auto()


PanelActions = Mapping[PanelAction, Callable[[], object]]


class PaletteEntry(NamedTuple):
    """An entry of the command palette."""

    text: str
    kind: str
    run: Callable[[], object]
    first: Callable[[], object] | None = None
    """Called before `run`, for example to bring the panel forward."""


class Panel(QFrame):
    tab_changed = Signal()

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.context = context
        self.is_in_view = False
        self.needs_tab = True
        """While it is False, the panel is only in the Panels menu and the palette. Use `describe_tab` to change it."""
        self.tab_remark = ""
        self.main_widget: QWidget = self
        """The widget that gets the focus when the panel is brought forward."""
        self.title_widgets: list[QWidget] = []
        """Widgets to show to the right of the dock's title."""

    def minimumSizeHint(self) -> QSize:
        """Limits the width, as a crowded toolbar is better than a window that does not fit on the screen."""
        minimum = super().minimumSizeHint()
        return QSize(min(minimum.width(), self.screen().availableSize().width() * 7 // 10), minimum.height())

    def describe_tab(self, is_needed: bool, remark: str) -> None:
        """For a panel that works in the background, and often has nothing to show. `remark` follows the title."""
        if (is_needed, remark) != (self.needs_tab, self.tab_remark):
            self.needs_tab, self.tab_remark = is_needed, remark
            self.tab_changed.emit()

    def needs_wide_side(self) -> bool:
        """Returns whether this panel needs the side docks to be wider than usual."""
        return False

    def set_in_view(self, in_view: bool) -> None:
        """A panel behind another tab is not in view, though Qt calls it visible."""
        self.is_in_view = in_view

    def keep_view(self, name: str) -> None:
        """Called once the panel is built, to make the user's choices in it part of the workspace."""

    def show_source(self, source: Snapshot) -> None:
        """Switches to a log of this source, if the panel shows one log at a time."""

    def palette_entries(self) -> list[PaletteEntry]:
        """Returns the panel's entries for the command palette."""
        return []

    def panel_actions(self) -> PanelActions:
        """Returns the actions that the panel can carry out at the moment."""
        return {}
