"""Typed axis limits, and the options of a saved picture."""

from dataclasses import replace

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from tbdesk.figures import picture
from tbdesk.figures.figure import Axis, Figure
from tbdesk.figures.numbers import parse_position, position_text
from tbdesk.figures.scale import Frame, Scale, is_resolvable
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.workspace.charts import ChartView, Limits


class _Form(QDialog):
    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.form = QFormLayout()
        self.form.setSpacing(8)
        buttons = QDialogButtonBox()
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setProperty("role", "primary")
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = widgets.column(margins=(16, 16, 16, 16), spacing=14)
        layout.addLayout(self.form)
        layout.addWidget(buttons)
        self.setLayout(layout)


class LimitsDialog(_Form):
    def __init__(self, parent: QWidget, figure: Figure, frame: Frame, view: ChartView) -> None:
        super().__init__(parent, "Axis Limits", "Apply")
        self.view = view
        self._axes = {"x": figure.x, "y": figure.y}
        self.boxes = {
            "x": self._add_row("X", figure.x, frame.x, view.x),
            "y": self._add_row("Y", figure.y, frame.y, view.y),
        }
        self.form.addRow(widgets.label("An empty box follows the data.", "muted"))
        self.error = widgets.label(role="error")
        self.form.addRow(self.error)
        self.boxes["x"][0].setFocus()

    def _add_row(self, name: str, axis: Axis, scale: Scale, limits: Limits) -> list[QLineEdit]:
        boxes = []
        for end, limit, present in zip(("from", "to"), limits, (scale.low, scale.high), strict=True):
            box = QLineEdit("" if limit is None else position_text(limit, axis.unit))
            box.setPlaceholderText(position_text(present, axis.unit))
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
        axis, ends = self._axes[name], list[float | None]()
        for box in self.boxes[name]:
            try:
                end = parse_position(box.text(), axis.unit) if box.text().strip() else None
            except ValueError:
                raise ValueError(f"“{printable(box.text()[:20])}” is not like {box.placeholderText()}.") from None
            if axis.log and end is not None and end <= 0:
                raise ValueError("The limits of a log axis must be above 0.")
            ends.append(end)
        low, high = ends
        if low is not None and high is not None and not is_resolvable(low, high):
            raise ValueError(f"The first limit of {name} must be below the second.")
        return Limits(low, high)


class PictureDialog(_Form):
    def __init__(self, parent: QWidget, options: picture.Options, keys: list[str], all_keys: list[str]) -> None:
        super().__init__(parent, "Picture Options", "Save…")
        self._choices = [keys] if keys == all_keys else [keys, all_keys]
        self._scope = QComboBox()
        for choice in self._choices:
            self._scope.addItem(printable(choice[0][:50]) if len(choice) == 1 else f"All {len(choice):,} charts")
        self._automatic = QCheckBox("As large as the charts need")
        self._sides = [self._number(picture.SIDE_RANGE, side, " px") for side in options.size or (2000, 1300)]
        for box, name in zip(self._sides, ("Width", "Height"), strict=True):
            box.setAccessibleName(name)
            self._automatic.toggled.connect(box.setDisabled)
        self._automatic.setChecked(options.size is None)
        self._dpi = self._number(picture.DPI_RANGE, options.dpi or 300, " dpi")
        self._dark = QCheckBox("Dark background")
        self._dark.setChecked(options.dark)
        self.form.addRow("&Charts", self._scope)
        self.form.addRow("&Size", self._automatic)
        self.form.addRow("", widgets.row(self._sides[0], widgets.label("×"), self._sides[1], None))
        self.form.addRow("&Resolution", self._dpi)
        self.form.addRow("", self._dark)
        self._scope.setFocus()

    @staticmethod
    def _number(limits: tuple[int, int], value: int, unit: str) -> QSpinBox:
        return QSpinBox(minimum=limits[0], maximum=limits[1], value=value, suffix=unit)

    @property
    def keys(self) -> list[str]:
        return self._choices[self._scope.currentIndex()]

    @property
    def options(self) -> picture.Options:
        size = None if self._automatic.isChecked() else (self._sides[0].value(), self._sides[1].value())
        return picture.Options(size, self._dpi.value(), self._dark.isChecked())
