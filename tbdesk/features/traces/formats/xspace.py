"""Reads TensorFlow's and JAX's XSpace into columns. It takes long, so it is not for the GUI thread."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from tbdesk.features.traces.model import FlowEnds, RawTrace, SpanRole, Spans, SpanSite, TraceError, TraceThread
from tbdesk.formats.messages import Schema, build_messages
from tbdesk.model.text import decoded
from tbdesk.storage import headroom, volumes

_SCHEMA: Schema = {
    "Plane": {
        2: "bytes name",
        3: "repeated bytes lines",
        4: "repeated Entry events",
        5: "repeated Entry stat_names",
        6: "repeated Stat stats",
    },
    "Entry": {1: "int64 key", 2: "Metadata value"},
    "Metadata": {2: "bytes name", 4: "bytes display_name", 5: "repeated Stat stats"},
    "Line": {1: "int64 id", 2: "bytes name", 3: "int64 start", 4: "repeated Event events", 11: "bytes display_name"},
    "Event": {
        1: "int64 kind",
        2: "int64 offset",
        3: "int64 duration",
        4: "repeated Stat stats",
        5: "int64 occurrences",
    },
    "Stat": {
        1: "int64 kind",
        2: "oneof:value double real",
        3: "oneof:value uint64 unsigned",
        4: "oneof:value int64 whole",
        5: "oneof:value bytes text",
        7: "oneof:value uint64 reference",
    },
}
_WAITS = ("IteratorGetNextOp::DoCompute", "IteratorGetNextAsOptionalOp::DoCompute")
_DERIVED = re.compile("Steps|XLA Modules|XLA TraceMe|Framework|TensorFlow|Source|Launch Stats|Name Scope|XLA Ops")


@cache
def _classes() -> dict[str, Any]:
    return build_messages("xspace", _SCHEMA)


class _Plane:
    def __init__(self, message: Any) -> None:
        self.name = decoded(message.name)
        self.kinds = {entry.key: entry.value for entry in message.events}
        self.stat_names = {entry.key: decoded(entry.value.name) for entry in message.stat_names}

    def stats(self, stats: Iterable[Any]) -> dict[str, Any]:
        found = {}
        for stat in stats:
            if form := stat.WhichOneof("value"):
                value = getattr(stat, form)
                value = (
                    self.stat_names.get(value, "")
                    if form == "reference"
                    else decoded(value)
                    if form == "text"
                    else value
                )
                found[self.stat_names.get(stat.kind, str(stat.kind))] = value
        return found

    def site(self, event: Any, is_step: bool, is_linked: bool, is_instant: bool, thread: int, line: str) -> SpanSite:
        kind = event.kind
        name, shown = (decoded(getattr(self.kinds.get(kind), field, b"")) for field in ("name", "display_name"))
        if is_step:
            role = SpanRole.STEP if not self.name.startswith("/device:") else SpanRole.NO_WORK
        elif is_instant:
            role = SpanRole.INSTANT
        elif self.name.startswith("/device:"):
            is_work = line == "XLA Ops" if ":TPU:" in self.name else not _DERIVED.search(line)
            role = (
                SpanRole.NO_WORK
                if not is_work
                else SpanRole.COPY
                if "Memcpy" in name
                else SpanRole.FILL
                if "Memset" in name
                else SpanRole.KERNEL
            )
        else:
            is_op = shown or "hlo_op" in self.stats([*getattr(self.kinds.get(kind), "stats", ()), *event.stats])
            role = (
                SpanRole.INPUT
                if name in _WAITS
                else SpanRole.RUNTIME
                if is_linked
                else SpanRole.OPERATOR
                if is_op
                else SpanRole.OTHER
            )
        return SpanSite(name, shown, thread, role)


def _arguments(firsts: list[int], lines: list[tuple[_Plane, bytes]], number: int) -> dict[str, Any]:
    plane, data = lines[place := bisect_right(firsts, number) - 1]
    event = _classes()["Line"].FromString(data).events[number - firsts[place]]
    return plane.stats([*getattr(plane.kinds.get(event.kind), "stats", ()), *event.stats])


def _planes(path: str, size: int, troubles: list[str]) -> list[Any]:
    """A plane that is damaged, or cut off, costs only itself."""
    if size >= 2**31:
        raise TraceError("it is larger than protobuf's 2 GiB")
    headroom.require(2 * size)
    with volumes.open_file(path) as file:
        data, planes, at = memoryview(file.readall()), [], 0
    while (
        at < len(data)
        and data[at] & 7 == 2
        and (length := re.match(b"[\x80-\xff]{0,5}[\0-\x7f]", data[at + 1 : at + 7]))
    ):
        start = at + 1 + length.end()
        end = start + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(bytes(length[0])))
        if end > len(data):
            break
        try:
            planes += [_classes()["Plane"].FromString(bytes(data[start:end]))] if data[at] == 0x0A else []
        except DecodeError:
            troubles.append(f"the plane at byte {at:,} is damaged, and was skipped")
        at = end
    troubles += [f"it is cut off or damaged at byte {at:,}; the planes before that were read"] * (at < len(data))
    return planes


def read_xspace(path: str, size: int, report: Callable[[int, int], None]) -> RawTrace:
    troubles, threads, sites, facts = list[str](), list[TraceThread](), list[SpanSite](), []
    firsts, lines, cells = [0], list[tuple[_Plane, bytes]](), array("q")
    began = done = 0
    for message in _planes(path, size, troubles):
        plane, before = _Plane(message), firsts[-1]
        began = plane.stats(message.stats).get("profile_start_time", began)
        steps, links = (
            {key for key, own in plane.stat_names.items() if own == name} for name in ("step_num", "correlation_id")
        )
        for data in message.lines:
            try:
                line = _classes()["Line"].FromString(data)
            except DecodeError:
                troubles.append(f"a line of {plane.name} is damaged, and was skipped")
                continue
            name, codes, done = (
                decoded(line.display_name or line.name) or f"thread {line.id}",
                dict[Any, int](),
                done + len(data),
            )
            for number, event in enumerate(line.events, firsts[-1]):
                if not number % 4096:
                    report(done - len(data), size)
                step = link = None
                for stat in event.stats:
                    step = stat.whole or stat.unsigned if stat.kind in steps else step
                    link = (stat.whole or stat.unsigned) % 2**62 if stat.kind in links else link
                if event.occurrences or event.duration < 0 or abs(line.start) >= 2**62:  # A total has no place in time.
                    continue
                if (key := (event.kind, step is not None, link is not None, not event.duration)) not in codes:
                    codes[key] = len(sites)
                    sites.append(plane.site(event, *key[1:], len(threads), name))
                start = event.offset // 1000
                cells.extend(
                    (
                        codes[key],
                        line.start + start,
                        (event.offset + event.duration) // 1000 - start,
                        -1 if link is None else link,
                        number,
                    )
                )
            threads.append(TraceThread(plane.name, name, plane.name, str(line.id)))
            lines.append((plane, data))
            firsts.append(firsts[-1] + len(line.events))
        facts.append({"name": plane.name, "lines": len(message.lines), "events": firsts[-1] - before})
    codes_, starts, *rest = np.frombuffer(cells, np.int64).reshape(-1, 5).T
    first, nothing = int(starts.min()) if len(starts) else 0, np.empty(0, np.int64)
    origin = first if first > 3e17 else first + began if isinstance(began, int) and 3e17 < began < 4e18 else None
    spans, arrows = (
        Spans(codes_.astype(np.int32), starts - first, *rest),
        FlowEnds(nothing, nothing.astype(np.int32), nothing),
    )
    return RawTrace(
        "xplane",
        threads,
        sites,
        spans,
        arrows,
        {},
        {},
        origin,
        partial(_arguments, firsts, lines),
        {"planes": facts},
        troubles,
    )
