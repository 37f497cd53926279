"""Builds a run's segments from points that keep arriving, at a cost that depends only on the new points."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbdesk.model.chunks import Chunk, PointArrays, joined, points_of
from tbdesk.model.media import MediaSource
from tbdesk.model.run import HParams, Kind, PointBlock, Segment
from tbdesk.series import spilled_arrays
from tbdesk.series.array_chunk import ArrayChunk, selected

_MIN_CHUNK_SIZE = 4096  # A shorter chunk is copied into the next.
_MAX_CHUNK_SIZE = 1 << 16


class SharedArray:
    """Stores the steps or the times of several tags once, if they are equal and arrive one after another."""

    def __init__(self, dtype: type) -> None:
        self._latest: NDArray[Any] = np.empty(0, dtype)

    def stored(self, numbers: NDArray[Any]) -> NDArray[Any]:
        bits = numbers.view(np.int64)  # As floats, NaN would differ from itself.
        if bits[0] == bits[-1] and (not bits.strides[0] or (bits == bits[0]).all()):
            return _repeated(numbers[:1].copy(), len(numbers))
        if len(self._latest) != len(bits) or not (self._latest.view(np.int64) == bits).all():
            self._latest = numbers.copy()
        return self._latest


def _repeated(number: NDArray[Any], count: int) -> NDArray[Any]:
    """Like `np.broadcast_to`, whose checks take longer than the rest of an append to one of many columns."""
    return np.ndarray(count, number.dtype, number, strides=(0,))


def _narrowest(values: NDArray[np.float64]) -> NDArray[Any]:
    """Returns a copy, as float32 if that loses nothing."""
    with np.errstate(all="ignore"):
        for part in (values[-4:], values):  # A few values usually settle it.
            narrow = part.astype(np.float32)
            if narrow.astype(np.float64).tobytes() != part.tobytes():
                return values.copy()
    return narrow


class GrowingBlock:
    """The points of one tag. Its chunks never change, so earlier blocks stay valid."""

    def __init__(self, shared: tuple[SharedArray, SharedArray] | None = None, kind: Kind = Kind.SCALAR) -> None:
        """`shared` is for the steps and the times."""
        self.size = 0
        self._kind = kind
        self._non_finite = 0
        self._chunks: list[Chunk] = []
        self._shared_steps, self._shared_times = shared or (SharedArray(np.int64), SharedArray(np.float64))
        self._block: PointBlock | None = None

    def append(self, steps: ArrayLike, times: ArrayLike, values: NDArray[np.float64]) -> None:
        """The arrays are copied."""
        count = len(values)
        times = np.asarray(times, np.float64)
        points = PointArrays(
            np.asarray(steps, np.int64),
            times if times.shape == (count,) else _repeated(times.reshape(1).copy(), count),
            np.asarray(values, np.float64),
        )
        self.size += count
        self._non_finite += count - int(np.count_nonzero(np.isfinite(values)))
        self._block = None
        if self._chunks and self._chunks[-1].size < _MIN_CHUNK_SIZE:
            points = PointArrays(*map(joined, zip(points_of([self._chunks.pop()]), points, strict=True)))
        for start in range(0, len(points.steps), _MAX_CHUNK_SIZE):
            part = points.at(slice(start, start + _MAX_CHUNK_SIZE))
            shared = self._shared_steps.stored(part.steps), self._shared_times.stored(part.wall_times)
            arrays = *shared, _narrowest(part.values)
            is_final = len(part.steps) >= _MIN_CHUNK_SIZE
            self._chunks.append(ArrayChunk(*(map(spilled_arrays.stored, arrays) if is_final else arrays)))

    def append_chunk(self, chunk: Chunk) -> None:
        self._chunks.append(chunk)
        self.size += chunk.size
        self._non_finite += chunk.summary.non_finite
        self._block = None

    def points_from(self, start: int) -> PointArrays:
        """Returns the points from this index on. It does not touch the chunks before them."""
        first, offset = len(self._chunks), self.size
        while offset > start:
            first -= 1
            offset -= self._chunks[first].size
        return points_of(self._chunks[first:]).at(slice(start - offset, None))

    def truncate(self, size: int) -> None:
        """Takes back the last points, such as those of a line that was only half written."""
        while self.size > size:
            last = self._chunks.pop()
            kept = selected(last, slice(max(0, size - self.size + last.size)))
            self._chunks += kept
            self.size += sum(chunk.size for chunk in kept) - last.size
            self._non_finite += sum(chunk.summary.non_finite for chunk in kept) - last.summary.non_finite
            self._block = None

    def block(self) -> PointBlock:
        """Returns the same object until the points change."""
        if self._block is None:
            self._block = PointBlock(self._kind, self.size, self._non_finite, tuple(self._chunks))
        return self._block


class GrowingSegment:
    """The points of one launch of one run."""

    def __init__(self, path: str, media: MediaSource | None = None) -> None:
        self._media = media
        self._media_blocks: dict[tuple[str, Kind], GrowingBlock] = {}
        self.blocks: dict[str, GrowingBlock] = {}
        self.shared = SharedArray(np.int64), SharedArray(np.float64)
        self._path = path
        self._first_time, self._last_time = math.inf, -math.inf

    def block_of(self, tag: str) -> GrowingBlock:
        if tag not in self.blocks:
            self.blocks[tag] = GrowingBlock(self.shared)
        return self.blocks[tag]

    def append(self, tag: str, steps: ArrayLike, times: ArrayLike, values: NDArray[np.float64]) -> None:
        """`times` are seconds since 1970, and NaN where none was logged. It may be one number for all points."""
        self.block_of(tag).append(steps, times, values)
        self._span(times)

    def append_chunk(self, tag: str, chunk: Chunk) -> None:
        """For points that can leave memory, because their file is quick to read again."""
        self.block_of(tag).append_chunk(chunk)
        self._span(chunk.wall_times())

    def _span(self, times: ArrayLike) -> None:
        if isinstance(times, float) and math.isnan(times):
            return
        self._first_time = float(np.fmin.reduce(times, axis=None, initial=self._first_time))
        self._last_time = float(np.fmax.reduce(times, axis=None, initial=self._last_time))

    def append_media(self, tag: str, kind: Kind, steps: ArrayLike, times: ArrayLike, offsets: ArrayLike) -> None:
        """`offsets` tell the media source where each value is. They must not decrease within a tag."""
        if (tag, kind) not in self._media_blocks:
            self._media_blocks[tag, kind] = GrowingBlock(kind=kind)
        self._media_blocks[tag, kind].append(steps, times, np.asarray(offsets, np.int64).view(np.float64))

    def segment(self, hparams: HParams | None = None) -> Segment:
        scalars = {tag: block.block() for tag, block in self.blocks.items() if block.size}
        media = {key: block.block() for key, block in self._media_blocks.items()}
        return Segment(
            self._path,
            purge_step=None,
            purge_time=0.0,
            first_time=self._first_time,
            last_time=self._last_time,
            series={(tag, Kind.SCALAR): block for tag, block in scalars.items()} | media,
            scalars=scalars,
            points=sum(block.size for block in scalars.values()),
            non_finite=sum(block.non_finite for block in scalars.values()),
            hparams=hparams or {},
            media=self._media,
        )
