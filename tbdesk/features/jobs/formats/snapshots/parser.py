"""Turns the pickle that `torch.cuda.memory._dump_snapshot` writes into a history for each GPU."""

from collections import Counter, defaultdict
from typing import Any

from tbdesk.features.jobs.formats.snapshots.history import (
    ENTRIES_PER_TURN,
    DeviceRecord,
    device_history,
    is_entry,
    whole,
)
from tbdesk.features.jobs.formats.snapshots.plain_pickle import BadPickle, PlainPickle
from tbdesk.features.jobs.formats.snapshots.source_lines import SourceLineFinder
from tbdesk.model.answers import UnreadFile
from tbdesk.model.memory_snapshots import DeviceHistory, MemorySnapshot
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem

MAX_DEVICES = 256
_MIN_BYTES_PER_ITEM = 8  # A real segment, block or entry takes several times as many.
_FREE_ITEMS = 100_000


def parse_snapshot(path: str, data: bytes, problems: list[Problem]) -> Pausable[MemorySnapshot | UnreadFile]:
    pickle = PlainPickle(data)
    contents: MemorySnapshot | UnreadFile
    try:
        sorter = _DeviceSorter(_FREE_ITEMS + len(data) // _MIN_BYTES_PER_ITEM)
        records = yield from sorter.records((yield from pickle.load()))
        problems += [Problem(path, message) for message in sorter.problems()]
        finder = SourceLineFinder()
        histories = []
        for record in records:
            histories.append((yield from device_history(record, finder)))
            record.entries.clear()
        contents = MemorySnapshot(path, tuple(histories), tuple(filter(None, map(_note, histories))))
    except BadPickle as error:
        problems.append(Problem(path, str(error)))
        contents = UnreadFile(path, str(error))
    yield from pickle.release()
    return contents


def _note(history: DeviceHistory) -> str:
    if len(history.allocated) == 1:
        return (
            f"GPU {history.device} has no history, so its peak is only the level at the end; "
            "call torch.cuda.memory._record_memory_history() earlier to record one"
        )
    if history.allocated.min() < 0 or history.reserved.min() < 0:
        return f"the history of GPU {history.device} does not fit its last state, so its levels are too low"
    return ""


class _DeviceSorter:
    """Sorts segments, blocks and entries by GPU, and counts those that are invalid."""

    def __init__(self, max_items: int) -> None:
        self._items_left = max_items
        self._skipped: Counter[str] = Counter()

    def problems(self) -> list[str]:
        return [
            f"{count:,} of its {kind} could not be read, so the levels may be wrong"
            for kind, count in self._skipped.items()
        ]

    def records(self, top: Any) -> Pausable[list[DeviceRecord]]:
        if not isinstance(top, dict) or not isinstance(top.get("segments"), list):
            raise BadPickle("it is a pickle, but not a memory snapshot of PyTorch")
        reserved: Counter[int] = Counter()
        blocks: defaultdict[int, list[tuple[int, Any]]] = defaultdict(list)
        for segment in (yield from self._valid(top["segments"], "segments")):
            reserved[segment.get("device", 0)] += segment["total_size"]
            valid_blocks = yield from self._valid(segment.get("blocks", []), "blocks")
            blocks[segment.get("device", 0)] += [
                (_size_of(block), block.get("frames")) for block in valid_blocks if block["state"] != "inactive"
            ]
        traces = top.get("device_traces") or []
        if not isinstance(traces, list) or len(traces) > MAX_DEVICES:
            raise BadPickle(f"its device_traces is not a list of at most {MAX_DEVICES} histories")
        entries = {}
        for device, trace in enumerate(traces):
            entries[device] = yield from self._valid(trace, "entries")
        devices = sorted({*reserved, *(device for device in entries if entries[device])})
        return [DeviceRecord(device, entries.get(device, []), reserved[device], blocks[device]) for device in devices]

    def _valid(self, items: Any, kind: str) -> Pausable[list[dict[str, Any]]]:
        if not isinstance(items, list):
            self._skipped[f"lists of {kind}"] += 1
            return []
        # A pickle can refer to one long list many times, and so describe far more than its size.
        self._items_left -= len(items)
        if self._items_left < 0:
            raise BadPickle("it was refused, because it repeats its parts far more often than a memory snapshot does")
        is_valid = {"segments": _is_segment, "blocks": _is_block, "entries": is_entry}[kind]
        valid: list[dict[str, Any]] = []
        for start in range(0, len(items), ENTRIES_PER_TURN):
            valid += filter(is_valid, items[start : start + ENTRIES_PER_TURN])
            yield
        if len(valid) < len(items):
            self._skipped[kind] += len(items) - len(valid)
        return valid


def _is_segment(segment: Any) -> bool:
    if not isinstance(segment, dict) or whole(segment.get("total_size")) is None:
        return False
    device = whole(segment.get("device", 0))
    return device is not None and device < MAX_DEVICES


def _is_block(block: Any) -> bool:
    return isinstance(block, dict) and isinstance(block.get("state"), str) and whole(_size_of(block)) is not None


def _size_of(block: dict[str, Any]) -> Any:
    return block.get("requested_size", block.get("size"))
