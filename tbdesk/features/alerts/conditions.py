"""The alerts for one of the user's conditions in one run."""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.expressions.conditions import Read, run_test
from tbdesk.expressions.parsing import condition_from
from tbdesk.expressions.syntax import (
    ANY_OF,
    BadExpression,
    Call,
    Condition,
    Expression,
    Name,
    Summary,
    names_in,
    parts_of,
)
from tbdesk.features.alerts.compared_values import ComparedValues
from tbdesk.features.alerts.model import Alert, AlertKind
from tbdesk.features.alerts.scanning import MAX_EPISODES, episode_starts
from tbdesk.model.chunks import Chunk
from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.model.run import HParams, Run
from tbdesk.runs.catalog import RunCatalog
from tbdesk.runs.derived.series import DerivedSeries, NoSeries
from tbdesk.runs.rhythm import rhythm_of

EPISODE_GAP = 5
"""An episode ends when the condition has been false for this many points."""
_POINT_NAMES = ("step", "wall_time")
_OWN_NAMES = (*_POINT_NAMES, "status", "name")


def mistake_in(text: str, catalog: RunCatalog) -> BadExpression | None:
    try:
        _parsed(text, catalog.tags, catalog.hparam_keys)
    except BadExpression as error:
        return error
    return None


def unknown_names(text: str, catalog: RunCatalog) -> list[str]:
    """That is no mistake, as a tag may be logged later."""
    try:
        return _missing(_parsed(text, catalog.tags, catalog.hparam_keys), catalog.tags, catalog.hparam_keys)
    except BadExpression:
        return []


def _parsed(text: str, tags: Container[str], constants: Container[str]) -> Condition:
    return condition_from(text, lambda name: name in tags or name in constants)


def _missing(node: Condition | Expression, tags: Container[str], constants: Container[str]) -> list[str]:
    optional: set[int] = set()
    for part in parts_of(node):
        choices = part.operands if isinstance(part, Call) and part.function == ANY_OF else ()
        if any(not _missing(choice, tags, constants) for choice in choices):
            optional.update(map(id, names_in(part)))
    names = dict.fromkeys(name.text for name in names_in(node) if id(name) not in optional)
    return [name for name in names if not (name in tags or name in constants or name in _OWN_NAMES)]


class _TruePoint(NamedTuple):
    position: int
    step: int
    wall_time: float


class _ChunkEpisodes(NamedTuple):
    starts: list[_TruePoint]
    last_true: int


class ConditionCheck:
    def __init__(self, text: str) -> None:
        self.alerts: list[Alert] = []
        self.has_left_out = False
        self._text = text
        self._was_true = False
        self._by_fingerprint: dict[bytes, _ChunkEpisodes] = {}
        self._computed: object = None
        """While these chunks are held, only the new points of a run that has grown are computed."""

    def update(self, run: Run, constants: HParams) -> None:
        """`constants` are the hyperparameters, `status` and `name`. May raise OSError or BadExpression."""
        condition = _parsed(self._text, run.scalar_tags, constants)
        if _missing(condition, run.scalar_tags, constants):
            self.alerts = []
            return
        series = DerivedSeries(run, constants)
        summarised = {id(name) for part in parts_of(condition) if isinstance(part, Summary) for name in names_in(part)}
        names = [name.text for name in names_in(condition) if id(name) not in summarised]
        if any(name in run.scalar_tags or name in _POINT_NAMES for name in names):
            self._check_points(run, series, condition)
        else:
            self._check_whole_run(run, series, condition, constants)

    def _check_points(self, run: Run, series: DerivedSeries, condition: Condition) -> None:
        lines = series.chunks(condition)
        earlier, self._by_fingerprint = self._by_fingerprint, {}
        reported = {alert.step: alert for alert in self.alerts}
        alerts: dict[int, Alert] = {}
        values = ComparedValues(run, series, condition)
        for number, line in enumerate(lines):
            for _, step, wall_time in self._starts(line, earlier):
                if step in reported:
                    alerts[step] = reported[step]
                elif step not in alerts:  # Ranks log the same episode.
                    alerts[step] = self._alert(run, *values.at(number, step), step, wall_time)
        self.alerts = list(alerts.values())
        self._computed = lines, series, values

    def _starts(self, line: Sequence[Chunk], earlier: dict[bytes, _ChunkEpisodes]) -> list[_TruePoint]:
        starts: list[_TruePoint] = []
        offset, last_true = 0, -EPISODE_GAP - 2
        for chunk in paced(line):
            if chunk.summary.high > 0:
                found = self._by_fingerprint[chunk.fingerprint] = earlier.get(chunk.fingerprint) or _episodes_in(chunk)
                is_continued = offset + found.starts[0].position - last_true <= EPISODE_GAP
                starts += found.starts[1:] if is_continued else found.starts
                last_true = offset + found.last_true
                if len(starts) > MAX_EPISODES:
                    del starts[1 : 1 - MAX_EPISODES]
                    self.has_left_out = True
            offset += chunk.size
        return starts

    def _check_whole_run(self, run: Run, series: DerivedSeries, condition: Condition, constants: HParams) -> None:
        def summary(node: Summary) -> float | None:
            try:
                return series.summary(node)
            except NoSeries:
                return None

        def look_up(column: str | Metric) -> Read:
            if isinstance(column, str):
                return lambda _: constants.get(column)
            return lambda _: summary(Summary(Name(column.tag), column.statistic, column.number))

        is_true = run_test(condition, look_up, lambda node: lambda _: summary(node))(run)
        self._computed = series
        if is_true and not self._was_true:
            rhythm = rhythm_of(run)
            tag, step, value = (rhythm.tag, rhythm.step, rhythm.value) if rhythm else ("", 0, math.nan)
            for node in parts_of(condition):
                if isinstance(node, Summary) and names_in(node) and (number := summary(node)) is not None:
                    tag, value = names_in(node)[0].text, number
                    break
            self.alerts = [*self.alerts[1 - MAX_EPISODES :], self._alert(run, tag, value, step, run.last_time)]
        self._was_true = is_true

    def _alert(self, run: Run, tag: str, value: float, step: int, wall_time: float) -> Alert:
        return Alert(AlertKind.CONDITION, run.key, run.name, tag, step, value, wall_time, self._text)


def _episodes_in(chunk: Chunk) -> _ChunkEpisodes:
    positions = np.flatnonzero(chunk.values() > 0)
    starts = positions[episode_starts(positions, -EPISODE_GAP - 1, EPISODE_GAP)]
    if len(starts) > 2 * MAX_EPISODES:  # The first may continue an episode, and then the second is the first.
        starts = np.concatenate([starts[:2], starts[-MAX_EPISODES:]])
    points = map(_TruePoint, starts.tolist(), chunk.steps()[starts].tolist(), chunk.wall_times()[starts].tolist())
    return _ChunkEpisodes(list(points), int(positions[-1]))
