"""Event files built byte by byte, with none of tbdesk's code."""

import struct

from crcmod.predefined import mkPredefinedCrcFun

crc32c = mkPredefinedCrcFun("crc-32c")
START = 1_700_000_000.0


def masked(data):
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def header(size):
    return struct.pack("<Q", size) + masked(struct.pack("<Q", size))


def record(payload):
    return header(len(payload)) + payload + masked(payload)


def varint(number):
    number &= 2**64 - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def integer(number, value):
    return varint(number << 3) + varint(value)


def event(step, body, time=None):
    time = START + step if time is None else time
    return b"\x09" + struct.pack("<d", time) + (integer(2, step) if step else b"") + body


def value(tag, content, plugin=None):
    metadata = field(9, field(1, field(1, plugin.encode()))) if plugin else b""
    return field(1, field(1, tag if isinstance(tag, bytes) else tag.encode()) + content + metadata)


def simple(number):
    return b"\x15" + struct.pack("<f", number)


def tensor(dtype, body, shape=()):
    return field(8, integer(1, dtype) + field(2, b"".join(field(2, integer(1, size)) for size in shape)) + body)


def summary(step, *values, time=None):
    return record(event(step, field(5, b"".join(values)), time))


def scalar(step, number=None, tag="loss", time=None):
    """By default its value is its step."""
    return summary(step, value(tag, simple(step if number is None else number)), time=time)


def scalars(steps, tag="loss", since=START):
    """One point a second from `since`."""
    return b"".join(scalar(step, tag=tag, time=since + index) for index, step in enumerate(steps))


def restart(step, time):
    return record(event(step, field(7, integer(1, 1)), time))


VERSION = record(event(0, field(3, b"brain.Event:2")))


def write(folder, data, name="events.out.tfevents.1.host"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)
    return folder / name


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def flipped(data, offset, bit=0):
    return data[:offset] + bytes([data[offset] ^ 1 << bit]) + data[offset + 1 :]
