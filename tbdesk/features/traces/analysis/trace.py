"""A trace that is laid out for display. Building it is slow. Afterwards, any thread may read it."""

from collections.abc import Callable, Collection
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.analysis.coverage import Coverage
from tbdesk.features.traces.analysis.nesting import nest, self_times_of
from tbdesk.features.traces.files import XSPACE, TraceFile
from tbdesk.features.traces.formats.roles import is_communication
from tbdesk.features.traces.model import ON_DEVICE, ON_HOST, Ints, RawTrace, SpanRole, TraceError


class TimelineRow(NamedTuple):
    """A row with no spans is the heading of a process."""

    thread: int
    spans: NDArray[np.int32]
    starts: Ints
    ends: Ints
    """The running maximum of the spans' ends, so that it can be searched."""


class Totals(NamedTuple):
    """Sums for each span name, with the longest time first. Times are in nanoseconds."""

    names: NDArray[np.intp]
    counts: Ints
    totals: NDArray[Any]
    self_times: NDArray[Any]


class Trace:
    """A span is identified by its index in the columns, which are sorted by thread and start. `names` is sorted too."""

    def __init__(self, raw: RawTrace) -> None:
        codes = {name: code for code, name in enumerate(sorted({site.name for site in raw.sites}))}
        names = np.array([codes[site.name] for site in raw.sites], np.int32)
        threads = np.array([site.thread for site in raw.sites], np.int32)
        roles = np.array([site.role for site in raw.sites], np.int8)
        if raw.format == "chrome" and SpanRole.OPERATOR not in roles:
            # The trace is not from PyTorch, so any span may be an operator.
            roles[roles == SpanRole.OTHER] = SpanRole.OPERATOR
        spans = raw.spans.at(np.lexsort((-raw.spans.durations, raw.spans.starts, threads[raw.spans.sites])))
        self.raw = raw._replace(spans=spans)
        self.names = list(codes)
        self.starts, self.ends = spans.starts, spans.starts + spans.durations
        self.name_codes, self.threads, self.roles = names[spans.sites], threads[spans.sites], roles[spans.sites]
        series = [samples for lines in (*raw.memory.values(), *raw.counters.values()) for samples in lines.values()]
        self.length = max([1, int(self.ends.max(initial=0)), *(int(samples.times[-1]) for samples in series)])
        self.self_times = spans.durations.copy()
        self.row_of = np.empty(len(self.starts), np.int32)
        self.rows: list[TimelineRow] = []
        self._bounds = self.threads.searchsorted(np.arange(len(raw.threads) + 1)).tolist()
        for thread, (first, end) in enumerate(pairwise(self._bounds)):
            if end > first:
                self._lay_out(thread, slice(first, end))
        self.kernels = self.spans_with([SpanRole.KERNEL])
        self.is_communication = np.array([is_communication(site) for site in raw.sites], np.bool_)[spans.sites]
        """For each span, whether it is a kernel of a collective, or one of Gloo's spans on the host."""
        named_collectives = [event for event, tag in raw.collective_tags.items() if tag.name is not None]
        self.is_communication[self.kernels[np.isin(spans.events[self.kernels], named_collectives)]] = True
        self.launches = np.full(len(self.starts), -1, np.int32)
        """For each span on a device, the call that launched it. Otherwise -1."""
        self._find_launches()

    def spans_with(self, roles: Collection[SpanRole]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(np.arange(len(SpanRole)), list(roles))[self.roles])

    def spans_of(self, thread: int) -> slice:
        return slice(self._bounds[thread], self._bounds[thread + 1])

    def processes_of(self, spans: NDArray[np.intp]) -> Ints:
        """Returns a number for the process of each span."""
        process_of_thread = np.unique([thread.pid for thread in self.raw.threads], return_inverse=True)[1]
        return process_of_thread[self.threads[spans]]

    def coverage(self, spans: NDArray[np.intp]) -> Coverage:
        return Coverage(self.starts[spans], self.ends[spans])

    def _lay_out(self, thread: int, spans: slice) -> None:
        starts, ends, roles = self.starts[spans], self.ends[spans], self.roles[spans]
        parents, rows = nest(starts, ends)
        has_self_time = np.isin(roles, (*self.host_roles, SpanRole.INSTANT))
        if has_self_time.all():
            self.self_times[spans] = self_times_of(starts, ends, parents)
        elif has_self_time.any():  # Other spans, such as Python calls, do not reduce the self time of an operator.
            timed_parents, _ = nest(starts[has_self_time], ends[has_self_time])
            self.self_times[spans][has_self_time] = self_times_of(
                starts[has_self_time], ends[has_self_time], timed_parents
            )
        if not self.rows or self.raw.threads[self.rows[-1].thread].pid != self.raw.threads[thread].pid:
            self.rows.append(TimelineRow(thread, np.empty(0, np.int32), starts[:0], ends[:0]))
        self.row_of[spans] = rows + len(self.rows)
        order = rows.astype(np.int16).argsort(kind="stable")
        for in_row in np.split(order, np.cumsum(np.bincount(rows))[:-1]):
            self.rows.append(
                TimelineRow(
                    thread, (in_row + spans.start).astype(np.int32), starts[in_row], np.maximum.accumulate(ends[in_row])
                )
            )

    def _find_launches(self) -> None:
        ids = self.raw.spans.correlations
        calls = self.spans_with([SpanRole.RUNTIME])
        calls = calls[ids[calls] >= 0]
        if not len(calls):
            return
        calls = calls[ids[calls].argsort(kind="stable")]
        work = self.spans_with(ON_DEVICE)
        work = work[ids[work] >= 0]
        nearest = calls[ids[calls].searchsorted(ids[work]).clip(max=len(calls) - 1)]
        self.launches[work] = np.where(ids[nearest] == ids[work], nearest, -1)

    def delays(self) -> tuple[NDArray[np.intp], Ints]:
        """Returns the kernels whose launch is known, and the time from the end of each launch to the kernel's start."""
        linked = self.kernels[self.launches[self.kernels] >= 0]
        return linked, (self.starts[linked] - self.ends[self.launches[linked]]).clip(0)

    def totals(
        self,
        roles: Collection[SpanRole],
        within: tuple[float, float] | None = None,
        by_self: bool = False,
        communication: bool | None = None,
    ) -> Totals:
        """If `within` is given, only the spans that start in that range count.

        `communication` selects only communication (True), or only the other spans (False).
        """
        spans = self.spans_with(roles)
        if communication is not None:
            spans = spans[self.is_communication[spans] == communication]
        if within:
            spans = spans[(self.starts[spans] >= within[0]) & (self.starts[spans] <= within[1])]
        codes = self.name_codes[spans]
        counts, totals, self_times = (
            np.bincount(codes, weights) for weights in (None, self.raw.spans.durations[spans], self.self_times[spans])
        )
        names = np.flatnonzero(counts)
        sort_times = self_times if by_self else totals
        names = names[(-sort_times[names]).argsort(kind="stable")]
        return Totals(names, counts[names], totals[names], self_times[names])

    @property
    def host_roles(self) -> tuple[SpanRole, ...]:
        """The roles of the spans that have a self time."""
        return ON_HOST if self.raw.format == "chrome" else (*ON_HOST, SpanRole.OTHER)

    @property
    def operator_roles(self) -> tuple[SpanRole, ...]:
        """XSpace does not distinguish operators from the calls around them."""
        return (
            (SpanRole.OPERATOR,)
            if self.raw.format == "chrome"
            else (SpanRole.OTHER, SpanRole.OPERATOR, SpanRole.INPUT, SpanRole.RUNTIME)
        )


def load_trace(
    file: TraceFile, report: Callable[[int, int], None] = lambda done, total: None, chunk_size: int | None = None
) -> Trace:
    """Raises TraceError for bad content, and OSError or MemoryError if the file cannot be read.

    `chunk_size` is the number of bytes of a Chrome trace to read at a time. The default is `chunks.SIZE`.
    """
    from tbdesk.features.traces.formats.chrome import read_chrome
    from tbdesk.features.traces.formats.xspace import read_xspace

    if file.name.endswith(XSPACE):
        raw = read_xspace(file.path, file.size, report)
    else:
        raw = read_chrome(file.path, file.size, report, chunk_size)
    if not (len(raw.spans.starts) or raw.memory or raw.counters):
        raise TraceError("; ".join(["the trace contains no spans", *raw.problems[:1]]))
    report(file.size, file.size)
    return Trace(raw)
