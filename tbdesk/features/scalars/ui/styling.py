"""The Scalars panel's menu entries for the look of its lines, and for notes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QMenu

from tbdesk.features.scalars.ui.lines_dialog import LinesDialog
from tbdesk.model.charts import XAxis
from tbdesk.runs.line_styles import apply_line_choices
from tbdesk.ui.charts.annotation_dialogs import NotesDialog

if TYPE_CHECKING:
    from tbdesk.features.scalars.ui.panel import ScalarsPanel


class FigureStyling:
    def __init__(self, panel: ScalarsPanel) -> None:
        self._panel, self._context = panel, panel.context

    def fill_panel_menu(self, menu: QMenu) -> None:
        menu.addAction("Lines (Labels, Order, Colours)…", self.edit_lines)
        menu.addAction("Notes at Steps…", self.edit_notes)

    def fill_chart_menu(self, key: str, menu: QMenu) -> None:
        menu.addAction("Lines (Labels, Order, Colours)…", self.edit_lines)
        if (self._panel.spec(key).x or self._panel.controls.options.x) is XAxis.STEP:
            pointed = self._panel.grid.charts[key].menu_point
            step = pointed[1] if pointed else self._context.linked.step
            menu.addAction("Add a Note…", partial(self.edit_notes, step or 0))
        if self._panel.controls.options.notes:
            menu.addAction("Edit Notes…", self.edit_notes)
        menu.addSeparator()

    def edit_lines(self) -> None:
        if not self._context.selection.shown:
            self._context.notify("No run is shown. Tick some in the Runs panel.")
            return
        dialog = LinesDialog(self._panel, self._context, self._panel.controls.options.run_counts)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._context.end_undo_step()
            self._context.select(partial(apply_line_choices, dialog.choices, dialog.is_ordered))
            self._panel.controls.change(run_counts=dialog.run_counts.isChecked())
        dialog.deleteLater()

    def edit_notes(self, new_step: int | None = None) -> None:
        controls = self._panel.controls
        dialog = NotesDialog(self._panel, controls.options.notes, new_step)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._context.end_undo_step()
            controls.change(notes=dialog.notes)
            if dialog.notes and controls.options.x is not XAxis.STEP:
                self._context.notify("Notes are shown only where the x axis is the step.")
        dialog.deleteLater()
