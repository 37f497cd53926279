"""The dialogs that ask for a range of dates and for the size of the cluster."""

from collections.abc import Mapping
from datetime import date

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import parse_position, value_text
from tbdesk.features.jobs.options import MAX_CAPACITY, Measure
from tbdesk.ui import widgets


class _FieldsDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, texts: Mapping[str, str], hint: str) -> None:
        """`texts` has the label and the first text of each box."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.boxes = [QLineEdit(text) for text in texts.values()]
        self.error = widgets.label(role="error")
        form = QFormLayout()
        form.setSpacing(8)
        for label, box in zip(texts, self.boxes, strict=True):
            form.addRow(label, box)
        form.addRow(widgets.label(hint, "muted"))
        form.addRow(self.error)
        layout = widgets.column(widgets.dialog_buttons(self, "Apply"), margins=(16, 16, 16, 16), spacing=14)
        layout.insertLayout(0, form)
        self.setLayout(layout)
        self.boxes[0].setFocus()
        self.boxes[0].selectAll()

    def texts(self) -> list[str]:
        return [box.text().strip() for box in self.boxes]


class DateRangeDialog(_FieldsDialog):
    def __init__(self, parent: QWidget, since: date, until: date) -> None:
        texts = {"&First day": since.isoformat(), "&Last day": until.isoformat()}
        super().__init__(parent, "Range of Dates", texts, "Both days are included. Leave a box empty for no limit.")
        self.since: date | None = since
        self.until: date | None = until

    def accept(self) -> None:
        try:
            self.since, self.until = (date.fromisoformat(text) if text else None for text in self.texts())
        except ValueError:
            self.error.setText("Write each date as year, month and day, such as 2024-03-01.")
            return
        if self.since and self.until and self.since > self.until:
            self.error.setText("The first day must not be after the last day.")
            return
        super().accept()


class CapacityDialog(_FieldsDialog):
    def __init__(self, parent: QWidget, capacities: Mapping[Measure, float | None]) -> None:
        texts = {f"&{measure.upper()}s": value_text(count) if count else "" for measure, count in capacities.items()}
        super().__init__(parent, "Capacity", texts, "How many the cluster has. Leave a box empty for no line.")
        self.capacities = dict(capacities)

    def accept(self) -> None:
        try:
            counts = [parse_position(text, Unit.NUMBER) if text else None for text in self.texts()]
        except ValueError:
            counts = [0]
        if not all(count is None or 0 < count <= MAX_CAPACITY for count in counts):
            self.error.setText(f"A capacity must be a number above 0, up to {MAX_CAPACITY:,}.")
            return
        self.capacities = dict(zip(self.capacities, counts, strict=True))
        super().accept()
