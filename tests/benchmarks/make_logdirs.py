#!/usr/bin/env python3
"""Write the standard benchmark logdirs. Needs only numpy; the output is deterministic.

    make_logdirs.py OUT [WORKLOAD ...] [--scale X]

Each workload goes to OUT/<workload>. --scale multiplies the number of steps. Every series
holds exactly one spike, SPIKE, which a viewer must show at any zoom level.
"""

import argparse
import struct
import zlib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

SPIKE = 50.0
START_TIME = 1_700_000_000.0


@dataclass(frozen=True)
class Workload:
    runs: int
    tags: int
    steps: int
    tensor_style: bool = False  # TF2's tensor + metadata instead of simple_value
    image_every: int = 0
    unaligned: bool = False


WORKLOADS = {
    "long": Workload(runs=1, tags=10, steps=1_000_000),
    "sweep": Workload(runs=1000, tags=20, steps=500),
    "many": Workload(runs=10_000, tags=20, steps=500),
    "many-hparams": Workload(runs=10_000, tags=20, steps=20, unaligned=True),
    "unaligned": Workload(runs=1000, tags=20, steps=500, unaligned=True),
    "wide": Workload(runs=4, tags=5000, steps=200),
    "tf2": Workload(runs=8, tags=10, steps=50_000, tensor_style=True),
    "media": Workload(runs=4, tags=10, steps=25_000, image_every=20),
}


def crc_table() -> np.ndarray:
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = np.where(table & 1, (table >> 1) ^ np.uint32(0x82F63B78), table >> 1)
    return table


TABLE = crc_table()


def crcs(rows: np.ndarray) -> np.ndarray:
    """The CRC-32C of each row of a byte matrix."""
    crc = np.full(len(rows), 0xFFFFFFFF, np.uint32)
    for column in np.ascontiguousarray(rows.T):
        crc = TABLE[crc.astype(np.uint8) ^ column] ^ (crc >> 8)
    return ~crc


def masked(crc: np.ndarray) -> np.ndarray:
    return ((crc >> 15) | (crc << 17)) + np.uint32(0xA282EAD8)


def masked_crcs(rows: np.ndarray) -> np.ndarray:
    """Four little-endian bytes for each row."""
    return as_bytes(masked(crcs(rows)), "<u4")


def as_bytes(values: np.ndarray, dtype: str) -> np.ndarray:
    return np.ascontiguousarray(values, dtype).view(np.uint8).reshape(len(values), -1)


def repeated(data: bytes, count: int) -> np.ndarray:
    return np.broadcast_to(np.frombuffer(data, np.uint8), (count, len(data)))


def framed(payloads: np.ndarray) -> np.ndarray:
    """One TFRecord per row of a byte matrix."""
    count, size = payloads.shape
    length = struct.pack("<Q", size)
    header = length + masked_crcs(repeated(length, 1)).tobytes()
    return np.hstack([repeated(header, count), payloads, masked_crcs(payloads)])


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number: int, body: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(body)) + body


def scalar_template(tag: str, tensor_style: bool) -> tuple[bytes, bytes]:
    """The bytes of an Event's summary field before and after its float32 value."""
    hole = b"\xff\xfe\xfd\xfc"
    if tensor_style:
        value = field(8, b"\x08\x01" + field(2, b"") + field(4, hole))
        value += field(9, field(1, field(1, b"scalars")))
    else:
        value = b"\x15" + hole
    before, after = field(5, field(1, field(1, tag.encode()) + value)).split(hole)
    return before, after


def event_prefixes(steps: np.ndarray) -> np.ndarray:
    """The wall_time and step fields, for steps whose varints are equally long."""
    width = len(varint(int(steps[0])))
    digits = [(steps >> 7 * i) & 0x7F | (0x80 if i < width - 1 else 0) for i in range(width)]
    times = as_bytes(START_TIME + 0.1 * steps, "<f8")
    step_bytes = np.stack(digits, axis=1).astype(np.uint8)
    return np.hstack([repeated(b"\x09", len(steps)), times, repeated(b"\x10", len(steps)), step_bytes])


