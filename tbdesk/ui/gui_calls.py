"""Lets other threads have a function called on the GUI thread.

A thread must not emit a signal of an object that can be deleted, such as a dialog's child. Emitting releases the GIL,
so the GUI thread may delete the object in the middle of it, and the program crashes.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from PySide6.QtCore import QObject, Qt, Signal, Slot
from shiboken6 import Shiboken


class GuiCalls(QObject):
    """There is only one, and it lives as long as the program."""

    _requested = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self._requested.connect(self._call_here, Qt.ConnectionType.QueuedConnection)

    def request(self, owner: QObject, function: Callable[[], object]) -> None:
        """Any thread may call this. If `owner` has been deleted by its turn, the function is not called."""
        with suppress(RuntimeError):  # The program is ending.
            self._requested.emit(lambda: Shiboken.isValid(owner), function)

    @Slot(object, object)
    def _call_here(self, owner_exists: Callable[[], bool], function: Callable[[], object]) -> None:
        if owner_exists():
            function()


@cache
def gui_calls() -> GuiCalls:
    """Only the GUI thread may call this."""
    return GuiCalls()
