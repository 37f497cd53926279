"""Which chart shows each of a tracker's system metrics."""

import re
from functools import lru_cache
from typing import NamedTuple

from tbdesk.charts.figure import Axis, Unit


class SystemChart(NamedTuple):
    section: str
    title: str
    axis: Axis
    scale: float = 1


class SystemKey(NamedTuple):
    order: int
    chart: SystemChart
    device: str
    """Tells the lines of one run apart, such as those of its GPUs."""


_PERCENT = Axis("%", extent=(0, 100))
_BYTES = Axis("Bytes", Unit.BYTES)
_GPU, _HOST, _TRANSFERS, _OTHER = "GPUs", "CPU and memory", "Disks and network", "Other system metrics"

# W&B's keys. A group in a pattern is the device.
_CHARTS = {
    r"(gpu\.\d+)\.gpu": SystemChart(_GPU, "GPU use (%)", _PERCENT),
    r"(gpu\.\d+)\.memoryAllocatedBytes": SystemChart(_GPU, "GPU memory in use", _BYTES),
    r"(gpu\.\d+)\.memoryAllocated": SystemChart(_GPU, "GPU memory in use (%)", _PERCENT),
    r"(gpu\.\d+)\.memory": SystemChart(_GPU, "GPU memory access (% of the time)", _PERCENT),
    r"(gpu\.\d+)\.powerWatts": SystemChart(_GPU, "GPU power use (W)", Axis("Watts")),
    r"(gpu\.\d+)\.temp": SystemChart(_GPU, "GPU temperatures (°C)", Axis("°C")),
    r"cpu": SystemChart(_HOST, "CPU use of the process (%)", _PERCENT),
    r"(cpu\.\d+)\.cpu_percent": SystemChart(_HOST, "Use of each CPU (%)", _PERCENT),
    r"proc\.cpu\.threads": SystemChart(_HOST, "Threads of the process", Axis("Threads")),
    r"proc\.memory\.rssMB": SystemChart(_HOST, "Memory of the process", _BYTES, 2**20),
    r"proc\.memory\.percent": SystemChart(_HOST, "Memory of the process (%)", _PERCENT),
    r"memory|memory_percent": SystemChart(_HOST, "Memory in use on the machine (%)", _PERCENT),
    r"proc\.memory\.availableMB": SystemChart(_HOST, "Available memory", _BYTES, 2**20),
    r"disk\.(.+)\.usageGB": SystemChart(_TRANSFERS, "Disk space in use", _BYTES, 2**30),
    r"disk\.(.+)\.usagePercent": SystemChart(_TRANSFERS, "Disk space in use (%)", _PERCENT),
    r"disk\.(?:(.+)\.)?in": SystemChart(_TRANSFERS, "Read from disk", _BYTES, 2**20),
    r"disk\.(?:(.+)\.)?out": SystemChart(_TRANSFERS, "Written to disk", _BYTES, 2**20),
    r"network\.recv": SystemChart(_TRANSFERS, "Received from the network", _BYTES),
    r"network\.sent": SystemChart(_TRANSFERS, "Sent to the network", _BYTES),
}
# Trackio's keys, which share those charts.
_CHARTS |= {
    r"(gpu/\d+)/utilization": _CHARTS[r"(gpu\.\d+)\.gpu"],
    r"(gpu/\d+)/allocated_memory": SystemChart(_GPU, "Allocated GPU memory", _BYTES, 2**30),
    r"(gpu/\d+)/memory_utilization": _CHARTS[r"(gpu\.\d+)\.memory"],
    r"(gpu/\d+)/power": _CHARTS[r"(gpu\.\d+)\.powerWatts"],
    r"(gpu/\d+)/temp": _CHARTS[r"(gpu\.\d+)\.temp"],
    r"(cpu/\d+)/utilization": _CHARTS[r"(cpu\.\d+)\.cpu_percent"],
    r"memory/percent": _CHARTS[r"memory|memory_percent"],
}
_GPU_NUMBER = re.compile(r"(?<=gpu[._/])(?:process\.)?(\d+)(?=[._/])")


@lru_cache(maxsize=1 << 14)
def system_key(key: str) -> SystemKey:
    """An unknown key is the title of its chart. Keys that differ only in the number of a GPU share a chart."""
    for order, (pattern, chart) in enumerate(_CHARTS.items()):
        if match := re.fullmatch(pattern, key):
            device = "".join(match.groups(""))
            is_numbered = re.fullmatch(r"[cg]pu[./]\d+", device)
            return SystemKey(order, chart, re.sub("[./]", " ", device.upper()) if is_numbered else device)
    if match := _GPU_NUMBER.search(key):
        title = f"{key[: match.start(1)]}*{key[match.end(1) :]}"
        return SystemKey(len(_CHARTS), SystemChart(_GPU, title, Axis("")), f"GPU {match[1]}")
    return SystemKey(len(_CHARTS), SystemChart(_OTHER, key, Axis("")), "")
