"""The workspaces that tbdesk saves automatically: the last one used, and one for each source."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tbdesk.model.problem import reason
from tbdesk.storage.locations import contacts_another_machine
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import EmptyFileError, StoredFileError
from tbdesk.workspace.files import SUFFIX, read_workspace, workspaces_lock, write_workspace
from tbdesk.workspace.merging import merged_view, with_unknown
from tbdesk.workspace.moving import applied_to, source_and_subpath
from tbdesk.workspace.options import OptionTypes
from tbdesk.workspace.runs import PER_RUN_FIELDS, RunsView
from tbdesk.workspace.view import View, Workspace

_CHOICE_FIELDS = tuple(name for name in PER_RUN_FIELDS if not name.endswith("slots"))
"""The fields of a RunsView that hold the user's choices for single runs, such as aliases and colours."""


def _file_for(source: str | None) -> str:
    name = "last" if source is None else hashlib.sha256(os.fsencode(source)).hexdigest()[:24]
    return config_file(os.path.join("workspaces", name + SUFFIX))


def new_remote_sources(sources: Sequence[str]) -> list[str]:
    """Returns the remote sources that the user has never opened here. Connecting to them needs the user's consent."""
    return [source for source in sources if contacts_another_machine(source) and not os.path.exists(_file_for(source))]


def with_run_choices(runs: RunsView, others: Sequence[RunsView]) -> RunsView:
    """Adds the choices for single runs from `others`. Where both have a choice, `runs` wins."""
    choices: dict[str, Any] = {
        name: {key: value for view in (*others, runs) for key, value in getattr(view, name).items()}
        for name in _CHOICE_FIELDS
    }
    return replace(runs, **choices)


_Change = Callable[[Workspace], Workspace]


class WorkspaceAutosave:
    """Writes only what has changed, so that windows and workspaces do not overwrite each other's work.

    A source's file gets the choices for that source's runs. It gets the rest of the view only if `Workspace.is_own`.
    A `source` of None stands for the last workspace. One thread calls `write`, and one thread calls the rest.
    """

    def __init__(self, option_types: OptionTypes, report: Callable[[str], object]) -> None:
        self._option_types = option_types
        self._report = report
        self.before = View()
        """The view that the next one is compared with, to find what has changed."""
        self._replaces_last = True
        self._known: dict[str | None, Workspace] = {}
        """What each source's file would hold if no other window had written to it since this one opened the source."""
        self._unwritten: defaultdict[str | None, list[_Change]] = defaultdict(list)
        self._reported: set[str | None] = set()

    def recall(self, source: str | None) -> Workspace | None:
        """Returns the workspace that is saved for a source, and reports if it cannot be used."""
        try:
            workspace = self._read(source)
        except StoredFileError as error:
            self._reported.add(source)
            self._report(_not_restored(source, error))
            return self._known.get(source)
        self._reported.discard(source)
        if workspace and source:
            self._known[source] = workspace
        return workspace

    def begin(self, workspace: Workspace, is_last: bool) -> None:
        """Call when another workspace is opened, after recalling its sources. `is_last` if it is the last one."""
        self.before = workspace.view
        self._replaces_last = not is_last
        if workspace.is_own and workspace.sources:
            source = workspace.sources[0]
            self._known.setdefault(source, _restricted(Workspace(view=workspace.view), source))

    def keep(self, current: Workspace) -> None:
        """Notes the changes since the last call, for `write`."""
        before = self.before
        self.before = current.view
        changes: dict[str, _Change] = {
            source: partial(_with_changes, old, new) for source, (old, new) in _changed_choices(before, current).items()
        }
        if current.is_own and current.sources:
            changes[current.sources[0]] = partial(_with_own_view, before, current)
        for source, change in changes.items():
            self._known[source] = _restricted(change(self._known.get(source, Workspace())), source)
            self._unwritten[source].append(change)
        known = {source: self._known.get(source, Workspace()).view for source in current.sources}
        self._unwritten[None].append(partial(self._as_last, before, current, known, self._replaces_last))
        self._replaces_last = False

    def write(self) -> list[str]:
        """Returns messages for the user. What a full disk or a busy lock prevents is tried again by the next call."""
        messages = []
        try:
            with workspaces_lock():
                for source in list(self._unwritten):
                    if self._unwritten[source] and (message := self._write(source)):
                        messages.append(message)
        except TimeoutError as error:
            messages.append(_not_saved(None, error))
        return messages

    def _write(self, source: str | None) -> str:
        path = _file_for(source)
        changes = list(self._unwritten[source])
        unusable: StoredFileError | None = None
        try:
            stored = read_workspace(path, self._option_types)
        except StoredFileError as error:
            stored, unusable = None, error
        if unusable is None or isinstance(unusable, EmptyFileError):
            workspace = self._applied(changes, stored, source)
            try:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                write_workspace(workspace, path, self._option_types, is_portable=False)
            except OSError as error:
                return _not_saved(source, error)
        # The changes to an unusable file stay in `_known`, and are written if the user removes that file.
        del self._unwritten[source][: len(changes)]
        if unusable is None:
            self._reported.discard(source)
        if unusable is None or source in self._reported:
            return ""
        self._reported.add(source)
        return _not_saved(source, unusable)

    def _read(self, source: str | None) -> Workspace | None:
        """Includes the changes that are not written yet. Raises StoredFileError."""
        changes = list(self._unwritten.get(source, ()))
        stored = read_workspace(_file_for(source), self._option_types)
        return self._applied(changes, stored, source) if changes else stored

    def _applied(self, changes: list[_Change], stored: Workspace | None, source: str | None) -> Workspace:
        workspace = stored or self._known.get(source, Workspace())
        for change in changes:
            workspace = change(workspace)
        return _restricted(workspace, source) if source else workspace

    def _as_last(
        self, before: View, current: Workspace, known: dict[str, View], replaces: bool, stored: Workspace
    ) -> Workspace:
        """Returns `current` with what other windows have done to the same workspace, or to its sources."""
        view = current.view
        if (stored.sources, stored.file, stored.is_own) == (current.sources, current.file, current.is_own):
            if replaces:
                view = replace(view, unknown=with_unknown(view.unknown, stored.view.unknown))
            else:
                view = merged_view(before, view, stored.view)
        if current.is_own:
            for source, old in known.items():
                with suppress(StoredFileError):  # It is reported when it is recalled or written.
                    if saved := self._read(source):
                        if source == current.sources[0]:
                            view = merged_view(old, saved.view, view)
                        else:
                            view = merged_view(_only_choices(old), _only_choices(saved.view), view)
        return replace(current, view=view)


