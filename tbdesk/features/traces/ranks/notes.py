"""What a reader must know about a run of ranks: what is missing, damaged, corrected or left out."""

from collections.abc import Iterator, Sequence

import numpy as np

from tbdesk.features.traces.figures.texts import length_text
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.model.text import counted

_MAX_LISTED = 6
_MAX_WORLD_SIZE_TO_LIST = 1 << 14
_MIN_REPORTED_OFFSET_NS = 1_000_000


def notes_on(run: RankRun) -> list[str]:
    """Returns whole sentences."""
    return [*_on_files(run), *_on_ranks(run), *_on_matching(run)]


def _on_files(run: RankRun) -> Iterator[str]:
    if run.world_size and len(run.ranks) < run.world_size:
        missing = ""
        if run.world_size <= _MAX_WORLD_SIZE_TO_LIST:
            missing = f" There is no trace of {ranks_text(sorted(set(range(run.world_size)) - set(run.numbers)))}."
        caveat = " A missing rank may be the straggler, and waiting for it counts as transfer." if run.groups else ""
        yield f"These are {len(run.ranks):,} of {run.world_size:,} ranks.{missing}{caveat}"
    if len({rank.rank.world_size for rank in run.ranks} - {None}) > 1:
        yield "The traces disagree on the number of ranks, so they may be from different runs."
    for names, cause in ((run.unreadable, "cannot be read"), (run.unranked, "names no rank")):
        if names:
            more = (
                f" So {'is' if len(names) == 2 else 'are'} {counted(len(names) - 1, 'other file')}."
                if names[1:]
                else ""
            )
            yield f"{names[0]} {cause}, and is left out.{more}"
    if run.earlier_cycles:
        left_out = counted(run.earlier_cycles, "earlier trace is", "earlier traces are")
        yield f"The last trace of each rank is used, and {left_out} left out."


def _on_ranks(run: RankRun) -> Iterator[str]:
    if damaged := [rank.rank.number for rank in run.ranks if rank.is_damaged]:
        yield f"Part of the trace is cut off or damaged for {ranks_text(damaged)}, so those times are incomplete."
    without_device = [rank.rank.number for rank in run.ranks if not rank.breakdown.has_device]
    if run.has_device and without_device:
        yield f"No GPU work is recorded for {ranks_text(without_device)}, so the host's operators count as compute."
    if any(rank.has_host_communication for rank in run.ranks):
        yield "Gloo communicates on the host, so the GPU's time in its collectives counts as idle."


def _on_matching(run: RankRun) -> Iterator[str]:
    skewed = np.flatnonzero(abs(run.offsets) >= _MIN_REPORTED_OFFSET_NS)
    if len(skewed):
        yield (
            f"The clock is off by up to {length_text(abs(run.offsets).max())} on"
            f" {ranks_text([run.numbers[row] for row in skewed])}, so the ranks were aligned on their collectives."
        )
    if not run.groups:
        return
    if unmatched := [number for number, count in zip(run.numbers, run.waits.counts, strict=True) if not count]:
        yield f"No collective could be matched for {ranks_text(unmatched)}, so the lateness there is unknown."
    is_matched = run.waits.counts > 0
    left_out = (np.array([len(rank.calls) for rank in run.ranks]) - run.waits.counts)[is_matched].max()
    if left_out:
        yield (
            f"The wait and transfer times leave out collectives that were not found on every rank "
            f"(at most {left_out:,} for each rank)."
        )


def ranks_text(numbers: Sequence[int]) -> str:
    """Returns words such as "ranks 0–3 and 7". `numbers` must rise."""
    stretches: list[list[int]] = []
    for number in numbers:
        if stretches and stretches[-1][-1] == number - 1:
            stretches[-1].append(number)
        else:
            stretches.append([number])
    items: list[tuple[str, int]] = []
    for stretch in stretches:
        is_long = len(stretch) > 2
        items += [(f"{stretch[0]}–{stretch[-1]}", len(stretch))] if is_long else [(str(one), 1) for one in stretch]
    texts = [text for text, _ in items[:_MAX_LISTED]]
    if len(items) > _MAX_LISTED:
        texts.append(f"{sum(count for _, count in items[_MAX_LISTED:]):,} more")
    listed = texts[0] if len(texts) == 1 else f"{', '.join(texts[:-1])} and {texts[-1]}"
    return f"rank {listed}" if len(numbers) == 1 else f"ranks {listed}"