def scalar_rows(steps: np.ndarray, values: np.ndarray, templates: list[tuple[bytes, bytes]]) -> np.ndarray:
    """Row i holds the records of every tag at steps[i]. All tags are equally long."""
    count = len(steps)
    prefixes = event_prefixes(steps)
    start, value_at = prefixes.shape[1], prefixes.shape[1] + len(templates[0][0])
    blanks = np.array([list(bytes(start) + before + bytes(4) + after) for before, after in templates], np.uint8)
    size = blanks.shape[1]
    fields = {"prefix": (f"V{start}", 12), "value": ("<f4", 12 + value_at), "checksum": ("<u4", 12 + size)}
    rows = np.tile(framed(blanks).ravel(), (count, 1))
    records = rows.view(np.dtype(fields))
    records["prefix"], records["value"] = prefixes.view(f"V{start}"), values
    # The checksum of three messages added bit by bit is the sum of their checksums, so each part needs a table only.
    bits = values.astype("<f4").view("<u4")
    low, high = (half_word_crcs(size, value_at + at) for at in (0, 2))
    of_prefixes = np.full(count, crcs(np.zeros((1, size), np.uint8))[0])
    for at in range(0, start, 2):
        pair = np.zeros((count, 2), np.uint8)
        pair[:, : start - at] = prefixes[:, at : at + 2]
        of_prefixes ^= half_word_crcs(size, at)[pair.view("<u2")[:, 0]] ^ half_word_crcs(size, at)[0]
    of_values = low[bits & 0xFFFF] ^ high[bits >> 16] ^ low[0]
    records["checksum"] = masked(of_prefixes[:, None] ^ crcs(blanks) ^ of_values)
    return rows


@cache
def half_word_crcs(size: int, at: int) -> np.ndarray:
    """The checksums of all messages that are zero but for two bytes."""
    rows = np.zeros((1 << 16, size), np.uint8)
    rows[:, at : at + 2] = as_bytes(np.arange(1 << 16), "<u2")
    return crcs(rows)


def noise_png(rng: np.random.Generator, side: int = 256) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    pixels = rng.integers(0, 256, (side, 1 + 3 * side), np.uint8)
    pixels[:, 0] = 0
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(pixels.tobytes(), 1)) + chunk(b"IEND", b"")


def image_rows(steps: np.ndarray, png: bytes) -> np.ndarray:
    image = b"\x08" + varint(256) + b"\x10" + varint(256) + b"\x18\x03" + field(4, png)
    summary = field(5, field(1, field(1, b"samples") + field(4, image)))
    return framed(np.hstack([event_prefixes(steps), repeated(summary, len(steps))]))


def hparams_record(run: int) -> bytes:
    """Twenty numbers that five runs share."""
    values = 10 ** np.random.default_rng(run // 5).uniform(-5, 0, 20)
    entries = (
        field(1, field(1, b"option%d" % n) + field(2, b"\x11" + struct.pack("<d", v))) for n, v in enumerate(values)
    )
    plugin = field(9, field(1, field(1, b"hparams") + field(2, field(3, b"".join(entries)))))
    summary = field(5, field(1, field(1, b"_hparams_/session_start_info") + plugin))
    return framed(repeated(b"\x09" + struct.pack("<d", START_TIME) + summary, 1)).tobytes()


def write_run(path: Path, load: Workload, steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    templates = [
        scalar_template(f"group{tag // 10:03d}/metric{tag % 10}", load.tensor_style) for tag in range(load.tags)
    ]
    spike_at = rng.integers(1, steps + 1, load.tags)
    block = max(1, 500_000 // load.tags)
    edges = {1, steps + 1, *range(block, steps, block), *(e for e in (2**7, 2**14, 2**21, 2**28) if e <= steps)}
    edges = sorted(edges)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as out:
        out.write(framed(repeated(b"\x09" + struct.pack("<d", START_TIME) + field(3, b"brain.Event:2"), 1)))
        if load.unaligned:
            out.write(hparams_record(seed))
        for first, end in pairwise(edges):
            step = np.arange(first, end)
            values = 3 * np.exp(-4 * step / steps)[:, None] + rng.normal(0.5, 0.1, (len(step), load.tags))
            values[step[:, None] == spike_at] = SPIKE
            # No two runs share a step, and all the varints are equally long.
            rows = scalar_rows(2**21 + step * 1000 + seed if load.unaligned else step, values, templates)
            shown = step[step % load.image_every == 0] if load.image_every else step[:0]
            done = 0
            for at, image in zip(shown, image_rows(shown, noise_png(rng)) if len(shown) else [], strict=True):
                out.write(rows[done : at - first + 1].tobytes() + image.tobytes())
                done = at - first + 1
            out.write(rows[done:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1.0)
    args = parser.parse_args()
    for name in args.workloads or WORKLOADS:
        load = WORKLOADS[name]
        steps = max(2, round(load.steps * args.scale))
        for run in range(load.runs):
            file = args.out / name / f"config{run // 5:03d}_seed{run % 5}" / "events.out.tfevents.1700000000.host"
            write_run(file, load, steps, seed=run)
        size = sum(file.stat().st_size for file in (args.out / name).rglob("*tfevents*"))
        print(f"{name}: {load.runs * load.tags * steps:,} points, {size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
