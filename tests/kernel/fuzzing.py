"""Makes event files that are valid, odd or broken, and compares the two readers on them.

python -m tests.kernel.fuzzing SECONDS [FIRST_SEED]
"""

import math
import random
import re
import struct
import sys
import tempfile
import time
from array import array
from pathlib import Path

from tbdesk import kernel
from tbdesk.kernel.interface import Field
from tests.kernel.fuzzing_traces import compare_traces
from tests.kernel.fuzzing_wandb import compare_wandb
from tests.support import wire
from tests.support.reading import Followed

TAGS = [b"loss", b"lose", b"a/much/longer/tag/name", b"", b"\xff\xfe", rb"\xff\xfe", b"_hparams_/x", b"x" * 600]
PLUGINS = [None, None, None, "scalars", "images", "text", "hparams", "hparams2", "unknown"]
LISTS = {1: 5, 2: 6, 7: 8, 8: 9, 9: 10, 10: 11, 14: 13, 18: 12, 19: 13, 22: 16, 23: 17}
SIZES = {1: 4, 2: 8, 3: 4, 4: 1, 6: 1, 9: 8, 10: 1, 11: 1, 12: 1, 13: 4, 22: 4, 23: 8}


def any_integer(rng):
    return rng.choice([0, 1, -1, 127, 128, 2**31, -(2**63), rng.getrandbits(rng.choice([8, 16, 32, 64]))])


def any_field(rng):
    number, kind = rng.choice([*range(13), 16, 17, 2**20, 2**29]), rng.choice([0, 0, 1, 2, 2, 2, 5, 3, 4, 6])
    bodies = {0: wire.varint(any_integer(rng)), 1: rng.randbytes(8), 5: rng.randbytes(4)}
    return wire.varint(number << 3 | kind) + bodies.get(kind, wire.field(1, rng.randbytes(rng.randrange(9)))[1:])


def message(rng, *fields):
    fields = [part for part in fields if part]
    if rng.random() < 0.04:
        fields.insert(rng.randint(0, len(fields)), rng.choice([any_field(rng), *fields]))
    if rng.random() < 0.04:
        rng.shuffle(fields)
    return b"".join(fields)


def any_tensor(rng):
    dtype = rng.choice([1, 1, 2, *range(25), 101, -1, 2**32 + 1])
    number = LISTS.get(dtype, 7) if rng.random() < 0.9 else rng.randint(5, 17)
    kind = {5: 5, 9: 5, 6: 1, 12: 1}.get(number, 0)
    count = rng.choice([1, 1, 1, 1, 0, 2])
    elements = [rng.randbytes(4 if kind == 5 else 8) if kind else wire.varint(any_integer(rng)) for _ in range(count)]
    data = rng.choice(
        [
            wire.field(4, rng.randbytes(SIZES.get(dtype, 2) * count)),
            wire.field(number, b"".join(elements)),
            b"".join(wire.varint(number << 3 | kind) + element for element in elements),
        ]
    )
    dims = [message(rng, wire.integer(1, rng.choice([1, 1, 1, 0, 2, -1]))) for _ in range(rng.choice([0, 0, 1, 2]))]
    shape = wire.field(2, message(rng, *(wire.field(2, dim) for dim in dims)))
    return wire.field(8, message(rng, wire.integer(1, dtype), shape, data))


def any_value(rng):
    media = wire.field(rng.choice([3, 4, 5, 6, 9]), rng.randbytes(rng.randrange(20)))
    content = rng.choice([b"\x15" + rng.randbytes(4), b"\x1d" + rng.randbytes(4), *[any_tensor(rng)] * 3, media])
    plugin = rng.choice(PLUGINS)
    metadata = b""
    if plugin:
        metadata = wire.field(9, message(rng, wire.field(1, message(rng, wire.field(1, plugin.encode())))))
    return wire.field(1, message(rng, wire.field(rng.choice([1] * 9 + [7]), rng.choice(TAGS)), content, metadata))


