"""Ways to damage a file. Each takes a seeded `Random` and the bytes. Most results pass a parser's first check."""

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
    """Does the same damage to one line, a few lines or all of them, so that whole columns go bad too."""
    rows = data.split(b"\n")
    match rng.randrange(12):
        case 0:
            rest = rows[1:]
            rng.shuffle(rest)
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
    share = rng.choice([0, 0.1, 1])
    column = rng.randrange(1000)
    words = rng.sample(WORDS, rng.choice([1, 2]))
    for index in {rng.randrange(len(rows)), *(index for index in range(1, len(rows)) if rng.random() < share)}:
        row = rows[index]
        if matches := list(word.finditer(row)):
            start, end = matches[column % len(matches)].span()
            rows[index] = row[:start] + encoded(rng.choice(words)) + row[end:]
    return b"\n".join(rows)


def _places(holder, path=()):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        item_path = (*path, key if isinstance(key, str) else 0)
        yield item_path, holder, key
        if isinstance(value, dict | list):
            yield from _places(value, item_path)


def _similar_places(rng, places):
    """Picks a path and then some places that have it, so that long lists do not get all the damage.

    The places are returned last first, so that deleting one does not move the others.
    """
    path = rng.choice(list(dict.fromkeys(place[0] for place in places)))
    similar = [place[1:] for place in places if place[0] == path][::-1]
    share = rng.choice([0, 0, 0.3, 1])
    return [place for place in similar[:300] if rng.random() < share] or [rng.choice(similar)]


def document(rng, data):
    """Damages JSON or JSON Lines."""
    try:
        roots = [json.loads(line) for line in (data.splitlines() if b"}\n{" in data else [data])]
        places = list(_places(roots))
        method = rng.randrange(10)
        bad = rng.choice(VALUES)
    except (ValueError, RecursionError):
        return raw(rng, data)
    for holder, key in _similar_places(rng, places):
        if method == 0:
            del holder[key]
        elif method == 1:
            holder[key] = "<deep>"
        elif method == 2 and isinstance(holder, dict):
            holder[str(bad)] = holder.pop(key)
        elif method < 7 and isinstance(holder[key], int | float | str):  # The right type passes more checks.
            holder[key] = rng.choice({int: INTEGERS, float: FLOATS, str: TEXTS, bool: [True, False]}[type(holder[key])])
        else:
            holder[key] = bad
    opening, closing = rng.choice([("[", "]"), ('{"a":', "}")])
    depth = rng.choice(DEPTHS)
    return "\n".join(map(json.dumps, roots)).replace('"<deep>"', opening * depth + "1" + closing * depth).encode()


def _varint_at(data, at):
    size = next(size for size in range(1, 11) if data[at + size - 1] < 0x80 or size == 10)
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data[at : at + size])), at + size


def _fields(data, depth=0):
    """Parses protobuf without a schema, into [number, wire type, value]. Bytes that parse count as a message."""
    fields, at = [], 0
    while at < len(data):
        key, at = _varint_at(data, at)
        kind = key & 7
        if kind not in (0, 1, 2, 5) or not 0 < key >> 3 < 100:
            raise IndexError
        if kind == 0:
            value, at = _varint_at(data, at)
        else:
            if kind == 2:
                size, at = _varint_at(data, at)
            else:
                size = 8 if kind == 1 else 4
            value = data[at : at + size]
            at += size
            if value and at > len(data):
                raise IndexError
        if kind == 2 and value and depth < 12 and not re.fullmatch(rb"[ -~]+", value):
            with suppress(IndexError):
                value = _fields(value, depth + 1)
        fields.append([key >> 3, kind, value])
    return fields


def _serialised(fields):
    def serialise(number, kind, value):
        if kind == 2:
            return wire.field(number, _serialised(value) if isinstance(value, list) else value)
        return wire.varint(number << 3 | kind) + value if kind else wire.integer(number, value)

    return b"".join(serialise(*field) for field in fields)


def _field_places(fields, path=()):
    for index, (number, _, value) in enumerate(fields):
        yield (*path, number), fields, index
        if isinstance(value, list):
            yield from _field_places(value, (*path, number))


