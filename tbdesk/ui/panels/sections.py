"""How one feature adds charts to a panel of another."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tbdesk.charts.board import Board
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.group import ChartGroup


class SectionSource(QObject):
    changed = Signal(bool)
    """The argument is true if the only change is that the same logs have grown."""

    def attach(self, group: ChartGroup) -> list[QWidget]:
        """Called once, with the panel's charts. Returns controls for the panel's toolbar."""
        return []

    def set_in_view(self, in_view: bool) -> None:
        """Out of view, a source has no charts, so that it holds no data."""
        raise NotImplementedError

    def board(self) -> Board:
        """Returns the sections, and the message to show if the whole panel is empty."""
        raise NotImplementedError

    def data_writer(self, titles: list[str]) -> DataWriter | None:
        """Returns None if this source does not write the data of these charts."""
        raise NotImplementedError
