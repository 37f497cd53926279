"""Collects the view from the objects that hold its parts, applies a view to them, and provides undo and redo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from tbdesk.ui.options import OptionsHandle
from tbdesk.workspace.charts import PanelView
from tbdesk.workspace.options import without_defaults
from tbdesk.workspace.undo import UndoHistory
from tbdesk.workspace.view import View

T = TypeVar("T")
# Changes that follow each other faster than this, as in a drag or while typing, are one undo step.
_STEP_MILLISECONDS = 500


class ViewStore(QObject):
    changed = Signal()
    """Emitted by the object that holds a part when that part changes."""
    settled = Signal()
    """Emitted after a new undo step, an undo or a redo."""
    adjusted = Signal(object, object)
    """Emitted with two views: one that was applied, and how the parts hold it, such as with a list sorted."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._last_applied = View()
        """Supplies the parts that have not been registered yet."""
        self._parts: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {}
        self._panels: dict[str, tuple[Callable[[], PanelView], Callable[[PanelView], object]]] = {}
        self._options: dict[str, OptionsHandle] = {}
        self._history = UndoHistory(self._last_applied)
        self._step_timer = QTimer(self, singleShot=True, interval=_STEP_MILLISECONDS)
        self._step_timer.timeout.connect(self.end_step)
        self.changed.connect(self._step_timer.start)

    def register(self, name: str, read: Callable[[], T], write: Callable[[T], object]) -> None:
        """`name` is a field of View."""
        self._parts[name] = read, write
        write(getattr(self._last_applied, name))

    def register_options(self, key: str, handle: OptionsHandle) -> None:
        self._options[key] = handle
        handle.changed.connect(self.changed)

    def register_panel(self, name: str, read: Callable[[], PanelView], write: Callable[[PanelView], object]) -> None:
        before = self.view
        self._panels[name] = read, write
        if name in self._last_applied.panels:
            write(self._last_applied.panels[name])
        self.adjusted.emit(before, self.view)

    @property
    def view(self) -> View:
        panels = self._last_applied.panels | {name: read() for name, (read, _) in self._panels.items()}
        parts = {name: read() for name, (read, _) in self._parts.items()}
        options = without_defaults({key: handle.get() for key, handle in self._options.items()})
        return replace(
            self._last_applied,
            **parts,
            options=options,
            panels={name: panel for name, panel in panels.items() if panel != PanelView()},
        )

    def start_from(self, view: View) -> None:
        """Applies the view, and clears the undo history."""
        self.apply(view)
        self._history = UndoHistory(self.view)
        self.adjusted.emit(view, self.view)

    def apply(self, view: View) -> None:
        self._last_applied = view
        for name, (read, write) in self._parts.items():
            if name == "runs" or read() != getattr(view, name):
                write(getattr(view, name))
        for key, handle in self._options.items():
            handle.set(view.option(key, type(handle.get())))
        for name, (read, write) in self._panels.items():
            wanted = view.panels.get(name, PanelView())
            if read() != wanted:
                write(wanted)

    def end_step(self) -> None:
        self._step_timer.stop()
        if self._history.record(self.view):
            self.settled.emit()

    def can_go(self, steps: int) -> bool:
        self.end_step()
        return self._history.can_go(steps)

    def go(self, steps: int) -> None:
        """-1 undoes, and 1 redoes."""
        if self.can_go(steps):
            self.apply(replace(self._history.go(steps), step=self.view.step))
            self._history.amend(self.view)
            self.settled.emit()
