"""Which sources are open, and the view that comes and goes with them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QMainWindow

from tbdesk.app.docks import Docks
from tbdesk.app.workbench import Workbench
from tbdesk.loading.workers import within
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import reason
from tbdesk.model.text import printable
from tbdesk.storage.locations import is_remote, split
from tbdesk.storage.stored import StoredFileError
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import choose_file, write_in_background
from tbdesk.workspace.autosave import WorkspaceAutosave, strangers_among, with_marks
from tbdesk.workspace.files import SUFFIX, is_workspace, read_workspace, write_workspace
from tbdesk.workspace.moving import applied_to
from tbdesk.workspace.options import without_defaults
from tbdesk.workspace.view import View, Workspace

_KIND = f"tbdesk workspace (*{SUFFIX})"
_PATIENCE = 3.0


def _is_workspace(path: str) -> bool:
    try:
        return path.lower().endswith(SUFFIX) and within(_PATIENCE / 10, partial(is_workspace, path))
    except TimeoutError:
        return True


class WorkspaceController(QObject):
    def __init__(self, window: QMainWindow, bench: Workbench, docks: Docks) -> None:
        super().__init__(window)
        self._window, self._bench, self._docks = window, bench, docks
        self.sources: list[str] = []
        """The snapshot lags behind these."""
        self._next: Workspace | None = None
        """It waits until the panels have let go of the last one's data, since they reset themselves as they do."""
        self._expected: set[str] = set()
        """The sources that a workspace named, and that have not been looked for yet."""
        self._file, self._is_own = "", False
        self._memory = WorkspaceAutosave(bench.option_types, self._complain)
        self._start_rules = LoadRules()
        self._start_options: Mapping[str, object] = {}
        bench.views.settled.connect(self.keep)
        bench.close_requested.connect(self.close)
        bench.data_changed.connect(self._take_data, Qt.ConnectionType.QueuedConnection)

    @property
    def current(self) -> Workspace:
        docks = replace(self._docks.layout(), geometry="")
        return self._next or Workspace(
            tuple(self.sources), self._bench.views.view, docks, self._docks.front, self._is_own
        )

    def start_with(self, rules: LoadRules, options: Mapping[str, object]) -> None:
        """What the command line asked for. It applies to the first sources that are opened."""
        self._start_rules, self._start_options = rules, options

    def reopen_last(self) -> None:
        if (last := self._memory.recall(None)) and last.sources:
            self._switch_to(last, is_named=True)

    def open(self, paths: list[str]) -> None:
        """Absolute ones. A workspace takes the place of what is open, and is applied to any logs that come with it."""
        files = [path for path in paths if _is_workspace(path)]
        logs = [path for path in dict.fromkeys(paths) if path not in files]
        if files and (workspace := self._read(files[-1])):
            if not logs and not (workspace := self._agreed_to(workspace)).sources:
                return
            self._switch_to(
                replace(applied_to(workspace, logs) if logs else workspace, is_own=False), is_named=not logs
            )
            self._file = "" if logs else files[-1]
        elif logs:
            self._add(logs)

    def close(self, paths: list[str]) -> None:
        self.keep()
        if left := [source for source in self.sources if source not in paths]:
            self.sources, self._is_own = left, self._is_own and left[0] == self.sources[0]
            for path in paths:
                self._bench.session.close(path)
            self._next = self._next and replace(self._next, sources=tuple(left), is_own=self._is_own)
        else:
            self._switch_to(Workspace())
        self.keep()

    def keep(self) -> None:
        def fail(error: Exception) -> None:
            if not isinstance(error, OSError | StoredFileError):
                raise error
            self._bench.announced.emit(f"The view could not be kept for next time: {reason(error)}")

        self._bench.tasks.run(self._memory.keep(self.current), lambda _: None, fail)

    def save_as(self) -> None:
        folder, name = os.path.split(self._file.removesuffix(SUFFIX) or self.sources[0])
        folder = "" if is_remote(self._file or self.sources[0]) else folder
        if path := choose_file(self._window, "Save Workspace", folder, name, {_KIND: SUFFIX}):
            self._file, workspace = path, self.current
            write = partial(write_workspace, workspace, path, self._bench.option_types)
            write_in_background(self._window, self._bench.context, path, write)

    def choose(self, title: str) -> str:
        return QFileDialog.getOpenFileName(self._window, title, os.path.dirname(self._file), _KIND)[0]

    def apply(self, path: str) -> None:
        """To the logs that are open, as one step to undo."""
        if path and (workspace := self._read(path)):
            self._bench.views.end_step()
            self._bench.views.show(applied_to(workspace, self.sources).view)
            self._docks.bring_forward(workspace.front)

    def _read(self, path: str) -> Workspace | None:
        try:
            if (workspace := within(_PATIENCE, partial(read_workspace, path, self._bench.option_types))) is None:
                self._complain(f"{path} does not exist.")
        except TimeoutError:
            self._complain(f"{path} does not answer. Its disk or mount may hang.")
            return None
        except StoredFileError as error:
            self._complain(f"{error}. It is left as it is.")
            return None
        return workspace

    def _agreed_to(self, workspace: Workspace) -> Workspace:
        """Without the sources that it must not connect to."""
        strangers = [source for source in strangers_among(workspace.sources) if source not in self.sources]
        hosts = list(dict.fromkeys(printable(split(one)[0] if is_remote(one) else one)[:200] for one in strangers))
        listed = "\n".join(hosts[:15] + [f"and {len(hosts) - 15} more"] * (len(hosts) > 15))
        question = f"This workspace has logs on other machines:\n\n{listed}\n\nConnect to them, with your credentials?"
        if not strangers or widgets.confirm(self._window, "Workspace", question):
            return workspace
        return replace(workspace, sources=tuple(source for source in workspace.sources if source not in strangers))

    def _add(self, logs: list[str]) -> None:
        if self.sources:
            self.keep()
        known = [self._memory.recall(path) for path in logs if path not in self.sources]
        marks = [one.view.runs for one in known if one]
        base = self.current if self.sources else replace(known[0] or Workspace(), is_own=True)
        joined = LoadRules(joined=tuple(keys for one in known if one for keys in one.view.scope.joined))
        view = replace(base.view, runs=with_marks(base.view.runs, marks), scope=base.view.scope.plus(joined))
        sources = tuple(dict.fromkeys([*self.sources, *logs]))
        if self._next or not self.sources:
            self._switch_to(replace(base, sources=sources, view=view))
        else:
            self.sources = list(sources)
            self._memory.before = view
            if marks:
                self._bench.views.begin(view)
            self._docks.expect_arrival()
            self._bench.session.open(logs)
        self.keep()

    def _switch_to(self, workspace: Workspace, is_named: bool = False) -> None:
        if self.sources:
            self.keep()
        for source in self.sources:
            self._bench.session.close(source)
        for source in workspace.sources if is_named else ():
            self._memory.recall(source)  # So that a damaged one is known, and left alone.
        self.sources, self._next, self._file = list(workspace.sources), workspace, ""
        self._is_own, self._memory.before = workspace.is_own, workspace.view
        self._expected = set(workspace.sources if is_named else ())
        self._take_data()

    def _take_data(self) -> None:
        snapshot = self._bench.snapshot
        if self._next and not snapshot.sources:
            workspace, self._next = self._next, None
            self._docks.update()
            if workspace.docks:
                self._docks.restore(workspace.docks)
            view = workspace.view if workspace.sources else View()
            options = without_defaults({**view.options, **self._start_options})
            self._memory.before = replace(view, scope=view.scope.plus(self._start_rules), options=options)
            self.start_with(LoadRules(), {})
            self._bench.views.begin(self._memory.before)
            self._docks.expect_arrival(workspace.front)
            self._bench.session.open(workspace.sources)
        elif self._expected and not self._next and snapshot.sources and not snapshot.loading:
            lost = [str(problem) for problem in snapshot.problems if problem.path in self._expected]
            self._expected = set()
            if lost and not all(source.datasets for source in snapshot.sources):
                self._complain(
                    "\n".join(["Not all of the workspace could be opened. It still lists these:", *lost[:8]])
                )

    def _complain(self, text: str) -> None:
        widgets.show_message(self._window, "Workspace", text)