def any_body(rng):
    if rng.random() < 0.9:
        return wire.field(5, message(rng, *(any_value(rng) for _ in range(rng.choice([1, 1, 1, 1, 0, 2, 5])))))
    versions = [wire.field(3, version) for version in (b"brain.Event:2", b"MindSpore.Event:1", b"?")]
    return rng.choice([*versions, wire.field(7, wire.integer(1, 1)), wire.field(4, b"graph"), wire.field(8, b"\n\1r")])


def mutated(rng, data):
    at = rng.randrange(len(data) + 1)
    rest = data[at + rng.choice([0, 1, 1, 1, 5, 60]) :]
    return data[:at] + rng.choice([b"", rng.randbytes(1), rng.randbytes(1), b"\xff" * 9, bytes(30)]) + rest


def any_file(rng):
    """A few events repeat with small changes, as in a training loop; that is what the kernel's shortcut is for."""
    bodies = [any_body(rng) for _ in range(rng.randint(1, 4))]
    records = []
    for index in range(rng.randrange(40)):
        body = bodies[index % len(bodies)] if rng.random() < 0.8 else any_body(rng)
        if rng.random() < 0.2:
            body = wire.flipped(body, rng.randrange(len(body)), rng.randrange(8))
        wall_time = b"\x09" + (struct.pack("<d", 1 + index) if rng.random() < 0.95 else rng.randbytes(8))
        step = wire.integer(2, any_integer(rng))
        payload = message(rng, wall_time, step if rng.random() < 0.9 else b"", body)
        records.append(wire.record(mutated(rng, payload) if rng.random() < 0.08 else payload))
    data = b"".join(records)
    for _ in range(rng.choice([0, 0, 1, 3])):
        data = mutated(rng, data)
    return data


def decimals(engine, text, columns, rows):
    cells, counts = bytearray(8 * columns * rows), bytearray(rows)
    lines = engine.parse_decimals(text, columns, cells, counts)
    return [None if counts[row] == 255 else cells[8 * columns * row :][: 8 * counts[row]] for row in range(lines)]


def any_cell(rng):
    day = "{:04}{mark}{:02}{mark}{:02}".format(*map(rng.randrange, (10_000, 14, 33)), mark=rng.choice("--/"))
    clock = "{:02}:{:02}:{:02}".format(*map(rng.randrange, (25, 61, 62))) + rng.choice(
        ["", "", ".", ".123456", "." + "1" * 14]
    )
    stamp = day + rng.choice("T ") + clock + rng.choice(["", "", "Z", "+08:00", "-03:30"])
    cell = rng.choice(
        [stamp, stamp, "", "None", " Unknown", "a", "007", "0", f"{rng.uniform(-9, 9):.3f}", str(rng.getrandbits(51))]
    )
    if rng.random() < 0.3:
        cell = any_float(rng)
    return mutated(rng, cell.encode()) if rng.random() < 0.2 else cell.encode()


def any_float(rng):
    digits = str(rng.getrandbits(rng.randrange(1, 70)))
    point = rng.randrange(len(digits) + 1)
    exponent = rng.choice(["", "", f"e{rng.randrange(-30, 30)}", f"E{rng.randrange(-400, 400):+}"])
    written = f"{rng.choice(['', '-'])}{digits[:point] or 0}.{digits[point:]}{exponent}"
    halfway = str(2**53 + rng.randrange(9)) + rng.choice(["", ".0", ".001"])
    return rng.choice([written, written, repr(rng.random() * 10 ** rng.randrange(-9, 9)), halfway])


def integers(engine, text, columns, terminator, room):
    cells = bytearray(room)
    used, rows = engine.parse_integers(text, columns, terminator, cells)
    return used, rows, cells[: 8 * columns * rows]


