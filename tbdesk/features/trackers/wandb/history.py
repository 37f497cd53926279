"""Gives the rows of a W&B run their steps, and adds their values to a segment."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.trackers.wandb.items import NUMBER, contents_of, decoded_field
from tbdesk.features.trackers.wandb.media import KINDS, WandbMedia
from tbdesk.features.trackers.wandb.rows import MAX_KEYS, RowTable, WandbRows
from tbdesk.features.trackers.wandb.schema import parse
from tbdesk.formats.growing import GrowingBlock, GrowingSegment
from tbdesk.model.run import HParams, Kind, PointBlock, Segment
from tbdesk.model.text import decoded

STEP, TIME = NUMBER + b"_step", NUMBER + b"_timestamp"
_OWN_KEYS = (b"_step", b"_timestamp", b"_runtime", b"_wandb")
_MAX_STEP = 2**53


class WandbHistory:
    def __init__(self, path: str) -> None:
        self.rows = WandbRows()
        self.media = WandbMedia(path)
        self.left_out: dict[str, None] = {}
        """The keys whose values are neither numbers nor media that can be shown."""
        self.synced_from: float = math.inf
        """The offset from which rows may be copies of an event file's."""
        self.copied_tags: set[str] = set()
        self.first_step: int | None = None
        self.last_time = -math.inf
        self._segment = GrowingSegment(path, self.media)
        self._new_media: defaultdict[tuple[str, Kind], list[int]] = defaultdict(list)
        self._media_tags: set[tuple[str, Kind]] = set()
        self._last_row_step = -1
        self._last_step: int | None = None
        """It differs from `_last_row_step` for a row that was copied from an event file."""

    def add_row(self, offset: int, row: Any) -> None:
        """Takes a row that the kernel declined. Raises DecodeError."""
        cells, media = contents_of(row.items)
        if row.HasField("step") and all(name != STEP for name, _ in cells):
            cells.append((STEP, float(parse("Step", row.step).number)))
        self.rows.add_row(offset, cells)
        for name, fields in media.items():
            kind = KINDS.get(str(decoded_field(fields, b"_type")))
            if len(self._media_tags) + len(self.left_out) >= MAX_KEYS:
                self.rows.has_too_many_keys = True
            elif kind:
                self._media_tags.add((decoded(name), kind))
                self._new_media[decoded(name), kind].append(offset)
            else:
                self.left_out[decoded(name)] = None

    def store_rows(self) -> None:
        table = self.rows.take()
        steps, times = self._row_steps(table), table.filled(TIME)
        is_copy = self._take_event_steps(table, steps)
        for name, (rows, values) in table.columns.items():
            if name[1:].partition(b".")[0] in _OWN_KEYS:
                continue
            if name.startswith(NUMBER):
                self._segment.append(decoded(name[1:]), steps[rows], times[rows], values)
            else:
                self.left_out[decoded(name[1:])] = None
            if is_copy is not None and is_copy[rows].any():
                self.copied_tags.add(decoded(name[1:]))
        for (tag, kind), offsets in self._new_media.items():
            rows = table.offsets.searchsorted(offsets)
            self._segment.append_media(tag, kind, steps[rows], times[rows], offsets)
            if is_copy is not None and is_copy[rows].any():
                self.copied_tags.add(tag)
        self._new_media.clear()
        self._place_console_pages(table.offsets, steps)
        if len(steps):
            self.first_step = int(steps[0]) if self.first_step is None else self.first_step
            self.last_time = float(np.fmax.reduce(times, initial=self.last_time))
            self._last_step = int(steps[-1])

    def segment(self, hparams: HParams) -> Segment:
        segment = self._segment.segment(hparams)
        return segment._replace(series={**segment.series, **dict(self._console_blocks())})

    def _row_steps(self, table: RowTable) -> NDArray[np.int64]:
        """A row without a step follows the row before it."""
        logged = table.filled(STEP)
        is_known = np.abs(logged) <= _MAX_STEP
        steps = np.where(is_known, logged, 0).astype(np.int64)
        for row in np.flatnonzero(~is_known).tolist():
            steps[row] = 1 + (steps[row - 1] if row else self._last_row_step)
        if len(steps):
            self._last_row_step = int(steps[-1])
        return steps

    def _take_event_steps(self, table: RowTable, steps: NDArray[np.int64]) -> NDArray[np.bool_] | None:
        """A row that was copied from an event file has its true step in `global_step`. Returns which rows those are."""
        if self.synced_from == math.inf:
            return None
        is_copy = np.zeros(len(steps), np.bool_)
        for name in sorted(table.columns):
            if name == NUMBER + b"global_step" or (name.startswith(NUMBER) and name.endswith(b"/global_step")):
                column = table.columns.pop(name)
                is_step = (table.offsets[column.rows] >= self.synced_from) & (np.abs(column.values) <= _MAX_STEP)
                steps[column.rows[is_step]] = column.values[is_step]
                is_copy[column.rows[is_step]] = True
                if not is_step.all():
                    table.columns[name] = column._replace(rows=column.rows[~is_step], values=column.values[~is_step])
        return is_copy

    def _place_console_pages(self, offsets: NDArray[np.int64], steps: NDArray[np.int64]) -> None:
        for stream in self.media.console.values():
            for page in reversed(stream.pages.values()):
                if page.step is not None:
                    break
                if row := int(offsets.searchsorted(page.offset)):
                    page.step = int(steps[row - 1])
                elif self._last_step is not None:
                    page.step = self._last_step
                elif len(steps):
                    page.step = int(steps[0])

    def _console_blocks(self) -> Iterable[tuple[tuple[str, Kind], PointBlock]]:
        for tag, stream in self.media.console.items():
            if pages := stream.pages.values():
                block = GrowingBlock(kind=Kind.TEXT)
                numbers = np.array(list(stream.pages), np.int64).view(np.float64)
                block.append([page.step or 0 for page in pages], [page.time for page in pages], numbers)
                yield (tag, Kind.TEXT), block.block()
