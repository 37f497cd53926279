"""The window's `--exclude` and `--join`."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext


class LoadRulesDialog(QDialog):
    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Exclude and Join")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, parts = context, list[QWidget]()
        self.exclude, self.join, self.trouble = QPlainTextEdit(), QPlainTextEdit(), widgets.label()
        for box, name, lines, example in (
            (self.exclude, "Leave out the folders and files that fit these globs", context.load_rules.exclude, "old-*"),
            (self.join, "Join the launches that these regular expressions match", context.load_rules.join, "version_"),
        ):
            box.setPlainText("\n".join(map(printable, lines)))
            box.setPlaceholderText(f"One on each line, such as {example}")
            box.setAccessibleName(name)
            box.setProperty("role", "card")
            box.setTabChangesFocus(True)
            box.setFixedHeight(5 * self.fontMetrics().height())
            parts += [widgets.label(name), box]
        self.trouble.setWordWrap(True)
        buttons = widgets.dialog_buttons(self, "Apply")
        self.setLayout(widgets.column(*parts, self.trouble, buttons, margins=(16, 16, 16, 16), spacing=8))

    def accept(self) -> None:
        exclude, join = (
            tuple(filter(None, map(str.strip, box.toPlainText().splitlines()))) for box in (self.exclude, self.join)
        )
        try:
            self._context.set_load_rules(replace(self._context.load_rules, exclude=exclude, join=join))
        except ValueError as error:
            self.trouble.setText(f"{error}.")
        else:
            super().accept()
