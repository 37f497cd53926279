"""Decodes one event with protobuf. This is the specification that the kernel's shortcuts must agree with."""

from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from tbdesk.formats.events import schema
from tbdesk.formats.events.tensors import mindspore_scalar, tensorflow_scalar
from tbdesk.formats.messages import build_messages
from tbdesk.kernel.interface import PointEncoding
from tbdesk.model.text import decoded

# Media stay unparsed until they are shown, and a name that is not UTF-8 must not invalidate its record.
_UNPARSED = ("string", "Summary.Image", "Summary.Audio", "HistogramProto", "SourceMetadata", "LogMessage")
_ENCODINGS = {
    "histo": PointEncoding.HISTOGRAM,
    "obsolete_old_style_histogram": PointEncoding.HISTOGRAM,
    "image": PointEncoding.IMAGE,
    "audio": PointEncoding.AUDIO,
}


class DecodedPoint(NamedTuple):
    tag: bytes
    encoding: PointEncoding
    plugin: bytes = b""
    scalar: float | None = None


class DecodedEvent(NamedTuple):
    step: int
    wall_time: float
    points: list[DecodedPoint]
    hparams: dict[str, Any]
    restarts: bool
    announces_mindspore: bool


@cache
def _event_class(mindspore: bool) -> Any:
    if mindspore:
        return build_messages("mindspore", schema.MINDSPORE, as_bytes=("Image", "Histogram"))["Event"]
    return build_messages("tbdesk", schema.EVENTS, schema.EVENT_ENUMS, _UNPARSED)["Event"]


@cache
def _hparams_class() -> Any:
    return build_messages("hparams", schema.HPARAMS, as_bytes=("string", "Experiment"))["PluginData"]


def decode(payload: bytes, mindspore: bool) -> DecodedEvent | None:
    """Returns None if the payload is not an Event."""
    try:
        event = _event_class(mindspore).FromString(payload)
        hparams: dict[str, Any] = {}
        what = event.WhichOneof("what")
        if what != "summary":
            points = _whole_event_points(event, what)
        elif mindspore:
            points = [point for value in event.summary.value if (point := _mindspore_point(value))]
        else:
            points = [point for value in event.summary.value if (point := _point(value, hparams))]
    except DecodeError:
        return None
    restarts = what == "session_log" and event.session_log.status == event.session_log.START
    announces = what == "file_version" and event.file_version.startswith(b"MindSpore.Event:")
    return DecodedEvent(event.step, event.wall_time, points, hparams, restarts, announces)


def text_in(payload: bytes, tag: str) -> bytes:
    """Returns the event's first string under this tag, or empty bytes."""
    try:
        values = _event_class(False).FromString(payload).summary.value
    except DecodeError:
        return b""
    return next((text for value in values if decoded(value.tag) == tag for text in value.tensor.string_val), b"")


def _whole_event_points(event: Any, what: str | None) -> list[DecodedPoint]:
    # The tags are the ones that TensorBoard gives them.
    if what == "graph_def":
        return [DecodedPoint(b"__run_graph__", PointEncoding.GRAPH)]
    if what == "meta_graph_def":
        return [DecodedPoint(b"__meta_graph__", PointEncoding.META_GRAPH)]
    if what == "tagged_run_metadata":
        return [DecodedPoint(event.tagged_run_metadata.tag, PointEncoding.RUN_METADATA)]
    return []


def _point(value: Any, hparams: dict[str, Any]) -> DecodedPoint | None:
    tag = value.tag or value.node_name
    plugin = value.metadata.plugin_data
    content = value.WhichOneof("value")
    name = plugin.plugin_name
    # TF2 attaches hyperparameters to a dummy number, which must not become a curve.
    if name == b"hparams" or (not name and tag.startswith(b"_hparams_/")):
        hparams.update(_entries(_hparams_class().FromString(plugin.content).session_start_info.hparams))
        return DecodedPoint(tag, PointEncoding.HPARAMS, name)
    if content == "simple_value":
        return DecodedPoint(tag, PointEncoding.SCALAR, name, value.simple_value)
    if content == "tensor":
        scalar = tensorflow_scalar(value.tensor)
        return DecodedPoint(tag, PointEncoding.TENSOR if scalar is None else PointEncoding.SCALAR, name, scalar)
    return DecodedPoint(tag, _ENCODINGS[content], name) if content else None


def _mindspore_point(value: Any) -> DecodedPoint | None:
    content = value.WhichOneof("value")
    if content in ("simple_value", "tensor"):
        scalar = value.simple_value if content == "simple_value" else mindspore_scalar(value.tensor)
        return DecodedPoint(value.tag, PointEncoding.TENSOR if scalar is None else PointEncoding.SCALAR, b"", scalar)
    return DecodedPoint(value.tag, _ENCODINGS[content]) if content else None


def _entries(entries: Any) -> dict[str, Any]:
    # Writers store a map, in no particular order.
    return {decoded(entry.key): _plain(entry.value) for entry in sorted(entries, key=lambda entry: entry.key)}


def _plain(value: Any) -> Any:
    match value.WhichOneof("kind"):
        case "number":
            return value.number
        case "text":
            return decoded(value.text)
        case "flag":
            return value.flag
        case "struct":
            return _entries(value.struct.entries)
        case "list":
            return [_plain(item) for item in value.list.values]
    return None
