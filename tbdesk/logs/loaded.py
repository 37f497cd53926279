"""Reads the logs, and holds what the methods of `Logs` share."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Mapping
from typing import Self

from tbdesk.feature_spec import readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading.session import Session
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.patterns import (
    checked_line_pattern,
)
from tbdesk.model.previews import MetricsChoice, MetricsPreview, missing_column
from tbdesk.model.problem import Problem
from tbdesk.workspace.answers import AnswerStore, parse_roles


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
    ) -> None:
        choice = MetricsChoice(step_column, run_column, time_column)
        answers = Answers(
            roles=parse_roles(columns or {}), day_first=day_first, metrics=choice, pattern=checked_line_pattern(pattern)
        )
        self._session = Session(
            readers_of(FEATURES),
            get_answers=AnswerStore(answers),
            merge_hparam_runs=merge_hparam_runs,
            uses_cache=cache,
        )
        self._media_problems: list[Problem] = []
        """Media is read only on request, so its problems are not in the snapshot."""
        self._session.set_load_rules(LoadRules(as_tuple(exclude), as_tuple(join)))
        weakref.finalize(self, self._session.shut_down).atexit = False  # Shutting down closes any connections.
        self._session.open(os.fspath(path) for path in paths)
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
        return [*self._snapshot.problems, *dict.fromkeys(self._media_problems)]

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out on purpose. Each note begins with the path of its file."""
        return [str(note) for note in self._snapshot.notes]

    def reload(self) -> Self:
        """Reads only the data that is new since the last read, and returns this object."""
        self._session.refresh()
        self._media_problems.clear()
        self._snapshot = self._session.finish()
        return self
