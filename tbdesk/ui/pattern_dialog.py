"""A dialog for a regular expression that divides the runs, with a preview of the result."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QListWidget, QWidget

from tbdesk.model.patterns import PatternError, SlowPatternError
from tbdesk.model.text import counted, printable
from tbdesk.ui import widgets

_MAX_PREVIEWED_PARTS = 200


class PatternWords(NamedTuple):
    title: str
    hint: str
    parts: str
    """What the preview lists, such as "Groups"."""
    button: str


class PatternPreview(NamedTuple):
    outcome: str
    parts: list[tuple[str, int]]
    """Each part's name, and the number of its runs. Without any, the pattern cannot be used."""


class PatternDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        words: PatternWords,
        text: str,
        preview_of: Callable[[str], PatternPreview],
        use: Callable[[str], None],
    ) -> None:
        """`preview_of` may raise PatternError."""
        super().__init__(parent)
        self.setWindowTitle(words.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._preview_of = preview_of
        self.pattern = QLineEdit()
        self.preview = QListWidget()
        self.outcome = widgets.label()
        self.pattern.setAccessibleName("Pattern")
        self.preview.setAccessibleName(words.parts)
        self.preview.setProperty("role", "card")
        self.outcome.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(words.button, QDialogButtonBox.ButtonRole.AcceptRole)
        self.confirm.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: use(self.pattern.text()))
        parts = widgets.label(words.hint, "muted"), self.pattern, self.outcome, self.preview, buttons
        self.setLayout(widgets.column(*parts, margins=(16, 16, 16, 16), spacing=10))
        self.pattern.textChanged.connect(self._show_preview)
        self.pattern.setText(text or "^([^/]+)/")
        self.pattern.selectAll()

    def _show_preview(self, text: str) -> None:
        try:
            outcome, parts = self._preview_of(text)
        except SlowPatternError:
            outcome, parts = "This regular expression was refused, as it takes too long to match.", []
        except PatternError as error:
            outcome, parts = f"This is not a valid regular expression: {error.__cause__}.", []
        self.outcome.setText(outcome)
        self.preview.clear()
        for name, count in parts[:_MAX_PREVIEWED_PARTS]:
            self.preview.addItem(f"{printable(name)} ({counted(count, 'run')})")
        self.confirm.setEnabled(bool(parts))
