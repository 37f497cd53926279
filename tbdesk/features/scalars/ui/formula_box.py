"""The box in which a formula is typed. It completes names, and underlines a mistake."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCompleter, QPlainTextEdit, QTextEdit

from tbdesk.expressions.formulas import STEP, WALL_TIME
from tbdesk.expressions.syntax import FUNCTIONS
from tbdesk.expressions.tokens import NUMBER, written
from tbdesk.model.text import natural_key
from tbdesk.ui.keys import is_key

_MAX_OFFERS = 200
_WORD_AT_END = re.compile(r""""[^"]*"|'[^']*'|("[^"]*$|'[^']*$|[^\s()=,*+"'/-][^\s()=,*+"']*$)""")
_CHOOSING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Escape)


class FormulaBox(QPlainTextEdit):
    entered = Signal()

    def __init__(self, text: str, names: Iterable[str]) -> None:
        super().__init__(text)
        self.setAccessibleName("Formula")
        self.setPlaceholderText("ppl = exp(val/loss)")
        self.setProperty("role", "formula")
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 20)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self._words = {written(name): name.casefold() for name in sorted(names, key=natural_key) if name.isprintable()}
        """What is inserted, and the text that it is found by."""
        self._words |= {STEP: STEP, WALL_TIME: WALL_TIME} | {f"{name}(": name for name in FUNCTIONS}
        self._offers = QStringListModel(self)
        self.completer = QCompleter(self._offers, self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.setWidget(self)
        self.completer.activated.connect(self._complete)

    def mark(self, place: tuple[int, int] | None, colour: str) -> None:
        """Underlines the characters from one index to another. A place at the end marks the last character."""
        if place is None:
            self.setExtraSelections([])
            return
        text = self.toPlainText()
        start = max(0, min(place[0], len(text.rstrip()) - 1))
        cursor = self.textCursor()
        cursor.setPosition(_qt_length(text[:start]))
        cursor.setPosition(_qt_length(text[: max(place[1], start + 1)]), QTextCursor.MoveMode.KeepAnchor)
        style = QTextCharFormat()
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        style.setUnderlineColor(QColor(colour))
        style.setForeground(QColor(colour))
        tint = QColor(colour)
        tint.setAlphaF(0.2)
        style.setBackground(tint)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, style
        self.setExtraSelections([selection])

    def focusNextPrevChild(self, next: bool) -> bool:
        """While names are offered, Tab chooses one."""
        popup = self.completer.popup()
        return not (popup and popup.isVisible()) and super().focusNextPrevChild(next)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        if popup and popup.isVisible() and event.key() in _CHOOSING_KEYS:
            event.ignore()  # The completer handles these.
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        elif is_key(event, "Ctrl+Space"):
            self._offer(is_asked_for=True)
        else:
            super().keyPressEvent(event)
            if event.text():
                self._offer(is_asked_for=False)
            elif popup and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End):
                popup.hide()

    def _word_before_cursor(self) -> str | None:
        """Returns None while the cursor is in the formula's own name."""
        cursor = self.textCursor()
        cursor.clearSelection()
        cursor.movePosition(QTextCursor.MoveOperation.Start, QTextCursor.MoveMode.KeepAnchor)
        _, equals, expression = cursor.selectedText().partition("=")
        words = _WORD_AT_END.findall(expression)
        return (words[-1] if words else "") if equals else None

    def _offer(self, is_asked_for: bool) -> None:
        word = self._word_before_cursor()
        offers = []
        if word is not None and (is_asked_for or (word and word not in self._words and not re.fullmatch(NUMBER, word))):
            typed = word.lstrip("\"'").casefold()
            offers = [text for text, name in self._words.items() if typed in name]
            offers.sort(key=lambda text: not self._words[text].startswith(typed))
        self._offers.setStringList(offers[:_MAX_OFFERS])
        if not (popup := self.completer.popup()):
            return
        if not offers:
            popup.hide()
            return
        place = self.cursorRect()
        place.setWidth(min(popup.sizeHintForColumn(0) + 40, 500))
        place.translate(0, 6)
        self.completer.complete(place)
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, text: str) -> None:
        cursor = self.textCursor()
        start = cursor.position() - _qt_length(self._word_before_cursor() or "")
        cursor.setPosition(start, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(text)
        self.setTextCursor(cursor)


def _qt_length(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
