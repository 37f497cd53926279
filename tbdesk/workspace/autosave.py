"""The workspaces that tbdesk keeps by itself: the last one, and one for each source."""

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
from tbdesk.workspace.moving import place_of
from tbdesk.workspace.options import OptionTypes
from tbdesk.workspace.runs import BY_RUN, RunsView
from tbdesk.workspace.view import View, Workspace

_MARKS = tuple(name for name in BY_RUN if not name.endswith("slots"))


def _file_for(source: str | None) -> str:
    name = "last" if source is None else hashlib.sha256(os.fsencode(source)).hexdigest()[:24]
    return config_file(os.path.join("workspaces", name + SUFFIX))


def strangers_among(sources: Sequence[str]) -> list[str]:
    """Those on other machines that the user has never opened here, and so must agree to."""
    return [source for source in sources if contacts_another_machine(source) and not os.path.exists(_file_for(source))]


def with_marks(runs: RunsView, others: Sequence[RunsView]) -> RunsView:
    """With what the `others` say of single runs too."""
    marks: dict[str, Any] = {
        name: {key: mark for one in (*others, runs) for key, mark in getattr(one, name).items()} for name in _MARKS
    }
    return replace(runs, **marks)


_Change = Callable[[Workspace], Workspace]


class WorkspaceAutosave:
    """Only what changed is written over what is stored, so that windows and workspaces keep each other's work.

    A source keeps what is said of its runs. It keeps the rest of the view only if the view is its own.
    """

    def __init__(self, option_types: OptionTypes, report: Callable[[str], object]) -> None:
        self._option_types = option_types
        self._report = report
        self.before = View()
        """What changes are judged against."""
        self._unwritten: defaultdict[str | None, list[_Change]] = defaultdict(list)
        self._unusable: set[str | None] = set()

    def recall(self, source: str | None) -> Workspace | None:
        """None asks for the last one."""
        changes = list(self._unwritten.get(source, ()))
        try:
            known = read_workspace(_file_for(source), self._option_types)
        except StoredFileError as error:
            self._unusable.add(source)
            self._report(f"{error}. It is left as it is, and nothing is kept in its place until it is removed.")
            return None
        self._unusable.discard(source)
        for change in changes:
            known = change(known or Workspace((source,) if source else ()))
        return known

    def keep(self, now: Workspace) -> Callable[[], None]:
        """Returns the writing, for any one thread to do in order. That raises OSError or StoredFileError."""
        before, self.before = self.before, now.view
        edits: defaultdict[str, list[tuple[str, str, Any]]] = defaultdict(list)
        sources = set(now.sources)
        for name in _MARKS:
            old, new = getattr(before.runs, name), getattr(now.view.runs, name)
            for key in (key for key in old.keys() | new.keys() if old.get(key) != new.get(key)):
                if place := place_of(key, sources):
                    edits[place[0]].append((name, key, new.get(key)))
        due: list[tuple[str | None, _Change]] = [(None, lambda _: now)]
        due += [(source, partial(_with_view, before, now)) for source in now.sources[: now.is_own]]
        due += [(source, partial(_with_edits, own)) for source, own in edits.items()]
        due = [(source, change) for source, change in due if source not in self._unusable]
        for source, change in due:
            self._unwritten[source].append(change)

        def write() -> None:
            for source, change in due:
                os.makedirs(os.path.dirname(path := _file_for(source)), exist_ok=True)
                stored = read_workspace(path, self._option_types) or Workspace((source,) if source else ())
                write_workspace(change(stored), path, self._option_types, is_portable=False)
                self._unwritten[source].remove(change)

        return write


def _with_edits(edits: list[tuple[str, str, Any]], stored: Workspace) -> Workspace:
    marks = {name: dict(getattr(stored.view.runs, name)) for name in _MARKS}
    for name, key, mark in edits:
        marks[name][key] = mark
    kept: dict[str, Any] = {
        name: {key: one for key, one in own.items() if one is not None} for name, own in marks.items()
    }
    return replace(stored, view=replace(stored.view, runs=replace(stored.view.runs, **kept)))


def _with_view(before: View, now: Workspace, stored: Workspace) -> Workspace:
    def changed(old: object, new: object, but: Sequence[str]) -> dict[str, Any]:
        return {name: part for name, part in vars(new).items() if part != getattr(old, name) and name not in but}

    runs = replace(stored.view.runs, **changed(before.runs, now.view.runs, _MARKS))
    options = dict(stored.view.options)
    for key in before.options.keys() | now.view.options.keys():
        if key not in now.view.options:
            options.pop(key, None)
        elif now.view.options[key] != before.options.get(key):
            options[key] = now.view.options[key]
    view = replace(stored.view, **changed(before, now.view, ["runs", "options"]), runs=runs, options=options)
    return replace(stored, view=view, docks=now.docks, front=now.front)
