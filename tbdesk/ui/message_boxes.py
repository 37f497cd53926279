"""Messages and questions in a dialog. Their text may come from logs, so it is never taken as markup."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from tbdesk.model.text import encodable

_Answer = QMessageBox.StandardButton


def _box(parent: QWidget, icon: QMessageBox.Icon, title: str, text: str, answers: _Answer) -> QMessageBox:
    box = QMessageBox(icon, title, "", answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(encodable(text))
    return box


def _wait_for_answer(box: QMessageBox, default: _Answer) -> _Answer:
    box.setDefaultButton(default)
    answer = box.exec()
    box.deleteLater()
    return _Answer(answer)


def show_message(parent: QWidget, title: str, text: str, warning: bool = True) -> None:
    box = _box(parent, QMessageBox.Icon.Warning if warning else QMessageBox.Icon.NoIcon, title, text, _Answer.Ok)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def confirm(parent: QWidget, title: str, question: str) -> bool:
    box = _box(parent, QMessageBox.Icon.Question, title, question, _Answer.Yes | _Answer.No)
    return _wait_for_answer(box, _Answer.No) == _Answer.Yes


def ask_to_save(parent: QWidget, question: str) -> _Answer:
    """Returns Save, Discard or Cancel."""
    answers = _Answer.Save | _Answer.Discard | _Answer.Cancel
    box = _box(parent, QMessageBox.Icon.Question, "Unsaved Changes", question, answers)
    box.button(_Answer.Discard).setText("&Discard")
    return _wait_for_answer(box, _Answer.Save)
