"""Reads one logged value, in any encoding. Any thread may call these functions, and all may raise MediaError."""

import math
from functools import cache
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from tbdesk import kernel
from tbdesk.formats import arrays
from tbdesk.formats.events import schema
from tbdesk.formats.events.tensors import MINDSPORE_CODES
from tbdesk.formats.messages import build_messages
from tbdesk.formats.tfrecord.fetching import payload_at
from tbdesk.model.media import Clip, Histogram, MediaError, MediaPoint, Tensor
from tbdesk.model.problem import reason
from tbdesk.model.text import decoded
from tbdesk.storage import volumes
from tbdesk.storage.window import FileWindow

MAX_RECORD_SIZE = 512 << 20
MAX_ELEMENTS = 1 << 24
# All steps of a histogram or PR curve are in memory at once, so repeats of a tensor's last value are limited.
_MAX_FILLED = 10_000


@cache
def _event_class(is_mindspore: bool) -> Any:
    if is_mindspore:
        return build_messages("mindspore", schema.MINDSPORE)["Event"]
    return build_messages("tbdesk", schema.EVENTS, schema.EVENT_ENUMS, ("string",))["Event"]


def event_at(point: MediaPoint) -> Any:
    try:
        with volumes.open_file(point.path) as file:
            payload = payload_at(FileWindow(file, 2**62), point.offset, kernel.default(), MAX_RECORD_SIZE)
    except (OSError, ValueError) as error:
        raise MediaError(reason(error)) from None
    return event_in(payload, point)


def event_in(payload: bytes, point: MediaPoint) -> Any:
    try:
        event = _event_class(point.is_mindspore).FromString(payload)
    except DecodeError:
        raise MediaError("it is not a valid event") from None
    if event.step != point.step:
        raise MediaError("the file has changed since it was read")
    return event


def _value_at(point: MediaPoint, legacy: str) -> tuple[Any, bool]:
    """Returns the value's field named `legacy`, or else its tensor; and whether it is the legacy field."""
    values = (value for value in event_at(point).summary.value if value.WhichOneof("value") in (legacy, "tensor"))
    matching = [value for value in values if decoded(value.tag or getattr(value, "node_name", b"")) == point.tag]
    if point.index_in_record >= len(matching):
        raise MediaError("it is in an obsolete encoding")
    is_legacy = matching[point.index_in_record].WhichOneof("value") != "tensor"
    return getattr(matching[point.index_in_record], legacy if is_legacy else "tensor"), is_legacy


def _array(tensor: Any, is_mindspore: bool, max_elements: int = MAX_ELEMENTS) -> Any:
    shape = tuple(tensor.dims) if is_mindspore else tuple(dim.size for dim in tensor.tensor_shape.dim)
    if len(shape) > 32 or math.prod(size for size in shape if size) > MAX_ELEMENTS:
        raise MediaError(f"it has over {MAX_ELEMENTS:,} elements or 32 dimensions")
    if math.prod(shape) > max_elements:
        raise MediaError(f"it has too few values for its shape {list(shape)}")
    array = _mindspore_array(tensor, shape) if is_mindspore else arrays.as_array(tensor)
    if array is None:
        raise MediaError("its values do not fit its shape, or their type is not numeric")
    return array


def _mindspore_array(tensor: Any, shape: tuple[int, ...]) -> Any:
    if not (code := MINDSPORE_CODES.get(tensor.data_type)) or min(shape, default=0) < 0:
        return None
    lists = tensor.float_data, tensor.int32_data, tensor.int64_data, tensor.double_data, tensor.uint64_data
    raw = tensor.raw_data
    if len(raw) % np.dtype(code).itemsize:
        return None
    with np.errstate(all="ignore"):
        flat = np.frombuffer(raw, "<" + code) if raw else np.array(list(max(lists, key=len))).astype(code)
    return flat.reshape(shape) if flat.size == math.prod(shape) else None


def tensor_at(point: MediaPoint) -> Tensor:
    if point.source:
        return Tensor("string", np.array(point.source.text(point), object))
    tensor, _ = _value_at(point, "tensor")
    array = _array(tensor, point.is_mindspore)
    if array.dtype.kind == "O":
        array = np.array(list(map(decoded, array.flat)), object).reshape(array.shape)
    return Tensor(array.dtype.name if point.is_mindspore else arrays.dtype_name(tensor.dtype), array)


def stored_array(tensor: Any, point: MediaPoint) -> Any:
    """Refuses a tensor whose shape implies many more values than its record holds."""
    return _array(tensor, point.is_mindspore, _MAX_FILLED + tensor.ByteSize())


def _table(tensor: Any, point: MediaPoint, what: str, rows: int | None, columns: int | None) -> Any:
    array = stored_array(tensor, point)
    has_shape = array.ndim == 2 and rows in (None, array.shape[0]) and columns in (None, array.shape[1])
    if not has_shape or array.dtype.kind not in "fiu":
        raise MediaError(f"a tensor of shape {list(array.shape)} and this type is not a {what}")
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)


def histogram_at(point: MediaPoint) -> Histogram:
    """The legacy form stores right edges only, and the outer edges are the lowest and highest value."""
    if point.source:
        return point.source.histogram(point)
    value, is_legacy = _value_at(point, "histo")
    if not is_legacy:
        return Histogram(*_table(value, point, "histogram", None, 3).T)
    if point.is_mindspore:
        buckets = [(bucket.left, bucket.left + bucket.width, bucket.count) for bucket in value.buckets]
        lefts, rights, counts = np.array(buckets).reshape(-1, 3).T
        return Histogram(lefts, rights, counts, value.nan + value.pos_inf + value.neg_inf)
    rights, counts = np.array(value.bucket_limit, np.float64), np.array(value.bucket, np.float64)
    if len(rights) != len(counts):
        raise MediaError(f"it has {len(counts):,} counts for {len(rights):,} buckets")
    if not len(filled := np.flatnonzero(counts)):
        return Histogram(*np.empty((3, 0)))
    edges = np.r_[value.min, rights[filled[0] : filled[-1]], value.max]
    if value.min <= value.max:
        edges = edges.clip(value.min, value.max)
    return Histogram(edges[:-1], edges[1:], counts[filled[0] : filled[-1] + 1])


def pr_curve_at(point: MediaPoint) -> Any:
    """Returns rows of true and false positives, true and false negatives, precision and recall, by threshold."""
    return _table(_value_at(point, "tensor")[0], point, "PR curve", 6, None)


def _strings(tensor: Any, point: MediaPoint) -> Any:
    array = _array(tensor, point.is_mindspore)
    if array.dtype.kind != "O":
        raise MediaError("its tensor holds numbers, not encoded files")
    return array


def images_at(point: MediaPoint) -> list[Clip]:
    if point.source:
        return point.source.images(point)
    value, is_legacy = _value_at(point, "image")
    if is_legacy:
        return [Clip(value.encoded_image_string)]
    return list(map(Clip, _strings(value, point).ravel()[2:]))  # The width and height come first.


def sounds_at(point: MediaPoint) -> list[Clip]:
    value, is_legacy = _value_at(point, "audio")
    if is_legacy:
        return [Clip(value.encoded_audio_string)]
    array = _strings(value, point)
    if array.size and (array.ndim != 2 or array.shape[1] != 2):
        raise MediaError(f"a tensor of shape {list(array.shape)} is not a list of sounds")
    return [Clip(data, decoded(label)) for data, label in array.reshape(-1, 2)]
