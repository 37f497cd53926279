"""Makes W&B logs that are valid, odd or broken, and compares the two readers on them."""

import math
import random
import struct

from tbdesk import kernel
from tbdesk.features.trackers.wandb.log_file import WandbFileReader
from tbdesk.storage import local
from tests.fuzzing import damage
from tests.support import wandb_logs as logs
from tests.support import wire

KEYS = [b"loss", b"a", b"a.b", b"b", b"", b"_step", b"_timestamp", b"_type", b"global_step", b"\xff", b"k" * 999]
TEXTS = [b"NaN", b"Infinity", b"-Infinity", b"-0", b"1.", b"01", b"1e999", b"1e-400", b"1_0", b"-", b" 1", b"", b"nan"]
TEXTS += [b"true", b"null", b'"histogram"', b"[1]", b'{"b": 2}', b"{", b"9" * 19, b"9" * 20, b"1e+09", b"1.5E3x"]


def any_number(rng):
    number = struct.unpack("<d", rng.randbytes(8))[0]
    return rng.choice([number if math.isfinite(number) else 0, rng.random(), rng.uniform(1e9, 2e9), rng.randrange(99)])


def any_item(rng):
    keys = [wire.field(rng.choice([1, 2, 2, 2]), rng.choice(KEYS)) for _ in range(rng.choice([1] * 12 + [0, 2, 2, 3]))]
    choices = [
        *[wire.field(16, repr(any_number(rng)).encode())] * 12,
        wire.field(rng.choice([16, 16, 8, 7]), rng.choice(TEXTS)),
        wire.integer(rng.choice([3, 4, 5, 5]), rng.choice(damage.INTEGERS)),
        b"\x31" + struct.pack("<d", rng.choice(damage.FLOATS)),
    ]
    fields = keys + rng.sample(choices, rng.choice([1] * 20 + [0, 2]))
    if rng.random() < 0.1:
        rng.shuffle(fields)
    return b"".join(fields)


def any_payload(rng, step):
    cells = [any_item(rng) for _ in range(rng.randrange(4))]
    choices = [
        *[wire.field(2, b"".join(wire.field(1, cell) for cell in cells) + logs.items(1, {"_step": step}))] * 8,
        wire.field(2, b"".join(wire.field(1, cell) for cell in cells)),
        wire.field(7, logs.moment(2, rng.uniform(0, 2e9)) + b"".join(wire.field(3, cell) for cell in cells)),
        logs.summary({"filler": "x" * rng.choice([1, 9000, 40_000])}),
        logs.row(step, {"loss": 1, "filler": "x" * rng.choice([1, 32_600 + rng.randrange(200)])}),
        rng.choice([logs.start("a", {"lr": 1}), logs.finish(1), logs.printed("a\rb\n"), *logs.synced("a")]),
    ]
    payload = b"".join(rng.sample(choices, rng.choice([1] * 30 + [0, 2])))
    return damage.message(rng, payload) if rng.random() < 0.1 else payload


def everything(reader, path):
    """Comparable with ==, NaN included."""
    reading = reader.read(local.status(str(path)), bool)
    part = reading.contents
    (segment,) = part.segments
    systems = [extra.readings for extra in part.extras if hasattr(extra, "readings")]
    points = [
        {key: (one.steps.tolist(), one.wall_times.tobytes(), one.values.tobytes()) for key, one in blocks.items()}
        for blocks in (segment.series, *systems)
    ]
    return segment.points, reading.problems, reading.notes, part.tracked, repr(segment.hparams), points


def compare_wandb(seed, folder):
    """Returns the number of scalars read."""
    rng = random.Random(seed)
    data = logs.framed([any_payload(rng, step) for step in range(rng.randrange(40))])
    if rng.random() < 0.3:
        data = damage.raw(rng, data)
    cut = rng.randrange(len(data) + 1)
    path = logs.write(folder, data[:cut])
    # A copy of exactly this size, so that a sanitizer sees any read past the end.
    kernel.named("native").scan_wandb(bytes(data[7:cut]), 7)
    native, python = (WandbFileReader(str(path), "id", kernel.named(name)) for name in ("native", "python"))
    assert everything(native, path) == everything(python, path), f"seed {seed}, before the file grew"
    wire.append(path, data[cut:])
    assert (result := everything(native, path)) == everything(python, path), f"seed {seed}"
    return result[0]
