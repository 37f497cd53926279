"""Streams a Chrome trace into columns. This is too slow for the GUI thread."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tbdesk.features.traces.formats import chrome_events as fields
from tbdesk.features.traces.formats.chunks import Chunks
from tbdesk.features.traces.model import (
    CounterSamples,
    FlowEnds,
    Ints,
    RawTrace,
    SpanRole,
    Spans,
    SpanSite,
    TraceThread,
)
from tbdesk.model.text import counted, natural_key
from tbdesk.storage.compression import packed, unpacked

# The kinds of event. Those up to _END become spans, and _LINKED spans have a correlation id.
_SPAN, _LINKED, _BEGIN, _END, _FLOW, _MEMORY, _METADATA, _COUNTER, _IGNORED = range(9)
_KIND_OF_PHASE = {"B": _BEGIN, "E": _END, "M": _METADATA, "C": _COUNTER, **dict.fromkeys("stf", _FLOW)}
_LINKED_ROLES = (SpanRole.RUNTIME, SpanRole.KERNEL, SpanRole.COPY, SpanRole.FILL)
_BASE_TIME = re.compile(rb'"baseTimeNanoseconds"\s*:\s*"?([0-9]{1,19})')


def read_chrome(path: str, size: int, report: Callable[[int, int], None], chunk_size: int | None = None) -> RawTrace:
    collector = _SpanCollector()
    chunks = Chunks(path, size, report, chunk_size)
    for text, events in chunks.read(fields.decode):
        collector.add_chunk(text, events)
    return collector.trace(chunks)


def _arguments(chunk_starts: list[int], packed_chunks: list[bytes], event: int) -> dict[str, Any]:
    chunk = bisect_right(chunk_starts, event) - 1
    return fields.all_arguments(unpacked(packed_chunks[chunk]), [event - chunk_starts[chunk]])[0]


def _kind_of(phase: str, name: str, role: SpanRole) -> int:
    if role is SpanRole.INSTANT and name == "[memory]":
        return _MEMORY
    if phase in ("X", "i", "I"):
        return _LINKED if role in _LINKED_ROLES else _SPAN
    return _KIND_OF_PHASE.get(phase, _IGNORED)


class _SpanCollector:
    def __init__(self) -> None:
        self._site_codes = fields.numbering()
        self._thread_codes = fields.numbering()
        self._sites: list[SpanSite] = []
        self._site_phases: list[str] = []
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
        self._counters: defaultdict[str, defaultdict[str, list[tuple[int, float]]]] = defaultdict(
            lambda: defaultdict(list)
        )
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
        ids = np.full(len(events), -1.0)
        ids[linked_rows] = fields.floats(
            [-1 if args.correlation is None else args.correlation for args in arguments_of(linked_rows)]
        )
        rows = np.flatnonzero(kinds <= _END)
        correlations = np.where(abs(ids) < 2**62, ids, -1)[rows].astype(np.int64)
        durations = (durations_us[rows] * 1000).round().astype(np.int64)
        self._spans.append((codes[rows], times[rows], durations, correlations, rows + self._event_count))
        if flow_rows := rows_of(_FLOW):
            flows = np.array([hash(events[row].id) for row in flow_rows])
            self._flow_ends.append((flows, codes[flow_rows], times[flow_rows]))
        if memory_rows := rows_of(_MEMORY):
            numbers = [
                number
                for args in arguments_of(memory_rows)
                for number in (args.device_type, args.device, args.change, args.total)
            ]
            self._memory.append((times[memory_rows], fields.floats(numbers).reshape(-1, 4)))
        other_rows = rows_of(_METADATA) + rows_of(_COUNTER)
        for row, arguments in zip(other_rows, fields.all_arguments(text, other_rows), strict=True):
            if kinds[row] == _METADATA:
                self._add_metadata(events[row], arguments)
            else:
                self._add_counter(events[row], int(times[row]), arguments)
        self._event_sites.append(codes)
        self._chunk_starts.append(self._event_count)
        self._packed_chunks.append(packed(text))
        self._event_count += len(events)

    def _add_site(self, event: fields.ChromeEvent) -> None:
        name = "" if event.name is None else str(event.name)
        category = event.cat or ""
        role = fields.role_of(event.ph, name, category, event.args or fields.EventArguments())
        if len(self._sites) == len(self._site_kinds):
            self._site_kinds = np.resize(self._site_kinds, 2 * len(self._site_kinds))
        self._site_kinds[len(self._sites)] = _kind_of(event.ph, name, role)
        self._sites.append(SpanSite(name, category, self._thread_codes[str(event.pid), str(event.tid)], role))
        self._site_phases.append(event.ph)

    def _add_metadata(self, event: fields.ChromeEvent, arguments: dict[str, Any]) -> None:
        tid = str(event.tid) if str(event.name).startswith("thread") else ""
        values = list(arguments.values())
        self._metadata[str(event.name), str(event.pid), tid] = values[0] if values else ""

    def _add_counter(self, event: fields.ChromeEvent, time: int, arguments: dict[str, Any]) -> None:
        name = str(event.name) if event.id is None else f"{event.name} {event.id}"
        values = fields.floats([str(value) for value in arguments.values()])
        for series, value in zip(arguments, values, strict=True):
            if np.isfinite(value):
                self._counters[name][series].append((time, value))

    def trace(self, chunks: Chunks) -> RawTrace:
        problems = list(chunks.problems)
        if self._untimed_count:
            problems.append(
                f"{counted(self._untimed_count, 'event has', 'events have')} no valid time stamp or duration"
            )
        spans = self._pair_begins_with_ends(Spans(*_drain_columns(self._spans, 5)), problems)
        flows, flow_sites, flow_times = _drain_columns(self._flow_ends, 3)
        memory_times, memory_numbers = _drain_columns(self._memory, 2)
        first_times = [int(times.min()) for times in (spans.starts, memory_times) if len(times)]
        first_times += [min(points)[0] for counter in self._counters.values() for points in counter.values()]
        first_time = min(first_times, default=0)
        threads, thread_indices = self._named_threads()
        sites = [site._replace(thread=thread_indices[site.thread]) for site in self._sites]
        site_categories = np.array([hash(site.category) for site in sites], np.int64)
        site_threads = np.array([site.thread for site in sites], np.int32)
        counters = {
            name: {
                series: _sorted_samples(
                    np.array([time for time, _ in points]), np.array([value for _, value in points]), first_time
                )
                for series, points in counter.items()
            }
            for name, counter in self._counters.items()
        }
        base_time = _BASE_TIME.search(chunks.outside_events)
        origin = (int(base_time[1]) if base_time else 0) + 1000 * (self._timestamps.origin or 0) + first_time
        return RawTrace(
            format="chrome",
            threads=threads,
            sites=sites,
            spans=spans._replace(starts=spans.starts - first_time),
            flow_ends=FlowEnds(flows ^ site_categories[flow_sites], site_threads[flow_sites], flow_times - first_time),
            memory=_memory_by_device(memory_times, memory_numbers.reshape(-1, 4), first_time),
            counters=counters,
            origin=origin if 3e17 < origin < 9e18 else None,
            arguments=partial(_arguments, self._chunk_starts, self._packed_chunks),
            facts=self._facts(),
            problems=problems,
        )

    def _facts(self) -> dict[str, Any]:
        phases: Counter[str] = Counter()
        categories: Counter[str] = Counter()
        counts = np.bincount(np.concatenate([np.empty(0, np.int32), *self._event_sites])).tolist()
        for site, phase, count in zip(self._sites, self._site_phases, counts, strict=True):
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

    def _named_threads(self) -> tuple[list[TraceThread], dict[int, int]]:
        """Returns the threads in display order, and a map from each thread's code to its index in that list."""

        def metadata(name: str, pid: str, tid: str = "") -> Any:
            return self._metadata.get((name, pid, tid), "")

        def sort_key(ids: tuple[str, str]) -> Any:
            pid, tid = ids
            ranks = metadata("process_sort_index", pid), metadata("thread_sort_index", pid, tid)
            process_rank, thread_rank = (rank if isinstance(rank, int) else 2**63 for rank in ranks)
            return process_rank, natural_key(pid), thread_rank, natural_key(tid)

        threads: list[TraceThread] = []
        indices = {}
        for pid, tid in sorted(self._thread_codes, key=sort_key):
            labels = metadata("process_name", pid), metadata("process_labels", pid)
            process = " · ".join(str(label)[:200] for label in labels if label)
            process = process or _name_from_id("Process", pid) or "Other"
            name = str(metadata("thread_name", pid, tid))[:200].strip() or _name_from_id("thread", tid)
            indices[self._thread_codes[pid, tid]] = len(threads)
            threads.append(TraceThread(process, name, pid, tid))
        return threads, indices


