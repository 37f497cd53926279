"""What the C kernel and its Python twin both provide."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from typing_extensions import Buffer

HEADER_SIZE = 12
FRAME_SIZE = 16
MAX_PAYLOAD = 2**31 - 1  # The most that protobuf can parse.


def mask(crc: int) -> int:
    """A CRC-32C as TFRecord stores it."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


class PointEncoding(IntEnum):
    """How a point is encoded. The first five are in columns.h too."""

    SCALAR = 0
    HISTOGRAM = 1
    IMAGE = 2
    AUDIO = 3
    TENSOR = 4
    HPARAMS = 5
    GRAPH = 6
    META_GRAPH = 7
    RUN_METADATA = 8


class Field(IntEnum):
    """What `parse_fields` makes of a field, less the blanks around it. These are in fields.h too."""

    DECIMAL = 0
    """As for `parse_decimals`. Here and for times, an empty field, `Unknown` and `None` are NaN."""
    WHOLE = 1
    """Digits with no leading zero; anything else is NaN."""
    LOCAL_TIME = 2
    """`2024-03-01 09:15:00.5`, also with `T` or slashes, as seconds since 1970."""
    ZONED_TIME = 3
    """The same, with `Z` or `+08:00`."""
    LABEL = 4
    """The first row that has the same text."""


class Columns(Protocol):
    """Points by tag and form. One thread at a time may use it."""

    def scan(self, chunk: Buffer, offset: int, file_size: int, room: int = 2**63, /) -> int:
        """Take sound, ordinary events from the front of `chunk`, which lies at `offset`; return the bytes used.

        Raises MemoryError rather than copy more than `room` bytes to make columns longer.
        """

    def append(self, tag: bytes, form: int, plugin: bytes, step: int, wall_time: float, value: float, /) -> None:
        """Add a point. For any form but SCALAR, `value` is the offset of its record."""

    def changes(self) -> list[tuple[bytes, int, bytes, int, int, Buffer]]:
        """Tag, form, plugin, size, count of non-finite values and block of each column that grew since last asked.

        A block is three equal arrays of 8-byte cells. The first `size` cells of each never change again.
        """

    def time_span(self) -> tuple[float, float]:
        """The wall times of the first and last scalar; (inf, -inf) if there is none."""


class Kernel(Protocol):
    @property
    def NAME(self) -> str: ...

    @property
    def CHECKSUM(self) -> str:
        """How CRC-32C is computed."""

    @property
    def Columns(self) -> Callable[[int, bool], Columns]:
        """Takes the offset at which the points begin, and whether the events are MindSpore's."""

    def crc32c(self, data: Buffer, crc: int = 0, /) -> int: ...

    def find_header(self, chunk: Buffer, /) -> int:
        """The position of the first sound record header, or -1."""

    def count_records(self, chunk: Buffer, verify: bool, /) -> tuple[int, int]:
        """The size and number of the whole records at the front of `chunk`."""

    def smooth(self, values: Buffer, weight: float, /) -> None:
        """Replace finite float64 values by their debiased moving average."""

    def parse_integers(self, text: Buffer, columns: int, terminator: bytes, cells: Buffer, /) -> tuple[int, int]:
        """Fill int64 `cells` from rows of `columns` unsigned integers, apart by blanks and ended by `terminator`.

        It stops at any other row, or when `cells` is full, and returns the bytes and rows taken. NumPy's own text
        parser is hardly faster than `json`.
        """

    def parse_decimals(self, text: Buffer, columns: int, cells: Buffer, counts: Buffer, /) -> int:
        """For each whole line, fill a row of float64 `cells` and an int8 of `counts`; return the number of lines.

        The count is that of the line's numbers, or -1 if it holds anything but up to `columns` plain decimals of up
        to 15 digits. NumPy's parser is several times slower, and gives up at the first line that differs.
        """

    def find_fields(self, text: Buffer, separator: bytes, width: int, ends: Buffer, /) -> int:
        """Fill int32 `ends` with where each field ends, until a line has not `width` fields. Returns the rows."""

    def parse_fields(self, text: Buffer, bounds: Buffer, kind: int, cells: Buffer, /) -> int:
        """Fill float64 `cells` from the fields between int32 pairs of `bounds`, until one is not of that kind.

        Returns the rows. Making a string of each field takes several times as long as pandas needs for everything.
        """

    def scan_traces(self, chunk: Buffer, rows: Buffer, /) -> tuple[int, int]:
        """Take sound debug events that are a time and a trace from the front of `chunk`; return the bytes and rows.

        A row is six int32 (where the record starts, the tensor's content starts and ends, and the payload ends; whether
        the content is a whole tensor; zero), the time, and for a summary a 64-bit fingerprint of all but the time and
        the counts of signs. Of the records with one fingerprint, protobuf need decode only one. That two differ yet
        share it is less likely than damage that passes the checksum.
        """

    def release_memory(self) -> None:
        """Hand freed memory back to the system, where the allocator would keep it."""
