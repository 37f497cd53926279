"""One record: a length, its checksum, the payload, its checksum."""

import struct

from tbdesk import kernel
from tbdesk.kernel.interface import HEADER_SIZE, MAX_PAYLOAD, Kernel, mask

_HEADER = struct.Struct("<QI")


def framed(payload: bytes) -> bytes:
    if len(payload) > MAX_PAYLOAD:
        raise ValueError(f"a record holds at most {MAX_PAYLOAD:,} bytes, not {len(payload):,}")
    crc32c = kernel.default().crc32c
    header = _HEADER.pack(len(payload), mask(crc32c(len(payload).to_bytes(8, "little"))))
    return b"".join((header, payload, mask(crc32c(payload)).to_bytes(4, "little")))


def payload_size(header: bytes | memoryview, engine: Kernel) -> int | None:
    """Returns the length that `header` starts with, or None if the header is not valid."""
    if len(header) < HEADER_SIZE:
        return None
    size, checksum = _HEADER.unpack_from(header)
    return size if size <= MAX_PAYLOAD and mask(engine.crc32c(header[:8])) == checksum else None
