"""What one step of a trace costs. This is all that a comparison keeps of a trace. Times are nanoseconds."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.analysis.breakdown import breakdown_of
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.analysis.trace import Totals, Trace
from tbdesk.features.traces.model import SpanRole

_STUB_SHARE = 0.02


class NameCost(NamedTuple):
    time: float
    calls: float


class StepParts(NamedTuple):
    compute: float
    exposed_communication: float
    memory: float
    idle: float


class StepCosts(NamedTuple):
    """All but the median are totals, divided by the number of steps."""

    median_step: float
    parts: StepParts
    kernels: Mapping[str, NameCost]
    """This includes the kernels that communicate."""
    operators: Mapping[str, NameCost]
    communication: Mapping[str, NameCost]


class CostedTrace(NamedTuple):
    name: str
    path: str
    rank: int | None
    start: int
    steps: int
    """0 if the trace marks no steps."""
    has_stub: bool
    """Whether the last step is so short that the profiler must have stopped as it began."""
    is_damaged: bool
    costs: StepCosts


def costed(name: str, path: str, trace: Trace) -> CostedTrace:
    """This is too slow for the GUI thread."""
    steps, breakdown, raw = steps_of(trace), breakdown_of(trace), trace.raw
    lengths = steps.ends - steps.starts
    count = len(lengths)

    def per_step(totals: Totals, times: NDArray[Any]) -> dict[str, NameCost]:
        rows = zip(totals.names.tolist(), times.tolist(), totals.counts.tolist(), strict=True)
        return {trace.names[code]: NameCost(time / count, calls / count) for code, time, calls in rows}

    kernels, operators = trace.totals([SpanRole.KERNEL]), trace.totals(trace.operator_roles)
    communication = trace.totals(tuple(SpanRole), communication=True)
    parts = breakdown.compute, breakdown.exposed_communication, breakdown.memory, breakdown.idle
    costs = StepCosts(
        float(np.median(lengths)),
        StepParts(*(time / count for time in parts)),
        per_step(kernels, kernels.totals),
        per_step(operators, operators.self_times),
        per_step(communication, communication.totals),
    )
    has_stub = bool(lengths[-1] < _STUB_SHARE * lengths.mean())
    rank = raw.rank.number if raw.rank else None
    start = raw.origin or raw.clock_start
    return CostedTrace(name, path, rank, start, len(steps.spans), has_stub, bool(raw.problems), costs)


def mean_costs(ranks: Sequence[StepCosts]) -> StepCosts:
    """A rank that lacks a name counts as 0."""

    def mean_of(tables: list[Mapping[str, NameCost]]) -> dict[str, NameCost]:
        means: dict[str, NameCost] = {}
        for table in tables:
            for name, cost in table.items():
                time, calls = means.get(name, (0, 0))
                means[name] = NameCost(time + cost.time / len(tables), calls + cost.calls / len(tables))
        return means

    return StepCosts(
        fmean(rank.median_step for rank in ranks),
        StepParts(*map(fmean, zip(*(rank.parts for rank in ranks), strict=True))),
        mean_of([rank.kernels for rank in ranks]),
        mean_of([rank.operators for rank in ranks]),
        mean_of([rank.communication for rank in ranks]),
    )
