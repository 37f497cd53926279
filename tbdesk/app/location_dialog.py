"""The Open Location dialog, where the user types a path or URL."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QDialog, QLineEdit, QWidget

from tbdesk.model.text import encodable
from tbdesk.storage.locations import absolute, address_of, is_remote
from tbdesk.ui import widgets

_EXAMPLES = (
    "host:path or ssh://user@host/path, with your ssh settings\n"
    "s3://bucket/prefix or gs://bucket/prefix, with your usual credentials\n"
    "A folder, file or archive on this computer"
)


class LocationDialog(QDialog):
    def __init__(self, parent: QWidget, recent: Sequence[str], open_paths: Callable[[list[str]], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open Location")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._open_paths = open_paths
        self.box = QLineEdit(placeholderText="cluster:project/runs")
        self.error_label = widgets.label(role="warning")
        self.box.setAccessibleName("Location")
        self.box.setMinimumWidth(self.fontMetrics().averageCharWidth() * 70)
        completer = QCompleter(list(map(encodable, recent)), self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.box.setCompleter(completer)
        self.box.textEdited.connect(self.error_label.hide)
        self.error_label.setWordWrap(True)
        parts = widgets.label("Where are the logs?"), self.box, widgets.label(_EXAMPLES, "muted"), self.error_label
        self.setLayout(
            widgets.column(*parts, widgets.dialog_buttons(self, "Open"), margins=(16, 16, 16, 16), spacing=10)
        )
        self.error_label.hide()

    def accept(self) -> None:
        text = self.box.text().strip().strip("\"'")
        if not text:
            return
        try:
            path = absolute(text)
            if is_remote(path):
                address_of(path)  # Raises OSError if the address is not valid.
        except OSError as error:
            self.error_label.setText(f"This location cannot be opened: {error}.")
            self.error_label.show()
            self.adjustSize()
        else:
            super().accept()
            self._open_paths([path])