def _name_from_id(noun: str, id_text: str) -> str:
    return f"{noun} {id_text}" if id_text.lstrip("-").isdigit() else id_text


def _drain_columns(chunks: list[tuple[Any, ...]], column_count: int) -> list[Any]:
    """Concatenates the columns of all chunks, and empties `chunks` to free their memory."""
    if not chunks:
        return [np.empty(0, np.int64)] * column_count
    columns = [np.concatenate(column) for column in zip(*chunks, strict=True)]
    chunks.clear()
    return columns


def _sorted_samples(times: Ints, values: Any, first_time: int) -> CounterSamples:
    order = times.argsort(kind="stable")
    return CounterSamples(times[order] - first_time, values[order])


def _memory_by_device(times: Ints, numbers: Any, first_time: int) -> dict[str, CounterSamples]:
    """Without totals, the changes are summed. That misses the memory that was allocated before the recording."""
    # The device's type and id are packed into one number.
    devices = np.nan_to_num(numbers[:, 0]).clip(0, 999) * 1e4 + np.nan_to_num(numbers[:, 1]).clip(-1, 9000) + 1
    memory = {}
    for device in np.unique(devices)[:64]:
        samples = _sorted_samples(times[devices == device], numbers[devices == device], first_time)
        changes, totals = samples.values[:, 2], samples.values[:, 3]
        if not np.isfinite(totals).all():
            totals = np.where(abs(changes) < 2**63, changes, 0).cumsum()
        memory[f"{device // 1e4:.0f}:{device % 1e4 - 1:.0f}"] = samples._replace(values=totals)
    return memory
