"""What the C kernel and its Python twin both provide."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from typing_extensions import Buffer

HEADER_SIZE = 12
FRAME_SIZE = 16
MAX_PAYLOAD = 2**31 - 1  # The largest message that protobuf can parse.


def mask(crc: int) -> int:
    """Returns a CRC-32C in the masked form that TFRecord stores."""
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
    """How `parse_fields` reads a field, ignoring the blanks around it. These are in fields.h too."""

    DECIMAL = 0
    """A number, as in `parse_decimals`. For numbers and times, an empty field, `Unknown` and `None` are NaN."""
    WHOLE = 1
    """Digits with no leading zero; anything else is NaN."""
    LOCAL_TIME = 2
    """`2024-03-01 09:15:00.5`, also with `T` or slashes, as seconds since 1970."""
    ZONED_TIME = 3
    """Like LOCAL_TIME, but ending in `Z` or `+08:00`."""
    LABEL = 4
    """Any text. Its value is the index of the first row with the same text."""
    FLOAT = 5
    """A number of up to 19 digits, with or without an exponent. An empty field is NaN, and other text is infinity."""


class WandbKind(IntEnum):
    """What `scan_wandb` has made of a record. These are in wandb.c too."""

    DECLINED = 0
    HISTORY = 1
    SYSTEM = 2


class Columns(Protocol):
    """The points of one page, by tag and encoding. Only one thread at a time may use it."""

    def scan(self, chunk: Buffer, offset: int, horizon: int, ends_step: bool = False, /) -> int:
        """Reads valid, ordinary events from the start of `chunk`, which is at `offset`. Returns the bytes used.

        The columns make room for the points up to the offset `horizon`. With `ends_step`, only the events that have
        the step of the last point are read.
        """

    def append(self, tag: bytes, encoding: int, plugin: bytes, step: int, wall_time: float, value: float, /) -> None:
        """Adds a point. For any encoding but SCALAR, `value` is the offset of its record."""

    def declare(self, names: bytes, /) -> None:
        """Adds the columns of an earlier result of `names`, with no points."""

    def count(self) -> int:
        """Returns the number of columns."""

    def names(self) -> bytes:
        """Returns the names of the columns, in order of first appearance. See `pages.column_names`."""

    def pack(self) -> tuple[bytes, Buffer, int, int]:
        """Returns the page's summaries and data, and where in the data the scalars and their wall times begin."""

    def clear(self, offset: int, /) -> None:
        """Removes the points and keeps the columns, for the page that begins at `offset`."""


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
        """Returns the position of the first valid record header, or -1."""

    def count_records(self, chunk: Buffer, verify: bool, /) -> tuple[int, int]:
        """Returns the total size and the number of the complete records at the start of `chunk`."""

    def smooth(self, values: Buffer, weight: float, state: tuple[float, float] = (0, 1), /) -> tuple[float, float]:
        """Replaces finite float64 values by their debiased moving average. Returns the state for the next values."""

    def mark_extremes(self, values: Buffer, starts: Buffer, marks: Buffer, /) -> None:
        """Sets the byte of `marks` for some float64 `values` of each block. Blocks begin at the rising int64 `starts`.

        These are its first and last value, and the first of each of these: the lowest and highest finite value, the
        lowest positive one, NaN, infinity and negative infinity.
        """

    def parse_integers(self, text: Buffer, columns: int, terminator: bytes, cells: Buffer, /) -> tuple[int, int]:
        """Fills int64 `cells` from rows of `columns` blank-separated unsigned integers that end in `terminator`.

        Stops at any other row, or when `cells` is full. Returns the bytes and the rows read. NumPy's own text
        parser is hardly faster than `json`.
        """

    def parse_decimals(self, text: Buffer, columns: int, cells: Buffer, counts: Buffer, /) -> int:
        """For each complete line, fills a row of float64 `cells` and an int8 of `counts`. Returns the line count.

        Each count says how many numbers its line has, or is -1 unless the line is at most `columns` plain decimals of
        at most 15 digits. NumPy's parser is several times slower, and gives up at the first line that differs.
        """

    def find_fields(self, text: Buffer, separator: bytes, width: int, ends: Buffer, /) -> int:
        """Fills int32 `ends` with the end of each field, while lines have `width` fields. Returns the row count."""

    def parse_fields(self, text: Buffer, bounds: Buffer, kind: int, cells: Buffer, /) -> int:
        """Fills float64 `cells` from the fields between int32 pairs of `bounds`, until one is not of that kind.

        Returns the row count. Making a string of each field would take several times as long as pandas takes in all.
        """

    def parse_float_rows(self, text: Buffer, separator: bytes, width: int, cells: Buffer, /) -> int:
        """Reads each field as Field.FLOAT, while lines have `width` fields. Returns the row count.

        `cells` is `width` equally long columns of float64. This takes half the time of finding the fields first.
        """

    def scan_traces(self, chunk: Buffer, rows: Buffer, /) -> tuple[int, int]:
        """Reads valid debug events with only a time and a trace from `chunk`. Returns the bytes and rows read.

        Each row has:
        - six int32: the record's start, the start and end of the tensor's content, the payload's end, whether the
          content is a whole tensor, and zero;
        - the time;
        - for a summary, a 64-bit fingerprint of everything but the time and the counts of signs.

        Protobuf needs to decode only one record for each fingerprint. A collision is less likely than damage that
        passes the checksum.
        """

    def scan_wandb(self, chunk: Buffer, offset: int, /) -> tuple[int, bytes, bytes, bytes, list[bytes]]:
        """Reads the complete, intact records at the start of `chunk`, which is at `offset` in a W&B log.

        Returns:
        - the bytes used, which are at most 1 MiB;
        - three int32 for each record that is not skipped, as summaries are: its start, its WandbKind, and its cells;
        - for each cell, the int32 index of its name;
        - for each cell, its float64 value;
        - the names. Each is `n` for a number or `o` for another value, and then the keys with dots between them.
        """

    def release_memory(self) -> None:
        """Returns freed memory to the system, as the allocator would otherwise keep it."""
