"""Keeps the points of the runs that one table gives."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tbdesk.formats.growing import GrowingSegment
from tbdesk.formats.lines.columns import Floats
from tbdesk.model.run import HParams, Segment

MAX_TAGS = 100_000
MAX_RUNS = 10_000


class TableRun:
    def __init__(self, path: str, hparams: HParams) -> None:
        self.hparams = hparams
        self.restart_lines: list[int] = []
        self._path = path
        self._launches = [GrowingSegment(path)]

    def restart_at(self, line: int) -> None:
        self.restart_lines.append(line)
        self._launches.append(GrowingSegment(self._path))

    def append(
        self, tag: str, lines: NDArray[np.intp], steps: NDArray[np.int64], times: Floats | float, values: Floats
    ) -> None:
        if not self.restart_lines or lines[0] >= self.restart_lines[-1]:
            self._launches[-1].append(tag, steps, times, values)
            return
        bounds = [0, *lines.searchsorted(self.restart_lines).tolist(), len(lines)]
        for launch, (start, end) in zip(self._launches, pairwise(bounds), strict=True):
            if start < end:
                part = times if isinstance(times, float) else times[start:end]
                launch.append(tag, steps[start:end], part, values[start:end])

    def segments(self) -> tuple[Segment, ...]:
        *earlier, last = self._launches
        return (*(launch.segment() for launch in earlier), last.segment(self.hparams))


class TableRuns:
    def __init__(self, path: str) -> None:
        self.by_name: dict[str, TableRun] = {}
        self.changed: set[str] = set()
        self.problems: set[str] = set()
        self._path = path
        self._tags: set[str] = set()

    def run(self, name: str, hparams: HParams) -> TableRun | None:
        """Returns None for a new run once there are too many."""
        if name not in self.by_name:
            if len(self.by_name) == MAX_RUNS:
                self.problems.add(f"only its first {MAX_RUNS:,} runs were read")
                return None
            self.by_name[name] = TableRun(self._path, hparams)
        self.changed.add(name)
        return self.by_name[name]

    def admits(self, tag: str) -> bool:
        if tag not in self._tags and len(self._tags) == MAX_TAGS:
            self.problems.add(f"only its first {MAX_TAGS:,} tags were read")
            return False
        self._tags.add(tag)
        return True
