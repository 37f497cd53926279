"""Builds the lines of a Chrome trace's counters and memory. The samples of different processes are never mixed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.formats.chrome_events import ChromeEvent, floats
from tbdesk.features.traces.model import CounterSamples, CounterTrack, Ints, TraceThread

_MAX_DEVICES = 64


def _process_labels(threads: Sequence[TraceThread]) -> dict[str, str]:
    """Returns a different label for each pid, in display order."""
    names = {thread.pid: thread.process for thread in threads}
    uses = Counter(names.values())
    return {pid: name if uses[name] == 1 else f"{name} (pid {pid})" for pid, name in names.items()}


class CounterCollector:
    def __init__(self) -> None:
        self._points: defaultdict[tuple[str, str, str], list[tuple[int, float]]] = defaultdict(list)
        """The keys are the counter's name, the pid, and the name of the series."""

    def add(self, event: ChromeEvent, time: int, arguments: dict[str, Any]) -> None:
        name = str(event.name) if event.id is None else f"{event.name} {event.id}"
        pid = str(event.pid)
        values = floats([str(value) for value in arguments.values()])
        for series, value in zip(arguments, values, strict=True):
            if np.isfinite(value):
                self._points[name, pid, series].append((time, value))

    def first_times(self) -> list[int]:
        return [min(points)[0] for points in self._points.values()]

    def lines(
        self, threads: Sequence[TraceThread], first_time: int
    ) -> tuple[dict[str, dict[str, CounterSamples]], tuple[CounterTrack, ...]]:
        """Returns the lines of each counter's chart, and the same samples as tracks for the timeline.

        A line is named after its process too, if several processes have the counter.
        """
        labels = _process_labels(threads)
        process_counts = Counter(name for name, _ in {(name, pid) for name, pid, _ in self._points})
        counters: dict[str, dict[str, CounterSamples]] = {}
        series_counts = Counter((name, pid) for name, pid, _ in self._points)
        tracks = []
        for (name, pid, series), points in self._points.items():
            label = series if process_counts[name] == 1 else f"{series}, {labels[pid]}"
            times, values = np.array([time for time, _ in points]), np.array([value for _, value in points])
            samples = counters.setdefault(name, {})[label] = _sorted_samples(times - first_time, values)
            track_name = name if series_counts[name, pid] == 1 else f"{name}: {series}"
            tracks.append(CounterTrack(pid, labels[pid], track_name, samples))
        return counters, tuple(tracks)


def memory_lines(
    times: Ints, numbers: Any, event_threads: NDArray[np.int32], threads: Sequence[TraceThread]
) -> dict[str, dict[str, CounterSamples]]:
    """Each event has a row of `numbers` (device type, device id, change, total) and an index into `threads`."""
    labels = _process_labels(threads)
    process_numbers = {pid: number for number, pid in enumerate(labels)}
    processes = np.array([process_numbers[thread.pid] for thread in threads], np.int32)[event_threads]
    # The device's type and id are packed into one number.
    devices = np.nan_to_num(numbers[:, 0]).clip(0, 999) * 1e4 + np.nan_to_num(numbers[:, 1]).clip(-1, 9000) + 1
    memory = {}
    for device in np.unique(devices)[:_MAX_DEVICES]:
        rows = np.flatnonzero(devices == device)
        rows = rows[processes[rows].argsort(kind="stable")]
        memory[f"{device // 1e4:.0f}:{device % 1e4 - 1:.0f}"] = {
            labels[threads[event_threads[own_rows[0]]].pid]: _memory_levels(times[own_rows], numbers[own_rows])
            for own_rows in np.split(rows, np.flatnonzero(np.diff(processes[rows])) + 1)
        }
    return memory


def _memory_levels(times: Ints, numbers: Any) -> CounterSamples:
    """Without totals, the changes are summed. That misses the memory that was allocated before the recording."""
    samples = _sorted_samples(times, numbers)
    changes, totals = samples.values[:, 2], samples.values[:, 3]
    if not np.isfinite(totals).all():
        totals = np.where(abs(changes) < 2**63, changes, 0).cumsum()
    return samples._replace(values=totals)


def _sorted_samples(times: Ints, values: Any) -> CounterSamples:
    order = times.argsort(kind="stable")
    return CounterSamples(times[order], values[order])
