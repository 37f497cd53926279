"""Which rows the timeline shows: processes, threads and counters, folded or not, and the GPU rows of several ranks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple, TypeVar

import numpy as np

from tbdesk.features.traces.analysis.trace import TimelineRow, Trace
from tbdesk.features.traces.model import ON_DEVICE, CounterTrack, SpanRole
from tbdesk.model.caching import cached_per_object
from tbdesk.model.text import counted

Key = TypeVar("Key")

_WORK = (SpanRole.OPERATOR, SpanRole.INPUT, SpanRole.RUNTIME, *ON_DEVICE)
_MAX_UNFOLDED_ROWS = 40
_MAX_PICTURE_ROWS = 88
_MAX_ROWS_AT_FIXED_SIZE = 28
_MAX_COUNTER_ROWS = 100
_NO_FOLDS: Mapping[str, bool] = MappingProxyType({})


class TimelineSource(NamedTuple):
    trace: Trace
    rank: int | None = None
    """None unless the timeline shows several ranks."""
    shift: int = 0
    """The nanoseconds that move the trace's times onto the timeline's axis."""


class DrawnRow(NamedTuple):
    """A row with neither spans nor a counter is the heading of a process."""

    label: str
    fold_key: str = ""
    """The name of the process or thread that a click on the label folds, if it can be folded."""
    is_folded: bool = False
    is_first: bool = True
    """Only the first row of a thread shows the label."""
    has_rule: bool = False
    """A line above the row separates it from the process or rank before."""
    source: int = 0
    spans: TimelineRow | None = None
    counter: CounterTrack | None = None

    @property
    def marked_label(self) -> str:
        if not self.fold_key:
            return self.label
        return f"{'▸' if self.is_folded else '▾'} {self.label}"


class ThreadRows(NamedTuple):
    numbers: range
    """Indices into `Trace.rows`."""
    folded: TimelineRow
    """The one row that stands for all of them: the outermost operators or kernels, or else the outermost spans."""
    is_device: bool
    has_communication: bool


@cached_per_object
def thread_rows(trace: Trace) -> dict[int, ThreadRows]:
    """The first call is too slow for the GUI thread."""
    found = {}
    with_spans = (number for number, row in enumerate(trace.rows) if len(row.spans))
    is_work, is_device = (np.isin(np.arange(len(SpanRole)), roles)[trace.roles] for roles in (_WORK, ON_DEVICE))
    for thread, group in groupby(with_spans, lambda number: trace.rows[number].thread):
        numbers, spans = list(group), trace.spans_of(thread)
        folded = trace.rows[numbers[0]]
        if len(numbers) > 1 and is_work[spans].any():
            work = spans.start + np.flatnonzero(is_work[spans] | trace.is_communication[spans])
            latest_ends = np.maximum.accumulate(trace.ends[work])
            work = work[np.r_[True, latest_ends[1:] > latest_ends[:-1]]]
            folded = TimelineRow(thread, work.astype(np.int32), trace.starts[work], trace.ends[work])
        found[thread] = ThreadRows(
            range(numbers[0], numbers[-1] + 1),
            folded,
            bool(is_device[spans].any()),
            bool(trace.is_communication[spans].any()),
        )
    return found


class RowLayout:
    """The first source is the chosen trace, and all of its rows are shown. The others show only their GPU rows."""

    def __init__(
        self, sources: Sequence[TimelineSource], folds: Mapping[str, bool] = _NO_FOLDS, notes: tuple[str, ...] = ()
    ) -> None:
        """`folds` says what the user has folded or unfolded."""
        self.sources = sources
        self.notes = notes
        self.rows: list[DrawnRow] = []
        self.thread_keys: list[str] = []
        """The keys of all threads that can be folded."""
        self.start = min(source.shift for source in sources)
        self.end = max(source.shift + source.trace.length for source in sources)
        self._folds = folds
        self._first_rows: dict[tuple[int, int], int] = {}
        ranked = sorted((source.rank, number) for number, source in enumerate(sources) if source.rank is not None)
        for _, number in ranked:
            self._add_rank(number)
        self._add_processes()

    def row_of(self, source: int, span: int) -> int | None:
        """Returns None if the span is hidden by folding, or is on a thread of another rank's host."""
        trace = self.sources[source].trace
        thread = int(trace.threads[span])
        first = self._first_rows.get((source, thread))
        if first is None:
            return None
        rows = thread_rows(trace)[thread]
        if not self.rows[first].is_folded:
            return first + int(trace.row_of[span]) - rows.numbers.start
        index = int(rows.folded.spans.searchsorted(np.int32(span)))
        return first if index < len(rows.folded.spans) and rows.folded.spans[index] == span else None

    def keys_around(self, source: int, span: int) -> list[str]:
        """Returns what must be unfolded to see this span: its process, and then its thread."""
        trace = self.sources[source].trace
        thread = int(trace.threads[span])
        return [_process_key(trace.raw.threads[thread].pid), self._thread_key(source, thread)]

    def for_picture(self, has_fixed_size: bool = False) -> "RowLayout":
        """A picture cannot scroll. If its rows would be too thin to read, the deepest threads are folded."""
        max_rows = _MAX_ROWS_AT_FIXED_SIZE if has_fixed_size else _MAX_PICTURE_ROWS
        depths = Counter(row.fold_key for row in self.rows if row.spans and row.fold_key and not row.is_folded)
        if not (deepest := _deepest(depths, len(self.rows) - max_rows)):
            return self
        note = f"{counted(len(deepest), 'thread is', 'threads are')} folded, so that the rows can be read"
        return RowLayout(self.sources, {**self._folds, **dict.fromkeys(deepest, True)}, (*self.notes, note))

    def _thread_key(self, source: int, thread: int) -> str:
        trace, rank, _ = self.sources[source]
        ids = trace.raw.threads[thread]
        key = f"{_process_key(ids.pid)} thread {ids.tid}"
        return key if rank is None or thread not in _threads_of_rank(trace) else f"rank {rank} {key}"

    def _add_rank(self, source: int) -> None:
        trace, rank, _ = self.sources[source]
        for position, thread in enumerate(_threads_of_rank(trace)):
            label = f"Rank {rank} · {_short_name(trace.raw.threads[thread].name)}"
            self._add_thread(source, thread, label, folds_by_default=True, has_rule=position == 0)

    def _add_processes(self) -> None:
        trace = self.sources[0].trace
        threads = trace.raw.threads
        own = {thread: rows for thread, rows in thread_rows(trace).items() if (0, thread) not in self._first_rows}
        too_deep = _too_deep(thread_rows(trace))
        names = {thread.pid: thread.process for thread in threads}
        threads_of: dict[str, list[int]] = {}
        for thread in own:
            threads_of.setdefault(threads[thread].pid, []).append(thread)
        counters_of: dict[str, list[CounterTrack]] = {}
        for track in trace.raw.counter_tracks[:_MAX_COUNTER_ROWS]:
            counters_of.setdefault(track.pid, []).append(track)
            names[track.pid] = track.process
        for pid, name in names.items():
            if pid not in threads_of and pid not in counters_of:
                continue
            is_folded = self._folds.get(_process_key(pid), False)
            self.rows.append(DrawnRow(f"{name}:", _process_key(pid), is_folded, has_rule=True))
            if is_folded:
                continue
            self.rows += [DrawnRow(track.name, counter=track) for track in counters_of.get(pid, ())]
            for thread in threads_of.get(pid, ()):
                self._add_thread(0, thread, _short_name(threads[thread].name), folds_by_default=thread in too_deep)

    def _add_thread(self, source: int, thread: int, label: str, folds_by_default: bool, has_rule: bool = False) -> None:
        trace = self.sources[source].trace
        rows = thread_rows(trace)[thread]
        key = self._thread_key(source, thread) if len(rows.numbers) > 1 else ""
        if key:
            self.thread_keys.append(key)
        is_folded = bool(key) and self._folds.get(key, folds_by_default)
        self._first_rows[source, thread] = len(self.rows)
        for depth, spans in enumerate([rows.folded] if is_folded else [trace.rows[number] for number in rows.numbers]):
            self.rows.append(DrawnRow(label, key, is_folded, depth == 0, has_rule and depth == 0, source, spans))


