"""Reads the logs, and holds what the methods of `Logs` share."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Mapping
from typing import Self

from tbdesk.logs.sources import LoadRequest, LogsVersion, with_workspace
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.patterns import checked_line_pattern
from tbdesk.model.previews import MetricsChoice, MetricsPreview, missing_column
from tbdesk.model.problem import Problem
from tbdesk.storage.locations import absolute
from tbdesk.workspace.answers import parse_roles
from tbdesk.workspace.view import View


def as_tuple(strings: str | Iterable[str]) -> tuple[str, ...]:
    return (strings,) if isinstance(strings, str) else tuple(strings)


class LoadedLogs:
    def __init__(
        self,
        *paths: str | os.PathLike[str],
        columns: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        exclude: str | Iterable[str] = (),
        join: str | Iterable[str] = (),
        step_column: str | None = None,
        run_column: str | None = None,
        time_column: str | None = None,
        pattern: str = "",
        merge_hparam_runs: bool = False,
        cache: bool = True,
        connect: bool = False,
    ) -> None:
        choice = MetricsChoice(step_column, run_column, time_column)
        answers = Answers(
            roles=parse_roles(columns or {}), day_first=day_first, metrics=choice, pattern=checked_line_pattern(pattern)
        )
        rules = LoadRules(as_tuple(exclude), as_tuple(join))
        sources = tuple(absolute(os.fspath(path)) for path in paths)
        self._workspace_problems: list[Problem] = []
        self._request = with_workspace(
            LoadRequest(sources, rules, answers, merge_hparam_runs, cache), connect, self._workspace_problems
        )
        self._version = LogsVersion(self._request)
        self._session = self._request.open()
        self._media_problems: list[Problem] = []
        """Media is read only on request, so its problems are not in the snapshot."""
        weakref.finalize(self, self._session.shut_down).atexit = False  # Shutting down closes any connections.
        try:
            self._snapshot = self._session.finish()
        except KeyboardInterrupt:
            self._session.shut_down()
            raise
        headers = [preview.names for preview in self._snapshot.previews if isinstance(preview, MetricsPreview)]
        if message := missing_column(choice, headers):
            self._session.shut_down()
            raise ValueError(message)

    @property
    def runs(self) -> list[str]:
        return [run.name for run in self._snapshot.runs]

    @property
    def problems(self) -> list[Problem]:
        """What could not be read, and why."""
        return [*self._workspace_problems, *self._snapshot.with_problems(self._media_problems).problems]

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out on purpose. Each note begins with the path of its file."""
        return [str(note) for note in self._snapshot.notes]

    @property
    def _view(self) -> View:
        """The choices in the workspace, or the default ones if there is none."""
        return self._request.workspace.view if self._request.workspace else View()

    def reload(self) -> Self:
        """Reads only the data that is new since the last read, and returns this object."""
        self._session.refresh()
        self._media_problems.clear()
        self._version = LogsVersion(self._request, self._version.logs_number)
        self._snapshot = self._session.finish()
        return self
