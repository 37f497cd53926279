"""The dialogs for a chart's axis limits and labels."""

from dataclasses import replace

from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from tbdesk.charts.figure import Axis, Figure
from tbdesk.charts.numbers import parse_position, position_text
from tbdesk.charts.scale import Frame, Scale, is_resolvable
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.charts.label_fields import LabelField, MathHint
from tbdesk.workspace.charts import ChartView, Limits


class LimitsDialog(QDialog):
    def __init__(self, parent: QWidget, figure: Figure, frame: Frame, view: ChartView) -> None:
        super().__init__(parent)
        self.setWindowTitle("Axis Limits")
        self.form = QFormLayout()
        self.form.setSpacing(8)
        layout = widgets.column(widgets.dialog_buttons(self, "Apply"), margins=(16, 16, 16, 16), spacing=14)
        layout.insertLayout(0, self.form)
        self.setLayout(layout)
        self.view = view
        self._axes = {"x": figure.x, "y": figure.y}
        self.boxes = {
            "x": self._add_row("X", figure.x, frame.x, view.x),
            "y": self._add_row("Y", figure.y, frame.y, view.y),
        }
        self.form.addRow(widgets.label("Leave a box empty to fit the data.", "muted"))
        self.error = widgets.label(role="error")
        self.form.addRow(self.error)
        self.boxes["x"][0].setFocus()

    def _add_row(self, name: str, axis: Axis, scale: Scale, limits: Limits) -> list[QLineEdit]:
        boxes = []
        for end, limit, current in zip(("from", "to"), limits, (scale.low, scale.high), strict=True):
            box = QLineEdit("" if limit is None else position_text(limit, axis.unit))
            box.setPlaceholderText(position_text(current, axis.unit))
            box.setAccessibleName(f"{name} {end}")
            box.setMinimumWidth(box.fontMetrics().horizontalAdvance(box.placeholderText()) + 30)
            boxes.append(box)
        self.form.addRow(f"{name} from", widgets.row(boxes[0], widgets.label("to"), boxes[1]))
        return boxes

    def accept(self) -> None:
        try:
            x, y = (self._read(name) for name in "xy")
        except ValueError as error:
            self.error.setText(str(error))
            return
        self.view = replace(self.view, x=x, y=y, typed=y.is_set)
        super().accept()

    def _read(self, name: str) -> Limits:
        axis = self._axes[name]
        ends: list[float | None] = []
        for box in self.boxes[name]:
            try:
                end = parse_position(box.text(), axis.unit) if box.text().strip() else None
            except ValueError:
                typed, example = printable(box.text()[:20]), box.placeholderText()
                raise ValueError(f"“{typed}” is not a valid limit. Example: {example}") from None
            if axis.log and end is not None and end <= 0:
                raise ValueError("The limits of a log axis must be above 0.")
            ends.append(end)
        low, high = ends
        if low is not None and high is not None and not is_resolvable(low, high):
            raise ValueError(f"The first {name} limit must be below the second.")
        return Limits(low, high)


class LabelsDialog(QDialog):
    def __init__(self, parent: QWidget, figure: Figure, frame: Frame, view: ChartView) -> None:
        super().__init__(parent)
        self.setWindowTitle("Title and Axis Labels")
        self.view = view
        self.title, self.x_label, self.y_label = LabelField("Title"), LabelField("X label"), LabelField("Y label")
        self.hint = MathHint()
        form = QFormLayout()
        form.setSpacing(8)
        for name, field, text in (
            ("&Title", self.title, view.title),
            ("&X label", self.x_label, view.x_label),
            ("&Y label", self.y_label, view.y_label),
        ):
            self.hint.watch(field.text)
            field.show_value(text)
            form.addRow(name, field)
        layout = widgets.column(self.hint, widgets.dialog_buttons(self, "Apply"), margins=(16, 16, 16, 16), spacing=10)
        layout.insertLayout(0, form)
        self.setLayout(layout)
        self.setMinimumWidth(440)
        self.title.setFocus()

    def accept(self) -> None:
        self.view = replace(self.view, title=self.title.value, x_label=self.x_label.value, y_label=self.y_label.value)
        super().accept()
