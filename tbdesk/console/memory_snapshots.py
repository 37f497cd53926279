"""What the commands print about a memory snapshot."""

import json
from typing import Any

from tbdesk.charts.memory_verdict import out_of_memory_sentence, peak_sentence
from tbdesk.charts.numbers import bytes_text
from tbdesk.model.memory_snapshots import DeviceHistory, MemorySnapshot
from tbdesk.model.text import counted, printable

_MAX_LINES = 10
_CUDA = 1  # The profiler's number for this type of device.


def snapshot_json(snapshot: MemorySnapshot) -> dict[str, Any]:
    """`memory` has the shape that it has for a profiler trace."""
    histories = {f"{_CUDA}:{history.device}": history for history in snapshot.devices}
    return {
        "memory": {key: {"events": history.events, "peak_bytes": history.peak} for key, history in histories.items()},
        "devices": {key: _device_json(history) for key, history in histories.items()},
    }


def _device_json(history: DeviceHistory) -> dict[str, Any]:
    def time_us(row: int) -> int | None:
        if history.seconds is None or history.first_time_us is None:
            return None
        return history.first_time_us + round(float(history.seconds[row]) * 1e6)

    return {
        "peak_time_us": time_us(history.peak_row),
        "reserved_bytes": int(history.reserved[-1]),
        "peak_reserved_bytes": int(history.reserved.max()),
        "live_at_peak": {share.label: share.size for share in history.at_peak},
        "out_of_memory": [
            {
                "time_us": time_us(event.row),
                "source": event.label,
                "requested_bytes": event.requested,
                "allocated_bytes": int(history.allocated[event.row]),
                "reserved_bytes": int(history.reserved[event.row]),
                "device_free_bytes": event.device_free,
            }
            for event in history.out_of_memory
        ],
    }


def snapshot_lines(name: str, snapshot: MemorySnapshot) -> list[str]:
    lines = [name if snapshot.devices else f"{name} has no memory on any GPU."]
    for history in snapshot.devices:
        lines += filter(None, (out_of_memory_sentence(history), peak_sentence(history)))
        if history.at_peak:
            lines.append(f"{'At the peak':>12}  Held by")
        for share in history.at_peak[:_MAX_LINES]:
            function = f" in {share.function}" if share.function else ""
            lines.append(f"{bytes_text(share.size, 4):>12}  {share.label}{function}")
        if rest := history.at_peak[_MAX_LINES:]:
            lines.append(f"{bytes_text(sum(share.size for share in rest), 4):>12}  {counted(len(rest), 'other line')}")
    return list(map(printable, lines))


def print_snapshots(snapshots: list[tuple[str, MemorySnapshot]], as_json: bool, other_keys: dict[str, Any]) -> None:
    """Several snapshots are keyed by their paths, as several traces are."""
    if not as_json:
        print("\n\n".join("\n".join(snapshot_lines(*entry)) for entry in snapshots))
    elif len(snapshots) > 1:
        print(json.dumps({name: snapshot_json(snapshot) for name, snapshot in snapshots} | other_keys))
    else:
        print(json.dumps(snapshot_json(snapshots[0][1]) | other_keys))
