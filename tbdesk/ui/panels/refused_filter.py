"""Tells the user that the regular expression in a filter box was refused."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLineEdit, QStyle

from tbdesk.expressions.filtering import may_be_refused, refusal

REFUSED = "The regular expression was refused, as it takes too long. The filter is matched as plain text."
_CHECK_INTERVAL_MS = 250


def no_match_message(text: str, usual: str) -> str:
    """Returns what a panel says when the filter `text` leaves it empty."""
    return f"{usual} {REFUSED}" if refusal(text) else usual


class RefusalSign(QObject):
    """A warning sign in the box, which owns this object."""

    def __init__(self, box: QLineEdit, filter_again: Callable[[], object]) -> None:
        """`filter_again` is called after a refusal, as the names before it were still matched by the pattern."""
        super().__init__(box)
        self._box = box
        self._filter_again = filter_again
        self._usual_tip = box.toolTip()
        self.sign = box.addAction(QIcon(), QLineEdit.ActionPosition.LeadingPosition)
        self.sign.setText(REFUSED)
        # Any new name can cause a refusal, in any panel or thread, so a timer checks for it.
        self._timer = QTimer(self, interval=_CHECK_INTERVAL_MS)
        self._timer.timeout.connect(self._check)
        box.textChanged.connect(self._watch)
        self._watch()

    def _watch(self) -> None:
        self._show(False)
        if may_be_refused(self._box.text()):
            self._timer.start()
        else:
            self._timer.stop()

    def _check(self) -> None:
        if refusal(self._box.text()):
            self._timer.stop()
            self._show(True)
            self._filter_again()

    def _show(self, is_refused: bool) -> None:
        if is_refused:  # Qt's first standard icon takes 30 ms, so it is not loaded with the panel.
            self.sign.setIcon(self._box.style().standardIcon(QStyle.StandardPixmap.SP_MessageBoxWarning))
        self.sign.setVisible(is_refused)
        self._box.setToolTip(REFUSED if is_refused else self._usual_tip)
        self._box.setAccessibleDescription(REFUSED if is_refused else "")
