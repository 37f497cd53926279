"""Decodes the records of a dump, and reads single records again for the data that stays on disk."""

from typing import Any

from google.protobuf.message import DecodeError

from tbdesk import kernel
from tbdesk.features.debugger.formats.schema import DEBUG, DEBUG_ENUMS
from tbdesk.formats.messages import build_messages
from tbdesk.formats.tfrecord.framing import framed, payload_size
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE
from tbdesk.model.text import decoded
from tbdesk.storage import volumes

# Strings are read as bytes, so that a record with invalid UTF-8 is not lost.
_DebugEvent = build_messages("tbdesk_debug", DEBUG, DEBUG_ENUMS, as_bytes={"string"})["DebugEvent"]


def decode(payload: bytes) -> Any:
    """Returns None if the payload is not a debug event."""
    try:
        event = _DebugEvent.FromString(payload)
    except DecodeError:
        return None
    return event if event.WhichOneof("what") else None


def event_at(path: str, offset: int) -> Any:
    """May raise OSError. Not for the GUI thread."""
    with volumes.open_file(path) as file:
        file.seek(offset)
        header = file.read(HEADER_SIZE)
        size = payload_size(header, kernel.default())
        record = header + file.read(size + FRAME_SIZE - HEADER_SIZE) if size is not None else b""
    payload = record[HEADER_SIZE:-4]
    if framed(payload) != record or (event := decode(payload)) is None:
        raise OSError("the dump has changed since it was read")
    return event


def source_lines(path: str, offset: int) -> list[str]:
    return [decoded(line) for line in event_at(path, offset).source_file.lines]
