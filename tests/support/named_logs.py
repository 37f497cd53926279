"""Logs of every kind, in which every name is one of the hostile ones."""

import csv
import io
import json
import re
import struct

from tests.fuzzing.damage import encoded, payloads_of, renamed
from tests.support import media, profiles, wire
from tests.support.names import HOSTILE
from tests.support.places import DATA
from tests.support.systems import IS_WINDOWS
from tests.support.traces import GPU_STEP, span


def as_file_name(name):
    if IS_WINDOWS:  # It forbids these characters, and a name there is text, so it has no invalid bytes.
        return re.sub(r"[<>/\n\udc80-\udcff]", "_", name)[:40]
    return name.replace("/", "\\")[:200]


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(text))


def _table(header, rows):
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    return text.getvalue()


def _summaries(tag, step):
    def tensor(plugin, shape, *numbers):
        content = wire.tensor(2, wire.field(4, struct.pack(f"<{len(numbers)}d", *numbers)), shape)
        return wire.value(tag + plugin.encode(), content, plugin)

    sound = wire.tensor(7, wire.field(8, b"RIFF") + wire.field(8, tag), (1, 2))
    values = [
        wire.value(tag, wire.simple(step)),
        wire.value(tag + b"image", wire.field(4, wire.field(4, media.png()))),
        wire.value(tag + b"text", wire.tensor(7, wire.field(8, tag)), "text"),
        wire.value(tag + b"audio", sound, "audio"),
        wire.value(tag + b"words", wire.tensor(7, wire.field(8, tag) * 2, (2,))),
        tensor("histograms", (1, 3), 0, 1, 2),
        tensor("mesh", (1, 1, 3), 0, 1, 2),
        tensor("pr_curves", (6, 1), 1, 1, 1, 1, 0.5, 0.5),
    ]
    return wire.summary(step, *values)


def _runs(folder):
    names = list(map(encoded, HOSTILE))
    nodes = (wire.field(1, one) + wire.field(2, one) + wire.field(3, names[0]) + wire.field(4, one) for one in names)
    graph = wire.record(wire.event(0, wire.field(4, b"".join(wire.field(1, node) for node in nodes))))
    for number, name in enumerate(HOSTILE):
        run, data = folder / as_file_name(name), b"".join(_summaries(names[number], step) for step in (1, 2))
        wire.write(run, data + graph + b"damage" * 9, f"events.out.tfevents.1.{as_file_name(name)}")
        _write(run / "params.json", json.dumps({"text": name} | dict.fromkeys(HOSTILE, number), ensure_ascii=False))
    printed = [f"step {step} loss 0.{step} {name}: 1" for step in (1, 2, 3) for name in HOSTILE]
    printed += ["Traceback (most recent call last):", f"ValueError: {HOSTILE[0]}\n"]
    _write(folder / "printed" / f"{as_file_name(HOSTILE[0])}.log", "\n".join(printed))
    _write(folder / "table/metrics.csv", _table(["step", *HOSTILE], [[1] * 7, [2, *HOSTILE], [3] * 7]))
    log = [{"step": 1} | dict.fromkeys([*HOSTILE, "half\ud800"], 1)]
    _write(folder / "trainer/trainer_state.json", json.dumps({"log_history": log}))


def _jobs(folder):
    header = ["job_id", "name", "user", "state", "model", "submit_time", "start_time", "end_time"]
    gpus = ["timestamp", "index", "name", "utilization.gpu [%]"]
    for name in HOSTILE:
        own, short = folder / as_file_name(name), as_file_name(name)
        _write(own / f"{short}.csv", _table(header, [[*[one] * 5, at, at + 1, 9] for at, one in enumerate(HOSTILE)]))
        _write(own / f"{short}.gpu.csv", _table(gpus, [[f"2023/09/14 23:59:2{at}.137", 0, name, 5] for at in range(3)]))
        _write(own / f"{short}.txt", "".join(f"{at}.5 {1024 * (at + 1)} 1024\n" for at in range(9)))
        steps = (DATA / "jobs/unfinished/salus/vgg16_50.salus.25iter.3.output").read_text()
        _write(own / f"{short}.25iter.3.output", steps)


def _profile(folder):
    def rename(document):
        for op, name in zip(document["op_info"], HOSTILE * 2, strict=False):
            op["op_type"] = name

    for name in (HOSTILE[1], HOSTILE[-1]):
        own = profiles.copy_of("slow-first-map", folder / as_file_name(name))
        profiles.edit_json(own / profiles.PIPELINE, rename)


def _trace(folder):
    events = list(GPU_STEP)
    for at, name in enumerate(HOSTILE):
        events += [span(name, 82 + at, 1, args={name: name}), span(name, 86 + at, 1, "kernel", 0, 7)]
        events += [
            span(name, at, 1, name, name, name),
            {"ph": "M", "name": "thread_name", "pid": 9, "tid": at, "args": {"name": name}},
        ]
        events += [span(name, at, 1, tid=at), {"ph": "C", "name": name, "pid": 9, "ts": at, "args": {name: 1}}]
    for name in HOSTILE[1::4]:
        _write(folder / f"{as_file_name(name)}.trace.json", json.dumps({"traceEvents": events}, ensure_ascii=False))


def _dump(folder):
    """Ops, graphs, devices, functions, files and lines of source, which refer to each other by these names."""

    def rename(text):
        return encoded(HOSTILE[sum(text) % len(HOSTILE)]) + text if text[:1].isalpha() or b"/" in text else text

    for path in (DATA / "tfdbg/eager_nan").glob("tfdbg*"):
        payloads = payloads_of(path.read_bytes())
        data = b"".join(wire.record(one if path.suffix == ".metadata" else renamed(one, rename)) for one in payloads)
        wire.write(folder / as_file_name(HOSTILE[0]), data, path.name.replace("host", as_file_name(HOSTILE[-1])))


WRITERS = {"runs": _runs, "jobs": _jobs, "profile": _profile, "trace": _trace, "dump": _dump}
