"""Shows how the lines of a printed log were understood, and lets the user give a pattern for them."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from tbdesk.formats.printed.preview import PREVIEW_SIZE, LinesPreview, LogSample, preview_of, sample_of
from tbdesk.model.patterns import PatternError
from tbdesk.model.previews import PrintedPreview
from tbdesk.model.problem import reason
from tbdesk.model.text import capitalised, counted, encodable, printable
from tbdesk.ui import widgets
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel

_HEADERS = (("Line", RIGHT), ("Text", LEFT), ("What was read", LEFT))
_EXAMPLE = r"step (?P<step>\d+).*loss (?P<loss>\S+)"
_HELP = (
    "Leave it empty to let tbdesk find the numbers. In a regular expression, each named group becomes a curve, "
    "except that “step” is the step and “time” is the clock time."
)
_TYPING_MILLISECONDS = 150
_MAX_MESSAGE_LENGTH = 500


class _Outcome(NamedTuple):
    pattern: str
    sample: LogSample | None
    preview: LinesPreview | None
    error: str = ""


def _try_pattern(path: str, sample: LogSample | None, pattern: str) -> _Outcome:
    """Runs on a task thread."""
    try:
        sample = sample or sample_of(path)
        return _Outcome(pattern, sample, preview_of(sample, pattern))
    except PatternError as error:
        # The field already shows the pattern.
        message = str(error).replace(f"expression {pattern!r}", "expression").replace(repr(pattern), "This", 1)
        return _Outcome(pattern, sample, None, f"{capitalised(message)}.")
    except OSError as error:
        return _Outcome(pattern, None, None, f"The file cannot be read: {reason(error)}.")


class LinePatternDialog(QDialog):
    def __init__(self, parent: QWidget, preview: PrintedPreview) -> None:
        super().__init__(parent)
        self.choice = preview.pattern
        """The last pattern that was found to be valid."""
        self._path = preview.path
        self._sample: LogSample | None = None
        self.reader = LatestTaskRunner(self)
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._timer.timeout.connect(self._start_preview)
        self.setWindowTitle("Preview of a Printed Log")
        title = widgets.label(f"How {printable(encodable(os.path.basename(preview.path)))} is read", "heading")
        self.model = TextsModel(self)
        self.table = widgets.list_view("Lines of the log")
        self.table.setModel(self.model)
        self.table.horizontalHeader().show()
        self.detail = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.detail.setAccessibleName("The whole line, and what was read from it")
        self.detail.setProperty("role", "card")
        self.detail.setFixedHeight(6 * self.fontMetrics().height())
        self._lines: Sequence[tuple[str, str]] = ()
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._show_line(index.row()))
        self.summary = widgets.label("Reading the file…", "muted")
        self.error = widgets.label(role="error")
        self.error.hide()
        help_text = widgets.label(_HELP, "muted")
        for label in (title, self.summary, self.error, help_text):
            label.setWordWrap(True)
        self.field = QLineEdit(preview.pattern, placeholderText=f"For example: {_EXAMPLE}", clearButtonEnabled=True)
        self.field.setAccessibleName("Pattern")
        self.field.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.field.textChanged.connect(self._wait_for_more_typing)
        field_label = widgets.label("&Pattern")
        field_label.setBuddy(self.field)
        buttons = widgets.dialog_buttons(self, "Read")
        self.read = next(
            button
            for button in buttons.buttons()
            if buttons.buttonRole(button) == QDialogButtonBox.ButtonRole.AcceptRole
        )
        field_row = widgets.row(field_label, self.field)
        items = (title, self.table, self.detail, self.summary, field_row, self.error, help_text, buttons)
        layout = widgets.column(*items, margins=(16, 16, 16, 16), spacing=10)
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        self.resize(min(1100, parent.width() - 40), min(680, parent.height() - 40))
        self.field.setFocus()
        self._start_preview()

    def _wait_for_more_typing(self) -> None:
        self.read.setEnabled(False)
        self.reader.cancel()
        self._timer.start()

    def _start_preview(self) -> None:
        self.reader.run(partial(_try_pattern, self._path, self._sample, self.field.text()), self._show)

    def _show_line(self, row: int) -> None:
        """The table has room only for the start of a long line."""
        if 0 <= row < len(self._lines):
            text, reading = map(printable, self._lines[row])
            self.detail.setPlainText(f"Read: {reading or 'nothing'}\nFrom: {' '.join(text.split())}")
        else:
            self.detail.clear()

    def _show(self, outcome: _Outcome) -> None:
        self._sample = outcome.sample
        self.error.setText(printable(outcome.error[:_MAX_MESSAGE_LENGTH]))
        self.error.setVisible(bool(outcome.error))
        self.read.setEnabled(not outcome.error)
        if outcome.sample is None or outcome.preview is None:
            self.summary.setText("")
            return
        self.choice = outcome.pattern
        lines = outcome.preview.lines

        def cell(row: int, column: int) -> str:
            return (f"{lines[row].number:,}", lines[row].text, lines[row].reading)[column]

        self.model.show(len(lines), _HEADERS, cell)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, self.fontMetrics().horizontalAdvance("000,000") + 20)
        read_rows = [row for row, line in enumerate(lines) if line.reading]
        self._lines = [(line.text, line.reading) for line in lines]
        self._show_line(next(iter(read_rows), 0))
        if read_rows:
            self.table.scrollTo(
                self.model.index(max(0, read_rows[0] - 2), 0), QAbstractItemView.ScrollHint.PositionAtTop
            )
        part = "" if outcome.sample.is_whole else f" in the first {PREVIEW_SIZE >> 10} KiB"
        sentences = [f"{counted(len(outcome.preview.tags), 'curve')} from {counted(len(read_rows), 'line')}{part}."]
        sentences += [f"{capitalised(note)}." for note in outcome.preview.notes]
        self.summary.setText(printable(" ".join(sentences)[: 2 * _MAX_MESSAGE_LENGTH]))
