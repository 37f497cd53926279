"""Ways to damage a file. Each takes a seeded `Random` and the bytes, and most get past the first check."""

import json
import math
import pickletools
import re
import struct
from contextlib import suppress

from tests.support import wire
from tests.support.names import HOSTILE

INTEGERS = [0, 1, -1, 2, 3, 7, 255, 65_536, 10**9, 2**31 - 1, -(2**31), 2**32, 2**53, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, -1.5, 5e-324, 1e-300, 1e15, 3e38, -3e38, 1e300, 1.7e308, -1.7e308, math.inf, -math.inf, math.nan]
TEXTS = [*HOSTILE, "", " ", "/", ":", "a/" * 3000, "\0", "%s{0}", "(", "²", "٣", "9" * 5000]
VALUES = [*INTEGERS, *FLOATS, *TEXTS, 10**30, 10**400, None, True, False, [], {}, [[]], [None], ["a"], [{}], {"": {}}]
WORDS = [
    *map(str, [*INTEGERS, *FLOATS, 10**30, 10**400]),
    *TEXTS,
    *["N/A", "Unknown", '"', "1e999", "1,5", "0000-00-00", "9999-12-31T23:59:59", "0001-01-01 00:00:00", "99-99:99:99"],
    *[
        "&a [*a]",
        "*b",
        "!!python/name:a.b ''",
        "!!binary x",
        "!!int x",
        "? [a]",
        "<<: 1",
        "2024-13-45",
        "0x",
        "[" * 3000,
    ],
]
DEPTHS = [30, 90, 400, 900, 5000]


def encoded(text):
    return text.encode("utf-8", "surrogateescape")


def raw(rng, data):
    at, size = rng.randrange(len(data) + 1), rng.choice([1, 4, 30, 1000])
    match rng.randrange(7):
        case 0 | 1:
            return data[:at]
        case 2:
            return data[:at] + data[at + size :]
        case 3:
            return data[:at] + rng.choice([rng.randbytes(size), bytes(size), b"\xff" * size]) + data[at + size :]
        case 4:
            return data[:at] + data[rng.randrange(at + 1) :]
    for _ in range(rng.choice([1, 2, 10]) if data else 0):
        data = wire.flipped(data, rng.randrange(len(data)), rng.randrange(8))
    return data


def lines(rng, data):
    """The same damage to one line, a few, or all, so that whole columns go bad too."""
    rows = data.split(b"\n")
    match rng.randrange(12):
        case 0:
            rng.shuffle(rest := rows[1:])
            return b"\n".join([rows[0], *rest])
        case 1:
            return b"\n".join(rows[: rng.randrange(4)]) + b"\n"
        case 2:
            return b"\n".join(row for row in rows for _ in range(rng.choice([0, 1, 1, 2])))
        case 3:
            return (
                data.decode("latin-1").replace("\n", rng.choice(["\r", "\r\n"])).encode(rng.choice(["utf-16", "utf-8"]))
            )
    word = re.compile(rng.choice([rb"[0-9]+", rb"[0-9][0-9.e-]*", rb"[^,|\s]+", rb"[^,|:=]+", rb"[^,|]+[,|]?"]))
    share, column, words = rng.choice([0, 0.1, 1]), rng.randrange(1000), rng.sample(WORDS, rng.choice([1, 2]))
    for index in {rng.randrange(len(rows)), *(index for index in range(1, len(rows)) if rng.random() < share)}:
        if found := list(word.finditer(row := rows[index])):
            start, end = found[column % len(found)].span()
            rows[index] = row[:start] + encoded(rng.choice(words)) + row[end:]
    return b"\n".join(rows)


def _places(holder, path=()):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield (own := (*path, key if isinstance(key, str) else 0)), holder, key
        if isinstance(value, dict | list):
            yield from _places(value, own)


def _some_alike(rng, places):
    """By the kind of place first, or long lists would get all the damage. From the back, for deleting."""
    path = rng.choice(list(dict.fromkeys(place[0] for place in places)))
    alike, share = [place[1:] for place in places if place[0] == path][::-1], rng.choice([0, 0, 0.3, 1])
    return [place for place in alike[:300] if rng.random() < share] or [rng.choice(alike)]


def document(rng, data):
    """JSON, or JSON Lines."""
    try:
        roots = [json.loads(line) for line in (data.splitlines() if b"}\n{" in data else [data])]
        places, way, odd = list(_places(roots)), rng.randrange(10), rng.choice(VALUES)
    except (ValueError, RecursionError):
        return raw(rng, data)
    for holder, key in _some_alike(rng, places):
        if way == 0:
            del holder[key]
        elif way == 1:
            holder[key] = "<deep>"
        elif way == 2 and isinstance(holder, dict):
            holder[str(odd)] = holder.pop(key)
        elif way < 7 and isinstance(holder[key], int | float | str):  # The right type gets further.
            holder[key] = rng.choice({int: INTEGERS, float: FLOATS, str: TEXTS, bool: [True, False]}[type(holder[key])])
        else:
            holder[key] = odd
    (opening, closing), depth = rng.choice([("[", "]"), ('{"a":', "}")]), rng.choice(DEPTHS)
    return "\n".join(map(json.dumps, roots)).replace('"<deep>"', opening * depth + "1" + closing * depth).encode()