def fields(engine, text, width, rows):
    ends = bytearray(4 * width * rows)
    results = [ends[: 4 * width * engine.find_fields(text, b",", width, ends)]]
    floats = array("d", bytes(8 * width * rows))
    count = engine.parse_float_rows(text, b",", width, floats)
    results.append(repr([floats[column * rows : column * rows + count] for column in range(width)]))
    bounds = [struct.pack("=ii", *match.span()) for match in re.finditer(b"[^,\n]*", text)] + [
        struct.pack("=ii", 1, 999)
    ]
    for kind in Field:
        for chosen_bounds in (b"".join(bounds), *bounds):
            cells = array("d", bytes(len(chosen_bounds)))
            results.append(repr(cells[: engine.parse_fields(text, chosen_bounds, kind, cells)]))
    return results


def compare(seed, folder):
    """Returns the number of scalars read."""
    rng = random.Random(seed)
    data = any_file(rng)
    cut = rng.randrange(len(data) + 1)
    path = wire.write(folder, data[:cut])
    native, python = (Followed(path, kernel.named(name)) for name in ("native", "python"))
    earlier = native.segments
    assert native.everything() == python.everything(), f"seed {seed}, before the file grew"
    wire.append(path, data[cut:])
    assert native.read().everything() == python.read().everything(), f"seed {seed}"
    assert all(len(series.steps.tolist()) == series.size for segment in earlier for series in segment.series.values())
    # A copy of exactly this size, so that a sanitizer sees any read past the end.
    chunk = bytes(data[:cut])
    engines = kernel.named("native"), kernel.named("python")
    engines[0].Columns(0, False).scan(chunk, 0, 2 * cut)
    results = [
        (engine.find_header(chunk[1:]), engine.count_records(chunk, True), engine.crc32c(chunk)) for engine in engines
    ]
    assert results[0] == results[1], f"seed {seed}"
    text = bytes(rng.choices(b"0123456789 \t\r\n,-x", [9] * 10 + [30, 1, 1, 20, 20, 0.2, 0.2], k=rng.randrange(60)))
    shape = rng.randint(1, 2), rng.choice([b"\n", b","]), 8 * rng.randint(1, 20)
    assert integers(engines[0], text, *shape) == integers(engines[1], text, *shape), f"seed {seed}"
    text = bytes(rng.choices(b"0123456789 \t\r\n.-x", [9] * 10 + [12, 1, 1, 6, 5, 2, 0.2], k=rng.randrange(90)))
    shape = rng.randint(1, 3), rng.randint(1, 9)
    assert decimals(engines[0], text, *shape) == decimals(engines[1], text, *shape), f"seed {seed}"
    text = b"".join(any_cell(rng) + rng.choice([b",", b",", b"\n"]) for _ in range(rng.randrange(12)))
    shape = rng.randint(1, 3), rng.randint(1, 9)
    assert fields(engines[0], text, *shape) == fields(engines[1], text, *shape), f"seed {seed}"
    values = array("d", rng.choices([-2, -0.0, 0, 1, 3, math.nan, math.inf, -math.inf], k=rng.randint(1, 30)))
    starts = array("q", sorted({0, *rng.choices(range(len(values)), k=3)}))
    marks = bytearray(len(values)), bytearray(len(values))
    for engine, own_marks in zip(engines, marks, strict=True):
        engine.mark_extremes(values, starts, own_marks)
    assert marks[0] == marks[1], f"seed {seed}"
    return sum(segment.points for segment in native.segments)


def main(seconds, first_seed=None):
    seed = first = random.randrange(2**40) if first_seed is None else int(first_seed)
    deadline = time.monotonic() + float(seconds)
    points = 0
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < deadline:
            points += compare(seed, Path(folder))
            compare_traces(seed, Path(folder))
            points += compare_wandb(seed, Path(folder))
            seed += 1
    print(f"{seed - first:,} files from seed {first}, {points:,} scalars: the readers agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
