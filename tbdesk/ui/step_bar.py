"""The slider that moves the step cursor."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QHideEvent, QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QWidget

from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext


class StepBar(QWidget):
    """When the slider is at its right end, the cursor follows the latest step."""

    def __init__(self, context: PanelContext, is_ready: Callable[[], bool]) -> None:
        """Playing waits until the panel `is_ready`, so that it skips no step."""
        super().__init__()
        self._context, self._is_ready = context, is_ready
        self.steps: NDArray[np.int64] = np.empty(0, np.int64)
        self.slider = widgets.Slider("Step")
        self.box = QLineEdit()
        self.box.setAccessibleName("Step")
        self.box.setValidator(QRegularExpressionValidator("-?[0-9,]{0,24}", self))
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("00,000,000") + 24)
        self.box.setAcceptDrops(False)
        self.play = widgets.button(
            "Play Steps", lambda: self._set_playing(not self._timer.isActive()), tip="Show the steps one after another"
        )
        self.play.setFixedWidth(self.fontMetrics().horizontalAdvance("Play Steps") + 28)
        self.latest = widgets.button(
            "Latest", lambda: context.linked.set_step(None), "link", "Go to the latest step, and follow new ones (Esc)"
        )
        self._timer = QTimer(self, interval=125)
        self._timer.timeout.connect(self._advance)
        parts = self.play, self.slider, widgets.label("Step", "muted"), self.box, self.latest
        self.setLayout(widgets.row(*parts, margins=(12, 4, 12, 4)))
        self.slider.valueChanged.connect(self._go_to)
        self.box.returnPressed.connect(self._apply_typed_step)
        context.linked.step_changed.connect(self._show_step)

    @property
    def index(self) -> int:
        """The position of the cursor in `steps`."""
        step = self._context.linked.step
        return len(self.steps) - 1 if step is None else max(0, int(self.steps.searchsorted(step, "right")) - 1)

    def show_steps(self, steps: NDArray[np.int64]) -> None:
        self.steps = steps
        self.setVisible(len(steps) > 1)
        self._show_step()

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)

    def _go_to(self, index: int) -> None:
        self._context.linked.set_step(self.steps.item(index) if index < len(self.steps) - 1 else None)

    def _apply_typed_step(self) -> None:
        digits = self.box.text().replace(",", "")
        self._context.linked.set_step(min(max(int(digits), 1 - 2**63), 2**63 - 1) if digits.strip("-") else None)
        self.box.setModified(False)
        self._show_step()

    def _show_step(self) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(0, len(self.steps) - 1))
            self.slider.setValue(self.index)
        step = self._context.linked.step
        if len(self.steps) and not (self.box.isModified() and self.box.hasFocus()):
            self.box.setText(f"{self.steps.item(-1) if step is None else step:,}")
        self.latest.setEnabled(step is not None)

    def _set_playing(self, is_playing: bool) -> None:
        self.play.setText("Pause" if is_playing else "Play Steps")
        if is_playing:
            self._timer.start()
        else:
            self._timer.stop()
        if is_playing and self.index == len(self.steps) - 1:
            self._go_to(0)

    def _advance(self) -> None:
        if self.index >= len(self.steps) - 1:
            self._set_playing(False)
        elif self._is_ready():
            self._go_to(self.index + 1)
