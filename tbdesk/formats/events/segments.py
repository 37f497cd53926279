"""Cuts the points of one launch into pages, and makes an immutable segment of them."""

import math
import sys
import threading
from functools import lru_cache
from itertools import compress
from operator import add
from typing import Any, NamedTuple

from tbdesk.formats.events.pages import EventFile, PackedChunk, Page, PageRecord, new_columns
from tbdesk.kernel.interface import Columns, PointEncoding
from tbdesk.kernel.pages import SUMMARY, column_names
from tbdesk.model.chunks import ChunkSummary, points_of
from tbdesk.model.run import Kind, LazyBlocks, PointBlock, Segment
from tbdesk.model.text import decoded

_CELLS_PER_SUMMARY = SUMMARY.size // 8
_FIELD_NUMBERS = {name: number for number, name in enumerate(ChunkSummary._fields)}
_KINDS_BY_ENCODING = {encoding.value: Kind[encoding.name] for encoding in PointEncoding}
_TENSOR = PointEncoding.TENSOR.value
_TIMINGS = PointEncoding.RUN_METADATA.value
_KINDS_BY_PLUGIN = {
    b"histograms": Kind.HISTOGRAM,
    b"images": Kind.IMAGE,
    b"audio": Kind.AUDIO,
    b"text": Kind.TEXT,
    b"pr_curves": Kind.PR_CURVE,
    b"mesh": Kind.MESH,
    b"custom_scalars": Kind.CUSTOM_SCALARS,
    b"graphs": Kind.GRAPH,
    b"graph_keras_model": Kind.KERAS_MODEL,
    b"graph_run_metadata": Kind.RUN_METADATA,
    b"graph_run_metadata_graph": Kind.RUN_METADATA,
    b"graph_tagged_run_metadata": Kind.RUN_METADATA,
}


def _series_key(tag: bytes, encoding: int, plugin: bytes) -> tuple[str, Kind]:
    kind = _KINDS_BY_PLUGIN.get(plugin, Kind.TENSOR) if encoding == _TENSOR else _KINDS_BY_ENCODING[encoding]
    return decoded(tag), kind


class _ColumnKeys:
    def __init__(self, names: bytes) -> None:
        self.names = names
        columns = list(column_names(names))
        self.keys = [_series_key(*column) for column in columns]
        self.is_scalar = [kind is Kind.SCALAR for _, kind in self.keys]
        self.is_timings = [encoding == _TIMINGS for _, encoding, _ in columns]
        self.series = {key: number for number, key in enumerate(self.keys)}
        self.scalars = {tag: number for (tag, kind), number in self.series.items() if kind is Kind.SCALAR}


_cached_keys = lru_cache(maxsize=64)(_ColumnKeys)
_keys_lock = threading.Lock()


def _keys_of(names: bytes) -> _ColumnKeys:
    """The runs of a sweep have the same tags. They share one object, and so a file costs no work for each tag."""
    with _keys_lock:  # Two workers would otherwise each make it for their first file.
        return _cached_keys(names)


class _ColumnTotals(NamedTuple):
    """For each column, over several pages."""

    sizes: list[int]
    non_finite: list[int]
    first_times: list[float]
    last_times: list[float]

    def plus(self, summaries: bytes) -> "_ColumnTotals":
        integers, floats = memoryview(summaries).cast("q"), memoryview(summaries).cast("d")
        sizes = integers[_FIELD_NUMBERS["size"] :: _CELLS_PER_SUMMARY].tolist()
        non_finite = integers[_FIELD_NUMBERS["non_finite"] :: _CELLS_PER_SUMMARY].tolist()
        first_times = list(floats[_FIELD_NUMBERS["first_time"] :: _CELLS_PER_SUMMARY])
        last_times = list(floats[_FIELD_NUMBERS["last_time"] :: _CELLS_PER_SUMMARY])
        if not self.sizes:
            return _ColumnTotals(sizes, non_finite, first_times, last_times)
        # A later page begins with the same columns. Those may be empty in it, but new ones are not.
        count = len(self.sizes)
        if 0 in sizes:
            last_times = [time if sizes[column] else self.last_times[column] for column, time in enumerate(last_times)]
        return _ColumnTotals(
            [*map(add, self.sizes, sizes), *sizes[count:]],
            [*map(add, self.non_finite, non_finite), *non_finite[count:]],
            self.first_times + first_times[count:],
            last_times,
        )


class _Blocks:
    """Makes the block of each column once. Any thread may call it."""

    def __init__(self, pages: list[Page], keys: _ColumnKeys, totals: _ColumnTotals) -> None:
        self._pages, self._keys, self._totals = pages, keys, totals
        self._made: dict[int, PointBlock] = {}

    def __call__(self, column: int) -> PointBlock:
        if column not in self._made:
            cell = slice(column * SUMMARY.size, column * SUMMARY.size + 8)
            sizes = (int.from_bytes(page.record.summaries[cell], sys.byteorder) for page in self._pages)
            chunks = [PackedChunk(page, column, size) for page, size in zip(self._pages, sizes, strict=True) if size]
            counts = self._totals.sizes[column], self._totals.non_finite[column]
            self._made[column] = PointBlock(self._keys.keys[column][1], *counts, chunks, self._keys.is_timings[column])
        return self._made[column]


