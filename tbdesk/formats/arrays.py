"""TensorFlow's tensors as NumPy arrays."""

import math
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

STRING, BFLOAT16 = 7, 14
_MAX_FILLED = 1 << 24  # A list that is shorter than its shape repeats its last element.
_MAX_DIMENSIONS = 32


class Dtype(NamedTuple):
    name: str
    code: str = ""
    """NumPy's type code for the raw bytes."""
    field: str = ""


DTYPES = {
    1: Dtype("float32", "<f4", "float_val"),
    2: Dtype("float64", "<f8", "double_val"),
    3: Dtype("int32", "<i4", "int_val"),
    4: Dtype("uint8", "u1", "int_val"),
    5: Dtype("int16", "<i2", "int_val"),
    6: Dtype("int8", "i1", "int_val"),
    STRING: Dtype("string"),
    8: Dtype("complex64", "<c8", "scomplex_val"),
    9: Dtype("int64", "<i8", "int64_val"),
    10: Dtype("bool", "?", "bool_val"),
    11: Dtype("qint8", "i1", "int_val"),
    12: Dtype("quint8", "u1", "int_val"),
    13: Dtype("qint32", "<i4", "int_val"),
    BFLOAT16: Dtype("bfloat16", "<u2", "half_val"),
    15: Dtype("qint16", "<i2", "int_val"),
    16: Dtype("quint16", "<u2", "int_val"),
    17: Dtype("uint16", "<u2", "int_val"),
    18: Dtype("complex128", "<c16", "dcomplex_val"),
    19: Dtype("float16", "<f2", "half_val"),
    20: Dtype("resource"),
    21: Dtype("variant"),
    22: Dtype("uint32", "<u4", "uint32_val"),
    23: Dtype("uint64", "<u8", "uint64_val"),
}


def dtype_name(number: int) -> str:
    return DTYPES[number].name if number in DTYPES else f"dtype {number}"


def shape_of(tensor: Any) -> tuple[int, ...] | None:
    shape = tuple(dim.size for dim in tensor.tensor_shape.dim)
    is_known = not tensor.tensor_shape.unknown_rank and len(shape) <= _MAX_DIMENSIONS and min(shape, default=0) >= 0
    return shape if is_known and math.prod(size for size in shape if size) < 2**56 else None


def raw_content(tensor: Any) -> bytes | None:
    """Returns the values in the layout of `tensor_content`, or None if they are not numbers or do not fit the shape."""
    dtype, shape = DTYPES.get(tensor.dtype), shape_of(tensor)
    if dtype is None or not dtype.code or shape is None:
        return None
    size, item_size = math.prod(shape), np.dtype(dtype.code).itemsize
    if content := tensor.tensor_content:
        return bytes(content) if len(content) == size * item_size else None
    if dtype.field == "half_val":
        code = "<u2"
    elif "complex" in dtype.name:
        code = f"<f{item_size // 2}"
    else:
        code = dtype.code
    listed = np.asarray(getattr(tensor, dtype.field)).astype(code).tobytes()
    missing = size - len(listed) // item_size
    if len(listed) % item_size or not 0 <= missing <= _MAX_FILLED:
        return None
    return listed + (listed[-item_size:] or bytes(item_size)) * missing


def numbers_in(content: bytes, dtype: int) -> NDArray[Any]:
    flat = np.frombuffer(content, DTYPES[dtype].code)
    return (flat.astype(np.uint32) << 16).view(np.float32) if dtype == BFLOAT16 else flat


def as_array(tensor: Any) -> NDArray[Any] | None:
    """Returns None if the tensor cannot be read. Strings become bytes objects."""
    if (shape := shape_of(tensor)) is None:
        return None
    if tensor.dtype == STRING:
        strings = list(tensor.string_val) or _packed_strings(tensor.tensor_content, math.prod(shape))
        return np.array(strings, object).reshape(shape) if len(strings) == math.prod(shape) else None
    content = raw_content(tensor)
    return None if content is None else numbers_in(content, tensor.dtype).reshape(shape)


def _packed_strings(content: bytes, count: int) -> list[bytes]:
    """Reads strings as graph traces store them: all the lengths as varints, then all the bytes."""
    sizes: list[int] = []
    at = size = shift = 0
    while len(sizes) < count and at < len(content) and shift < 35:
        byte = content[at]
        size |= (byte & 0x7F) << shift
        shift += 7
        at += 1
        if byte < 0x80:
            sizes.append(size)
            size = shift = 0
    if at + sum(sizes) != len(content):
        return []
    return [content[start:end] for start, end in pairwise(accumulate(sizes, initial=at))]
