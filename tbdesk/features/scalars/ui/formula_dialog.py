"""The dialog that creates or edits a formula, with a preview of its curves."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from tbdesk.charts.figure import Figure
from tbdesk.expressions.formulas import ParsedFormulas, formula_from, parse_formulas
from tbdesk.expressions.syntax import FUNCTIONS, BadExpression
from tbdesk.features.scalars.figures import scalar_figure
from tbdesk.features.scalars.ui.formula_box import FormulaBox
from tbdesk.model.charts import ChartSpec
from tbdesk.model.formulas import Formula
from tbdesk.model.pausing import Pausable, on_worker
from tbdesk.model.problem import reason
from tbdesk.model.text import capitalised, counted, printable
from tbdesk.runs.derived.checking import mistakes_in
from tbdesk.runs.derived.formulas import FormulaInputs, with_formulas
from tbdesk.runs.derived.renaming import with_formula
from tbdesk.runs.selection import ShownRun
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import Canvas
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.context import PanelContext
from tbdesk.ui.keys import with_key_names
from tbdesk.workspace.charts import ScalarOptions

_MAX_PREVIEWED_RUNS = 12
_PAUSE_MILLISECONDS = 200
_INTRODUCTION = with_key_names(
    "Type a name, an equals sign and an expression. Ctrl+Space lists the names that you can use."
)
_HELP = "Operators between names need spaces:  +  -  *  /  **\n" + "   ".join(
    usage.replace(" ", "\N{NO-BREAK SPACE}") for usage in FUNCTIONS.values()
)


class FormulaDialog(QDialog):
    def __init__(
        self, parent: QWidget, context: PanelContext, edited: Formula | None, done: Callable[[Formula | None], None]
    ) -> None:
        """`done` gets None if the user removes the formula."""
        super().__init__(parent)
        self.setWindowTitle("Edit Formula" if edited else "New Formula")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(620, 520)
        self._context, self._edited = context, edited
        selection = context.selection
        self._tags = selection.logged_tags
        self._known = self._tags | selection.catalog.hparam_keys
        self.formula: Formula | None = None
        """None while the text has a mistake."""
        others = {formula.name for formula in selection.formulas if formula != edited}
        self.box = FormulaBox(str(edited or ""), self._known | others)
        self.message = widgets.label()
        self.message.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.message.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.preview = Canvas(ChartGroup(context, self), self)
        self.preview.setAccessibleName("Preview")
        self.preview.setMinimumHeight(170)
        self.preview.title_room = 560
        help_label = widgets.label(_HELP, "muted")
        for label in (self.message, help_label):
            label.setWordWrap(True)
        buttons = widgets.dialog_buttons(self, "Done")
        self._done_button = buttons.buttons()[0]
        if edited:
            remove = buttons.addButton("&Remove", QDialogButtonBox.ButtonRole.ResetRole)
            remove.clicked.connect(self.reject)
            remove.clicked.connect(lambda: done(None))
        layout = widgets.column(
            self.box, self.message, self.preview, help_label, buttons, margins=(16, 16, 16, 16), spacing=8
        )
        layout.setStretchFactor(self.preview, 1)
        self.setLayout(layout)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._check)
        self.box.textChanged.connect(self._pause.start)
        self.box.entered.connect(self.accept)
        self.accepted.connect(lambda: done(self.formula))
        self.finished.connect(lambda: self.preview.bind(None, None))
        self.preview.bind("Preview", lambda view: _message_figure("The curves appear here"))
        self._check()
        self.box.setFocus()

    def accept(self) -> None:
        self._check()
        if self.formula:
            super().accept()

    def _check(self) -> None:
        self._pause.stop()
        text = self.box.toPlainText()
        self.formula = None
        mistake = None
        formulas: tuple[Formula, ...] = ()
        if "=" in text:
            try:
                formula = formula_from(text)
                formulas = with_formula(self._context.selection.formulas, self._edited, formula, self._known)
                mistake = mistakes_in(formulas, self._tags, self._known).get(formula.name)
            except BadExpression as error:
                mistake = error
            if mistake is None:
                self.formula = formula
        self._done_button.setEnabled(self.formula is not None)
        self.box.mark(_place_in(text, mistake) if mistake else None, self._context.theme.danger)
        if self.formula:
            self._show_preview(self.formula.name, parse_formulas(formulas, self._known))
            return
        sentence = printable(str(mistake or _INTRODUCTION))
        self._say(capitalised(sentence), "error" if mistake else "muted")
        self.preview.bind("Preview", lambda view: _message_figure("The curves appear here"))

    def _show_preview(self, name: str, parsed: ParsedFormulas) -> None:
        selection = self._context.selection
        shown = selection.shown
        runs = [
            (
                entry._replace(run=selection.logged_run(entry.key)),
                FormulaInputs(selection.run_configs[entry.key].hparams, is_part=False),
            )
            for entry in shown[:_MAX_PREVIEWED_RUNS]
        ]
        which = f"the first {len(runs)} of " if len(runs) < len(shown) else ""
        self._say(f"The preview has {which}{counted(len(shown), 'shown run')}, without smoothing.", "muted")
        self.preview.bind(printable(name), lambda view: on_worker(_preview_figure(name, parsed, runs)))

    def _say(self, text: str, role: str) -> None:
        self.message.setText(text)
        self.message.setToolTip(widgets.tooltip(text))
        self.message.setProperty("role", role)
        self.message.style().polish(self.message)


def _place_in(text: str, mistake: BadExpression) -> tuple[int, int]:
    """A mistake without a place is in the formula's name."""
    try:
        start = len(text.rstrip()) - len(formula_from(text).expression)
    except BadExpression:
        return 0, len(text)
    return (
        (start + mistake.place[0], start + mistake.place[1]) if mistake.place else (0, len(text[:start].rstrip("= ")))
    )


def _preview_figure(name: str, parsed: ParsedFormulas, runs: list[tuple[ShownRun, FormulaInputs]]) -> Pausable[Figure]:
    extended = []
    for entry, inputs in runs:
        try:
            extended.append(entry._replace(run=with_formulas(entry.run, parsed, inputs)[0]))
        except OSError as error:
            return (yield from _message_figure(f"The points cannot be read: {reason(error)}"))
        yield
    return (yield from scalar_figure(ChartSpec.of(name), extended, ScalarOptions(smoothing=0)))


def _message_figure(text: str) -> Pausable[Figure]:
    figure = yield from scalar_figure(ChartSpec.of("Preview"), [], ScalarOptions())
    return figure._replace(notes=(text,))
