"""Shows how the lines of a printed log were understood, and lets the user give a pattern for them."""

from PySide6.QtWidgets import QDialog, QWidget

from tbdesk.model.previews import PrintedPreview


class LinePatternDialog(QDialog):
    def __init__(self, parent: QWidget, preview: PrintedPreview) -> None:
        super().__init__(parent)
        self.choice = preview.pattern
