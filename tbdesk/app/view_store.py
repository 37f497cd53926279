"""Gathers the view from whoever holds a part of it, and hands it out again. It also undoes."""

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
_PAUSE = 500  # Changes that follow each other faster than this, as in a drag or while typing, are one step.


class ViewStore(QObject):
    changed = Signal()
    """For the holders to emit."""
    settled = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting = View()
        """For the parts whose holders do not exist yet."""
        self._parts: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {}
        self._panels: dict[str, tuple[Callable[[], PanelView], Callable[[PanelView], object]]] = {}
        self._options: dict[str, OptionsHandle] = {}
        self._history = UndoHistory(self._waiting)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self.end_step)
        self.changed.connect(self._pause.start)

    def keep(self, name: str, read: Callable[[], T], write: Callable[[T], object]) -> None:
        """`name` is a field of View."""
        self._parts[name] = read, write
        write(getattr(self._waiting, name))

    def keep_options(self, key: str, handle: OptionsHandle) -> None:
        self._options[key] = handle
        handle.changed.connect(self.changed)

    def keep_panel(self, name: str, read: Callable[[], PanelView], write: Callable[[PanelView], object]) -> None:
        self._panels[name] = read, write
        if name in self._waiting.panels:
            write(self._waiting.panels[name])

    @property
    def view(self) -> View:
        panels = self._waiting.panels | {name: read() for name, (read, _) in self._panels.items()}
        parts = {name: read() for name, (read, _) in self._parts.items()}
        options = without_defaults({key: handle.get() for key, handle in self._options.items()})
        return replace(
            self._waiting,
            **parts,
            options=options,
            panels={name: one for name, one in panels.items() if one != PanelView()},
        )

    def begin(self, view: View) -> None:
        """With nothing to undo."""
        self.show(view)
        self._history = UndoHistory(self.view)

    def show(self, view: View) -> None:
        self._waiting = view
        for name, (read, write) in self._parts.items():
            if name == "runs" or read() != getattr(view, name):
                write(getattr(view, name))
        for key, handle in self._options.items():
            handle.set(view.option(key, type(handle.get())))
        for name, (read, write) in self._panels.items():
            if read() != (wanted := view.panels.get(name, PanelView())):
                write(wanted)

    def end_step(self) -> None:
        self._pause.stop()
        if self._history.record(self.view):
            self.settled.emit()

    def can_go(self, steps: int) -> bool:
        self.end_step()
        return self._history.can_go(steps)

    def go(self, steps: int) -> None:
        """-1 undoes, and 1 redoes."""
        if self.can_go(steps):
            self.show(replace(self._history.go(steps), step=self.view.step))
            self._history.amend(self.view)
            self.settled.emit()
