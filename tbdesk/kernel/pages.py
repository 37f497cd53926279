"""The layout of a page: the points of all tags in one part of an event file. packing.c writes the same layout.

A page has a row of SUMMARY for each column, and one block of data. The data is plain arrays, each padded to 8 bytes:
first all arrays of the columns that are not scalars, then the scalars' steps, their values, and their wall times.

- Evenly spaced steps are not stored. Their width is 0.
- Values have a width of 4 if float32 holds all of them exactly.
- Steps or times that equal those of one of the previous COLUMNS_COMPARED columns are stored once.
"""

import struct
from collections.abc import Iterator

COLUMNS_COMPARED = 8
MAX_EVEN_STEP = 1 << 61

SUMMARY = struct.Struct("=6q9d8I")
"""A ChunkSummary; the position and CRC-32C of the steps, times and values; and the widths of steps and values."""
NAME = struct.Struct("=3I")
"""A column's encoding, and the lengths of its tag and plugin, which follow."""


def column_names(names: bytes) -> Iterator[tuple[bytes, int, bytes]]:
    """Yields the tag, encoding and plugin of each column, from the result of `Columns.names`."""
    at = 0
    while at < len(names):
        encoding, tag_size, plugin_size = NAME.unpack_from(names, at)
        tag_at = at + NAME.size
        at = tag_at + tag_size + plugin_size
        yield names[tag_at : tag_at + tag_size], encoding, names[tag_at + tag_size : at]
