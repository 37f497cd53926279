"""W&B logs built byte by byte, with none of tbdesk's code."""

import json
import os
import struct
import zlib

from tests.support.wire import START, field, integer

HEADER = b":W&B\xe1\xbe\0"
BLOCK_SIZE = 32768


def framed(payloads, offset=None):
    """Returns a whole log, or the bytes that continue a log at `offset`."""
    data = bytearray(HEADER if offset is None else b"")
    for payload in payloads:
        is_first = True
        while True:
            room = BLOCK_SIZE - ((offset or 0) + len(data)) % BLOCK_SIZE
            if room < 7:
                data += bytes(room)
                continue
            part, payload = payload[: room - 7], payload[room - 7 :]
            kind = bytes([(2 if is_first else 3) if payload else (1 if is_first else 4)])
            data += struct.pack("<IH", zlib.crc32(kind + part), len(part)) + kind + part
            is_first = False
            if not payload:
                break
    return bytes(data)


def payloads_of(data):
    """Does not check anything, and stops at the end of the data."""
    at, payload = len(HEADER), b""
    while at + 7 <= len(data):
        if BLOCK_SIZE - at % BLOCK_SIZE < 7:
            at += BLOCK_SIZE - at % BLOCK_SIZE
            continue
        _, size, kind = struct.unpack_from("<IHB", data, at)
        payload = (payload if kind > 2 else b"") + data[at + 7 : at + 7 + size]
        at += 7 + size
        if kind in (1, 4):
            yield payload


def items(number, values, is_split=True, above=()):
    """New writers split a dictionary into an item for each value."""
    out = b""
    for key, value in values.items():
        if is_split and isinstance(value, dict):
            out += items(number, value, above=(*above, key))
        else:
            path = b"".join(field(2 if is_split else 1, word.encode()) for word in (*above, key))
            out += field(number, path + field(16, json.dumps(value).encode()))
    return out


def moment(number, time):
    return field(number, integer(1, int(time)) + integer(2, round(time % 1 * 1e9)))


def row(step, values, is_split=True, time=None):
    own = {"_step": step, "_timestamp": START + step if time is None else time, "_runtime": step}
    return field(2, items(1, values | own, is_split) + field(2, integer(1, step)))


def summary(values):
    return field(3, items(1, values))


def losses(steps, since=START):
    """Each value is its step."""
    return [row(step, {"loss": step}, time=since + step) for step in steps]


def start(name="", config=None, group="", tags=(), time=START):
    texts = field(8, name.encode()) + field(6, group.encode()) + b"".join(field(10, tag.encode()) for tag in tags)
    return field(17, texts + field(4, items(1, config or {}, is_split=False)) + moment(17, time))


def finish(code=0):
    return field(18, integer(1, code))


def printed(text, time=START):
    return field(13, integer(1, 1) + moment(2, time) + field(3, text.encode()))


def readings(values, time):
    return field(7, moment(2, time) + items(3, values, is_split=False))


def define(name, x_key):
    return field(12, field(2 if name.endswith("*") else 1, name.encode()) + field(4, x_key.encode()))


def synced(folder, *file_names):
    return [field(9, field(1, folder.encode())), *(field(6, field(1, field(1, name.encode()))) for name in file_names)]


def write(folder, payloads, run_id="abcd1234", launch=0, is_old=False):
    """Writes below `folder/wandb`. An old file is one that has not changed for long."""
    path = folder / "wandb" / f"offline-run-20240101_{launch:06}-{run_id}" / f"run-{run_id}.wandb"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(payloads if isinstance(payloads, bytes) else framed(payloads))
    if is_old:
        make_old(path)
    return path


def make_old(path):
    os.utime(path, (START, START))
