"""The `.index` file of a TensorFlow checkpoint, which says where each tensor is. It is a table as in LevelDB."""

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from tbdesk import kernel
from tbdesk.features.embeddings.formats.pieces import bytes_at
from tbdesk.features.embeddings.model import BinaryLayout, EmbeddingError, StoredFile
from tbdesk.formats.arrays import BFLOAT16, DTYPES, dtype_name
from tbdesk.formats.messages import build_messages
from tbdesk.kernel.interface import mask

_MAX_SIZE = 64 << 20
_MAX_KEY_SIZE = 4096
_FOOTER_SIZE = 48
_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_SCHEMA = {
    "Header": {1: "int32 shards", 2: "int32 is_big_endian"},
    "Dimension": {1: "int64 size"},
    "Shape": {2: "repeated Dimension dimensions"},
    "Entry": {
        1: "int32 dtype",
        2: "Shape shape",
        3: "int32 shard",
        4: "int64 offset",
        6: "fixed32 checksum",
        7: "repeated bytes slices",
    },
}


class CheckpointIndex(NamedTuple):
    shards: int
    is_big_endian: bool
    entries: dict[str, Any]

    def matrices(self) -> list[str]:
        """The names of the tensors that may be embeddings."""
        names = (name for name, entry in self.entries.items() if len(entry.shape.dimensions) == 2)
        return [name for name in names if ".OPTIMIZER_SLOT" not in name]

    def place_of(self, name: str) -> tuple[str, BinaryLayout]:
        """Returns the suffix of the file that holds the tensor, and its place there. Raises EmbeddingError."""
        entry = self.entries[name]
        shape = [dimension.size for dimension in entry.shape.dimensions]
        code = DTYPES[entry.dtype].code if entry.dtype in DTYPES else ""
        if len(shape) != 2:
            raise EmbeddingError(f"has “{name}” with the shape {shape}; an embedding has two axes")
        if entry.slices:
            raise EmbeddingError(f"has “{name}” as a partitioned variable, which tbdesk cannot read")
        if not code or "c" in code or self.is_big_endian or entry.offset < 0:
            raise EmbeddingError(f"stores “{name}” ({dtype_name(entry.dtype)}) in a form that tbdesk cannot read")
        code = "bfloat16" if entry.dtype == BFLOAT16 else code
        layout = BinaryLayout(shape[0], shape[1], code, entry.offset, checksum=entry.checksum)
        return f".data-{entry.shard:05d}-of-{self.shards:05d}", layout


@cache
def _messages() -> dict[str, Any]:
    return build_messages("tbdesk.checkpoint", _SCHEMA)


def read_index(file: StoredFile) -> CheckpointIndex:
    """Raises EmbeddingError or OSError."""
    if file.status.size > _MAX_SIZE:
        raise EmbeddingError(f"is larger than {_MAX_SIZE >> 20} MiB, which is the limit for a checkpoint's index")
    data = bytes_at(file.path, 0, file.status.size)
    if len(data) < _FOOTER_SIZE or not data.endswith(_MAGIC):
        raise EmbeddingError("is cut off, or is not the index of a TensorFlow checkpoint")
    try:
        table = _table(data)
        header = _messages()["Header"].FromString(table.pop(b"", b""))
        # A key that starts with a zero byte is a part of a partitioned variable.
        names = (key for key in table if not key.startswith(b"\0"))
        entries = {key.decode(errors="replace"): _messages()["Entry"].FromString(table[key]) for key in names}
    except (IndexError, ValueError, struct.error, DecodeError):
        raise EmbeddingError("is damaged") from None
    return CheckpointIndex(header.shards, bool(header.is_big_endian), entries)


def _table(data: bytes) -> dict[bytes, bytes]:
    (_, _, offset, size), _ = _varints(data[-_FOOTER_SIZE:], 0, 4)
    table: dict[bytes, bytes] = {}
    end = 0
    for _, place in _block_items(data, offset, size):
        (offset, size), _ = _varints(place, 0, 2)
        if offset < end:
            raise ValueError("the blocks overlap")
        end = offset + size
        table.update(_block_items(data, offset, size))
    return table


def _block_items(data: bytes, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as the length that it shares with the key before it, and the rest."""
    block = data[offset : offset + size]
    compression, checksum = struct.unpack("<BI", data[offset + size : offset + size + 5])
    if mask(kernel.default().crc32c(data[offset : offset + size + 1])) != checksum:
        raise EmbeddingError(f"is damaged: the block at byte {offset:,} fails its checksum")
    if compression:
        raise EmbeddingError("is compressed, which tbdesk cannot read")
    (restart_count,) = struct.unpack("<I", block[-4:])
    position, key = 0, b""
    while position < size - 4 * (restart_count + 1):
        (shared, unshared, value_size), position = _varints(block, position, 3)
        key = key[:shared] + block[position : position + unshared]
        if len(key) > _MAX_KEY_SIZE:
            raise ValueError("the key is too long")
        position += unshared + value_size
        yield key, block[position - value_size : position]


def _varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """Returns the numbers, and the position after them."""
    numbers = []
    for _ in range(count):
        number = 0
        for shift in range(0, 70, 7):
            number |= (data[position] & 0x7F) << shift
            position += 1
            if data[position - 1] < 0x80:
                break
        numbers.append(number)
    return numbers, position
