"""Asks for the role of each column of a table, and whether its dates have the day or the month first."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QRadioButton,
    QWidget,
)

from tbdesk.app.previews.first_rows import first_rows_table, shown_text
from tbdesk.charts.numbers import stamp_text
from tbdesk.formats.lines.spelling import moment
from tbdesk.model.answers import ColumnRole, TablePreview
from tbdesk.model.text import encodable, printable
from tbdesk.ui import widgets

_LABELS = {
    ColumnRole.SUBMIT: "&Submitted",
    ColumnRole.START: "S&tarted",
    ColumnRole.END: "&Ended",
    ColumnRole.ID: "&Job ID",
    ColumnRole.DURATION: "D&uration (s)",
    ColumnRole.GPUS: "&GPUs",
    ColumnRole.USER: "Use&r",
    ColumnRole.STATE: "St&ate",
    ColumnRole.MODEL: "M&odel",
}


class ColumnDialog(QDialog):
    def __init__(self, parent: QWidget, preview: TablePreview, day_first: bool | None) -> None:
        super().__init__(parent)
        self.preview = preview
        self.setWindowTitle("How to Read This Table")
        name = printable(encodable(os.path.basename(preview.path)))
        asks_dates = bool(preview.date_to_confirm) and day_first is None
        heading = f"How are the dates in {name} written?" if asks_dates else f"What do the columns of {name} mean?"
        self.hint = widgets.label(role="muted")
        self.hint.setWordWrap(True)
        self.boxes: dict[ColumnRole, QComboBox] = {}
        roles = QGridLayout()
        roles.setSpacing(8)
        labels = _LABELS if preview.is_job_table else {}
        for index, (role, text) in enumerate(labels.items()):
            box = self.boxes[role] = widgets.chooser(text.replace("&", ""), lambda _: self._validate(), 12)
            chosen = preview.names.index(preview.roles[role]) + 1 if role in preview.roles else 0
            widgets.offer(box, ["(none)", *map(shown_text, preview.names)], chosen)
            label = widgets.label(text)
            label.setBuddy(box)
            row, position = divmod(index, 3)
            roles.addWidget(label, row, 2 * position, Qt.AlignmentFlag.AlignRight)
            roles.addWidget(box, row, 2 * position + 1)
            roles.setColumnStretch(2 * position + 1, 1)
        self.orders = self._date_choices(day_first) if preview.date_to_confirm else {}
        buttons = QDialogButtonBox()
        self.read = buttons.addButton("Read", QDialogButtonBox.ButtonRole.AcceptRole)
        self.read.setProperty("role", "primary")
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        if preview.roles != preview.recognised:
            detect = buttons.addButton("Detect from Names", QDialogButtonBox.ButtonRole.ResetRole)
            detect.clicked.connect(self._reset_roles)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        title = widgets.label(heading, "heading")
        title.setWordWrap(True)
        layout = widgets.column(
            title,
            first_rows_table("The first rows", preview.names, preview.rows),
            *self.orders.values(),
            margins=(16, 16, 16, 16),
            spacing=12,
        )
        layout.addLayout(roles)
        for widget in (self.hint, buttons):
            layout.addWidget(widget)
        self.setLayout(layout)
        self.resize(min(820, parent.width() - 40), self.sizeHint().height())
        self._validate()
        controls = [*self.orders.values(), *self.boxes.values()]
        controls[0].setFocus()

    @property
    def roles(self) -> dict[ColumnRole, str]:
        names = ("", *self.preview.names)  # The first choice is "(none)".
        return {role: names[box.currentIndex()] for role, box in self.boxes.items()}

    @property
    def day_first(self) -> bool | None:
        return next((order for order, button in self.orders.items() if button.isChecked()), None)

    def _date_choices(self, day_first: bool | None) -> dict[bool, QRadioButton]:
        date = self.preview.date_to_confirm
        parsed = moment(date)
        choices = {}
        for order, name in ((True, "&Day first"), (False, "&Month first")):
            reading = "not a valid date"
            if parsed:
                seconds = parsed.day_first if order else parsed.month_first
                if seconds is not None:
                    reading = stamp_text(seconds, parsed.clock)
            button = choices[order] = QRadioButton(f"{name}: {widgets.caption(date)} is {reading}")
            button.setChecked(order is day_first)
            button.toggled.connect(self._validate)
        return choices

    def _reset_roles(self) -> None:
        for role, box in self.boxes.items():
            name = self.preview.recognised.get(role)
            box.setCurrentIndex(self.preview.names.index(name) + 1 if name else 0)
        self._validate()

    def _validate(self) -> None:
        roles = self.roles
        hint = "Your choice will be remembered."
        lacks_submit = bool(roles) and not roles[ColumnRole.SUBMIT]
        if lacks_submit:
            hint = "Choose the column with each job's submission time. If there is none, choose its start time."
        elif self.orders and self.day_first is None:
            hint = "The dates in this file could have the day or the month first. Choose the order above."
        elif roles and not roles[ColumnRole.START]:
            hint = "Without a start time, jobs are assumed to start when submitted (an ideal schedule). " + hint
        self.hint.setText(hint)
        self.read.setEnabled(not lacks_submit and (not self.orders or self.day_first is not None))
