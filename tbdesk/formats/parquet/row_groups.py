"""Reads a row group, and reads it again if its points have left memory."""

import copy
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tbdesk.formats.events import page_memory
from tbdesk.formats.parquet.columns import ScalarColumns, TagPoints
from tbdesk.model.chunks import PointsLost
from tbdesk.series.array_chunk import ArrayChunk
from tbdesk.storage import volumes
from tbdesk.storage.errors import Unreachable

READ_ERRORS = (pa.ArrowException, OSError, ValueError, OverflowError)

_CELLS_AT_ONCE = 500_000
_MIN_ROWS_AT_ONCE = 256
_MAX_ROWS_AT_ONCE = 1 << 16
_MIN_CHUNK_SIZE = 200  # For fewer points, a chunk's summary would take about as much memory as they do.
_MAX_CELLS_TO_READ_AGAIN = 16_000_000


class ScalarFile:
    """What is kept of a file while it is closed."""

    def __init__(self, path: str, metadata: pq.FileMetaData, columns: ScalarColumns) -> None:
        self.path = path
        self.metadata = metadata
        self.columns = columns

    def reader(self, stream: Any) -> pq.ParquetFile:
        return pq.ParquetFile(
            stream,
            metadata=self.metadata,
            read_dictionary=self.columns.text_names,
            pre_buffer=False,
            buffer_size=1 << 16,
            page_checksum_verification=True,
        )

    def batches(self, reader: pq.ParquetFile, group: int) -> Iterator[pa.RecordBatch]:
        names = self.columns.names
        height = min(max(_MIN_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(names)), _MAX_ROWS_AT_ONCE)
        yield from reader.iter_batches(height, [group], names, use_threads=False)


class RowGroupPage:
    """The longer stretches of points in one row group. One thread fills it, and then any thread may use it."""

    def __init__(self, file: ScalarFile, group: int) -> None:
        self._file = file
        self._group = group
        cells = file.metadata.row_group(group).num_rows * len(file.columns.names)
        self._can_read_again = cells <= _MAX_CELLS_TO_READ_AGAIN
        self._fingerprints: list[bytes] = []
        self._stretches: list[TagPoints] | None = []
        self._lock = threading.Lock()

    def add(self, points: TagPoints) -> "ParquetChunk | None":
        """Must get all of the row group's points, in order. Returns None for those that the caller must keep."""
        if self._stretches is None or not self._holds(points):
            return None
        in_memory = _in_memory(points)
        self._stretches.append(points)
        self._fingerprints.append(in_memory.fingerprint)
        return ParquetChunk(self, len(self._fingerprints) - 1, in_memory)

    def finish(self) -> None:
        if self._stretches:
            page_memory.keep(self, _bytes_of(self._stretches))

    @property
    def holds_data(self) -> bool:
        return self._stretches is not None

    def drop_data(self) -> None:
        self._stretches = None

    def points(self, index: int) -> TagPoints:
        """Raises OSError."""
        if (stretches := self._stretches) is None:
            with self._lock:
                if (stretches := self._stretches) is None:
                    stretches = self._stretches = self._read_again()
                    page_memory.keep(self, _bytes_of(stretches))
        return stretches[index]

    def _holds(self, points: TagPoints) -> bool:
        return self._can_read_again and len(points.steps) >= _MIN_CHUNK_SIZE

    def _read_again(self) -> list[TagPoints]:
        columns = copy.copy(self._file.columns)  # The original counts the rows that it leaves out.
        stretches: list[TagPoints] = []
        try:
            with volumes.open_file(self._file.path) as stream:
                for batch in self._file.batches(self._file.reader(stream), self._group):
                    stretches += filter(self._holds, columns.points_in(batch))
        except (Unreachable, MemoryError):
            raise
        except READ_ERRORS:
            pass  # A damaged row group may have ended here the first time too.
        del stretches[len(self._fingerprints) :]
        if [_in_memory(points).fingerprint for points in stretches] != self._fingerprints:
            raise PointsLost(f"{self._file.path} was changed or removed after it was read")
        return stretches


class ParquetChunk:
    is_cached = False

    def __init__(self, page: RowGroupPage, index: int, in_memory: ArrayChunk) -> None:
        self.size = in_memory.size
        self.summary = in_memory.summary
        self.fingerprint = in_memory.fingerprint
        self.even_steps = in_memory.even_steps
        self._page = page
        self._index = index

    def steps(self) -> NDArray[np.int64]:
        return self._page.points(self._index).steps

    def wall_times(self) -> NDArray[np.float64]:
        return self._page.points(self._index).times

    def values(self) -> NDArray[np.float64]:
        return self._page.points(self._index).values


def _in_memory(points: TagPoints) -> ArrayChunk:
    return ArrayChunk(points.steps, points.times, points.values)


def _bytes_of(stretches: list[TagPoints]) -> int:
    return sum(points.steps.nbytes + points.times.nbytes + points.values.nbytes for points in stretches)
