"""The box in which the user types a condition, and the conditions that are being checked."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from tbdesk.features.alerts.conditions import mistake_in, unknown_names
from tbdesk.features.alerts.options import MAX_CONDITIONS
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext


class ConditionEditor(QWidget):
    def __init__(self, context: PanelContext, *buttons: QWidget) -> None:
        """`buttons` end the first row."""
        super().__init__()
        self._context = context
        self.box = QLineEdit(placeholderText="Add your own alert, such as val/loss > 3 or status == finished")
        self.box.setAccessibleName("Condition for an alert")
        self.box.setAcceptDrops(False)
        self.box.returnPressed.connect(self._add)
        self.box.textChanged.connect(lambda: self._show_mistake(""))
        self.mistake = widgets.label(role="caveat")
        self.mistake.setWordWrap(True)
        self.mistake.hide()
        self.remove = widgets.menu_button("Remove", self._fill_remove_menu)
        self.listed = widgets.label(role="muted")
        self.listed.setWordWrap(True)
        bar = widgets.row(self.box, widgets.button("Add", self._add), self.remove, *buttons)
        bar.setStretchFactor(self.box, 1)
        self.setLayout(widgets.column(bar, self.mistake, self.listed, margins=(12, 10, 12, 6), spacing=6))
        for signal in (context.options.changed, context.data_changed, context.selection_changed):
            signal.connect(self._show_conditions)
        self._show_conditions()

    @property
    def _conditions(self) -> tuple[str, ...]:
        conditions: tuple[str, ...] = self._context.options.get().conditions
        return conditions

    def _add(self) -> None:
        text = self.box.text()
        if len(self._conditions) >= MAX_CONDITIONS:
            self._show_mistake(f"there may be at most {MAX_CONDITIONS} conditions")
        elif mistake := mistake_in(text, self._context.selection.catalog):
            self._show_mistake(str(mistake))
            self.box.setFocus()
            if mistake.place:
                start, end = mistake.place
                self.box.setSelection(start, end - start)
        else:
            self.box.clear()
            self._store(tuple(dict.fromkeys([*self._conditions, text.strip()])))

    def _store(self, conditions: tuple[str, ...]) -> None:
        self._context.end_undo_step()
        self._context.options.change(conditions=conditions)

    def _fill_remove_menu(self, menu: QMenu) -> None:
        for text in self._conditions[:MAX_CONDITIONS]:
            others = tuple(other for other in self._conditions if other != text)
            menu.addAction(widgets.caption(printable(text[:80])), partial(self._store, others))

    def _show_mistake(self, text: str) -> None:
        self.mistake.setText(printable(f"This is not a condition: {text}." if text else ""))
        self.mistake.setVisible(bool(text))

    def _show_conditions(self) -> None:
        described = "  ·  ".join(map(self._described, self._conditions[:MAX_CONDITIONS]))
        self.listed.setText(printable(f"Your conditions:  {described}"[:1000]))
        self.listed.setVisible(bool(described))
        self.remove.setVisible(bool(described))

    def _described(self, text: str) -> str:
        unknown = unknown_names(text, self._context.selection.catalog)
        return f"{text} (no run has “{unknown[0]}” yet)" if unknown else text
