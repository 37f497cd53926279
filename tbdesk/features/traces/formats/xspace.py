"""Reads the XSpace files of TensorFlow and JAX into columns. This is too slow for the GUI thread."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from tbdesk.features.traces.formats.roles import role_on_plane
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
_INPUT_OPS = ("IteratorGetNextOp::DoCompute", "IteratorGetNextAsOptionalOp::DoCompute")


@cache
def message_classes() -> dict[str, Any]:
    return build_messages("xspace", _SCHEMA)


class _Plane:
    def __init__(self, message: Any) -> None:
        self.name = decoded(message.name)
        self.kinds = {entry.key: entry.value for entry in message.events}
        self.stat_names = {entry.key: decoded(entry.value.name) for entry in message.stat_names}

    def stats(self, stats: Iterable[Any]) -> dict[str, Any]:
        by_name = {}
        for stat in stats:
            if field := stat.WhichOneof("value"):
                value = getattr(stat, field)
                if field == "reference":
                    value = self.stat_names.get(value, "")
                elif field == "text":
                    value = decoded(value)
                by_name[self.stat_names.get(stat.kind, str(stat.kind))] = value
        return by_name

    def arguments(self, event: Any) -> dict[str, Any]:
        return self.stats([*getattr(self.kinds.get(event.kind), "stats", ()), *event.stats])

    def stat_kinds(self, name: str) -> set[int]:
        return {kind for kind, stat_name in self.stat_names.items() if stat_name == name}

    def site(self, event: Any, is_step: bool, is_linked: bool, is_instant: bool, thread: int, line: str) -> SpanSite:
        metadata = self.kinds.get(event.kind)
        name = decoded(getattr(metadata, "name", b""))
        display_name = decoded(getattr(metadata, "display_name", b""))
        is_device = self.name.startswith("/device:")
        if is_step:
            role = SpanRole.NO_WORK if is_device else SpanRole.STEP
        elif is_instant:
            role = SpanRole.INSTANT
        elif is_device:
            role = role_on_plane(self.name, line, name)
        elif name in _INPUT_OPS:
            role = SpanRole.INPUT
        elif is_linked:
            role = SpanRole.RUNTIME
        elif display_name or "hlo_op" in self.arguments(event):
            role = SpanRole.OPERATOR
        else:
            role = SpanRole.OTHER
        return SpanSite(name, display_name, thread, role)


def _arguments(line_starts: list[int], lines: list[tuple[_Plane, bytes]], number: int) -> dict[str, Any]:
    index = bisect_right(line_starts, number) - 1
    plane, data = lines[index]
    return plane.arguments(message_classes()["Line"].FromString(data).events[number - line_starts[index]])


def _read_planes(path: str, size: int, problems: list[str]) -> list[Any]:
    """Each plane is parsed separately, so that a damaged or truncated plane does not affect the others."""
    if size >= 2**31:
        raise TraceError("the file is larger than protobuf's limit of 2 GiB")
    headroom.require(2 * size)
    with volumes.open_file(path) as file:
        data = memoryview(file.readall())
    planes = []
    at = 0
    while at < len(data) and data[at] & 7 == 2:  # Wire type 2 is a field with a length.
        varint = re.match(b"[\x80-\xff]{0,5}[\0-\x7f]", data[at + 1 : at + 7])
        if not varint:
            break
        start = at + 1 + varint.end()
        end = start + sum((byte & 0x7F) << 7 * index for index, byte in enumerate(bytes(varint[0])))
        if end > len(data):
            break
        if data[at] == 0x0A:  # Field 1 has the planes.
            try:
                planes.append(message_classes()["Plane"].FromString(bytes(data[start:end])))
            except DecodeError:
                problems.append(f"the plane at byte {at:,} is damaged and was skipped")
        at = end
    if at < len(data):
        problems.append(f"the file is cut off or damaged at byte {at:,}; the earlier planes were read")
    return planes


def _origin(first_time: int, profile_start: Any) -> int | None:
    """Times in an XSpace count either from 1970 or from the start of the profile."""
    if first_time > 3e17:
        return first_time
    if isinstance(profile_start, int) and 3e17 < profile_start < 4e18:
        return first_time + profile_start
    return None


def read_xspace(path: str, size: int, report: Callable[[int, int], None]) -> RawTrace:
    problems: list[str] = []
    threads: list[TraceThread] = []
    sites: list[SpanSite] = []
    plane_facts = []
    lines: list[tuple[_Plane, bytes]] = []
    line_starts = [0]  # The number of each line's first event.
    span_fields = array("q")  # Five numbers for each span, in the order of the fields of Spans.
    profile_start = 0
    bytes_read = 0
    for message in _read_planes(path, size, problems):
        plane = _Plane(message)
        events_before = line_starts[-1]
        profile_start = plane.stats(message.stats).get("profile_start_time", profile_start)
        step_kinds = plane.stat_kinds("step_num")
        correlation_kinds = plane.stat_kinds("correlation_id")
        for data in message.lines:
            try:
                line = message_classes()["Line"].FromString(data)
            except DecodeError:
                problems.append(f"a line of {plane.name} is damaged and was skipped")
                continue
            name = decoded(line.display_name or line.name) or f"thread {line.id}"
            site_codes: dict[Any, int] = {}
            for number, event in enumerate(line.events, line_starts[-1]):
                if not number % 4096:
                    report(bytes_read, size)
                is_step = False
                correlation = -1
                for stat in event.stats:
                    if stat.kind in step_kinds:
                        is_step = True
                    if stat.kind in correlation_kinds:
                        correlation = (stat.whole or stat.unsigned) % 2**62
                # An event with occurrences is a total, which has no place on the timeline.
                if event.occurrences or event.duration < 0 or abs(line.start) >= 2**62:
                    continue
                key = event.kind, is_step, correlation >= 0, not event.duration
                if key not in site_codes:
                    site_codes[key] = len(sites)
                    sites.append(plane.site(event, *key[1:], len(threads), name))
                start = event.offset // 1000
                duration = (event.offset + event.duration) // 1000 - start
                span_fields.extend((site_codes[key], line.start + start, duration, correlation, number))
            bytes_read += len(data)
            threads.append(TraceThread(plane.name, name, plane.name, str(line.id)))
            lines.append((plane, data))
            line_starts.append(line_starts[-1] + len(line.events))
        plane_facts.append({"name": plane.name, "lines": len(message.lines), "events": line_starts[-1] - events_before})
    span_sites, starts, durations, correlations, events = np.frombuffer(span_fields, np.int64).reshape(-1, 5).T
    first_time = int(starts.min()) if len(starts) else 0
    return RawTrace(
        format="xplane",
        threads=threads,
        sites=sites,
        spans=Spans(span_sites.astype(np.int32), starts - first_time, durations, correlations, events),
        flow_ends=FlowEnds(
            np.empty(0, np.int64),
            np.empty(0, np.int32),
            np.empty(0, np.int64),
            np.empty(0, np.int8),
            np.empty(0, np.bool_),
        ),
        memory={},
        counters={},
        origin=_origin(first_time, profile_start),
        arguments=partial(_arguments, line_starts, lines),
        facts={"planes": plane_facts},
        problems=problems,
        notes=[],
    )
