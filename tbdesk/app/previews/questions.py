"""Asks the user how to read ambiguous tables, one table at a time, and applies the answers."""

import os
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.app.previews.column_dialog import ColumnDialog
from tbdesk.app.workbench import Workbench
from tbdesk.model.answers import TablePreview
from tbdesk.model.problem import reason
from tbdesk.ui import widgets
from tbdesk.workspace.answers import remember


class TableQuestions(QObject):
    def __init__(self, window: QWidget, workbench: Workbench) -> None:
        super().__init__(window)
        self._window = window
        self._workbench = workbench
        self._asked: set[tuple[str, bool]] = set()
        """The path of each table that was asked about, and whether it had an ambiguous date."""
        self.dialog: ColumnDialog | None = None
        workbench.data_changed.connect(self._ask_next)
        self.button = widgets.button("Choose how to read a table…", self.answer_first, "link")
        self.button.hide()

    def forget(self, paths: list[str]) -> None:
        """Forgets that these files were asked about, so that opening one again asks again."""
        self._asked = {entry for entry in self._asked if os.path.basename(entry[0]) not in map(os.path.basename, paths)}

    def answer_first(self) -> None:
        if unanswered := [table for table in self._workbench.snapshot.tables() if table.needs_answer]:
            self.ask(unanswered[0].preview)

    def fill_menu(self, menu: QMenu) -> None:
        for table in sorted(self._workbench.snapshot.tables(), key=lambda table: not table.needs_answer):
            menu.addAction(widgets.caption(table.name) + "…", partial(self.ask, table.preview))

    def ask(self, preview: TablePreview) -> None:
        self._asked.add((preview.path, bool(preview.date_to_confirm)))
        self.dialog = dialog = ColumnDialog(self._window, preview, self._workbench.answers().is_day_first(preview.path))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.finished.connect(partial(self._apply_answer, dialog))
        dialog.open()

    def _ask_next(self) -> None:
        """Asks automatically only about a file that was opened alone, as a folder may hold any number of tables."""
        sources = self._workbench.snapshot.sources
        unanswered = [(source, table.preview) for source in sources for table in source.tables() if table.needs_answer]
        self.button.setVisible(bool(unanswered))
        lone_files = {source.path for source in sources if source.is_lone_file}
        for source, preview in unanswered:
            # A lone file's data belongs to a folder that holds it, if that folder was opened first.
            is_lone_file = source.path in lone_files or preview.path in lone_files
            if not self.dialog and is_lone_file and (preview.path, bool(preview.date_to_confirm)) not in self._asked:
                self.ask(preview)

    def _apply_answer(self, dialog: ColumnDialog, accepted: int) -> None:
        self.dialog = None
        if not accepted:
            self._ask_next()
            return
        workbench = self._workbench
        roles = dialog.roles if dialog.preview.is_job_table else None
        answer = dialog.preview, roles, dialog.day_first
        workbench.answers.take(*answer)
        workbench.session.reread_tables()
        workbench.new_data_expected.emit()
        workbench.tasks.run(
            partial(remember, *answer),
            lambda _: None,
            lambda error: workbench.announced.emit(f"The choice could not be remembered: {reason(error)}"),
        )
