"""Small files that expand to more memory than the child process is allowed."""

import struct
import zipfile
import zlib
from functools import partial

from tests.fuzzing.corpus import EVENTS, PACKERS, RUN, Corpus, tarred, zipped
from tests.support import media, wandb_logs, wire
from tests.support.jobs import TABLE

MEGABYTES = 3500


def _streams(suffix, name, head, filler):
    """Repeats one compressed stream many times, which is much faster than compressing all the data."""
    pack = PACKERS[suffix]
    return {f"{name}.{suffix}": pack(head) + pack(filler * ((1 << 20) // len(filler))) * MEGABYTES}


def _zip(name, member, head=b""):
    """Builds a zip file by hand, so that one deflated block can be repeated."""
    packer = zlib.compressobj(wbits=-15)
    first, block = (packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH) for data in (head, bytes(1 << 20)))
    size = len(head) + ((MEGABYTES - 2) << 20)
    body = first + block * (MEGABYTES - 2) + packer.flush()
    header_fields = struct.pack("<5H3I2H", 20, 0, zipfile.ZIP_DEFLATED, 0, 33, 0, len(body), size, len(member), 0)
    entry = b"PK\3\4" + header_fields + member + body
    listing = b"PK\1\2\x14\0" + header_fields + bytes(14) + member
    return {name: entry + listing + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, 1, 1, len(listing), len(entry), 0)}


def _tar():
    header = bytearray(tarred({EVENTS: b""})["logs.tar"][:512])
    header[124:135] = b"%011o" % (MEGABYTES << 20)
    header[148:156] = b" " * 8
    header[148:155] = b"%06o\0" % sum(header)
    return _streams("gz", "logs.tar", bytes(header) + wire.scalar(1), b"\0")


def _png(side):
    data = bytearray(media.png())
    data[16:24] = struct.pack(">2I", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def _events(*records):
    return lambda: {EVENTS: b"".join(records)}


def _filled(plugin, dtype, body, *shape):
    return wire.summary(1, wire.value(f"{plugin}{shape}", wire.tensor(dtype, body, shape), plugin))


def _wandb():
    """A long key above many values, deep nesting, and blocks in which every byte looks like the start of a record."""
    wide = wandb_logs.row(0, {"k" * 10**6: dict.fromkeys(map(str, range(20_000)), 1)}, is_split=False)
    deep = wire.field(2, wire.field(1, wire.field(1, b"a") + wire.field(16, b'{"a":' * 10**5 + b"1" + b"}" * 10**5)))
    return {"run-a.wandb": wandb_logs.framed([wide, deep]) + b"\1" * (1 << 20)}


def _bomb(files, uses="", opened=""):
    return Corpus(files, None, uses, opened=opened)


_ONE, _WORD = b"\x2d" + struct.pack("<f", 1), wire.field(8, b"word" * 250)
_NESTED_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
_MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}], k{n}: 1}}\n" for n in range(60))
_PICKLE = b"\x80\x02}X\1\0\0\0a" + b"K\1" + b"2\x86" * 60 + b"s" + b"K\1" + b"2\x86" * 60 + b"K\1s."
_TRACE, _SPAN = b'{"traceEvents":[', b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1},'
_CHECKPOINT = "checkpoint-1/training_args.bin"
_STATE = {"checkpoint-1/trainer_state.json": b'{"log_history": [{"step": 1, "loss": 1}]}'}

QUICK = {
    "bomb-zeros": _bomb(partial(_streams, "gz", "jobs.csv", TABLE.encode(), b"\0"), "jobs"),
    "bomb-aliases": _bomb(lambda: RUN() | {"hparams.yaml": _NESTED_ALIASES.encode(), "args.yaml": _MERGES.encode()}),
    "bomb-pickle": _bomb(lambda: _STATE | zipped(_CHECKPOINT, zipfile.ZIP_STORED)({"a/data.pkl": _PICKLE})),
    "bomb-pickle-zip": _bomb(lambda: _STATE | _zip(_CHECKPOINT, b"a/data.pkl")),
    "bomb-png": _bomb(_events(media.image(1, _png(60_000)), media.image(1, _png(2**31 - 1), "b")), "images"),
    "bomb-shape": _bomb(
        _events(*(_filled(plugin, 1, _ONE, 2**20, 2**20) for plugin in ("", "histograms", "pr_curves", "scalars"))),
        "tensors histograms pr-curves",
    ),
    "bomb-filled-mesh": _bomb(_events(_filled("mesh", 1, _ONE, 1, 5 * 10**6, 3) * 50), "meshes"),
    "bomb-filled-numbers": _bomb(
        _events(_filled("histograms", 1, _ONE, 5 * 10**6, 3) * 50, _filled("pr_curves", 1, _ONE, 6, 2 * 10**6)),
        "histograms pr-curves",
    ),
}
SLOW = {
    "bomb-wandb": _bomb(_wandb),
    **{
        f"bomb-{suffix}": _bomb(partial(_streams, suffix, "jobs.csv", TABLE.encode(), b"\0"))
        for suffix in ("bz2", "xz", "zst")
    },
    "bomb-newlines": _bomb(partial(_streams, "zst", "jobs.csv", TABLE.encode(), b"\n")),
    "bomb-bad-lines": _bomb(partial(_streams, "zst", "jobs.csv", TABLE.encode(), b"x\n")),
    "bomb-metrics": _bomb(partial(_streams, "zst", "metrics.csv", b"step,loss\n", b"1,0.123456789012\n")),
    "bomb-trace-blanks": _bomb(partial(_streams, "gz", "t.trace.json", _TRACE + _SPAN, b" "), "trace"),
    "bomb-trace-text": _bomb(partial(_streams, "gz", "t.trace.json", _TRACE + _SPAN + b'{"name":"', b"a"), "trace"),
    "bomb-trace-spans": _bomb(partial(_streams, "zst", "t.trace.json", _TRACE, _SPAN), "trace"),
    "bomb-zip": _bomb(partial(_zip, "logs.zip", EVENTS.encode(), wire.scalar(1)), opened="logs.zip"),
    "bomb-tar": _bomb(_tar, opened="logs.tar.gz"),
    "bomb-filled-text": _bomb(
        _events(_filled("text", 7, _WORD, 4000, 4000), _filled("", 7, _WORD, 10**7)), "text tensors"
    ),
    "bomb-filled-images": _bomb(_events(_filled("images", 7, wire.field(8, media.png()), 10**7)), "images"),
}
