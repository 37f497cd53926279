"""Boxes for the labels that the user types, which may hold math."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from tbdesk.model.math_text import MAX_LENGTH, math_problem
from tbdesk.model.text import encodable_text
from tbdesk.ui import widgets


class MathHint(QWidget):
    """Says how to write math, or what is wrong with the math that is being typed."""

    def __init__(self) -> None:
        super().__init__()
        hint = widgets.label(r"Math goes between dollar signs: $\alpha_t$, $10^{-3}$", "muted")
        self.problem = widgets.label(role="error")
        self.problem.setWordWrap(True)
        self.problem.setMinimumHeight(2 * self.problem.fontMetrics().height())
        self.setLayout(widgets.column(hint, self.problem, spacing=2))

    def watch(self, box: QLineEdit) -> None:
        box.textChanged.connect(self._check)

    def _check(self, typed: str) -> None:
        problem = math_problem(typed)
        self.problem.setText(problem and f"This is shown as typed: {problem}.")


def text_box(name: str, text: str = "", placeholder: str = "") -> QLineEdit:
    box = QLineEdit(encodable_text(text), placeholderText=placeholder)
    box.setMaxLength(max(MAX_LENGTH, len(box.text())))
    box.setAccessibleName(name)
    return box


class LabelField(QWidget):
    """A label setting. Its value is None for the chart's default, "" for no label, or the user's text."""

    def __init__(self, name: str, changed: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self.shown, self.text = QCheckBox(), text_box(name, placeholder="Automatic")
        self.shown.setAccessibleName(f"Show the {name}")
        self.shown.toggled.connect(self.text.setEnabled)
        for signal in (self.shown.toggled, self.text.textChanged):
            signal.connect(lambda _: changed())
        self.setFocusProxy(self.text)
        self.setLayout(widgets.row(self.shown, self.text, spacing=2))

    @property
    def value(self) -> str | None:
        if not self.shown.isChecked():
            return ""
        return self.text.text() or None

    def show_value(self, value: str | None) -> None:
        self.shown.setChecked(value != "")
        self.text.setEnabled(value != "")
        self.text.setText(value or "")
