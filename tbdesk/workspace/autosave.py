"""The workspaces that tbdesk saves automatically: the last one used, and one for each source."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tbdesk.storage.locations import contacts_another_machine
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.files import SUFFIX, read_workspace, write_workspace
from tbdesk.workspace.moving import source_and_subpath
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
    """

    def __init__(self, option_types: OptionTypes, report: Callable[[str], object]) -> None:
        self._option_types = option_types
        self._report = report
        self.before = View()
        """The view that the next one is compared with, to find what has changed."""
        self._unwritten: defaultdict[str | None, list[_Change]] = defaultdict(list)
        self._unreadable: set[str | None] = set()

    def recall(self, source: str | None) -> Workspace | None:
        """Returns the workspace saved for a source, or the last one used if `source` is None."""
        changes = list(self._unwritten.get(source, ()))
        try:
            workspace = read_workspace(_file_for(source), self._option_types)
        except StoredFileError as error:
            self._unreadable.add(source)
            self._report(
                f"{error}. The file was not changed. Remove it so that this workspace can be saved automatically again."
            )
            return None
        self._unreadable.discard(source)
        for change in changes:
            workspace = change(workspace or _empty_workspace(source))
        return workspace

    def keep(self, current: Workspace) -> Callable[[], None]:
        """Returns a function that writes the changes, and that raises OSError or StoredFileError.

        Any one thread may call these functions, in the order in which they were returned.
        """
        before = self.before
        self.before = current.view
        edits: defaultdict[str, list[tuple[str, str, Any]]] = defaultdict(list)
        sources = set(current.sources)
        for name in _CHOICE_FIELDS:
            old, new = getattr(before.runs, name), getattr(current.view.runs, name)
            for key in old.keys() | new.keys():
                if old.get(key) != new.get(key) and (place := source_and_subpath(key, sources)):
                    edits[place[0]].append((name, key, new.get(key)))
        changes: list[tuple[str | None, _Change]] = [(None, lambda _: current)]
        if current.is_own and current.sources:
            changes.append((current.sources[0], partial(_with_view, before, current)))
        changes += [(source, partial(_with_edits, source_edits)) for source, source_edits in edits.items()]
        changes = [(source, change) for source, change in changes if source not in self._unreadable]
        for source, change in changes:
            self._unwritten[source].append(change)

        def write() -> None:
            for source, change in changes:
                path = _file_for(source)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                stored = read_workspace(path, self._option_types) or _empty_workspace(source)
                write_workspace(change(stored), path, self._option_types, is_portable=False)
                self._unwritten[source].remove(change)

        return write


def _empty_workspace(source: str | None) -> Workspace:
    return Workspace((source,) if source else ())


def _with_edits(edits: list[tuple[str, str, Any]], stored: Workspace) -> Workspace:
    """Each edit is a field's name, a run's key and the new value. None removes the value."""
    choices: dict[str, Any] = {name: dict(getattr(stored.view.runs, name)) for name in _CHOICE_FIELDS}
    for name, key, value in edits:
        if value is None:
            choices[name].pop(key, None)
        else:
            choices[name][key] = value
    return replace(stored, view=replace(stored.view, runs=replace(stored.view.runs, **choices)))


def _with_view(before: View, current: Workspace, stored: Workspace) -> Workspace:
    def changed(old: object, new: object, ignored: Sequence[str]) -> dict[str, Any]:
        return {name: part for name, part in vars(new).items() if part != getattr(old, name) and name not in ignored}

    runs = replace(stored.view.runs, **changed(before.runs, current.view.runs, _CHOICE_FIELDS))
    options = dict(stored.view.options)
    for key in before.options.keys() | current.view.options.keys():
        if key not in current.view.options:
            options.pop(key, None)
        elif current.view.options[key] != before.options.get(key):
            options[key] = current.view.options[key]
    view = replace(stored.view, **changed(before, current.view, ["runs", "options"]), runs=runs, options=options)
    return replace(stored, view=view, docks=current.docks, front=current.front)
