"""A trace, laid out for looking at. Building it takes long; afterwards any thread may read it."""

from collections.abc import Callable, Collection
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.analysis.coverage import Coverage
from tbdesk.features.traces.analysis.nesting import nest, self_times
from tbdesk.features.traces.files import XSPACE, TraceFile
from tbdesk.features.traces.model import Ints, RawTrace, SpanRole, TraceError

ON_DEVICE = (SpanRole.KERNEL, SpanRole.COPY, SpanRole.FILL)
_ON_HOST = (SpanRole.OPERATOR, SpanRole.RANGE, SpanRole.STEP, SpanRole.INPUT, SpanRole.RUNTIME)


class TimelineRow(NamedTuple):
    thread: int
    spans: NDArray[np.int32]
    starts: Ints
    ends: Ints
    """They never fall. A row with no spans is a process's heading."""


class Totals(NamedTuple):
    """By name, the costliest first. Times are nanoseconds."""

    names: NDArray[np.intp]
    counts: Ints
    totals: NDArray[Any]
    selfs: NDArray[Any]


class Trace:
    """A span is its place in the columns, which are in order of thread and start. The names are sorted."""

    def __init__(self, raw: RawTrace) -> None:
        numbers = {name: number for number, name in enumerate(sorted({site.name for site in raw.sites}))}
        names = np.array([numbers[site.name] for site in raw.sites], np.int32)
        threads = np.array([site.thread for site in raw.sites], np.int32)
        roles = np.array([site.role for site in raw.sites], np.int8)
        if raw.format == "chrome" and SpanRole.OPERATOR not in roles:  # Not PyTorch's, so anything may be an operator.
            roles[roles == SpanRole.OTHER] = SpanRole.OPERATOR
        spans = raw.spans.at(np.lexsort((-raw.spans.durations, raw.spans.starts, threads[raw.spans.sites])))
        self.raw, self.names = raw._replace(spans=spans), list(numbers)
        self.starts, self.ends = spans.starts, spans.starts + spans.durations
        self.name_codes, self.threads, self.roles = names[spans.sites], threads[spans.sites], roles[spans.sites]
        levels = [*raw.memory.values(), *(one for own in raw.counters.values() for one in own.values())]
        self.length = max([1, int(self.ends.max(initial=0)), *(int(one.times[-1]) for one in levels)])
        self.selfs, self.row_of, self.rows = (
            spans.durations.copy(),
            np.empty(len(self.starts), np.int32),
            list[TimelineRow](),
        )
        self._bounds = self.threads.searchsorted(np.arange(len(raw.threads) + 1)).tolist()
        for thread, (first, end) in enumerate(pairwise(self._bounds)):
            if end > first:
                self._lay_out(thread, slice(first, end))
        self.kernels, self.launches = self.having([SpanRole.KERNEL]), np.full(len(self.starts), -1, np.int32)
        self._link()

    def having(self, roles: Collection[SpanRole]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(np.arange(len(SpanRole)), list(roles))[self.roles])

    def coverage(self, spans: NDArray[np.intp]) -> Coverage:
        return Coverage(self.starts[spans], self.ends[spans])

    def _lay_out(self, thread: int, own: slice) -> None:
        starts, ends, roles = self.starts[own], self.ends[own], self.roles[own]
        parents, rows = nest(starts, ends)
        counted = np.isin(roles, (*self.host_roles, SpanRole.INSTANT))
        if counted.all():
            self.selfs[own] = self_times(starts, ends, parents)
        elif counted.any():  # Python's calls, for one, take no time from operators.
            self.selfs[own][counted] = self_times(
                starts[counted], ends[counted], nest(starts[counted], ends[counted])[0]
            )
        if not self.rows or self.raw.threads[self.rows[-1].thread].pid != self.raw.threads[thread].pid:
            self.rows.append(TimelineRow(thread, np.empty(0, np.int32), starts[:0], ends[:0]))
        self.row_of[own], order = rows + len(self.rows), rows.astype(np.int16).argsort(kind="stable")
        for part in np.split(order, np.cumsum(np.bincount(rows))[:-1]):
            self.rows.append(
                TimelineRow(
                    thread, (part + own.start).astype(np.int32), starts[part], np.maximum.accumulate(ends[part])
                )
            )

    def _link(self) -> None:
        ids = self.raw.spans.correlations
        calls, work = (own[ids[own] >= 0] for own in (self.having([SpanRole.RUNTIME]), self.having(ON_DEVICE)))
        if len(calls := calls[ids[calls].argsort(kind="stable")]):
            found = calls[ids[calls].searchsorted(ids[work]).clip(max=len(calls) - 1)]
            self.launches[work] = np.where(ids[found] == ids[work], found, -1)

    def delays(self) -> tuple[NDArray[np.intp], Ints]:
        """The kernels whose launch is known, and how long after its end each began."""
        linked = self.kernels[self.launches[self.kernels] >= 0]
        return linked, (self.starts[linked] - self.ends[self.launches[linked]]).clip(0)

    def arrows(self, span: int) -> list[tuple[int, int]]:
        """From launch to kernel; or else along the flows that begin or end in this span itself."""
        if self.launches[span] >= 0:
            return [(int(self.launches[span]), span)]
        if len(work := np.flatnonzero(self.launches == span)):
            return [(span, one) for one in work[:50].tolist()]
        flows, threads, times = self.raw.arrows
        ends = np.flatnonzero(
            (threads == self.threads[span]) & (times >= self.starts[span]) & (times <= self.ends[span])
        )
        found: list[tuple[int, int]] = []
        for end in (end for end in ends[:20] if self._innermost(threads[end], times[end]) == span):
            own = sorted(np.flatnonzero(flows == flows[end])[:20], key=times.__getitem__)
            found += pairwise(one for at in own if (one := self._innermost(threads[at], times[at])) is not None)
        return [pair for pair in found if span in pair and pair[0] != pair[1]]

    def _innermost(self, thread: int, time: int) -> int | None:
        for row in (row for row in reversed(self.rows) if row.thread == thread):
            if (at := int(row.starts.searchsorted(time, "right")) - 1) >= 0 and row.ends[at] >= time:
                return int(row.spans[at])
        return None

    def totals(
        self, roles: Collection[SpanRole], within: tuple[float, float] | None = None, by_self: bool = False
    ) -> Totals:
        """Of the spans that start `within`."""
        own = self.having(roles)
        own = own[(self.starts[own] >= within[0]) & (self.starts[own] <= within[1])] if within else own
        codes = self.name_codes[own]
        counts, totals, selfs = (
            np.bincount(codes, weights) for weights in (None, self.raw.spans.durations[own], self.selfs[own])
        )
        names = np.flatnonzero(counts)
        names = names[(-(selfs if by_self else totals)[names]).argsort(kind="stable")]
        return Totals(names, counts[names], totals[names], selfs[names])

    @property
    def host_roles(self) -> tuple[SpanRole, ...]:
        """All that have a self time."""
        return (*_ON_HOST, *[SpanRole.OTHER] * (self.raw.format != "chrome"))

    @property
    def operator_roles(self) -> tuple[SpanRole, ...]:
        """XSpace does not tell its operators from the calls around them."""
        return (
            (SpanRole.OPERATOR,)
            if self.raw.format == "chrome"
            else (SpanRole.OTHER, SpanRole.OPERATOR, SpanRole.INPUT, SpanRole.RUNTIME)
        )


def load_trace(file: TraceFile, report: Callable[[int, int], None] = lambda done, total: None) -> Trace:
    """Raises TraceError for bad content, and OSError or MemoryError if the file cannot be read."""
    from tbdesk.features.traces.formats.chrome import read_chrome
    from tbdesk.features.traces.formats.xspace import read_xspace

    read = read_xspace if file.name.endswith(XSPACE) else read_chrome
    raw = read(file.path, file.size, report)
    if not (len(raw.spans.starts) or raw.memory or raw.counters):
        raise TraceError("; ".join(["it holds no spans", *raw.troubles[:1]]))
    report(file.size, file.size)
    return Trace(raw)
