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
        self.text.setWordWrap(True)
        self.cancel = widgets.button("Cancel", cancel, "link", "Stop computing")
        self.setLayout(widgets.column(self.text, widgets.row(self.bar, self.cancel), margins=(0, 0, 12, 12)))
        self.hide()

    def show_progress(self, text: str, fraction: float) -> None:
        self.text.setText(f"{text} {fraction:.0%}" if fraction else text)
        self.bar.setMaximum(100 if fraction else 0)
        self.bar.setValue(round(100 * fraction))
