"""The points of another chunk, at later steps."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from tbdesk.model.chunks import Chunk, ChunkSummary

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class ShiftedChunk:
    def __init__(self, chunk: Chunk, shift: int) -> None:
        self.size, self.is_cached = chunk.size, chunk.is_cached
        self._chunk, self._shift = chunk, shift

    @cached_property
    def summary(self) -> ChunkSummary:
        summary = self._chunk.summary
        return summary._replace(
            first_step=summary.first_step + self._shift,
            last_step=summary.last_step + self._shift,
            low_step=summary.low_step + self._shift,
            high_step=summary.high_step + self._shift,
        )

    @property
    def fingerprint(self) -> bytes:
        return self._chunk.fingerprint + f"+{self._shift}".encode()

    @property
    def even_steps(self) -> range | None:
        steps = self._chunk.even_steps
        return steps and range(steps.start + self._shift, steps.stop + self._shift, steps.step)

    def steps(self) -> NDArray[np.int64]:
        return self._chunk.steps() + self._shift

    def wall_times(self) -> NDArray[np.float64]:
        return self._chunk.wall_times()

    def values(self) -> NDArray[np.float64]:
        return self._chunk.values()
