"""Shows how a table of metrics was understood, and lets the user choose its step, run and time columns."""

import os

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QTableWidget,
    QWidget,
)

from tbdesk.app.previews.first_rows import first_rows_table, shown_text
from tbdesk.model.previews import LEFT_OUT, MetricsChoice, MetricsPreview
from tbdesk.model.text import encodable
from tbdesk.ui import widgets

_MAX_SHOWN_COLUMNS = 300
_LABELS = ("&Step", "A &run for each", "Clock &time")
_WITHOUT_A_COLUMN = ("Row number", "None (one run)", "None")
_REMEMBERED = "Your choice is remembered for all tables that have these columns."


class MetricsDialog(QDialog):
    def __init__(self, parent: QWidget, preview: MetricsPreview) -> None:
        super().__init__(parent)
        self.preview = preview
        self.setWindowTitle("Preview of a Table")
        title = widgets.label(f"How {shown_text(encodable(os.path.basename(preview.path)))} is read", "heading")
        title.setWordWrap(True)
        self.table = self._first_rows()
        self.hint = widgets.label(role="muted")
        self.hint.setWordWrap(True)
        buttons = widgets.dialog_buttons(self, "Read")
        self.read = next(button for button in buttons.buttons() if button.property("role") == "primary")
        self.reset = buttons.addButton("Use Detected Columns", QDialogButtonBox.ButtonRole.ResetRole)
        self.reset.clicked.connect(self._use_detected)
        form = QFormLayout()
        form.setSpacing(8)
        self.boxes: list[QComboBox] = []
        for text, entries, chosen in zip(_LABELS, self._entries(), preview.chosen, strict=True):
            box = widgets.chooser(text.replace("&", ""), lambda _: self._validate(), 24)
            widgets.offer(box, entries, 0 if chosen is None else self._columns.index(chosen))
            self.boxes.append(box)
            form.addRow(text, box)
        layout = widgets.column(title, self.table, margins=(16, 16, 16, 16), spacing=12)
        layout.addLayout(form)
        layout.addWidget(self.hint)
        layout.addWidget(buttons)
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        self.resize(min(820, parent.width() - 40), min(540, parent.height() - 40))
        self._validate()
        self.boxes[0].setFocus()

    @property
    def choice(self) -> MetricsChoice:
        return MetricsChoice(*(self._columns[box.currentIndex()] for box in self.boxes))

    @property
    def _columns(self) -> tuple[str | None, ...]:
        """What each entry of a chooser stands for."""
        return (None, "", *self.preview.names)

    def _entries(self) -> list[list[str]]:
        preview = self.preview
        names = list(map(shown_text, preview.names))
        detected = preview.detected._replace(run=", ".join(preview.detected_runs))
        return [
            [f"Detected: {shown_text(column) if column else without.lower()}", without, *names]
            for column, without in zip(detected, _WITHOUT_A_COLUMN, strict=True)
        ]

    def _first_rows(self) -> QTableWidget:
        """The first row of the table says what became of each column."""
        preview = self.preview
        all_columns = [*zip(preview.names, preview.uses, strict=True), *preview.later_columns]
        # The columns that are used go first, as long texts would otherwise push them out of view.
        order = sorted(range(len(all_columns)), key=lambda index: all_columns[index][1].startswith(LEFT_OUT))
        order = order[:_MAX_SHOWN_COLUMNS]
        names, uses = ([all_columns[index][part] for index in order] for part in (0, 1))
        rows = [[cells[index] if index < len(cells) else "" for index in order] for cells in preview.rows]
        name = "What became of each column, and the first rows"
        return first_rows_table(name, names, [uses, *rows], is_first_bold=True)

    def _use_detected(self) -> None:
        for box in self.boxes:
            box.setCurrentIndex(0)
        self._validate()

    def _validate(self) -> None:
        columns = [column for column in self.choice if column]
        is_valid = len(set(columns)) == len(columns)
        self.read.setEnabled(is_valid)
        self.reset.setEnabled(self.choice != MetricsChoice())
        hint = _REMEMBERED if is_valid else "One column cannot have two of these roles."
        if len(self.preview.names) > _MAX_SHOWN_COLUMNS:
            hint += f" The first {_MAX_SHOWN_COLUMNS} of {len(self.preview.names):,} columns are shown."
        self.hint.setText(hint)
