"""The Debugger panel's two rows of controls: alerts and navigation, and the table's filter."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from tbdesk.features.debugger.analysis.filtering import TensorScope
from tbdesk.features.debugger.analysis.findings import TensorAlert
from tbdesk.model.text import counted
from tbdesk.ui import widgets
from tbdesk.ui.keys import with_key_names


class TensorFilter(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.alert: TensorAlert | None = None
        self.text = widgets.filter_box("Filter tensors")
        self.text.setToolTip("Words to find in the op, graph, device, dtype, shape or health")
        self.text.textChanged.connect(self.changed)
        self.scopes = widgets.chooser("Tensors to list", lambda _: self.changed.emit())
        self.scopes.addItems([scope.value for scope in TensorScope])
        self.count = widgets.label(role="muted")
        self.alerts: dict[TensorAlert, QPushButton] = {}
        """The panel puts these buttons in its top row."""
        for alert in TensorAlert:
            button = self.alerts[alert] = widgets.button("", partial(self._toggle, alert), "alert")
            button.setCheckable(True)
            button.hide()  # Otherwise the window would widen to fit all four, although no dump needs them all.
        self.setLayout(widgets.row(self.text, self.scopes, self.count))

    @property
    def scope(self) -> TensorScope:
        return list(TensorScope)[self.scopes.currentIndex()]

    def show_alerts(self, counts: dict[TensorAlert, int]) -> None:
        for alert, button in self.alerts.items():
            button.setText(f"{alert.value}  {counts.get(alert, 0):,}")
            name = f"{counted(counts.get(alert, 0), 'tensor has', 'tensors have')} {alert.value}"
            button.setAccessibleName(name)
            button.setToolTip(f"{name}. Click to list them.")
            button.setVisible(alert in counts)
            button.setEnabled(bool(counts.get(alert)) or alert is self.alert)

    def clear(self) -> None:
        self.blockSignals(True)
        self.text.clear()
        self.scopes.setCurrentIndex(0)
        self._toggle(self.alert)
        self.blockSignals(False)
        self.changed.emit()

    def _toggle(self, alert: TensorAlert | None) -> None:
        self.alert = None if alert is self.alert else alert
        for button_alert, button in self.alerts.items():
            button.setChecked(button_alert is self.alert)
        self.changed.emit()


def navigation_buttons(step: Callable[[int], None], go_to_origin: Callable[[], None]) -> list[QPushButton]:
    return [
        widgets.button(
            "Previous NaN or ∞", partial(step, -1), tip="Go to the previous tensor with NaN or ∞ (Shift+F3)"
        ),
        widgets.button("Next NaN or ∞", partial(step, 1), tip="Go to the next tensor with NaN or ∞ (F3)"),
        widgets.button(
            "Go to Origin",
            go_to_origin,
            tip=with_key_names("Follow bad inputs back to the op that first produced NaN or ∞ (Ctrl+G)"),
        ),
    ]
