"""Pairs the traces of two sides, and works out what changed. Times are nanoseconds for one step."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tbdesk.features.traces.comparison.costs import CostedTrace, NameCost, StepCosts, mean_costs
from tbdesk.model.text import counted

PART_TITLES = ("Compute", "Exposed communication", "Memory", "Idle")
_ABSENT = NameCost(0, 0)
_MAX_LISTED_RANKS = 8


class ComparisonError(ValueError):
    pass


class CostChange(NamedTuple):
    name: str
    before: float
    after: float
    calls_before: float = 1
    calls_after: float = 1

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def status(self) -> str | None:
        if not self.calls_before:
            return "new"
        return None if self.calls_after else "gone"


class StepChanges(NamedTuple):
    """The lists of names have the largest change first."""

    median_step: CostChange
    parts: list[CostChange]
    kernels: list[CostChange]
    """This includes the kernels that communicate."""
    operators: list[CostChange]
    communication: list[CostChange]

    @property
    def compute_kernels(self) -> list[CostChange]:
        communicating = {row.name for row in self.communication}
        return [row for row in self.kernels if row.name not in communicating]

    @property
    def work(self) -> tuple[str, list[CostChange]]:
        """The kernels that compute, or the operators if there are no kernels, and the noun for one of them."""
        return ("kernel", kernels) if (kernels := self.compute_kernels) else ("operator", self.operators)


class TracePair(NamedTuple):
    before: CostedTrace
    after: CostedTrace
    changes: StepChanges


class TraceComparison(NamedTuple):
    pairs: list[TracePair]
    """There is one for each rank that both sides have, in rising order. Two single traces make one pair."""
    overall: StepChanges
    """The mean of the pairs."""
    notes: list[str]


def compare(before: Sequence[CostedTrace], after: Sequence[CostedTrace]) -> TraceComparison:
    """Raises ComparisonError if a side is empty, or holds several runs. This is too slow for the GUI thread."""
    notes: list[str] = []
    old, new = _by_rank("before", before, notes), _by_rank("after", after, notes)
    if shared := [rank for rank in old if rank in new]:
        traces = [(old[rank], new[rank]) for rank in shared]
        for side, ranks in (("before", old), ("after", new)):
            if alone := [str(rank) for rank in ranks if rank not in shared]:
                listed = ", ".join(alone[:_MAX_LISTED_RANKS]) + (", …" if len(alone) > _MAX_LISTED_RANKS else "")
                notes.append(f"{counted(len(alone), 'rank is', 'ranks are')} only in “{side}”, and left out ({listed})")
    else:
        traces = [(next(iter(old.values())), next(iter(new.values())))]
        if len(old) > 1 or len(new) > 1:
            notes.append(f"no rank is on both sides, so {traces[0][1].name} is compared with {traces[0][0].name}")
        elif None not in old and None not in new:
            notes.append(f"these are different ranks ({traces[0][0].rank} and {traces[0][1].rank})")
    olds, news = zip(*traces, strict=True)
    notes += _caveats("before", olds) + _caveats("after", news)
    pairs = [TracePair(first, second, _changes(first.costs, second.costs)) for first, second in traces]
    overall = _changes(mean_costs([trace.costs for trace in olds]), mean_costs([trace.costs for trace in news]))
    return TraceComparison(pairs, overall, notes)


def _by_rank(side: str, traces: Sequence[CostedTrace], notes: list[str]) -> dict[int | None, CostedTrace]:
    """Of several traces of one rank, or with no rank, the one that starts last is used."""
    if not traces:
        raise ComparisonError(f"“{side}” has no trace that can be read")
    ranked = [trace for trace in traces if trace.rank is not None]
    if len({(trace.rank, os.path.dirname(trace.path)) for trace in ranked}) > len({trace.rank for trace in ranked}):
        raise ComparisonError(f"“{side}” holds several runs, as a rank occurs in two folders; choose one folder")
    used = sorted(ranked or traces, key=lambda trace: (trace.rank or 0, trace.start))
    latest = {trace.rank: trace for trace in used}
    if len(used) < len(traces):
        subject = counted(len(traces) - len(used), "trace names no rank and is", "traces name no rank and are")
        notes.append(f"in “{side}”, {subject} left out")
    if len(latest) < len(used):
        which = "of each rank" if ranked else f"({used[-1].name})"
        notes.append(f"“{side}” has {len(used):,} traces, so the one that starts last is used {which}")
    return latest


def _caveats(side: str, traces: Sequence[CostedTrace]) -> list[str]:
    caveats = []
    if not all(trace.steps for trace in traces):
        caveats.append(f"“{side}” marks no steps, so its whole trace counts as one")
    if any(trace.has_stub for trace in traces):
        caveats.append(f"the last step of “{side}” is nearly empty but counts as a step, so its times are too low")
    if any(trace.is_damaged for trace in traces):
        caveats.append(f"“{side}” is damaged, so its times may be wrong")
    return caveats


def _changes(before: StepCosts, after: StepCosts) -> StepChanges:
    return StepChanges(
        CostChange("Median step", before.median_step, after.median_step),
        [CostChange(*part) for part in zip(PART_TITLES, before.parts, after.parts, strict=True)],
        _by_size(before.kernels, after.kernels),
        _by_size(before.operators, after.operators),
        _by_size(before.communication, after.communication),
    )


def _by_size(before: Mapping[str, NameCost], after: Mapping[str, NameCost]) -> list[CostChange]:
    rows = []
    for name in before.keys() | after.keys():
        old, new = before.get(name, _ABSENT), after.get(name, _ABSENT)
        rows.append(CostChange(name, old.time, new.time, old.calls, new.calls))
    return sorted(rows, key=lambda row: (-abs(row.change), row.name))
