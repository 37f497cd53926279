"""Reads one logged value, in whichever encoding. Any thread may call these; all raise Unshowable."""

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

LARGEST_RECORD, MOST_ELEMENTS = 512 << 20, 1 << 24
_MOST_FILLED = 10_000  # Repeats of the last value in a histogram or PR curve, of which all steps are held at once.


@cache
def _event_class(is_mindspore: bool) -> Any:
    if is_mindspore:
        return build_messages("mindspore", schema.MINDSPORE)["Event"]
    return build_messages("tbdesk", schema.EVENTS, schema.EVENT_ENUMS, ("string",))["Event"]


def event_at(point: MediaPoint) -> Any:
    try:
        with volumes.open_file(point.path) as file:
            payload = payload_at(FileWindow(file, 2**62), point.offset, kernel.default(), LARGEST_RECORD)
        event = _event_class(point.is_mindspore).FromString(payload)
    except DecodeError:
        raise MediaError("it is no valid message") from None
    except (OSError, ValueError) as error:
        raise MediaError(reason(error)) from None
    if event.step != point.step:
        raise MediaError("the file has changed there")
    return event


def _value_at(point: MediaPoint, legacy: str) -> tuple[Any, bool]:
    """Its field of that name, or else its tensor; and whether it is the first."""
    values = (value for value in event_at(point).summary.value if value.WhichOneof("value") in (legacy, "tensor"))
    own = [value for value in values if decoded(value.tag or getattr(value, "node_name", b"")) == point.tag]
    if point.nth >= len(own):
        raise MediaError("it is in an obsolete encoding")
    is_legacy = own[point.nth].WhichOneof("value") != "tensor"
    return getattr(own[point.nth], legacy if is_legacy else "tensor"), is_legacy


def _array(tensor: Any, is_mindspore: bool, most: int = MOST_ELEMENTS) -> Any:
    shape = tuple(tensor.dims) if is_mindspore else tuple(dim.size for dim in tensor.tensor_shape.dim)
    if len(shape) > 32 or math.prod(filter(None, shape)) > MOST_ELEMENTS:
        raise MediaError(f"it has over {MOST_ELEMENTS:,} elements or 32 dimensions")
    if math.prod(shape) > most:
        raise MediaError(f"it has too few values for its shape {list(shape)}")
    array = _mindspore_array(tensor, shape) if is_mindspore else arrays.as_array(tensor)
    if array is None:
        raise MediaError("its values do not fit its shape, or are of a type that holds no numbers")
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
    tensor, _ = _value_at(point, "tensor")
    array = _array(tensor, point.is_mindspore)
    if array.dtype.kind == "O":
        array = np.array(list(map(decoded, array.flat)), object).reshape(array.shape)
    return Tensor(array.dtype.name if point.is_mindspore else arrays.dtype_name(tensor.dtype), array)


def _table(tensor: Any, point: MediaPoint, what: str, rows: int | None, columns: int | None) -> Any:
    array = _array(tensor, point.is_mindspore, _MOST_FILLED + tensor.ByteSize())
    is_sound = (
        array.ndim == 2
        and array.dtype.kind in "fiu"
        and (rows, columns) in ((array.shape[0], None), (None, array.shape[1]))
    )
    if not is_sound:
        raise MediaError(f"a tensor of shape {list(array.shape)} and this type is no {what}")
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)


def histogram_at(point: MediaPoint) -> Histogram:
    """The legacy form stores right edges only, and the outer ones are the lowest and highest value."""
    value, is_legacy = _value_at(point, "histo")
    if not is_legacy:
        return Histogram(*_table(value, point, "histogram", None, 3).T)
    if point.is_mindspore:
        lefts, rights, counts = (
            np.array([(one.left, one.left + one.width, one.count) for one in value.buckets]).reshape(-1, 3).T
        )
        return Histogram(lefts, rights, counts, value.nan + value.pos_inf + value.neg_inf)
    rights, counts = np.array(value.bucket_limit, np.float64), np.array(value.bucket, np.float64)
    if len(rights) != len(counts):
        raise MediaError(f"it has {len(counts):,} counts for {len(rights):,} buckets")
    if not len(filled := np.flatnonzero(counts)):
        return Histogram(*np.empty((3, 0)))
    edges = np.r_[value.min, rights[filled[0] : filled[-1]], value.max]
    edges = edges.clip(value.min, value.max) if value.min <= value.max else edges
    return Histogram(edges[:-1], edges[1:], counts[filled[0] : filled[-1] + 1])


def pr_curve_at(point: MediaPoint) -> Any:
    """Rows of true and false positives, true and false negatives, precision and recall; a column for each threshold."""
    return _table(_value_at(point, "tensor")[0], point, "PR curve", 6, None)


def _strings(tensor: Any, point: MediaPoint) -> Any:
    if (array := _array(tensor, point.is_mindspore)).dtype.kind != "O":
        raise MediaError("its tensor holds numbers, not encoded files")
    return array


def images_at(point: MediaPoint) -> list[Clip]:
    value, is_legacy = _value_at(point, "image")
    return [Clip(value.encoded_image_string)] if is_legacy else list(map(Clip, _strings(value, point).ravel()[2:]))


def sounds_at(point: MediaPoint) -> list[Clip]:
    value, is_legacy = _value_at(point, "audio")
    if is_legacy:
        return [Clip(value.encoded_audio_string)]
    if (array := _strings(value, point)).size and (array.ndim != 2 or array.shape[1] != 2):
        raise MediaError(f"a tensor of shape {list(array.shape)} is no list of sounds")
    return [Clip(data, decoded(label)) for data, label in array.reshape(-1, 2)]
