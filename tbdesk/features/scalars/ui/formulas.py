"""Adds, edits and removes formulas from the Scalars panel."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from tbdesk.model.formulas import Formula
from tbdesk.runs.derived.renaming import table_with_renamed, with_formula
from tbdesk.runs.selection import RunSelection
from tbdesk.ui import widgets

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
                menu.addAction("Remove Formula", partial(self._replace, formula, None))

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