def _varint_at(data, at):
    size = next(size for size in range(1, 11) if data[at + size - 1] < 0x80 or size == 10)
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data[at : at + size])), at + size


def _fields(data, depth=0):
    """With no schema: lists of number, wire type and value. Bytes that parse are taken for a message."""
    fields, at = [], 0
    while at < len(data):
        key, at = _varint_at(data, at)
        if (kind := key & 7) not in (0, 1, 2, 5) or not 0 < key >> 3 < 100:
            raise IndexError
        value, at = _varint_at(data, at) if kind in (0, 2) else (8 if kind == 1 else 4, at)
        if kind and len(value := data[at : (at := at + value)]) and at > len(data):
            raise IndexError
        if kind == 2 and value and depth < 12 and not re.fullmatch(rb"[ -~]+", value):
            with suppress(IndexError):
                value = _fields(value, depth + 1)
        fields.append([key >> 3, kind, value])
    return fields


def _serialised(fields):
    def one(number, kind, value):
        if kind == 2:
            return wire.field(number, _serialised(value) if isinstance(value, list) else value)
        return wire.varint(number << 3 | kind) + value if kind else wire.integer(number, value)

    return b"".join(one(*field) for field in fields)


def _field_places(fields, path=()):
    for index, (number, _, value) in enumerate(fields):
        yield (*path, number), fields, index
        if isinstance(value, list):
            yield from _field_places(value, (*path, number))


def _odd_value(rng, kind, value):
    if kind != 2:
        return struct.pack("<d", rng.choice(FLOATS)) if kind == 1 else _float32(rng) if kind else rng.choice(INTEGERS)
    if isinstance(value, list):
        return rng.choice([b"", raw(rng, _serialised(value))])
    if value.startswith(b'{"'):
        return document(rng, value)
    if len(value) % 4 == 0 and not re.fullmatch(rb"[\n -~]*", value) and rng.random() < 0.7:  # Packed numbers.
        size, share = 4 if len(value) % 8 else rng.choice([4, 8, 8]), rng.choice([0.2, 1])
        items = (value[at : at + size] for at in range(0, len(value), size))
        return b"".join(_odd_value(rng, 5 if size == 4 else 1, b"") if rng.random() < share else one for one in items)
    return rng.choice([raw(rng, value), encoded(rng.choice(TEXTS))])


def _float32(rng):
    return struct.pack("<f", rng.choice([number for number in FLOATS if not 4e38 < abs(number) < math.inf]))


def _damage_fields(rng, fields):
    if not (places := list(_field_places(fields))):
        return
    way = rng.randrange(12)
    for holder, index in _some_alike(rng, places):
        if index >= len(holder):  # A repeated message is met more than once.
            continue
        number, kind, value = holder[index]
        if way < 2:
            del holder[index]
        elif way == 2:
            holder[index : index + 1] = [[number, kind, value] for _ in range(rng.choice([2, 5]))]
        elif way == 3:
            holder[index] = [number, other := rng.choice([0, 1, 2, 5]), _odd_value(rng, other, b"")]
        elif way == 4:
            holder[index][0] = rng.randint(1, 12)
        elif way == 5 and kind == 2:
            value = _serialised(value) if isinstance(value, list) else value
            for _ in range(rng.choice(DEPTHS[:3])):
                value = wire.field(number, value)
            holder[index][2] = value
        else:
            holder[index][2] = rng.randrange(26) if kind == 0 and way < 9 else _odd_value(rng, kind, value)


def message(rng, data):
    try:
        _damage_fields(rng, fields := _fields(data))
    except IndexError:
        return raw(rng, data)
    return _serialised(fields)


def renamed(data, rename):
    """A message with each of its texts changed."""
    for _, holder, index in list(_field_places(fields := _fields(data))):
        if holder[index][1] == 2 and isinstance(text := holder[index][2], bytes) and re.fullmatch(rb"[ -~]+", text):
            holder[index][2] = rename(text)
    return _serialised(fields)


def payloads_of(data):
    at = 0
    while at + 16 <= len(data) and at + 16 + (size := int.from_bytes(data[at : at + 8], "little")) <= len(data):
        yield data[at + 12 : at + 12 + size]
        at += size + 16


def records(rng, data):
    """With right checksums, so that the decoders are reached."""
    try:
        fields = _fields(b"".join(wire.field(1, payload) for payload in payloads_of(data)))
    except IndexError:
        return raw(rng, data)
    for _ in range(rng.choice([1, 2, 6])):
        _damage_fields(rng, fields)
    payloads = (_serialised(value) if isinstance(value, list) else value for _, kind, value in fields if kind == 2)
    return b"".join(map(wire.record, payloads))


def opcodes(rng, data):
    """A pickle with some of its instructions replaced, dropped or repeated."""
    try:
        starts = [start for _, _, start in pickletools.genops(data)]
    except ValueError:
        return raw(rng, data)
    steps = [data[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    odd = [b"N", b"]", b"}", b")", b"(", b"h\0", b"2", b"0", b"R", b"b", b"\x85" * 5000, b"r\xff\xff\xff\x7f"]
    for _ in range(rng.choice([1, 3])):
        at = rng.randrange(len(steps))
        steps[at] = rng.choice([rng.choice(odd), rng.choice(steps), steps[at] + rng.choice(odd)])
    return b"".join(steps)
