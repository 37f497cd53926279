"""A page holds the points of one part of an event file. They come from memory, the cache, or else the file again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tbdesk.formats.events import page_memory
from tbdesk.formats.tfrecord.stream import RecordStream
from tbdesk.kernel.interface import Columns, Kernel
from tbdesk.kernel.pages import SUMMARY
from tbdesk.model.chunks import ChunkSummary, PointsLost
from tbdesk.storage import volumes
from tbdesk.storage.window import FileWindow

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Buffer

    from tbdesk.formats.events.decoding import DecodedEvent
    from tbdesk.formats.events.page_cache import PageCache
    from tbdesk.storage.spilling import SpillFile

_SUMMARY_FIELDS = len(ChunkSummary._fields)
_READS_TO_KEEP_PAGE = 64  # A chart needs one array of a page, but an export of many tags needs them all.
_CHANGED = "the file has changed since it was read, so some of its points are gone; open it again"


class EventFile:
    """What the pages of one reading of a file share."""

    def __init__(self, path: str, engine: Kernel) -> None:
        self.path = path
        self.engine = engine
        self.size = 0
        self.cache: PageCache | None = None
        self.spill: SpillFile | None = None
        """Without it, an export would read the log once for each tag. Only a large file has one, as it stays open."""
        self.has_lost_points = False


class PageRecord(NamedTuple):
    """What is known about a page while its data is not in memory. kernel/pages.py describes the bytes."""

    start: int
    end: int
    is_mindspore: bool
    names: bytes
    summaries: bytes
    media: bytes
    """The start of the data. It stays in memory, as reading a file of images again would be slow."""


class Page:
    """Any thread may read a page."""

    __slots__ = ("__weakref__", "_cache_reads", "_data", "_log_reads", "_spilled_at", "file", "record")

    def __init__(self, file: EventFile, record: PageRecord, data: Buffer | None = None) -> None:
        self.file = file
        self.record = record
        self._data: Buffer | None = None
        self._cache_reads = self._log_reads = 0
        self._spilled_at: int | None = None
        if data is not None:
            self._keep(data)

    @property
    def holds_data(self) -> bool:
        return self._data is not None

    def drop_data(self) -> None:
        self._data = None
        self._cache_reads = 0

    def stored_bytes(self, at: int, size: int, checksum: int) -> bytes | memoryview:
        """Returns one array of the data. Raises OSError."""
        stored = self._unverified_bytes(at, size)
        if len(stored) == size and self.file.engine.crc32c(stored) == checksum:
            return stored
        data = self._keep(self._read_again())
        self._log_reads += 1
        if self._log_reads == 2 and self.file.spill:
            self._spilled_at = self.file.spill.write(data)
        return memoryview(data)[at : at + size]

    def _unverified_bytes(self, at: int, size: int) -> bytes | memoryview:
        data: Buffer | None = self.record.media if at + size <= len(self.record.media) else self._data
        if data is None and self._spilled_at is not None and self.file.spill:
            return self.file.spill.read(self._spilled_at + at, size)
        if data is None and (cache := self.file.cache):
            self._cache_reads += 1
            if self._cache_reads < _READS_TO_KEEP_PAGE:
                return cache.read(self.record, at, size)
            data = self._keep(cache.read(self.record, 0, -1))
        return memoryview(data or b"")[at : at + size]

    def _keep(self, data: Buffer) -> Buffer:
        self._data = data
        page_memory.keep(self, len(memoryview(data)))
        return data

    def _read_again(self) -> Buffer:
        file, record = self.file, self.record
        columns = new_columns(file.engine, record.start, record.is_mindspore, record.names)
        stream = RecordStream(file.engine, record.start)

        def skim(chunk: memoryview, offset: int, file_size: int) -> int:
            return columns.scan(chunk[: max(0, record.end - offset)], offset, record.end)

        with volumes.open_file(file.path) as opened, FileWindow(opened, file.size) as window:
            for offset, payload in stream.read(window, skim, lambda: stream.offset >= record.end):
                if offset >= record.end:
                    break
                event = decoded_event(payload, record.is_mindspore)
                if event and not begins_segment(event, record.is_mindspore):
                    add_points(columns, event, offset)
        summaries, data, _, values_end = columns.pack()
        if summaries != record.summaries:  # They include checksums of all the points.
            file.has_lost_points = True
            if file.cache:
                file.cache.forget()
            raise PointsLost(None, _CHANGED, file.path)
        if file.cache:
            file.cache.write(record, data, values_end)
        return data


def new_columns(engine: Kernel, offset: int, is_mindspore: bool, names: bytes) -> Columns:
    columns = engine.Columns(offset, is_mindspore)
    columns.declare(names)
    return columns


def decoded_event(payload: bytes, is_mindspore: bool) -> DecodedEvent | None:
    from tbdesk.formats.events.decoding import decode  # Plain logs never get here, and so never load protobuf.

    return decode(payload, is_mindspore)


def begins_segment(event: DecodedEvent, is_mindspore: bool) -> bool:
    return event.restarts or (event.announces_mindspore and not is_mindspore)


def add_points(columns: Columns, event: DecodedEvent, offset: int) -> None:
    for tag, encoding, plugin, scalar in event.points:
        columns.append(tag, encoding, plugin, event.step, event.wall_time, offset if scalar is None else scalar)


class PackedChunk:
    """The points of one column in one page. For a column that is not a scalar, `values` has the bits of offsets."""

    __slots__ = ("_at", "_page", "size")

    def __init__(self, page: Page, column: int, size: int) -> None:
        self.size = size
        self._page = page
        self._at = column * SUMMARY.size

    @property
    def summary(self) -> ChunkSummary:
        return ChunkSummary._make(self._fields()[:_SUMMARY_FIELDS])

    @property
    def fingerprint(self) -> bytes:
        return self._page.record.summaries[self._at : self._at + SUMMARY.size]

    @property
    def is_cached(self) -> bool:
        return self._page.file.cache is not None

    @property
    def even_steps(self) -> range | None:
        _, _, first, last, *_, width, _ = self._fields()
        return None if width or last <= first else range(first, last + 1, (last - first) // (self.size - 1))

    def steps(self) -> NDArray[np.int64]:
        import numpy as np

        _, _, first, last, *_, at, checksum, _, _, _, _, width, _ = self._fields()
        if width:
            return self._array(at, checksum, "i", width)
        if first == last:
            return np.full(self.size, first, np.int64)
        if (stride := (last - first) // (self.size - 1)) == 1:
            return np.arange(first, last + 1, dtype=np.int64)
        return np.arange(self.size, dtype=np.int64) * np.int64(stride) + np.int64(first)

    def wall_times(self) -> NDArray[np.float64]:
        *_, at, checksum, _, _, _, _ = self._fields()
        return self._array(at, checksum, "f", 8)

    def plain_times(self) -> memoryview[float]:
        """The wall times, for code that must not import NumPy."""
        *_, at, checksum, _, _, _, _ = self._fields()
        return memoryview(self._page.stored_bytes(at, 8 * self.size, checksum)).cast("d")

    def values(self) -> NDArray[np.float64]:
        *_, at, checksum, _, width = self._fields()
        return self._array(at, checksum, "f", width).astype("f8", copy=False)

    def _fields(self) -> tuple[Any, ...]:
        return SUMMARY.unpack_from(self._page.record.summaries, self._at)

    def _array(self, at: int, checksum: int, kind: str, width: int) -> NDArray[Any]:
        import numpy as np

        return np.frombuffer(self._page.stored_bytes(at, width * self.size, checksum), f"{kind}{width}")
