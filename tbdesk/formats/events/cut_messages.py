"""Reads as much as possible of a protocol buffer that is cut short or damaged."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError

from tbdesk.model.pacing import paced

_LENGTH_DELIMITED = 2
_MAX_VARINT_BYTES = 10


def readable_part(message_class: Any, data: bytes) -> tuple[Any, bool]:
    """Returns the message, and whether it is whole. Of a broken one, it has the inner messages before the damage."""
    try:
        return message_class.FromString(data), True
    except DecodeError:
        message = message_class()
        _merge(message, memoryview(data))
        return message, False


def _merge(message: Any, data: memoryview) -> None:
    for number, whole, content in paced(_inner_messages(data)):
        try:
            message.MergeFrom(type(message).FromString(bytes(whole)))
        except DecodeError:
            field = message.DESCRIPTOR.fields_by_number.get(number)
            inner = getattr(message, field.name) if field and field.message_type else None
            if hasattr(inner, "DESCRIPTOR"):  # An element of a list, such as a node, is left out as a whole.
                _merge(inner, content)
            return


def _inner_messages(data: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Yields each field's number, and its bytes with and without their header, up to a field of another type."""
    start = 0
    while start < len(data):
        tag, length_start = _varint(data, start)
        if tag & 7 != _LENGTH_DELIMITED:
            return
        length, content_start = _varint(data, length_start)
        yield tag >> 3, data[start : content_start + length], data[content_start : content_start + length]
        start = content_start + length


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[start : start + _MAX_VARINT_BYTES]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, start + index + 1
    return 0, len(data)
