"""Puts the ranks that were opened together into runs."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.ranks.matching import aligned
from tbdesk.features.traces.ranks.summary import RankSummary
from tbdesk.features.traces.ranks.waiting import MIN_LEAD_SHARE, summed_waits
from tbdesk.model.text import encodable


class SummarisedFile(NamedTuple):
    path: str
    summary: RankSummary | None
    """None if the file names no rank, or cannot be read."""
    is_readable: bool


class RankRun:
    """The lists and arrays have an entry for each rank, in rising order. Building a run is too slow for the GUI."""

    def __init__(self, files: Mapping[str, SummarisedFile]) -> None:
        """`files` are keyed by the names of the traces. At least one must have a summary."""
        ranked = [(name, file.summary) for name, file in files.items() if file.summary]
        ranked.sort(key=lambda pair: pair[1].clock_start)
        latest = {summary.rank.number: (name, summary) for name, summary in ranked}
        self.numbers = sorted(latest)
        self.trace_names = [latest[number][0] for number in self.numbers]
        self.ranks = [latest[number][1] for number in self.numbers]
        self.earlier_cycles = len(ranked) - len(latest)
        self.unranked = [name for name, file in files.items() if file.is_readable and not file.summary]
        self.unreadable = [name for name, file in files.items() if not file.is_readable]
        self.world_size = max(rank.rank.world_size or 0 for rank in self.ranks) or None
        self.groups, self.origins, self.offsets = aligned(self.ranks)
        self.collective_count = sum(len(group.calls) for group in self.groups)
        self.waits = summed_waits(self.groups, len(self.ranks))
        self.median_window = float(np.median([rank.breakdown.window for rank in self.ranks]))
        latest_row, self.lead = self.waits.latest() or (None, 0.0)
        is_straggler = self.lead > 0 and self.lead >= MIN_LEAD_SHARE * self.median_window
        self.straggler_row = latest_row if is_straggler else None

    @property
    def straggler(self) -> int | None:
        return None if self.straggler_row is None else self.numbers[self.straggler_row]

    @property
    def folder(self) -> str:
        """The name of the folder that holds all the traces, or "" if that is the only source or there is none."""
        return posixpath.commonpath([posixpath.dirname(name).lstrip("/") for name in self.trace_names])

    @property
    def has_device(self) -> bool:
        return any(rank.breakdown.has_device for rank in self.ranks)


def rank_runs(files: Mapping[str, SummarisedFile]) -> dict[str, RankRun]:
    """All files are one run, whose name is ".". If a rank occurs in two folders, each folder is a run instead."""
    by_folder: defaultdict[str, dict[str, SummarisedFile]] = defaultdict(dict)
    places = set()
    for name, file in files.items():
        by_folder[os.path.dirname(file.path)][name] = file
        if file.summary:
            places.add((file.summary.rank.number, os.path.dirname(file.path)))
    if len(places) == len({number for number, _ in places}):
        return {".": RankRun(files)} if places else {}
    ranked_folders = {folder for _, folder in places}
    runs: dict[str, RankRun] = {}
    for folder, members in by_folder.items():
        if folder in ranked_folders:
            name = next(iter(members)).rpartition("/")[0] or "."
            runs[encodable(folder) if name in runs else name] = RankRun(members)
    return runs
