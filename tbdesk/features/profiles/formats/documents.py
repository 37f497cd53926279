"""The two JSON files. If a document has no usable data, its function returns the reason as text."""

from typing import Any

from numpy.typing import NDArray

from tbdesk.features.profiles.formats.fields import Fields
from tbdesk.features.profiles.model import Cpu, Op, Pipeline, Queue, Sampled, Usage

MAX_OPS = 200

_HOST = {"user": "user", "system": "sys", "io_wait": "io", "idle": "idle"}
_MEMORY = {
    "process_memory_info": {"rss": "rss", "pss": "pss", "vss": "vss"},
    "system_memory_info": {f"host_{kind}": f"{kind}_sys_memory" for kind in ("used", "available", "total")},
}


def read_pipeline(document: Fields) -> Pipeline | str:
    entries = document.children("op_info")
    if len(entries) > MAX_OPS:
        return f"lists more than {MAX_OPS} ops"
    if not any(entries):
        return "lists no ops"
    ids = [entry.integer("op_id") for entry in entries]
    positions = {op_id: position for position, op_id in enumerate(ids) if op_id is not None}
    consumers: dict[int, int] = {}
    ops = []
    for position, entry in enumerate(entries):
        inputs = []
        children = entry.series("children")
        for child in () if children is None else children[: MAX_OPS + 1].tolist():
            if child not in positions or positions[child] in consumers or _feeds(position, positions[child], consumers):
                entry.report("children", f"names op {child}, which is missing or already in the tree")
            else:
                consumers[positions[child]] = position
                inputs.append(positions[child])
        queue = _queue(entry.child("metrics").child("output_queue"))
        ops.append(
            Op(position, ids[position], entry.text("op_type"), entry.integer("num_workers"), tuple(inputs), queue)
        )
    return Pipeline(document.number("sampling_interval"), tuple(ops))


def _feeds(op: int, other: int, consumers: dict[int, int]) -> bool:
    """Whether `op` is `other`, or its output reaches `other`."""
    while op != other and op in consumers:
        op = consumers[op]
    return op == other


def _queue(fields: Fields) -> Queue | None:
    capacity, sizes = fields.integer("length"), fields.series("size")
    if sizes is None:
        return None
    if capacity is None or capacity <= 0:
        fields.report("size", "has no valid queue length")
        return None
    return Queue(capacity, sizes, fields.series("throughput", may_have_gaps=True))


def read_cpu(document: Fields) -> Cpu | str:
    stamps, entries = document.series("time_stamp"), document.children("op_info")
    if stamps is None:
        return "has no time stamps"
    if len(entries) > MAX_OPS + 1:
        return f"lists more than {MAX_OPS} ops"
    count = len(stamps)

    def sampled(values: NDArray[Any]) -> Sampled:
        return Sampled(1 if len(values) == count - 1 else 0, values[:count])

    def usage(fields: Fields) -> Usage | None:
        user, system = fields.series("user_utilization"), fields.series("sys_utilization")
        return None if user is None or system is None else Usage(sampled(user), sampled(system))

    device = document.child("device_info")
    readings = {
        name: values for name, key in _HOST.items() if (values := device.series(f"{key}_utilization")) is not None
    }
    if len(readings.get("idle", ())) >= 2 * count:
        # MindSpore 2 reads the host twice for each stamp. The second reading is all zeros, as is the very first.
        host = {name: Sampled(1, values[2::2][: count - 1]) for name, values in readings.items() if len(values) > 2}
    else:
        host = {name: sampled(values) for name, values in readings.items()}
    ops = {
        op: used
        for entry in entries
        if (op := entry.integer("op_id")) is not None and (used := usage(entry.child("metrics")))
    }
    memory = {
        name: sampled(values)
        for group, keys in _MEMORY.items()
        for name, key in keys.items()
        if (values := document.child(group).series(f"{key}_mbytes", may_have_gaps=True)) is not None
    }
    cores = document.integer("cpu_processor_num")
    if cores is not None and cores <= 0:
        cores = None
    process = usage(document.child("process_info"))
    return Cpu(document.number("sampling_interval"), cores, stamps, host, process, ops, memory)
