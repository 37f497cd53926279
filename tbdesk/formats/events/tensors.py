"""Reads the value of a tensor that has exactly one number."""

import struct
from typing import Any

_BFLOAT16 = "bfloat16"

# By dtype: the struct code of an element in raw bytes, and the field that lists elements otherwise.
_TENSORFLOW = {
    1: ("f", "float_val"),
    2: ("d", "double_val"),
    3: ("i", "int_val"),
    4: ("B", "int_val"),
    5: ("h", "int_val"),
    6: ("b", "int_val"),
    9: ("q", "int64_val"),
    10: ("?", "bool_val"),
    11: ("b", "int_val"),
    12: ("B", "int_val"),
    13: ("i", "int_val"),
    14: (_BFLOAT16, "half_val"),
    15: ("h", "int_val"),
    16: ("H", "int_val"),
    17: ("H", "int_val"),
    19: ("e", "half_val"),
    22: ("I", "uint32_val"),
    23: ("Q", "uint64_val"),
}
MINDSPORE_CODES = dict(enumerate("?bhiqBHIQefd", start=1))


def tensorflow_scalar(tensor: Any) -> float | None:
    """Returns None unless the tensor is one real number, and its data fits its shape and dtype."""
    shape = tensor.tensor_shape
    if tensor.dtype not in _TENSORFLOW or shape.unknown_rank or any(dim.size != 1 for dim in shape.dim):
        return None
    code, list_name = _TENSORFLOW[tensor.dtype]
    if tensor.tensor_content:
        return _unpacked(code, tensor.tensor_content)
    lists = {field.name: elements for field, elements in tensor.ListFields() if field.name.endswith("_val")}
    if not lists:
        return 0.0
    if list(lists) != [list_name] or len(lists[list_name]) != 1:
        return None
    element = lists[list_name][0]
    return _unpacked(code, (element & 0xFFFF).to_bytes(2, "little")) if list_name == "half_val" else float(element)


def mindspore_scalar(tensor: Any) -> float | None:
    if tensor.data_type not in MINDSPORE_CODES or any(size != 1 for size in tensor.dims):
        return None
    if tensor.raw_data:
        return _unpacked(MINDSPORE_CODES[tensor.data_type], tensor.raw_data)
    elements = [*tensor.float_data, *tensor.int32_data, *tensor.int64_data, *tensor.double_data, *tensor.uint64_data]
    return float(elements[0]) if len(elements) == 1 else None


def _unpacked(code: str, raw: bytes) -> float | None:
    if code == _BFLOAT16:
        code, raw = "f", b"\0\0" + raw
    return float(struct.unpack("<" + code, raw)[0]) if len(raw) == struct.calcsize("<" + code) else None
