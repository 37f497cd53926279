"""Puts the questions that tables raise, one at a time, and passes the answers on."""

import os
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.app.column_dialog import ColumnDialog
from tbdesk.app.workbench import Workbench
from tbdesk.model.answers import TablePreview
from tbdesk.model.problem import reason
from tbdesk.ui import widgets
from tbdesk.workspace.answers import remember


class TableQuestions(QObject):
    def __init__(self, window: QWidget, bench: Workbench) -> None:
        super().__init__(window)
        self._window, self._bench = window, bench
        self._asked: set[tuple[str, bool]] = set()
        self.dialog: ColumnDialog | None = None
        bench.data_changed.connect(self._ask_next)
        self.button = widgets.button("Answer…", self.answer_first, "link", "Say how a table is to be read")
        self.button.hide()

    def forget(self, paths: list[str]) -> None:
        """Opening a file again asks again."""
        self._asked = {entry for entry in self._asked if os.path.basename(entry[0]) not in map(os.path.basename, paths)}

    def answer_first(self) -> None:
        if waiting := [table for table in self._bench.snapshot.tables() if table.needs_answer]:
            self.ask(waiting[0].preview)

    def fill_menu(self, menu: QMenu) -> None:
        for table in sorted(self._bench.snapshot.tables(), key=lambda table: not table.needs_answer):
            menu.addAction(widgets.caption(table.name) + "…", partial(self.ask, table.preview))
        if menu.isEmpty():
            menu.addAction("No table of jobs is open").setEnabled(False)

    def ask(self, form: TablePreview) -> None:
        self._asked.add((form.path, bool(form.doubtful_date)))
        self.dialog = dialog = ColumnDialog(self._window, form, self._bench.answers().is_day_first(form.path))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.finished.connect(partial(self._take_answer, dialog))
        dialog.open()

    def _ask_next(self) -> None:
        """Asks by itself only about a file that was opened alone, since a folder may hold any number of tables."""
        sources = self._bench.snapshot.sources
        waiting = [(source, table.preview) for source in sources for table in source.tables() if table.needs_answer]
        self.button.setVisible(bool(waiting))
        lone_files = {source.path for source in sources if source.is_lone_file}
        for source, preview in waiting:
            # A lone file's data belongs to a folder that holds it, if that folder was opened first.
            is_lone_file = source.path in lone_files or preview.path in lone_files
            if not self.dialog and is_lone_file and (preview.path, bool(preview.doubtful_date)) not in self._asked:
                self.ask(preview)

    def _take_answer(self, dialog: ColumnDialog, accepted: int) -> None:
        self.dialog, bench, form = None, self._bench, dialog.form
        if not accepted:
            self._ask_next()
            return
        answer = form, dialog.roles if form.is_of_jobs else None, dialog.day_first
        bench.answers.take(*answer)
        bench.session.reread_tables()
        bench.arrival_expected.emit()
        bench.tasks.run(
            partial(remember, *answer),
            lambda _: None,
            lambda error: bench.announced.emit(f"The choice could not be remembered: {reason(error)}"),
        )