def _subject(source: str | None) -> str:
    return f"The view of {os.path.basename(source) or source}" if source else "The last workspace"


def _not_restored(source: str | None, error: StoredFileError) -> str:
    if isinstance(error, EmptyFileError):
        return f"{_subject(source)} could not be restored. It will be saved again from now on.\n\n{error}."
    return (
        f"{_subject(source)} cannot be restored or saved. Other views are not affected.\n\n{error}.\n\n"
        "The file was not changed. Remove it so that this workspace can be saved automatically again."
    )


def _not_saved(source: str | None, error: Exception) -> str:
    """Returns one line for the status bar, which has no room for the file's folder."""
    cause = reason(error).replace(os.path.dirname(_file_for(source)) + os.sep, "")
    if isinstance(error, EmptyFileError):
        return f"{_subject(source)} was lost, and is saved again from now on. {cause}."
    if isinstance(error, StoredFileError):
        return f"{_subject(source)} cannot be saved, but other views can. {cause}."
    return f"The view could not be saved for next time: {cause}"


def _restricted(workspace: Workspace, source: str) -> Workspace:
    """Leaves out what belongs to other sources, as the source's file does."""
    return applied_to(replace(workspace, sources=(source,)), [source])


def _only_choices(view: View) -> View:
    return View(runs=with_run_choices(RunsView(), [view.runs]))


def _changed_choices(before: View, current: Workspace) -> dict[str, tuple[View, View]]:
    """Returns, by source, two views that hold only the old and the new values of the changed choices for its runs."""
    sources = set(current.sources)
    changed: defaultdict[str, tuple[View, View]] = defaultdict(lambda: (View(), View()))
    for name in _CHOICE_FIELDS:
        old, new = getattr(before.runs, name), getattr(current.view.runs, name)
        for key in {key for key, _ in old.items() ^ new.items()}:
            if place := source_and_subpath(key, sources):
                for view, choices in zip(changed[place[0]], (old, new), strict=True):
                    if key in choices:
                        getattr(view.runs, name)[key] = choices[key]
    return changed


def _with_changes(before: View, after: View, stored: Workspace) -> Workspace:
    return replace(stored, view=merged_view(before, after, stored.view))


def _with_own_view(before: View, current: Workspace, stored: Workspace) -> Workspace:
    return replace(_with_changes(before, current.view, stored), docks=current.docks, front=current.front)
