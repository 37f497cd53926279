"""The run or group that the others are measured against."""

import math
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from tbdesk.model.groups import Centre, Group, GroupMember
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.runs.selection import RunSelection


class BaselineRuns(NamedTuple):
    runs: tuple[GroupMember, ...]
    validation_runs: tuple[GroupMember, ...]
    """Keras logs a `validation` run beside each `train` run. Those are compared with each other."""
    validation_keys: frozenset[str]
    """The keys of all runs that are compared with `validation_runs`."""
    centre: Centre

    def members_for(self, key: str) -> tuple[GroupMember, ...]:
        return self.validation_runs if key in self.validation_keys else self.runs

    def runs_with(self, tag: str, key: str) -> list[Run]:
        """Returns what this tag of the run with this key is compared with."""
        return Group("", self.members_for(key)).runs_with(tag)


def baseline_of(selection: RunSelection) -> BaselineRuns | None:
    """Unticked runs count too, so that showing and hiding curves changes no numbers."""
    partners = selection.catalog.partners
    members: dict[bool, list[GroupMember]] = {False: [], True: []}
    for run in paced(selection.baseline_runs):
        parts = selection.hparam_runs.get(run.key, ())
        members[run.key in partners] += [GroupMember(run), *(GroupMember(part, run) for part in parts)]
    if not any(members.values()):
        return None
    keys = frozenset(partners if members[True] else ())
    return BaselineRuns(tuple(members[False]), tuple(members[True]), keys, selection.grouping.centre)


def difference_reader(baseline: BaselineRuns, read: Callable[[Run], float | None]) -> Callable[[Run], float | None]:
    """Returns a function that gives a run's value minus the baseline's, or None if either has none."""
    levels = {
        is_validation: _centre([read(run) for run, owner in paced(members) if not owner], baseline.centre)
        for is_validation, members in enumerate((baseline.runs, baseline.validation_runs))
    }

    def read_difference(run: Run) -> float | None:
        value, level = read(run), levels[run.key in baseline.validation_keys]
        return None if value is None or level is None else value - level

    return read_difference


def _centre(values: Sequence[float | None], centre: Centre) -> float | None:
    finite = [value for value in values if value is not None and math.isfinite(value)]
    if not finite:
        return None
    if centre is Centre.IQM:
        cut = len(finite) // 4
        finite = sorted(finite)[cut : len(finite) - cut]
    return median(finite) if centre is Centre.MEDIAN else sum(value / len(finite) for value in finite)
