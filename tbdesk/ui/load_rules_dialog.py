"""The dialog that sets the same rules as `--exclude` and `--join`."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext

_EXCLUDE_LABEL = "Skip the folders and files that match these patterns, in which * is any text"
_JOIN_LABEL = "Join the runs that match these regular expressions, as restarts of one run"


class LoadRulesDialog(QDialog):
    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Exclude and Join")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        self.exclude, self.join = QPlainTextEdit(), QPlainTextEdit()
        self.error_label = widgets.label()
        parts: list[QWidget] = []
        for box, name, lines, example in (
            (self.exclude, _EXCLUDE_LABEL, context.load_rules.exclude, "old-*"),
            (self.join, _JOIN_LABEL, context.load_rules.join, "version_"),
        ):
            box.setPlainText("\n".join(map(printable, lines)))
            box.setPlaceholderText(f"One per line, such as {example}")
            box.setAccessibleName(name)
            box.setProperty("role", "card")
            box.setTabChangesFocus(True)
            box.setFixedHeight(5 * self.fontMetrics().height())
            parts += [widgets.label(name), box]
        self.error_label.setWordWrap(True)
        buttons = widgets.dialog_buttons(self, "Apply")
        self.setLayout(widgets.column(*parts, self.error_label, buttons, margins=(16, 16, 16, 16), spacing=8))

    def accept(self) -> None:
        exclude, join = _patterns_in(self.exclude), _patterns_in(self.join)
        try:
            self._context.set_load_rules(replace(self._context.load_rules, exclude=exclude, join=join))
        except ValueError as error:
            self.error_label.setText(f"{error}.")
        else:
            super().accept()


def _patterns_in(box: QPlainTextEdit) -> tuple[str, ...]:
    return tuple(line.strip() for line in box.toPlainText().splitlines() if line.strip())
