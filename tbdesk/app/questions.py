"""Puts the questions that tables raise, one at a time, and passes the answers on."""

import os
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.app.column_dialog import ColumnDialog
from tbdesk.app.workbench import Workbench
from tbdesk.features.jobs.analysis.policies import named
from tbdesk.features.jobs.model import GpuLog, JobFolder, JobLog
from tbdesk.model.answers import TablePreview, UnreadFile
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
        if form := next((part.form for _, part in named(self._bench.snapshot, UnreadFile) if part.form), None):
            self.ask(form)

    def fill_menu(self, menu: QMenu) -> None:
        snapshot = self._bench.snapshot
        tables: list[tuple[str, UnreadFile | JobLog | GpuLog]] = [
            *named(snapshot, UnreadFile),
            *named(snapshot, JobLog),
            *named(snapshot, GpuLog),
        ]
        for name, table in tables:
            if table.form:
                menu.addAction(widgets.caption(name) + "…", partial(self.ask, table.form))
        if menu.isEmpty():
            menu.addAction("No table of jobs is open").setEnabled(False)

    def ask(self, form: TablePreview) -> None:
        self._asked.add((form.path, bool(form.doubtful_date)))
        self.dialog = dialog = ColumnDialog(self._window, form, self._bench.answers().is_day_first(form.path))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.finished.connect(partial(self._take_answer, dialog))
        dialog.open()

    def _ask_next(self) -> None:
        """Only about a file that was opened by itself: a folder may hold any number of tables."""
        self.button.setVisible(any(part.form for _, part in named(self._bench.snapshot, UnreadFile)))
        sources = self._bench.snapshot.sources
        alone = {source.path for source in sources if not source.survey.folders}
        forms = [
            part.form
            for source in sources
            for folder in source.datasets
            for part in (folder.of(UnreadFile) if isinstance(folder, JobFolder) else ())
            if part.form and (source.path in alone or part.path in alone)  # A folder may have come to it first.
        ]
        if not self.dialog and (
            form := next((one for one in forms if (one.path, bool(one.doubtful_date)) not in self._asked), None)
        ):
            self.ask(form)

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
