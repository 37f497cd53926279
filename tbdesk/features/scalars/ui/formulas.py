"""Adds, edits and removes formulas from the Scalars panel."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from tbdesk.expressions.syntax import ANY_OF
from tbdesk.expressions.tokens import written
from tbdesk.model.formulas import Formula
from tbdesk.model.text import unique_name
from tbdesk.runs.derived.checking import mistakes_in
from tbdesk.runs.derived.renaming import table_with_renamed, with_formula
from tbdesk.runs.selection import RunSelection
from tbdesk.ui import message_boxes, widgets

if TYPE_CHECKING:
    from tbdesk.features.scalars.ui.panel import ScalarsPanel

_MAX_MENU_TEXT = 60


class FormulaEditing:
    def __init__(self, panel: ScalarsPanel) -> None:
        self._panel, self._context = panel, panel.context
        self._awaited: Formula | None = None
        """The formula whose chart is to be shown once it is computed."""

    def edit(self, formula: Formula | None = None) -> None:
        from tbdesk.features.scalars.ui.formula_dialog import FormulaDialog

        FormulaDialog(self._panel, self._context, formula, partial(self._replace, formula)).open()

    def merge(self, name: str, tags: tuple[str, ...]) -> str:
        """Adds a scalar that is whichever of the tags a run has. Returns its name, or "" if that is not possible."""
        selection = self._context.selection
        known = selection.logged_tags | selection.catalog.hparam_keys
        taken = known | self._panel.specs.keys() | {formula.name for formula in selection.formulas}
        formula = Formula(unique_name(name, taken), f"{ANY_OF}({', '.join(map(written, tags))})")
        if mistake := mistakes_in((*selection.formulas, formula), selection.logged_tags, known).get(formula.name):
            message_boxes.show_message(self._panel, "Not Merged", f"The tags cannot be merged: {mistake}.")
            return ""
        self._context.end_undo_step()
        self._awaited = formula
        self._context.select(lambda selection: selection.set_formulas((*selection.formulas, formula)))
        return formula.name

    def fill_panel_menu(self, menu: QMenu) -> None:
        menu.addAction("New Formula…", self.edit)
        if formulas := self._context.selection.formulas:
            submenu = menu.addMenu("Edit Formula")
            for formula in formulas:
                text = str(formula) if len(str(formula)) <= _MAX_MENU_TEXT else f"{str(formula)[:_MAX_MENU_TEXT]}…"
                submenu.addAction(widgets.caption(text), partial(self.edit, formula))

    def fill_chart_menu(self, key: str, menu: QMenu) -> None:
        for formula in self._context.selection.formulas:
            if formula.name == key:
                menu.addAction("Edit F&ormula…", partial(self.edit, formula))
                is_merge = re.fullmatch(rf"{ANY_OF}\([^()]*\)", formula.expression)
                menu.addAction("Unmerge Tags" if is_merge else "Remove Formula", partial(self._replace, formula, None))

    def reveal_new_chart(self) -> None:
        if self._awaited and self._awaited in self._context.selection.computed_formulas:
            name, self._awaited = self._awaited.name, None
            self._panel.reveal(name)

    def _replace(self, old: Formula | None, new: Formula | None) -> None:
        is_renamed = old is not None and new is not None and old.name != new.name

        def change(selection: RunSelection) -> None:
            if new is None:
                selection.set_formulas(tuple(formula for formula in selection.formulas if formula != old))
                return
            known = selection.logged_tags | selection.catalog.hparam_keys
            selection.set_formulas(with_formula(selection.formulas, old, new, known))
            if old and is_renamed:
                table = table_with_renamed(selection.table, old.name, new.name)
                selection.change_table(metrics=table.metrics, sort=table.sort)

        self._context.end_undo_step()
        self._awaited = new if old is None or is_renamed else None
        self._context.select(change)
        if old and new and is_renamed:
            self._panel.change(self._panel.view.with_renamed_tag(old.name, new.name))
        self._context.end_undo_step()
