"""Fetches one record from the offset where an earlier reading found it."""

from tbdesk.formats.tfrecord.framing import framed, payload_size
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE, MAX_PAYLOAD, Kernel
from tbdesk.storage.window import FileWindow


def payload_at(window: FileWindow, offset: int, engine: Kernel, max_size: int = MAX_PAYLOAD) -> bytes:
    """Raises ValueError if the record is too large, or the file has changed since."""
    header = window.peek(offset, HEADER_SIZE)
    size = payload_size(header, engine) if len(header) == HEADER_SIZE else None
    if size and size > max_size:
        raise ValueError(f"it is larger than {max_size >> 20} MiB")
    record = b"" if size is None else window.peek(offset, size + FRAME_SIZE)
    payload = record[HEADER_SIZE : HEADER_SIZE - FRAME_SIZE]
    if framed(payload) != record:
        raise ValueError("the file has changed since it was read")
    return payload
