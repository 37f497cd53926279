"""The dialog that shows the disk cache's size, sets its limit and clears it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.model.problem import reason
from tbdesk.model.text import encodable
from tbdesk.storage import cache
from tbdesk.ui import widgets

_PURPOSE = (
    "The points of large logs, remote logs and unpacked archives are cached on this computer. "
    "Opening them again reads only what has changed."
)


class CacheDialog(QDialog):
    def __init__(self, workbench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Cache")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workbench = workbench
        self._is_open = True
        purpose = widgets.label(_PURPOSE)
        folder = widgets.label(encodable(cache.folder()), "muted")
        purpose.setWordWrap(True)
        purpose.setMinimumWidth(self.fontMetrics().averageCharWidth() * 60)
        self.used = widgets.label("Measuring…")
        self.clear = widgets.button("Clear", partial(self._measure_after, cache.clear))
        self.clear.setAutoDefault(False)
        self.limit = QDoubleSpinBox(minimum=cache.MIN_LIMIT / 1e9, maximum=100_000, suffix=" GB")
        self.limit.setValue(cache.limit() / 1e9)
        self.limit.setAccessibleName("Limit")
        rows = widgets.row(self.used, None, self.clear), widgets.row(widgets.label("Limit"), None, self.limit)
        buttons = widgets.dialog_buttons(self, "Save")
        self.setLayout(
            widgets.column(purpose, folder, *map(widgets.holder, rows), buttons, margins=(16, 16, 16, 16), spacing=10)
        )
        self._measure_after(lambda: None)

    def done(self, result: int) -> None:
        self._is_open = False
        workbench = self._workbench  # The dialog may be deleted before the task ends.
        if result:
            workbench.tasks.run(
                partial(cache.set_limit, round(self.limit.value() * 1e9)),
                lambda _: None,
                lambda error: workbench.announced.emit(f"The limit could not be saved: {reason(error)}"),
            )
        super().done(result)

    def _measure_after(self, change: Callable[[], None]) -> None:
        def measure() -> str:
            change()
            size = cache.size()
            return f"{size / 1e6:,.1f} MB in use" if size else "Empty"

        self._workbench.tasks.run(measure, self._show_usage, lambda error: self._show_usage(reason(error)))

    def _show_usage(self, text: str) -> None:
        if self._is_open:
            self.used.setText(text)