class SegmentBuilder:
    def __init__(
        self, file: EventFile, offset: int, purge_step: int | None, purge_time: float, is_mindspore: bool
    ) -> None:
        self.page_start = offset
        """Where the open page begins. It has the points that are not yet in a closed page."""
        self.has_changed = False
        """The caller sets this when it has added to `columns`."""
        self.hparams: dict[str, Any] = {}
        self._file = file
        self._columns: Columns | None = None
        self._names = b""
        self._closed_pages: list[Page] = []
        self._closed_totals = _ColumnTotals([], [], [], [])
        self._segment = Segment(
            file.path, purge_step, purge_time, math.inf, -math.inf, {}, {}, 0, 0, {}, (), is_mindspore
        )
        self._is_segment_current = True

    @property
    def columns(self) -> Columns:
        if self._columns is None:
            self._columns = new_columns(self._file.engine, self.page_start, self._segment.is_mindspore, self._names)
        return self._columns

    def close_page(self, end: int, frees_columns: bool = False) -> None:
        if page := self._packed(end, is_closed=True):
            self._add_closed(page)
        self.page_start = end
        self.has_changed = False
        if frees_columns:
            self._columns = None
        elif self._columns:
            self._columns.clear(end)

    def build(self, end: int) -> Segment:
        """`end` is how far the file has been read. Returns the same object as last time if nothing was added."""
        if self._is_segment_current and not self.has_changed:
            return self._segment
        pages, totals = list(self._closed_pages), self._closed_totals
        if open_page := self._packed(end, is_closed=False):
            pages.append(open_page)
            totals = totals.plus(open_page.record.summaries)
        self.has_changed, self._is_segment_current = False, True
        if pages:
            self._segment = self._segment_of(pages, totals)
        return self._segment

    def checkpoint(self) -> tuple[Any, ...]:
        """Call this right after `close_page`."""
        segment, records = self._segment, [tuple(page.record) for page in self._closed_pages]
        return (self.page_start, segment.purge_step, segment.purge_time, segment.is_mindspore), self.hparams, records

    @classmethod
    def restored(cls, file: EventFile, checkpoint: tuple[Any, ...]) -> "SegmentBuilder":
        arguments, hparams, records = checkpoint
        builder = cls(file, *arguments)
        builder.hparams = hparams
        for record in records:
            builder._add_closed(Page(file, PageRecord(*record)))
        return builder

    def _add_closed(self, page: Page) -> None:
        self._names = page.record.names
        self._closed_pages.append(page)
        self._closed_totals = self._closed_totals.plus(page.record.summaries)
        self._is_segment_current = False

    def _packed(self, end: int, is_closed: bool) -> Page | None:
        if self._columns is None:
            return None
        summaries, data, media_end, values_end = self._columns.pack()
        if not len(view := memoryview(data)):
            return None
        names = _keys_of(self._columns.names()).names  # Pages with equal names share them.
        record = PageRecord(self.page_start, end, self._segment.is_mindspore, names, summaries, bytes(view[:media_end]))
        page = Page(self._file, record, data if media_end < len(view) else None)
        if is_closed and self._file.cache:
            self._file.cache.write_later(record, data, values_end, page.drop_data)
        return page

    def _segment_of(self, pages: list[Page], totals: _ColumnTotals) -> Segment:
        keys = _keys_of(pages[-1].record.names)
        block = _Blocks(pages, keys, totals)
        ends = compress(totals.first_times + totals.last_times, keys.is_scalar * 2)
        times = list(filter(math.isfinite, ends))
        segment = self._segment._replace(
            first_time=min(times, default=math.inf),
            last_time=max(times, default=-math.inf),
            series=LazyBlocks(keys.series, totals.sizes, block),
            scalars=LazyBlocks(keys.scalars, totals.sizes, block),
            points=sum(compress(totals.sizes, keys.is_scalar)),
            non_finite=sum(totals.non_finite),
            hparams=dict(self.hparams),
        )
        if len(keys.series) == len(keys.keys):
            return segment
        # Two columns share a key if a tag's images come in both encodings, or two tags decode alike.
        series: dict[tuple[str, Kind], PointBlock] = {}
        for column, key in enumerate(keys.keys):
            series[key] = _merged(series[key], block(column)) if key in series else block(column)
        return segment._replace(series=series, scalars={tag: series[tag, Kind.SCALAR] for tag in keys.scalars})


def _merged(first: PointBlock, second: PointBlock) -> PointBlock:
    from tbdesk.series.array_chunk import ArrayChunk

    points = points_of([*first.chunks, *second.chunks])
    order = (points.wall_times if first.kind is Kind.SCALAR else points.values.view("i8")).argsort(kind="stable")
    return PointBlock(first.kind, len(order), first.non_finite + second.non_finite, [ArrayChunk(*points.at(order))])
