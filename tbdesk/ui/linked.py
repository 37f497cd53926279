"""The step cursor, tag filter and highlight, which all panels share."""

from PySide6.QtCore import QObject, Signal


class LinkedState(QObject):
    step_changed = Signal()
    tags_changed = Signal()
    highlight_changed = Signal()
    line_requested = Signal(str)
    """Asks to see the printed line at the step cursor. It carries the run's key."""
    place_requested = Signal(str, str, object)
    """Asks to see a point in its chart. It carries the run's key, the tag and the step."""
    graph_requested = Signal(str, str)
    """Asks to see a node in the Graphs panel. It carries the key of a HeldGraph, and the node's name if any."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.step: int | None = None
        """The step cursor, or None for the latest step."""
        self.tags = ""
        """The text of the tag filter."""
        self.highlighted: str | None = None
        """The key of the line or bar that is highlighted in every chart."""
        self.pinned: str | None = None
        """The key that is highlighted while the pointer is on nothing else."""

    def set_step(self, step: int | None) -> None:
        if step != self.step:
            self.step = step
            self.step_changed.emit()

    def filter_tags(self, text: str) -> None:
        if text != self.tags:
            self.tags = text
            self.tags_changed.emit()

    def highlight(self, key: str | None) -> None:
        key = key or self.pinned
        if key != self.highlighted:
            self.highlighted = key
            self.highlight_changed.emit()

    def pin(self, key: str | None) -> None:
        self.pinned = key
        self.highlight(None)
