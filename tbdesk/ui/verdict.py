"""The box at the top of a panel that says what the data comes to."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from tbdesk.model.text import printable
from tbdesk.ui import widgets

_LONGEST = 600


class VerdictBox(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.evidence, self.caveat = (
            widgets.label(role="heading"),
            widgets.label(),
            widgets.label(role="caveat"),
        )
        for text in (self.headline, self.evidence, self.caveat):
            text.setWordWrap(True)
            text.setMinimumWidth(1)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setProperty("role", "verdict")
        self.setLayout(widgets.column(self.headline, self.evidence, self.caveat, margins=(12, 8, 12, 9), spacing=2))

    def say(self, headline: str, evidence: str, caveat: str = "") -> None:
        for label, text in ((self.headline, headline), (self.evidence, evidence), (self.caveat, caveat)):
            label.setText(
                printable(text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}")
            )
            label.setVisible(bool(text))
