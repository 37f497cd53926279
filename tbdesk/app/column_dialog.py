"""Asks which column of a table is which, and how its dates are ordered."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QRadioButton,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from tbdesk.charts.numbers import stamp_text
from tbdesk.formats.lines.spelling import moment
from tbdesk.model.answers import ColumnRole, TablePreview
from tbdesk.model.text import encodable, printable
from tbdesk.ui import widgets

_LABELS = {
    ColumnRole.SUBMIT: "&Submitted",
    ColumnRole.START: "S&tarted",
    ColumnRole.END: "&Ended",
    ColumnRole.ID: "&Job id",
    ColumnRole.DURATION: "D&uration (s)",
    ColumnRole.GPUS: "&GPUs",
    ColumnRole.USER: "Use&r",
    ColumnRole.STATE: "St&ate",
    ColumnRole.MODEL: "M&odel",
}
_LONGEST = 60


class ColumnDialog(QDialog):
    def __init__(self, parent: QWidget, form: TablePreview, day_first: bool | None) -> None:
        super().__init__(parent)
        self.form = form
        self.setWindowTitle("Map Columns")
        name = printable(encodable(os.path.basename(form.path)))
        asks_dates = bool(form.doubtful_date) and day_first is None
        heading = f"How are the dates in {name} written?" if asks_dates else f"Which column of {name} is which?"
        self.hint = widgets.label(role="muted")
        self.hint.setWordWrap(True)
        self.boxes: dict[ColumnRole, QComboBox] = {}
        roles = QGridLayout()
        roles.setSpacing(8)
        for index, (role, text) in enumerate(_LABELS.items() if form.is_of_jobs else ()):
            box = self.boxes[role] = widgets.chooser(text.replace("&", ""), lambda _: self._review(), 12)
            chosen = form.names.index(form.roles[role]) + 1 if role in form.roles else 0
            widgets.offer(box, ["(none)", *(own[:_LONGEST] for own in form.names)], chosen)
            label = widgets.label(text)
            label.setBuddy(box)
            roles.addWidget(label, index // 3, index % 3 * 2, Qt.AlignmentFlag.AlignRight)
            roles.addWidget(box, index // 3, index % 3 * 2 + 1)
            roles.setColumnStretch(index % 3 * 2 + 1, 1)
        self.orders = self._date_choices(day_first) if form.doubtful_date else {}
        buttons = QDialogButtonBox()
        self.read = buttons.addButton("Read", QDialogButtonBox.ButtonRole.AcceptRole)
        self.read.setProperty("role", "primary")
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        if form.roles != form.recognised:
            buttons.addButton("Go by the Names", QDialogButtonBox.ButtonRole.ResetRole).clicked.connect(self._reset)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        title = widgets.label(heading, "heading")
        title.setWordWrap(True)
        layout = widgets.column(title, self._preview(), *self.orders.values(), margins=(16, 16, 16, 16), spacing=12)
        layout.addLayout(roles)
        for widget in (self.hint, buttons):
            layout.addWidget(widget)
        self.setLayout(layout)
        self.resize(min(820, parent.width() - 40), self.sizeHint().height())
        self._review()
        next(iter([*self.orders.values(), *self.boxes.values()])).setFocus()

    @property
    def roles(self) -> dict[ColumnRole, str]:
        return {role: ("", *self.form.names)[box.currentIndex()] for role, box in self.boxes.items()}

    @property
    def day_first(self) -> bool | None:
        return next((order for order, button in self.orders.items() if button.isChecked()), None)

    def _preview(self) -> QTableWidget:
        table = QTableWidget(len(self.form.rows), len(self.form.names))
        widgets.style_list(table, "The first rows")
        table.setProperty("card", True)
        table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        table.setHorizontalHeaderLabels([printable(name[:_LONGEST]) for name in self.form.names])
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for row, cells in enumerate(self.form.rows):
            for column, cell in enumerate(cells):
                table.setItem(row, column, QTableWidgetItem(printable(cell[:_LONGEST])))
        table.resizeColumnsToContents()
        for column, name in enumerate(self.form.names):
            needed = table.fontMetrics().horizontalAdvance(printable(name[:_LONGEST])) + 28
            table.setColumnWidth(column, max(needed, table.columnWidth(column)))
        table.setMinimumHeight(150)
        return table

    def _date_choices(self, day_first: bool | None) -> dict[bool, QRadioButton]:
        choices, date = {}, self.form.doubtful_date
        found = moment(date)
        for order, name in ((True, "&Day first"), (False, "&Month first")):
            seconds = None if found is None else found.day_first if order else found.month_first
            reading = stamp_text(seconds, found.clock) if found and seconds is not None else "no date"
            button = choices[order] = QRadioButton(f"{name}: {widgets.caption(date)} is {reading}")
            button.setChecked(order is day_first)
            button.toggled.connect(self._review)
        return choices

    def _reset(self) -> None:
        for role, box in self.boxes.items():
            box.setCurrentIndex(self.form.names.index(name) + 1 if (name := self.form.recognised.get(role)) else 0)
        self._review()

    def _review(self) -> None:
        roles, hint = self.roles, "The choice is remembered."
        lacks_submit = bool(roles) and not roles[ColumnRole.SUBMIT]
        if lacks_submit:
            hint = "Choose the column that says when each job was submitted. If there is none, its start will do."
        elif self.orders and self.day_first is None:
            hint = "No date in this file tells whether the day or the month comes first. Choose one above."
        elif roles and not roles[ColumnRole.START]:
            hint = "With no start, each job is taken to start when it is submitted: an ideal schedule. " + hint
        self.hint.setText(hint)
        self.read.setEnabled(not lacks_submit and (not self.orders or self.day_first is not None))