def stored_folds(choices: Mapping[str, tuple[str, ...]]) -> dict[str, bool]:
    """`choices` are those that a workspace keeps for the Trace panel."""
    return dict.fromkeys(choices.get("folded", ()), True) | dict.fromkeys(choices.get("unfolded", ()), False)


def _short_name(thread: str) -> str:
    """PyTorch's `thread 597913 (pt_autograd_0)` is too long for a label."""
    return thread.removeprefix("thread ") if thread.endswith(")") else thread


def _process_key(pid: str) -> str:
    return f"process {pid}"


@cached_per_object
def _threads_of_rank(trace: Trace) -> dict[int, ThreadRows]:
    """Returns the GPU's streams. Without a GPU, it returns the threads that run operators or communicate."""
    threads = thread_rows(trace)
    return {thread: rows for thread, rows in threads.items() if rows.is_device} or {
        thread: rows
        for thread, rows in threads.items()
        if rows.has_communication or int(trace.roles[rows.folded.spans[0]]) in _WORK
    }


def _too_deep(threads: dict[int, ThreadRows]) -> set[int]:
    """Returns the threads that start folded, so that they do not push the GPU's rows out of view."""
    if not any(rows.is_device for rows in threads.values()):
        return set()
    depths = Counter({thread: len(rows.numbers) for thread, rows in threads.items()})
    return _deepest(depths, depths.total() - _MAX_UNFOLDED_ROWS)


def _deepest(depths: Counter[Key], excess: int) -> set[Key]:
    """Returns the fewest threads whose folding saves `excess` rows."""
    folded = set()
    for thread, depth in depths.most_common():
        if excess > 0:
            folded.add(thread)
            excess -= depth - 1
    return folded
