"""The box at the top of a panel that states the conclusion from its data."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable
from tbdesk.ui import widgets

_MAX_LENGTH = 600


def naming_log(headline: str, log: str, snapshot: Snapshot) -> str:
    """Puts the log's name before the headline if other logs are open, whose verdicts may differ."""
    has_other_logs = sum(len(source.datasets) for source in snapshot.sources) > 1
    return f"{log}: {headline}" if log and headline and has_other_logs else headline


class VerdictBox(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.headline = widgets.label(role="heading")
        self.evidence = widgets.label()
        self.caveat = widgets.label(role="caveat")
        for label in (self.headline, self.evidence, self.caveat):
            label.setWordWrap(True)
            label.setMinimumWidth(1)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setProperty("role", "verdict")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A screen reader speaks only what gets the focus.
        self.setAccessibleName("Verdict")
        self.setLayout(widgets.column(self.headline, self.evidence, self.caveat, margins=(12, 8, 12, 9), spacing=2))

    def say(self, headline: str, evidence: str, caveat: str = "") -> None:
        for label, text in ((self.headline, headline), (self.evidence, evidence), (self.caveat, caveat)):
            label.setText(
                printable(
                    text if len(text) <= _MAX_LENGTH else f"{text[: _MAX_LENGTH // 2]}…{text[-_MAX_LENGTH // 2 :]}"
                )
            )
            label.setVisible(bool(text))
        self.setAccessibleDescription("\n".join(label.text() for label in (self.headline, self.evidence, self.caveat)))
