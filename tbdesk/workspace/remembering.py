"""The workspaces that tbdesk keeps by itself: the last one, and one for each source."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tbdesk.storage.places import config_file
from tbdesk.workspace.files import SUFFIX, VERSION, read_workspace, write_workspace
from tbdesk.workspace.moving import place_of
from tbdesk.workspace.runs import BY_RUN, RunsView
from tbdesk.workspace.stored import Unusable, read_stored
from tbdesk.workspace.view import Workspace

_MARKS = tuple(name for name in BY_RUN if name != "slots")


def _file_for(source: str | None) -> str:
    name = "last" if source is None else hashlib.sha256(os.fsencode(source)).hexdigest()[:24]
    return config_file(os.path.join("workspaces", name + SUFFIX))


def with_marks(runs: RunsView, others: Sequence[RunsView]) -> RunsView:
    """With what the `others` say of single runs too."""
    marks: dict[str, Any] = {
        name: {key: mark for one in (*others, runs) for key, mark in getattr(one, name).items()} for name in _MARKS
    }
    return replace(runs, **marks)


class Memory:
    """The first of several sources keeps the whole view; the others keep what was said of their own runs."""

    def __init__(self, report: Callable[[str], object]) -> None:
        self._report = report
        self._known: dict[str | None, Workspace | None] = {}
        self._unwritten: set[str | None] = set()
        self._unusable: set[str | None] = set()

    def recall(self, source: str | None) -> Workspace | None:
        """None asks for the last one."""
        if source not in self._unwritten:
            try:
                self._known[source] = read_workspace(_file_for(source))
                self._unusable.discard(source)
            except Unusable as error:
                self._known[source] = None
                self._unusable.add(source)
                self._report(f"{error}. It is left as it is, and nothing is kept in its place until it is removed.")
        return self._known[source]

    def keep(self, workspace: Workspace) -> Callable[[], None]:
        """Returns the writing, for any one thread to do in order. That raises OSError or Unusable."""
        marks: defaultdict[str, dict[str, Any]] = defaultdict(lambda: {name: {} for name in _MARKS})
        sources, runs = set(workspace.sources), workspace.view.runs
        for name in _MARKS if len(sources) > 1 else ():
            for key, mark in getattr(runs, name).items():
                if place := place_of(key, sources):
                    marks[place[0]][name][key] = mark
        due: dict[str | None, Workspace] = {None: workspace}
        due |= {source: replace(workspace, sources=(source,)) for source in workspace.sources[:1]}
        for source in workspace.sources[1:]:
            known = self._known.get(source) or Workspace((source,))
            if (own := replace(known.view.runs, **marks[source])) != known.view.runs:
                due[source] = replace(known, view=replace(known.view, runs=own))
        due = {source: one for source, one in due.items() if source not in self._unusable}
        self._known |= due
        self._unwritten.update(due)

        def write() -> None:
            for source, one in due.items():
                os.makedirs(os.path.dirname(path := _file_for(source)), exist_ok=True)
                read_stored(path, VERSION)  # A later tbdesk may have written it meanwhile.
                write_workspace(one, path, is_portable=False)
                if self._known[source] is one:
                    self._unwritten.discard(source)

        return write
