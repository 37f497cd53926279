"""The line that says what is being computed."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from tbdesk.ui import widgets


class ProjectionProgress(QWidget):
    def __init__(self, cancel: Callable[[], None]) -> None:
        super().__init__()
        self.text = widgets.label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress of the projection")
        self.bar.setFixedWidth(180)
        self.cancel = widgets.button("Cancel", cancel, "link", "Stop computing")
        self.setLayout(widgets.row(self.text, self.bar, self.cancel, None, margins=(12, 4, 12, 6)))
        self.hide()

    def show_progress(self, text: str, fraction: float) -> None:
        self.text.setText(f"{text} {fraction:.0%}" if fraction else text)
        self.bar.setMaximum(100 if fraction else 0)
        self.bar.setValue(round(100 * fraction))
