"""Makes files of graph execution traces that are valid, odd or broken, and compares the two readers on them."""

import math
import random
import struct

from tbdesk import kernel
from tbdesk.features.debugger.formats.file_reader import DumpFileReader
from tbdesk.storage import local
from tests.support import wire


def any_trace(rng):
    """Returns a function that makes traces which differ only in their tensor's content."""
    mode, dtype = rng.choice([1, 2, 3, 4, 4, 4, 5, 7, 8, 99]), rng.choice([2, 2, 2, 1, 7, 18])
    size = {2: 2, 3: 5, 4: 11, 5: 10, 8: 3}.get(mode, rng.randrange(4))
    if rng.random() < 0.1:
        size += 1
    head = wire.field(1, rng.choice([b"g", b"h\xff"])) + wire.field(2, rng.choice([b"a", b"b"])) + wire.integer(4, mode)
    shape = wire.field(2, wire.field(2, wire.integer(1, size)))
    content_field = rng.choice([4, 4, 4, 4, 6, None])
    tail = rng.choice([b"", wire.field(6, b"cpu"), wire.field(5, b""), wire.integer(7, 1)])

    def make():
        numbers = [rng.choice([0, 0, 0, 1, 2, math.nan, -math.inf]) for _ in range(size)]
        packed = struct.pack(f"<{size}{'f' if dtype == 1 else 'd'}", *numbers)
        content = wire.field(content_field, packed) if content_field else b""
        return head + wire.field(5, wire.integer(1, dtype) + shape + content) + tail

    return make


def compare_traces(seed, folder):
    """Returns the number of traces read."""
    rng = random.Random(seed)
    records, results = [], []
    makers = [any_trace(rng) for _ in range(3)]
    for index in range(rng.randrange(30)):
        payload = b"\x09" + struct.pack("<d", index) + wire.field(10, rng.choice(makers)())
        if rng.random() < 0.2:
            payload = wire.flipped(payload, rng.randrange(len(payload)), rng.randrange(8))
        records.append(wire.record(payload))
    data = b"".join(records)
    data = data[: rng.choice([None, rng.randrange(len(data) + 1)])]
    path = str(wire.write(folder, data, "traces"))
    kernel.named("native").scan_traces(bytes(data), bytearray(40 * rng.randrange(40)))
    for name in ("native", "python"):
        reader = DumpFileReader(path, "", "", "graph_execution_traces", kernel.named(name))
        reading = reader.read(local.status(path), lambda: False)
        part = reading.contents.part
        rows = [
            (part.sites[site], part.values[value])
            for site, value in zip(part.site_codes, part.value_codes, strict=True)
        ]
        results.append((reading.problems, part.times.tobytes(), part.offsets.tolist(), rows))
    assert results[0] == results[1], f"seed {seed}"
    return len(rows)
