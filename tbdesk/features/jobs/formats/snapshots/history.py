"""Replays one GPU's history. A snapshot's segments are the state at the end, so the first levels follow from them."""

from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tbdesk.features.jobs.formats.snapshots.source_lines import SourceLine, SourceLineFinder, labels_for
from tbdesk.model.memory_snapshots import DeviceHistory, OutOfMemory, PeakShare
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats

BEFORE_THE_RECORDING = "before the recording"
NO_SOURCE_LINE = "no line of your code"
ENTRIES_PER_TURN = 2000
_ALLOCATED_SIGNS = {"alloc": 1, "free_completed": -1}
_RESERVED_SIGNS = {"segment_alloc": 1, "segment_map": 1, "segment_free": -1, "segment_unmap": -1}

_Held = list[tuple[int, Any]]
"""The size and the call stack of each allocation."""


class DeviceRecord(NamedTuple):
    """What a snapshot has about one GPU. `is_entry` holds for all its entries."""

    device: int
    entries: list[dict[str, Any]]
    reserved: int
    blocks: _Held


def whole(value: Any) -> int | None:
    """Returns None unless the value can be a size or a time. A float holds any such number exactly."""
    return value if type(value) is int and 0 <= value < 2**53 else None


def is_entry(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(action := entry.get("action"), str):
        return False
    needs_size = action in _ALLOCATED_SIGNS or action in _RESERVED_SIGNS
    return not needs_size or whole(entry.get("size")) is not None


def device_history(record: DeviceRecord, finder: SourceLineFinder) -> Pausable[DeviceHistory]:
    allocated_changes, reserved_changes, times = array("d", [0]), array("d", [0]), array("q")
    events = 0
    failed_rows = []
    for batch in _batches(record.entries):
        for entry in batch:
            action, size = entry["action"], whole(entry.get("size")) or 0
            allocated_changes.append(_ALLOCATED_SIGNS.get(action, 0) * size)
            reserved_changes.append(_RESERVED_SIGNS.get(action, 0) * size)
            times.append(whole(entry.get("time_us")) or 0)
            if action in _ALLOCATED_SIGNS:
                events += 1
            elif action == "oom":
                failed_rows.append(len(times))
        yield
    allocated = _levels(allocated_changes, sum(size for size, _ in record.blocks))
    peak_row = int(allocated.argmax())
    # With no history, the blocks are all that there is, and they may have call stacks.
    held = (yield from _held_after(record.entries[:peak_row])) if record.entries else _with_stacks(record.blocks)
    at_peak = yield from _shares(held, int(allocated[peak_row]), finder)
    failures = _failures(record.entries, failed_rows, finder)
    first_time, seconds = _seconds(times)
    reserved = _levels(reserved_changes, record.reserved)
    return DeviceHistory(record.device, allocated, reserved, seconds, first_time, events, peak_row, at_peak, failures)


def _batches(items: list[Any]) -> Iterator[list[Any]]:
    return (items[start : start + ENTRIES_PER_TURN] for start in range(0, len(items), ENTRIES_PER_TURN))


def _levels(changes: "array[float]", last: int) -> Floats:
    levels: Floats = np.cumsum(np.frombuffer(changes))
    levels += last - levels[-1]
    return levels


def _seconds(times: "array[int]") -> tuple[int | None, Floats | None]:
    """The order of the entries is certain, so an entry with no time, or an earlier one, gets the time before it."""
    known = np.array(times, np.int64)
    if not known.any():
        return None, None
    first = int(known[np.flatnonzero(known)[0]])
    return first, (np.maximum.accumulate(np.r_[first, known]) - first) / 1e6


def _with_stacks(blocks: _Held) -> _Held:
    return [(size, frames) for size, frames in blocks if frames]


def _held_after(entries: list[dict[str, Any]]) -> Pausable[_Held]:
    live: dict[int, tuple[int, Any]] = {}
    for batch in _batches(entries):
        for entry in batch:
            if not isinstance(address := entry.get("addr"), int) or not 0 <= address < 2**64:
                continue
            if entry["action"] == "alloc":
                live[address] = entry["size"], entry.get("frames")
            elif entry["action"] == "free_completed":
                live.pop(address, None)
        yield
    return list(live.values())


def _shares(held: _Held, peak: int, finder: SourceLineFinder) -> Pausable[tuple[PeakShare, ...]]:
    sizes, counts = Counter[SourceLine | None](), Counter[SourceLine | None]()
    for batch in _batches(held):
        for size, frames in batch:
            source = finder.find(frames)
            sizes[source] += size
            counts[source] += 1
        yield
    shares = [
        PeakShare(label, sizes[source], counts[source], source.path, source.line, finder.functions[source])
        for source, label in labels_for([source for source in sizes if source]).items()
    ]
    if sizes[None]:
        shares.append(PeakShare(NO_SOURCE_LINE, sizes[None], counts[None]))
    if peak > sizes.total():
        shares.append(PeakShare(BEFORE_THE_RECORDING, peak - sizes.total()))
    return tuple(sorted(shares, key=lambda share: -share.size))


def _failures(entries: list[dict[str, Any]], rows: list[int], finder: SourceLineFinder) -> tuple[OutOfMemory, ...]:
    failed = [entries[row - 1] for row in rows]
    sources = [finder.find(entry.get("frames")) for entry in failed]
    labels = labels_for({source for source in sources if source})
    return tuple(
        OutOfMemory(
            row,
            whole(entry.get("size")) or 0,
            whole(entry.get("device_free")),
            labels[source] if source else NO_SOURCE_LINE,
        )
        for row, entry, source in zip(rows, failed, sources, strict=True)
    )
