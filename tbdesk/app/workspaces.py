"""Opens and closes sources and workspaces, and saves and restores the view that belongs to them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMainWindow

from tbdesk.app.docks import Docks
from tbdesk.app.workbench import Workbench
from tbdesk.app.workspace_file import WorkspaceFile, has_same_choices
from tbdesk.loading.threads import call_with_timeout
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.text import printable
from tbdesk.storage.locations import is_remote, split
from tbdesk.storage.stored import StoredFileError
from tbdesk.ui import message_boxes
from tbdesk.workspace.autosave import WorkspaceAutosave, new_remote_sources, with_run_choices
from tbdesk.workspace.files import SUFFIX, is_workspace, read_again, read_workspace
from tbdesk.workspace.moving import applied_to
from tbdesk.workspace.options import without_defaults
from tbdesk.workspace.view import View, Workspace

_TIMEOUT_SECONDS = 3.0
_MAX_LISTED_HOSTS = 15


def _is_workspace(path: str) -> bool:
    try:
        return path.lower().endswith(SUFFIX) and call_with_timeout(_TIMEOUT_SECONDS / 10, partial(is_workspace, path))
    except TimeoutError:
        return True


class WorkspaceController(QObject):
    def __init__(self, window: QMainWindow, workbench: Workbench, docks: Docks) -> None:
        super().__init__(window)
        self._window = window
        self._workbench = workbench
        self._docks = docks
        self.sources: list[str] = []
        """The open sources. The snapshot's sources lag behind this list."""
        self._pending: Workspace | None = None
        """The workspace to open once the panels have released the old data. They reset their views when they do."""
        self._unchecked_sources: set[str] = set()
        """The sources that a workspace listed, until it is known whether they could be opened."""
        self.file = WorkspaceFile(window, workbench, lambda: self.current)
        self._is_source_view = False
        """Whether the view is the one remembered for the first source. See `Workspace.is_own`."""
        self._autosaved = WorkspaceAutosave(workbench.option_types, self._show_message)
        self._start_rules = LoadRules()
        self._start_options: Mapping[str, object] = {}
        workbench.views.settled.connect(self.autosave)
        workbench.views.adjusted.connect(self._on_view_adjusted)
        self.file.saved.connect(self.autosave)
        workbench.close_requested.connect(self.close)
        workbench.data_changed.connect(self._on_data_changed, Qt.ConnectionType.QueuedConnection)

    @property
    def current(self) -> Workspace:
        docks = replace(self._docks.layout(), geometry="")
        workspace = self._pending or Workspace(
            tuple(self.sources), self._workbench.views.view, docks, self._docks.front, self._is_source_view
        )
        return replace(workspace, file=self.file.path)

    def start_with(self, rules: LoadRules, options: Mapping[str, object]) -> None:
        """Sets the rules and options from the command line. They apply only to the first sources that are opened."""
        self._start_rules, self._start_options = rules, options

    def reopen_last(self) -> None:
        """If a workspace file was open, it is open again, with any changes that were neither saved nor discarded."""
        last = self._autosaved.recall(None)
        if not last or not last.sources:
            return
        in_file = None
        if last.file:
            read = partial(read_again, last.file, self._workbench.option_types, last.sources)
            with suppress(StoredFileError, TimeoutError, ValueError):  # Without the file, its view is still there.
                in_file = call_with_timeout(_TIMEOUT_SECONDS, read)
        if in_file is None:
            self._switch_to(replace(last, file=""), is_restored=True, is_last=True)
        elif last.is_unsaved or has_same_choices(last, in_file):
            self._switch_to(last, is_restored=True, is_last=True, in_file=in_file)
        else:
            self._open_file(last.file, in_file)

    def open(self, paths: list[str]) -> None:
        """The paths must be absolute. A workspace replaces the open sources, and is applied to any logs in `paths`."""
        files = [path for path in paths if _is_workspace(path)]
        logs = [path for path in dict.fromkeys(paths) if path not in files]
        workspace = self._read(files[-1]) if files else None
        if workspace and self.file.is_unsaved:
            if not self.file.may_close():
                return
            workspace = self._read(files[-1])  # The changes may have been saved in this same file.
        if workspace and logs:
            self._switch_to(replace(applied_to(workspace, logs), is_own=False, file=""))
            self.autosave()
        elif workspace:
            self._open_file(files[-1], workspace)
        elif logs:
            self._add(logs)

    def close(self, paths: list[str]) -> None:
        if set(self.sources) <= set(paths) and not self.file.may_close():
            return
        self.autosave()
        if remaining := [source for source in self.sources if source not in paths]:
            if remaining[0] != self.sources[0]:
                self._is_source_view = False
            self.sources = remaining
            for path in paths:
                self._workbench.session.close(path)
            if self._pending:
                self._pending = replace(self._pending, sources=tuple(remaining), is_own=self._is_source_view)
        else:
            self._switch_to(Workspace())
        self.autosave()

    def prepare_to_quit(self) -> bool:
        """Returns False if the window must stay open, because of unsaved changes."""
        if not self.file.may_close():
            return False
        self.file.ignore_all_changes()
        if self.sources:
            self.autosave()
        return True

    def autosave(self) -> None:
        def announce(messages: list[str]) -> None:
            if messages:
                self._workbench.announced.emit(messages[0])

        def fail(error: Exception) -> None:
            raise error

        self._autosaved.keep(replace(self.current, is_unsaved=self.file.is_unsaved))
        self._workbench.tasks.run(self._autosaved.write, announce, fail)
        self.file.changed.emit()  # The sources may have changed.

    def save_as(self) -> None:
        self.file.save_as()

    def apply(self, path: str) -> None:
        """Applies the workspace at `path` to the open logs, as one undo step."""
        if path and (workspace := self._read(path)):
            self._workbench.views.end_step()
            self._workbench.views.apply(applied_to(workspace, self.sources).view)
            self._docks.bring_forward(workspace.front)

    def _open_file(self, path: str, in_file: Workspace) -> None:
        workspace = self._confirm_remote_sources(in_file)
        if workspace.sources:
            # Sources that the user declined are not a change, so saving leaves them in the file.
            self._switch_to(replace(workspace, is_own=False, file=path), is_restored=True, in_file=workspace)
            self.autosave()

    def _read(self, path: str) -> Workspace | None:
        try:
            workspace = call_with_timeout(_TIMEOUT_SECONDS, partial(read_workspace, path, self._workbench.option_types))
        except TimeoutError:
            self._show_message(f"{path} could not be read in time. Its disk or mount is not responding.")
            return None
        except StoredFileError as error:
            self._show_message(f"{error}. The file has not been changed.")
            return None
        if workspace is None:
            self._show_message(f"{path} does not exist.")
        return workspace

    def _confirm_remote_sources(self, workspace: Workspace) -> Workspace:
        """Asks before connecting to new remote sources. If the user declines, returns the workspace without them."""
        unconfirmed = [source for source in new_remote_sources(workspace.sources) if source not in self.sources]
        names = (split(source)[0] if is_remote(source) else source for source in unconfirmed)
        hosts = list(dict.fromkeys(printable(name)[:200] for name in names))
        listed = "\n".join(hosts[:_MAX_LISTED_HOSTS])
        if len(hosts) > _MAX_LISTED_HOSTS:
            listed += f"\nand {len(hosts) - _MAX_LISTED_HOSTS} more"
        question = f"This workspace has logs on other machines:\n\n{listed}\n\nConnect to them with your credentials?"
        if not unconfirmed or message_boxes.confirm(self._window, "Workspace", question):
            return workspace
        return replace(workspace, sources=tuple(source for source in workspace.sources if source not in unconfirmed))

    def _add(self, logs: list[str]) -> None:
        if self.sources:
            self.autosave()
        remembered = [self._autosaved.recall(path) for path in logs if path not in self.sources]
        views = [workspace.view for workspace in remembered if workspace]
        marks = [view.runs for view in views]
        base = self.current if self.sources else replace(remembered[0] or Workspace(), is_own=True, file="")
        joined = LoadRules(joined=tuple(keys for view in views for keys in view.scope.joined))
        view = replace(base.view, runs=with_run_choices(base.view.runs, marks), scope=base.view.scope.plus(joined))
        sources = tuple(dict.fromkeys([*self.sources, *logs]))
        if self._pending or not self.sources:
            self._switch_to(replace(base, sources=sources, view=view))
        else:
            self.sources = list(sources)
            self._autosaved.before = view
            if marks:
                self._workbench.views.start_from(view)
            self._docks.expect_new_data()
            self._workbench.session.open(logs)
        self.autosave()

    def _switch_to(
        self, workspace: Workspace, is_restored: bool = False, is_last: bool = False, in_file: Workspace | None = None
    ) -> None:
        """`is_restored` means that the list of sources comes from a stored workspace, and not from the user.

        `in_file` is what `workspace.file` holds, if that file has just been read.
        """
        if self.sources:
            self.autosave()
        for source in self.sources:
            self._workbench.session.close(source)
        if is_restored:
            for source in workspace.sources:
                self._autosaved.recall(source)
        self.sources = list(workspace.sources)
        self._pending = workspace
        if in_file or not workspace.file:
            self.file.set_file(workspace.file, in_file or Workspace())
        self._is_source_view = workspace.is_own
        self._autosaved.begin(workspace, is_last)
        self._unchecked_sources = set(workspace.sources if is_restored else ())
        self._on_data_changed()

    def _on_view_adjusted(self, before: View, after: View) -> None:
        # While a workspace is pending, the window still holds the view of the old one.
        if not self._pending:
            self.file.ignore_change(before, after)

    def _on_data_changed(self) -> None:
        snapshot = self._workbench.snapshot
        if self._pending and not snapshot.sources:
            workspace = self._pending
            self._pending = None
            self._docks.update()
            if workspace.docks:
                self._docks.restore(workspace.docks)
            view = workspace.view if workspace.sources else View()
            options = without_defaults({**view.options, **self._start_options})
            self._autosaved.before = replace(view, scope=view.scope.plus(self._start_rules), options=options)
            self.start_with(LoadRules(), {})
            self.file.ignore_change(view, self._autosaved.before)
            self._workbench.views.start_from(self._autosaved.before)
            self._docks.expect_new_data(workspace.front)
            self._workbench.session.open(workspace.sources)
        elif self._unchecked_sources and not self._pending and snapshot.sources and not snapshot.loading:
            failures = [str(problem) for problem in snapshot.problems if problem.path in self._unchecked_sources]
            self._unchecked_sources = set()
            if failures and not all(source.datasets for source in snapshot.sources):
                self._show_message(
                    "\n".join(["These sources could not be opened. They stay in the workspace:", *failures[:8]])
                )

    def _show_message(self, text: str) -> None:
        message_boxes.show_message(self._window, "Workspace", text)
