"""The dialogs that add, edit and remove reference lines and notes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from PySide6.QtWidgets import QComboBox, QDialog, QFrame, QLineEdit, QScrollArea, QWidget

from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.numbers import parse_position, position_text
from tbdesk.charts.scale import Frame
from tbdesk.model.annotations import MAX_ANNOTATIONS, MAX_STEP, ReferenceLine, StepNote
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.charts.label_fields import MathHint, text_box
from tbdesk.workspace.charts import ChartView

_DIRECTIONS: dict[Literal["x", "y"], str] = {"y": "Horizontal, at y =", "x": "Vertical, at x ="}


class AnnotationRow(NamedTuple):
    widget: QWidget
    kind: QComboBox
    position: QLineEdit
    text: QLineEdit
    remove: QWidget


class _AnnotationsDialog(QDialog):
    """A list of rows, each with a position and a text. A row in which nothing was typed is left out."""

    def __init__(self, parent: QWidget, title: str, noun: str, kinds: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.rows: list[AnnotationRow] = []
        self._noun, self._kinds = noun, kinds
        self._list = widgets.column(None, spacing=6)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setWidget(widgets.holder(self._list))
        self._scroll.setAccessibleName(title)
        self.hint = MathHint()
        self.add_button = widgets.button(f"&Add a {noun}", lambda: self.add_row().position.setFocus())
        self.add_button.setAutoDefault(False)
        buttons = widgets.row(self.add_button, None, widgets.dialog_buttons(self, "Apply"))
        self.setLayout(widgets.column(self._scroll, self.hint, buttons, margins=(16, 16, 16, 16), spacing=10))
        self.resize(620, 300)

    def add_row(self, position: str = "", text: str = "", kind: int = 0) -> AnnotationRow:
        chooser = widgets.chooser("Direction", lambda _: None)
        chooser.addItems(list(self._kinds))
        chooser.setCurrentIndex(kind)
        remove = widgets.button("Remove", lambda: self.remove_row(row), "link")
        remove.setAutoDefault(False)
        row = AnnotationRow(QWidget(), chooser, text_box("Position", position), text_box("Text", text, "Text"), remove)
        row.position.setMaximumWidth(max(110, row.position.fontMetrics().horizontalAdvance(position) + 30))
        self.hint.watch(row.text)
        controls: list[QWidget] = [row.position, row.text, remove]
        if len(self._kinds) > 1:
            controls.insert(0, chooser)
            row.widget.setLayout(widgets.row(*controls))
        else:
            row.widget.setLayout(widgets.row(widgets.label(self._kinds[0]), *controls))
        self._list.insertWidget(len(self.rows), row.widget)
        row.widget.show()
        # Qt would put the new row last in the order of the Tab key, after the dialog's buttons.
        before = self.rows[-1].remove if self.rows else self._scroll
        for first, second in pairwise([before, *controls]):
            self.setTabOrder(first, second)
        self.rows.append(row)
        self.add_button.setEnabled(len(self.rows) < MAX_ANNOTATIONS)
        self._scroll.widget().adjustSize()  # type: ignore[union-attr]
        self._scroll.ensureWidgetVisible(row.widget)
        return row

    def remove_row(self, row: AnnotationRow) -> None:
        self.rows.remove(row)
        self.add_button.setEnabled(True)
        self.add_button.setFocus()
        row.widget.hide()
        row.widget.deleteLater()

    def accept(self) -> None:
        try:
            self._read([row for row in self.rows if row.position.text().strip() or row.text.text().strip()])
        except ValueError as error:
            self.hint.problem.setText(str(error))
            return
        super().accept()

    def _read(self, rows: list[AnnotationRow]) -> None:
        """Raises ValueError with a message for the user."""
        raise NotImplementedError

    def _position(self, row: AnnotationRow, axis: Axis, example: float) -> float:
        typed = row.position.text()
        try:
            value = parse_position(typed, axis.unit)
        except ValueError:
            row.position.setFocus()
            problem = f"“{printable(typed[:20])}” is not a valid position" if typed.strip() else "A position is missing"
            raise ValueError(f"{problem}. Example: {position_text(example, axis.unit)}") from None
        if axis.log and value <= 0:
            row.position.setFocus()
            raise ValueError("A line on a log axis must be above 0.")
        if axis.position_of(value) is None:
            row.position.setFocus()
            raise ValueError(
                f"This position is too far below the chart’s values. Example: {position_text(example, axis.unit)}"
            )
        return value


class ReferencesDialog(_AnnotationsDialog):
    def __init__(self, parent: QWidget, figure: Figure, frame: Frame, view: ChartView) -> None:
        self._axes = {
            "x": (figure.x, (figure.x.value_scale or frame.x).high),
            "y": (figure.y, (figure.y.value_scale or frame.y).high),
        }
        self._names = [name for name in _DIRECTIONS if self._axes[name][0].takes_references]
        super().__init__(parent, "Reference Lines", "Line", [_DIRECTIONS[name] for name in self._names])
        self.view = view
        self._shown_values: dict[tuple[str, str], float] = {}
        """The exact value behind each rounded text."""
        for line in view.references:
            if line.axis in self._names:
                position = position_text(line.value, self._axes[line.axis][0].unit)
                self._shown_values[line.axis, position] = line.value
                self.add_row(position, line.label, self._names.index(line.axis))
        (self.rows[0] if self.rows else self.add_row()).position.setFocus()

    def _read(self, rows: list[AnnotationRow]) -> None:
        lines = []
        for row in rows:
            name = self._names[row.kind.currentIndex()]
            value = self._shown_values.get((name, row.position.text()))
            if value is None:
                value = self._position(row, *self._axes[name])
            lines.append(ReferenceLine(name, value, row.text.text().strip()))
        self.view = replace(self.view, references=tuple(lines))


class NotesDialog(_AnnotationsDialog):
    def __init__(self, parent: QWidget, notes: tuple[StepNote, ...], new_step: int | None = None) -> None:
        """With a `new_step`, the user starts typing a note there."""
        super().__init__(parent, "Notes", "Note", ["At step"])
        self.notes = notes
        for note in notes:
            self.add_row(str(note.step), note.text)
        if new_step is not None and len(notes) < MAX_ANNOTATIONS:
            self.add_row(str(new_step)).text.setFocus()
        else:
            (self.rows[0] if self.rows else self.add_row()).position.setFocus()

    def _read(self, rows: list[AnnotationRow]) -> None:
        notes = []
        for row in rows:
            step = round(self._position(row, Axis("Step", Unit.COUNT), 20_000))
            if abs(step) >= MAX_STEP:
                raise ValueError("That step is too large.")
            if text := row.text.text().strip():
                notes.append(StepNote(step, text))
        self.notes = tuple(sorted(dict.fromkeys(notes), key=lambda note: note.step))
