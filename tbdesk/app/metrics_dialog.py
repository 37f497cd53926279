"""Shows how a table of metrics was understood, and lets the user choose its step, run and time columns."""

from PySide6.QtWidgets import QDialog, QWidget

from tbdesk.model.previews import MetricsChoice, MetricsPreview


class MetricsDialog(QDialog):
    def __init__(self, parent: QWidget, preview: MetricsPreview) -> None:
        super().__init__(parent)
        self.choice = MetricsChoice()
