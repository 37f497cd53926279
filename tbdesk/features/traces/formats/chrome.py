"""Streams a Chrome trace into columns. It takes long, so it is not for the GUI thread."""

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

_SPAN, _LINKED, _BEGIN, _END, _ARROW, _MEMORY, _LABEL, _COUNTER, _IGNORED = range(9)
_SORTS = {"B": _BEGIN, "E": _END, "M": _LABEL, "C": _COUNTER, **dict.fromkeys("stf", _ARROW)}
_LINKED_ROLES = (SpanRole.RUNTIME, SpanRole.KERNEL, SpanRole.COPY, SpanRole.FILL)
_BASE = re.compile(rb'"baseTimeNanoseconds"\s*:\s*"?([0-9]{1,19})')


def read_chrome(path: str, size: int, report: Callable[[int, int], None]) -> RawTrace:
    collector, chunks = _SpanCollector(), Chunks(path, size, report)
    for text, events in chunks.read(fields.decode):
        collector.take(text, events)
    return collector.trace(chunks)


def _arguments(firsts: list[int], texts: list[bytes], event: int) -> dict[str, Any]:
    chunk = bisect_right(firsts, event) - 1
    return fields.all_arguments(unpacked(texts[chunk]), [event - firsts[chunk]])[0]


class _SpanCollector:
    def __init__(self) -> None:
        self._codes, self._threads = fields.numbering(), fields.numbering()
        self._sites: list[SpanSite] = []
        self._phases: list[str] = []
        self._sorts = np.empty(64, np.int8)
        self._clock, self._count, self._untimed = fields.TimestampConverter(), 0, 0
        self._all_codes, self._spans, self._arrows, self._memory = (list[Any]() for _ in range(4))
        self._labels: dict[tuple[str, str, str], Any] = {}
        self._counters: defaultdict[str, defaultdict[str, list[tuple[int, float]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._firsts, self._texts = list[int](), list[bytes]()
        """The text stays, compressed, so that any span's arguments can be had even if the file is packed or gone."""

    def take(self, text: bytes, events: list[fields.ChromeEvent]) -> None:
        codes = np.fromiter(map(self._codes.__getitem__, map(fields.key_of, events)), np.int32, len(events))
        for row in np.unique(codes, return_index=True)[1].tolist() if len(self._codes) > len(self._sites) else ():
            if codes[row] >= len(self._sites):
                self._add_site(events[row])
        sorts = self._sorts[codes]
        times = self._clock.times(events, text, is_timed := (sorts != _LABEL) & (sorts != _IGNORED))
        lengths = fields.floats([event.dur or 0 for event in events])
        is_bad = is_timed & ((times == fields.UNTIMED) | ~((lengths >= 0) & (lengths < 2**51)))
        sorts[is_bad], self._untimed = _IGNORED, self._untimed + int(is_bad.sum())

        def rows_of(sort: int) -> list[int]:
            return list(np.flatnonzero(sorts == sort).tolist())

        def own(rows: list[int]) -> list[fields.EventArguments]:
            return [events[row].args or fields.EventArguments() for row in rows]

        links, linked = np.full(len(events), -1.0), rows_of(_LINKED)
        links[linked] = fields.floats([-1 if one.correlation is None else one.correlation for one in own(linked)])
        rows = np.flatnonzero(sorts <= _END)
        links, lengths = np.where(abs(links) < 2**62, links, -1)[rows].astype(np.int64), (lengths[rows] * 1000).round()
        self._spans.append((codes[rows], times[rows], lengths.astype(np.int64), links, rows + self._count))
        if arrows := rows_of(_ARROW):
            self._arrows.append((np.array([hash(events[row].id) for row in arrows]), codes[arrows], times[arrows]))
        if marks := rows_of(_MEMORY):
            numbers = fields.floats(
                [number for one in own(marks) for number in (one.device_type, one.device, one.change, one.total)]
            )
            self._memory.append((times[marks], numbers.reshape(-1, 4)))
        others = rows_of(_LABEL) + rows_of(_COUNTER)
        for row, arguments in zip(others, fields.all_arguments(text, others), strict=True):
            self._take_other(events[row], int(times[row]), arguments)
        self._all_codes.append(codes)
        self._firsts.append(self._count)
        self._texts.append(packed(text))
        self._count += len(events)

    def _add_site(self, event: fields.ChromeEvent) -> None:
        name, category, phase = "" if event.name is None else str(event.name), event.cat or "", event.ph
        role = fields.role_of(phase, name, category, event.args or fields.EventArguments())
        sort = (
            _SORTS.get(phase, _IGNORED) if phase not in ("X", "i", "I") else _LINKED if role in _LINKED_ROLES else _SPAN
        )
        if len(self._sites) == len(self._sorts):
            self._sorts = np.resize(self._sorts, 2 * len(self._sorts))
        self._sorts[len(self._sites)] = _MEMORY if (role, name) == (SpanRole.INSTANT, "[memory]") else sort
        self._sites.append(SpanSite(name, category, self._threads[str(event.pid), str(event.tid)], role))
        self._phases.append(phase)

    def _take_other(self, event: fields.ChromeEvent, time: int, arguments: dict[str, Any]) -> None:
        if event.ph == "M":
            thread = str(event.tid) if str(event.name).startswith("thread") else ""
            self._labels[str(event.name), str(event.pid), thread] = next(iter(arguments.values()), "")
            return
        for series, value in zip(arguments, fields.floats([str(one) for one in arguments.values()]), strict=True):
            if np.isfinite(value):
                self._counters[f"{event.name}" + f" {event.id}" * (event.id is not None)][series].append((time, value))

    def trace(self, chunks: Chunks) -> RawTrace:
        troubles = chunks.troubles + [
            f"{counted(self._untimed, 'event has', 'events have')} no usable time or length"
        ] * bool(self._untimed)
        spans = self._paired(Spans(*_joined(self._spans, 5)), troubles)
        (flows, codes, times), (moments, numbers) = _joined(self._arrows, 3), _joined(self._memory, 2)
        series = [points for own in self._counters.values() for points in own.values()]
        firsts = [*(int(one.min()) for one in (spans.starts, moments) if len(one)), *(min(one)[0] for one in series)]
        first, (threads, places) = min(firsts, default=0), self._named_threads()
        sites = [site._replace(thread=places[site.thread]) for site in self._sites]
        categories = np.array([hash(site.category) for site in sites], np.int64)
        arrows = FlowEnds(
            flows ^ categories[codes], np.array([site.thread for site in sites], np.int32)[codes], times - first
        )
        counters = {
            name: {
                key: _levels(np.array([time for time, _ in points]), np.array([value for _, value in points]), first)
                for key, points in own.items()
            }
            for name, own in self._counters.items()
        }
        base = _BASE.search(chunks.around)
        origin = (int(base[1]) if base else 0) + 1000 * (self._clock.origin or 0) + first
        return RawTrace(
            *("chrome", threads, sites, spans._replace(starts=spans.starts - first), arrows),
            *(_memory(moments, numbers.reshape(-1, 4), first), counters, origin if 3e17 < origin < 9e18 else None),
            *(partial(_arguments, self._firsts, self._texts), self._facts(), troubles),
        )

    def _facts(self) -> dict[str, Any]:
        phases, categories = Counter[str](), Counter[str]()
        counts = np.bincount(np.concatenate([np.empty(0, np.int32), *self._all_codes])).tolist()
        for site, phase, count in zip(self._sites, self._phases, counts, strict=True):
            phases[phase] += count
            categories[site.category] += count * (phase == "X")
        return {"event_count": self._count, "by_phase": dict(phases), "complete_by_category": dict(+categories)}

    def _paired(self, spans: Spans, troubles: list[str]) -> Spans:
        """An E closes the latest open B of its thread. A B that none closes lasts to the end."""
        sorts, stacks = self._sorts[spans.sites], defaultdict[int, list[int]](list)
        if not len(rows := np.flatnonzero(sorts >= _BEGIN)):
            return spans
        last, strays = (spans.starts + spans.durations).max(), 0
        rows = rows[spans.starts[rows].argsort(kind="stable")]
        for row, site, is_begin in zip(
            rows.tolist(), spans.sites[rows].tolist(), (sorts[rows] == _BEGIN).tolist(), strict=True
        ):
            stack = stacks[self._sites[site].thread]
            if is_begin:
                stack.append(row)
            elif stack:
                spans.durations[stack[-1]] = spans.starts[row] - spans.starts[stack[-1]]
                stack.pop()
            else:
                strays += 1
        unclosed = [row for stack in stacks.values() for row in stack]
        spans.durations[unclosed] = last - spans.starts[unclosed]
        troubles += [f"{counted(len(unclosed), 'span')} never ended, and last to the end here"] * bool(unclosed)
        troubles += [f"{counted(strays, 'end has', 'ends have')} no beginning"] * bool(strays)
        return spans.at(sorts != _END)

    def _named_threads(self) -> tuple[list[TraceThread], dict[int, int]]:
        """And the place of each among them."""

        def label(what: str, pid: str, tid: str = "") -> Any:
            return self._labels.get((what, pid, tid), "")

        def order(ids: tuple[str, str]) -> Any:
            ranks = label("process_sort_index", ids[0]), label("thread_sort_index", *ids)
            process, thread = (rank if isinstance(rank, int) else 2**63 for rank in ranks)
            return process, natural_key(ids[0]), thread, natural_key(ids[1])

        threads, places = list[TraceThread](), {}
        for pid, tid in sorted(self._threads, key=order):
            parts = [str(part)[:200] for what in ("process_name", "process_labels") if (part := label(what, pid))]
            process = " · ".join(parts) or f"Process {pid}" * pid.lstrip("-").isdigit() or pid or "Other"
            name = (
                str(label("thread_name", pid, tid))[:200].strip() or f"thread {tid}" * tid.lstrip("-").isdigit() or tid
            )
            places[self._threads[pid, tid]] = len(threads)
            threads.append(TraceThread(process, name, pid, tid))
        return threads, places


def _joined(parts: list[tuple[Any, ...]], width: int) -> list[Any]:
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)] or [np.empty(0, np.int64)] * width
    parts.clear()
    return columns


def _levels(times: Ints, values: Any, first: int) -> CounterSamples:
    order = times.argsort(kind="stable")
    return CounterSamples(times[order] - first, values[order])


def _memory(times: Ints, numbers: Any, first: int) -> dict[str, CounterSamples]:
    """With no totals, the sum of the changes, which misses what was allocated before the recording."""
    found, devices = (
        {},
        np.nan_to_num(numbers[:, 0]).clip(0, 999) * 1e4 + np.nan_to_num(numbers[:, 1]).clip(-1, 9000) + 1,
    )
    for device in np.unique(devices)[:64]:
        own = _levels(times[devices == device], numbers[devices == device], first)
        changes, totals = own.values[:, 2], own.values[:, 3]
        levels = totals if np.isfinite(totals).all() else np.where(abs(changes) < 2**63, changes, 0).cumsum()
        found[f"{device // 1e4:.0f}:{device % 1e4 - 1:.0f}"] = own._replace(values=levels)
    return found
