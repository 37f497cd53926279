"""Puts the traces of chosen ranks on the time axis of one of them."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.rows import TimelineSource
from tbdesk.features.traces.ranks.notes import ranks_text
from tbdesk.features.traces.ranks.run import RankRun

MAX_RANKS = 16
"""The traces of the ranks in the timeline are in memory together."""


class AlignedRanks(NamedTuple):
    sources: list[TimelineSource]
    notes: tuple[str, ...] = ()


def stored_ranks(choices: Mapping[str, tuple[str, ...]]) -> frozenset[int]:
    numbers = [text for text in choices.get("ranks", ()) if text.isdecimal() and len(text) < 20]
    return frozenset(map(int, numbers[:MAX_RANKS]))


def run_with(name: str, runs: Iterable[RankRun]) -> RankRun | None:
    return next((run for run in runs if name in run.trace_names), None)


def trace_names(run: RankRun, ranks: Collection[int]) -> list[str]:
    return [name for rank, name in zip(run.numbers, run.trace_names, strict=True) if rank in ranks]


def aligned_ranks(name: str, traces: Mapping[str, Trace], run: RankRun | None, ranks: Collection[int]) -> AlignedRanks:
    """`name` is the chosen trace. `traces` has that one, and those of the other ranks that have been read."""
    if run is None:
        note = "No other rank is shown, because this trace has no rank, or its rank has a later trace"
        return AlignedRanks([TimelineSource(traces[name])], (note,))
    own = run.trace_names.index(name)
    others = [row for row, other in enumerate(run.trace_names) if other in traces and row != own]
    rows = [own, *(row for row in others if run.numbers[row] in ranks)]
    sources = [
        TimelineSource(traces[run.trace_names[row]], run.numbers[row], round(run.origins[row] - run.origins[own]))
        for row in rows
    ]
    notes = []
    if missing := sorted(set(ranks) - {source.rank for source in sources}):
        notes.append(f"There is no trace to show for {ranks_text(missing)}")
    if len(rows) > 1 and (unmatched := sorted(run.numbers[row] for row in rows if not run.waits.counts[row])):
        notes.append(f"No collective is matched for {ranks_text(unmatched)}, so the clocks may disagree")
    return AlignedRanks(sources, tuple(notes))
