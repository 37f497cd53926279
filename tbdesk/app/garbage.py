"""Keeps Python's garbage collector from stalling the window. A full collection walks every object of every run."""

import gc
import sys
import time

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

_YOUNG_OBJECTS = 2500
_NEVER = 2**31 - 1
_CHECK_MILLISECONDS = 20_000
_MIN_YOUNG_COLLECTIONS = 3
_SMALL_HEAP_BLOCKS = 150_000  # So many new blocks of memory are walked in about 20 ms.
_SECONDS_BETWEEN_SLOW_COLLECTIONS = 900


class FullCollector(QObject):
    """Python goes on collecting young objects. Old ones are collected if they are few, or else seldom, while the
    user is in another program.

    Runs and charts form no cycles, so they are freed at once either way.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS, 2, _NEVER)
        self._frozen_blocks = sys.getallocatedblocks()
        self._collected_at = time.monotonic()
        self._timer = QTimer(self, interval=_CHECK_MILLISECONDS)
        self._timer.timeout.connect(self._collect_if_harmless)
        self._timer.start()

    def _collect_if_harmless(self) -> None:
        if gc.get_count()[2] < _MIN_YOUNG_COLLECTIONS:
            return
        is_in_use = QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive
        is_overdue = time.monotonic() - self._collected_at > _SECONDS_BETWEEN_SLOW_COLLECTIONS
        if (is_overdue and not is_in_use) or sys.getallocatedblocks() - self._frozen_blocks < _SMALL_HEAP_BLOCKS:
            gc.collect()
            self._collected_at = time.monotonic()
