"""Streams a Chrome trace into columns. This is too slow for the GUI thread."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from tbdesk.features.traces.formats import chrome_events as fields
from tbdesk.features.traces.formats.async_events import ASYNC_PHASES, AsyncPairer, async_tid
from tbdesk.features.traces.formats.backslashes import UnescapedBackslashError
from tbdesk.features.traces.formats.chunks import Chunks
from tbdesk.features.traces.formats.counters import CounterCollector, memory_lines
from tbdesk.features.traces.formats.devices import DeviceFinder, SiteHints
from tbdesk.features.traces.formats.distributed import collective_tags, rank_in
from tbdesk.features.traces.formats.lost_times import without_lost_times
from tbdesk.features.traces.formats.roles import role_of
from tbdesk.features.traces.formats.threads import named_threads
from tbdesk.features.traces.model import (
    CollectiveTag,
    FlowEnds,
    FlowPoint,
    RawTrace,
    SpanRole,
    Spans,
    SpanSite,
)
from tbdesk.model.text import counted
from tbdesk.storage.compression import packed, unpacked

# The kinds of event. Those up to _END become spans, and _LINKED spans have a correlation id.
_SPAN, _LINKED, _ASYNC, _BEGIN, _END, _FLOW, _MEMORY, _METADATA, _COUNTER, _IGNORED = range(10)
_KIND_OF_PHASE = {"B": _BEGIN, "E": _END, "M": _METADATA, "C": _COUNTER, **dict.fromkeys("stf", _FLOW)}
_KIND_OF_PHASE |= {"b": _ASYNC, "e": _ASYNC, "n": _SPAN}
_POINT_OF_PHASE = {"s": FlowPoint.START, "t": FlowPoint.STEP, "f": FlowPoint.END_AT_NEXT}
_LINKED_ROLES = (SpanRole.RUNTIME, SpanRole.KERNEL, SpanRole.COPY, SpanRole.FILL)
_BASE_TIME = re.compile(rb'"baseTimeNanoseconds"\s*:\s*"?([0-9]{1,19})')


def read_chrome(path: str, size: int, report: Callable[[int, int], None], chunk_size: int | None = None) -> RawTrace:
    with suppress(UnescapedBackslashError):
        return _read(Chunks(path, size, report, chunk_size, is_escaped=True))
    trace = _read(Chunks(path, size, report, chunk_size, is_escaped=False))
    trace.notes.append("backslashes are not escaped in this file, so they were read as they are written")
    return trace


def _read(chunks: Chunks) -> RawTrace:
    collector = _SpanCollector()
    for text, events in chunks.read(fields.decode):
        collector.add_chunk(text, events)
    return collector.trace(chunks)


def _arguments(chunk_starts: list[int], packed_chunks: list[bytes], event: int) -> dict[str, Any]:
    chunk = bisect_right(chunk_starts, event) - 1
    return fields.all_arguments(unpacked(packed_chunks[chunk]), [event - chunk_starts[chunk]])[0]


def _kind_of(phase: str, name: str, role: SpanRole, has_link: bool) -> int:
    if role is SpanRole.INSTANT and name == "[memory]":
        return _MEMORY
    if phase in ("X", "i", "I"):
        return _LINKED if role in _LINKED_ROLES or (role is SpanRole.OTHER and has_link) else _SPAN
    return _KIND_OF_PHASE.get(phase, _IGNORED)


class _SpanCollector:
    def __init__(self) -> None:
        self._site_codes = fields.numbering()
        self._thread_codes = fields.numbering()
        self._sites: list[SpanSite] = []
        self._site_phases: list[str] = []
        self._site_hints: dict[int, SiteHints] = {}
        self._site_kinds = np.empty(64, np.int8)
        self._timestamps = fields.TimestampConverter()
        self._event_count = 0
        self._untimed_count = 0
        self._event_sites: list[Any] = []
        # These three lists get a tuple of columns from each chunk.
        self._spans: list[tuple[Any, ...]] = []
        self._flow_ends: list[tuple[Any, ...]] = []
        self._memory: list[tuple[Any, ...]] = []
        self._metadata: dict[tuple[str, str, str], Any] = {}
        self._collective_tags: dict[int, CollectiveTag] = {}
        self._async = AsyncPairer()
        self._counters = CounterCollector()
        self._chunk_starts: list[int] = []
        """The number of each chunk's first event."""
        self._packed_chunks: list[bytes] = []
        """The text is kept, so that a span's arguments can be read even if the file is compressed or deleted."""

    def add_chunk(self, text: bytes, events: list[fields.ChromeEvent]) -> None:
        codes = np.fromiter(map(self._site_codes.__getitem__, map(fields.key_of, events)), np.int32, len(events))
        if len(self._site_codes) > len(self._sites):
            for row in np.unique(codes, return_index=True)[1].tolist():
                if codes[row] >= len(self._sites):
                    self._add_site(events[row])
        kinds = self._site_kinds[codes]
        is_timed = (kinds != _METADATA) & (kinds != _IGNORED)
        times = self._timestamps.times(events, text, is_timed)
        durations_us = fields.floats([event.dur or 0 for event in events])
        is_invalid = is_timed & ((times == fields.UNTIMED) | ~((durations_us >= 0) & (durations_us < 2**51)))
        kinds[is_invalid] = _IGNORED
        self._untimed_count += int(is_invalid.sum())

        def rows_of(kind: int) -> list[int]:
            return list(np.flatnonzero(kinds == kind).tolist())

        def arguments_of(rows: list[int]) -> list[fields.EventArguments]:
            return [events[row].args or fields.EventArguments() for row in rows]

        linked_rows = rows_of(_LINKED)
        linked_arguments = arguments_of(linked_rows)
        self._collective_tags |= collective_tags([row + self._event_count for row in linked_rows], linked_arguments)
        ids = np.full(len(events), -1.0)
        ids[linked_rows] = fields.floats(
            [args.connection_id if args.correlation is None else args.correlation for args in linked_arguments]
        )
        rows = np.flatnonzero(kinds <= _END)
        correlations = np.where(abs(ids) < 2**62, ids, -1)[rows].astype(np.int64)
        durations = (durations_us[rows] * 1000).round().astype(np.int64)
        self._spans.append((codes[rows], times[rows], durations, correlations, rows + self._event_count))
        self._async.add(text, events, rows_of(_ASYNC), self._event_count)
        if flow_rows := rows_of(_FLOW):
            flow_ids: list[Any] = [events[row].id for row in flow_rows]
            if None in flow_ids:
                others = fields.identities(text, events, flow_rows)
                flow_ids = [other if flow is None else flow for flow, other in zip(flow_ids, others, strict=True)]
            binds_around = np.array([events[row].bp == "e" for row in flow_rows])
            flows = np.array(list(map(hash, flow_ids)))
            self._flow_ends.append((flows, codes[flow_rows], times[flow_rows], binds_around))
        if memory_rows := rows_of(_MEMORY):
            numbers = [
                number
                for args in arguments_of(memory_rows)
                for number in (args.device_type, args.device, args.change, args.total)
            ]
            self._memory.append((codes[memory_rows], times[memory_rows], fields.floats(numbers).reshape(-1, 4)))
        other_rows = rows_of(_METADATA) + rows_of(_COUNTER)
        for row, arguments in zip(other_rows, fields.all_arguments(text, other_rows), strict=True):
            if kinds[row] == _METADATA:
                self._add_metadata(events[row], arguments)
            else:
                self._counters.add(events[row], int(times[row]), arguments)
        self._event_sites.append(codes)
        self._chunk_starts.append(self._event_count)
        self._packed_chunks.append(packed(text))
        self._event_count += len(events)

    def _add_site(self, event: fields.ChromeEvent) -> None:
        name = "" if event.name is None else str(event.name)
        category = event.cat or ""
        arguments = event.args or fields.EventArguments()
        is_async = event.ph in ASYNC_PHASES
        role = SpanRole.NO_WORK if is_async else role_of(event.ph, name, category, arguments)
        tid = async_tid(category) if is_async else str(event.tid)
        has_link = arguments.correlation is not None or arguments.connection_id != -1
        code = len(self._sites)
        if code == len(self._site_kinds):
            self._site_kinds = np.resize(self._site_kinds, 2 * code)
        self._site_kinds[code] = _kind_of(event.ph, name, role, has_link)
        self._sites.append(SpanSite(name, category, self._thread_codes[str(event.pid), tid], role))
        self._site_phases.append(event.ph)
        if event.ph in ("X", "B"):
            task_type = arguments.task_type if isinstance(arguments.task_type, str) else ""
            self._site_hints[code] = SiteHints(task_type, has_link, arguments.stream is not None)

    def _add_metadata(self, event: fields.ChromeEvent, arguments: dict[str, Any]) -> None:
        tid = str(event.tid) if str(event.name).startswith("thread") else ""
        values = list(arguments.values())
        self._metadata[str(event.name), str(event.pid), tid] = values[0] if values else ""

    def trace(self, chunks: Chunks) -> RawTrace:
        problems = list(chunks.problems)
        if self._untimed_count:
            problems.append(
                f"{counted(self._untimed_count, 'event has', 'events have')} no valid time stamp or duration"
            )
        threads, thread_indices = named_threads(self._thread_codes, self._metadata)
        sites = [SpanSite(name, category, thread_indices[thread], role) for name, category, thread, role in self._sites]
        notes = DeviceFinder(sites, threads, self._site_hints).assign_roles()
        first_stamp = 1000 * (self._timestamps.origin or 0)
        spans = self._pair_begins_with_ends(Spans(*_drain_columns(self._spans, 5)), problems)
        spans = self._async.paired(spans, problems)
        spans = without_lost_times(spans, sites, -first_stamp, notes)
        memory_sites, memory_times, memory_numbers = _drain_columns(self._memory, 3)
        first_times = [int(times.min()) for times in (spans.starts, memory_times) if len(times)]
        first_time = min(first_times + self._counters.first_times(), default=0)
        site_threads = np.array([site.thread for site in sites], np.int32)
        base_time = _BASE_TIME.search(chunks.outside_events)
        origin = (int(base_time[1]) if base_time else 0) + first_stamp + first_time
        site_counts = np.bincount(np.concatenate([np.empty(0, np.int32), *self._event_sites])).tolist()
        counters, counter_tracks = self._counters.lines(threads, first_time)
        return RawTrace(
            format="chrome",
            threads=threads,
            sites=sites,
            spans=spans._replace(starts=spans.starts - first_time),
            flow_ends=self._flow_columns(sites, first_time),
            memory=memory_lines(
                memory_times - first_time, memory_numbers.reshape(-1, 4), site_threads[memory_sites], threads
            ),
            counters=counters,
            origin=origin if 3e17 < origin < 9e18 else None,
            arguments=partial(_arguments, self._chunk_starts, self._packed_chunks),
            facts=self._facts(site_counts),
            problems=problems,
            notes=notes + self._notes_on_ignored_events(site_counts),
            rank=rank_in(chunks.outside_events),
            clock_start=origin,
            collective_tags=self._collective_tags,
            counter_tracks=counter_tracks,
        )

    def _flow_columns(self, sites: list[SpanSite], first_time: int) -> FlowEnds:
        flows, codes, times, binds_around = _drain_columns(self._flow_ends, 4)
        kinds = np.array([_POINT_OF_PHASE.get(phase, 0) for phase in self._site_phases], np.int8)[codes]
        kinds[(kinds == FlowPoint.END_AT_NEXT) & (binds_around != 0)] = FlowPoint.END
        return FlowEnds(
            flows ^ np.array([hash(site.category) for site in sites], np.int64)[codes],
            np.array([site.thread for site in sites], np.int32)[codes],
            times - first_time,
            kinds,
            np.array([site.category == "fwdbwd" for site in sites], np.bool_)[codes],
        )

    def _notes_on_ignored_events(self, site_counts: list[int]) -> list[str]:
        ignored: Counter[str] = Counter()
        for code in np.flatnonzero(self._site_kinds[: len(self._sites)] == _IGNORED).tolist():
            if self._site_phases[code] or self._sites[code].name:  # JAX ends its list with an empty object.
                ignored[self._site_phases[code]] += site_counts[code]
        if not ignored:
            return []
        phases = ", ".join(f"“{phase[:8]}”" for phase in list(ignored)[:8])
        return [f"{counted(ignored.total(), 'event is', 'events are')} of a type that is not drawn (“ph” is {phases})"]

    def _facts(self, site_counts: list[int]) -> dict[str, Any]:
        phases: Counter[str] = Counter()
        categories: Counter[str] = Counter()
        for site, phase, count in zip(self._sites, self._site_phases, site_counts, strict=True):
            phases[phase] += count
            categories[site.category] += count if phase == "X" else 0
        complete = {category: count for category, count in categories.items() if count}
        return {"event_count": self._event_count, "by_phase": dict(phases), "complete_by_category": complete}

    def _pair_begins_with_ends(self, spans: Spans, problems: list[str]) -> Spans:
        """An E event closes the latest open B event of its thread. A B event that is never closed lasts to the end."""
        kinds = self._site_kinds[spans.sites]
        rows = np.flatnonzero(kinds >= _BEGIN)
        if not len(rows):
            return spans
        last_time = (spans.starts + spans.durations).max()
        stacks: defaultdict[int, list[int]] = defaultdict(list)
        unmatched_ends = 0
        rows = rows[spans.starts[rows].argsort(kind="stable")]
        for row, site, is_begin in zip(
            rows.tolist(), spans.sites[rows].tolist(), (kinds[rows] == _BEGIN).tolist(), strict=True
        ):
            stack = stacks[self._sites[site].thread]
            if is_begin:
                stack.append(row)
            elif stack:
                begin = stack.pop()
                spans.durations[begin] = spans.starts[row] - spans.starts[begin]
            else:
                unmatched_ends += 1
        unclosed = [row for stack in stacks.values() for row in stack]
        spans.durations[unclosed] = last_time - spans.starts[unclosed]
        if unclosed:
            problems.append(
                f"{counted(len(unclosed), 'span has no end event and is', 'spans have no end event and are')} "
                "extended to the end of the trace"
            )
        if unmatched_ends:
            problems.append(f"{counted(unmatched_ends, 'end event has', 'end events have')} no matching begin event")
        return spans.at(kinds != _END)


def _drain_columns(chunks: list[tuple[Any, ...]], column_count: int) -> list[Any]:
    """Concatenates the columns of all chunks, and empties `chunks` to free their memory."""
    if not chunks:
        return [np.empty(0, np.int64)] * column_count
    columns = [np.concatenate(column) for column in zip(*chunks, strict=True)]
    chunks.clear()
    return columns