def _bad_value(rng, kind, value):
    if kind == 0:
        return rng.choice(INTEGERS)
    if kind == 1:
        return struct.pack("<d", rng.choice(FLOATS))
    if kind == 5:
        return _float32(rng)
    if isinstance(value, list):
        return rng.choice([b"", raw(rng, _serialised(value))])
    if value.startswith(b'{"'):
        return document(rng, value)
    if len(value) % 4 == 0 and not re.fullmatch(rb"[\n -~]*", value) and rng.random() < 0.7:  # Packed numbers.
        size = 4 if len(value) % 8 else rng.choice([4, 8, 8])
        item_kind = 5 if size == 4 else 1
        share = rng.choice([0.2, 1])
        items = (value[at : at + size] for at in range(0, len(value), size))
        return b"".join(_bad_value(rng, item_kind, b"") if rng.random() < share else item for item in items)
    return rng.choice([raw(rng, value), encoded(rng.choice(TEXTS))])


def _float32(rng):
    return struct.pack("<f", rng.choice([number for number in FLOATS if not 4e38 < abs(number) < math.inf]))


def _damage_fields(rng, fields):
    if not (places := list(_field_places(fields))):
        return
    method = rng.randrange(12)
    for holder, index in _similar_places(rng, places):
        if index >= len(holder):  # A repeated message may be visited more than once.
            continue
        number, kind, value = holder[index]
        if method < 2:
            del holder[index]
        elif method == 2:
            holder[index : index + 1] = [[number, kind, value] for _ in range(rng.choice([2, 5]))]
        elif method == 3:
            new_kind = rng.choice([0, 1, 2, 5])
            holder[index] = [number, new_kind, _bad_value(rng, new_kind, b"")]
        elif method == 4:
            holder[index][0] = rng.randint(1, 12)
        elif method == 5 and kind == 2:
            value = _serialised(value) if isinstance(value, list) else value
            for _ in range(rng.choice(DEPTHS[:3])):
                value = wire.field(number, value)
            holder[index][2] = value
        else:
            holder[index][2] = rng.randrange(26) if kind == 0 and method < 9 else _bad_value(rng, kind, value)


def message(rng, data):
    try:
        fields = _fields(data)
        _damage_fields(rng, fields)
    except IndexError:
        return raw(rng, data)
    return _serialised(fields)


def renamed(data, rename):
    """Returns the protobuf message with `rename` applied to each of its strings."""
    fields = _fields(data)
    for _, holder, index in list(_field_places(fields)):
        _, kind, value = holder[index]
        if kind == 2 and isinstance(value, bytes) and re.fullmatch(rb"[ -~]+", value):
            holder[index][2] = rename(value)
    return _serialised(fields)


def payloads_of(data):
    at = 0
    while at + 16 <= len(data):
        size = int.from_bytes(data[at : at + 8], "little")
        if at + 16 + size > len(data):
            return
        yield data[at + 12 : at + 12 + size]
        at += size + 16


def records(rng, data):
    """Damages the payloads of records, and writes correct checksums so that the decoders see the damage."""
    try:
        fields = _fields(b"".join(wire.field(1, payload) for payload in payloads_of(data)))
    except IndexError:
        return raw(rng, data)
    for _ in range(rng.choice([1, 2, 6])):
        _damage_fields(rng, fields)
    payloads = (_serialised(value) if isinstance(value, list) else value for _, kind, value in fields if kind == 2)
    return b"".join(map(wire.record, payloads))


def opcodes(rng, data):
    """Replaces, drops or repeats some of a pickle's instructions."""
    try:
        starts = [start for _, _, start in pickletools.genops(data)]
    except ValueError:
        return raw(rng, data)
    steps = [data[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    bad = [b"N", b"]", b"}", b")", b"(", b"h\0", b"2", b"0", b"R", b"b", b"\x85" * 5000, b"r\xff\xff\xff\x7f"]
    for _ in range(rng.choice([1, 3])):
        at = rng.randrange(len(steps))
        steps[at] = rng.choice([rng.choice(bad), rng.choice(steps), steps[at] + rng.choice(bad)])
    return b"".join(steps)
