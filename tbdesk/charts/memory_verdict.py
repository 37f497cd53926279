"""The sentences that sum up one GPU of a memory snapshot, for the window and the commands alike."""

from tbdesk.charts.numbers import bytes_text
from tbdesk.model.memory_snapshots import DeviceHistory, OutOfMemory


def peak_sentence(history: DeviceHistory) -> str:
    reserved = history.reserved[history.peak_row]
    text = f"GPU {history.device} peaks at {bytes_text(history.peak, 4)} allocated"
    text += f", with {bytes_text(reserved, 4)} reserved."
    if largest := next((share for share in history.at_peak if share.path), None):
        fraction = largest.size / max(history.peak, largest.size, 1)
        text += f" The line that holds the most is {largest.label}: {bytes_text(largest.size, 4)} ({fraction:.0%})."
    return text


def out_of_memory_sentence(history: DeviceHistory) -> str:
    """Describes the last such event. Returns "" if there was none."""
    if not history.out_of_memory:
        return ""
    count = len(history.out_of_memory)
    times = f" {count:,} times, the last time" if count > 1 else ""
    return f"GPU {history.device} ran out of memory{times} {_circumstances(history, history.out_of_memory[-1])}."


def _circumstances(history: DeviceHistory, event: OutOfMemory) -> str:
    allocated, reserved = history.allocated[event.row], history.reserved[event.row]
    text = f"on a request for {bytes_text(event.requested, 4)} ({event.label})"
    text += f", with {bytes_text(allocated, 4)} allocated and {bytes_text(reserved, 4)} reserved"
    if event.device_free is not None:
        text += f"; the device had {bytes_text(event.device_free, 4)} free"
    return text
