"""Says which rank is the straggler and why, or that there is none."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.verdict import COMPARE_RANKS, share_text
from tbdesk.features.traces.figures.texts import length_text
from tbdesk.features.traces.ranks.notes import ranks_text
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.waiting import MIN_LEAD_SHARE
from tbdesk.model.text import counted

_MIN_EXPLAINED_SHARE = 0.2
"""A cause is named if it explains this share of the straggler's lead."""
_MAX_STUB_SHARE = 0.02
"""The profiler may end with a step of some microseconds. Up to this share of the longest step, it does not count."""
_CAUSE_SENTENCES = {
    "compute": "It computes for {own}, compared with {usual} on other ranks. It has more work or a slower {device}.",
    "input": "It waits for input for {own}, compared with {usual} on other ranks, so look at its data loader.",
    "host": "Its host is busy elsewhere for {own}, compared with {usual} on other ranks, so look at its CPU.",
    "memory": "It copies memory for {own}, compared with {usual} on other ranks.",
    "launch": "Launching its kernels takes {own}, compared with {usual} on other ranks.",
    "other": "Its queued work is held up for {own}, compared with {usual} on other ranks, for an unknown reason.",
    "start": "Its first work starts {excess} after that of the other ranks; the trace does not show why.",
}
_CANNOT_TELL = "The traces do not show whether there is a straggler"


class RanksVerdict(NamedTuple):
    headline: str
    evidence: str
    cause: str | None = None
    """Why the straggler is late, as one word."""


def ranks_verdict(run: RankRun) -> RanksVerdict:
    if run.straggler_row is not None:
        return _straggler_verdict(run, run.straggler_row)
    if len(run.ranks) < 2:
        return RanksVerdict(_CANNOT_TELL, "There is only one rank, so there is nothing to compare it with.")
    if not any(rank.breakdown.communication for rank in run.ranks):
        return RanksVerdict(_CANNOT_TELL, f"They record no communication{' on the GPU' if run.has_device else ''}.")
    windows = sum(rank.breakdown.window for rank in run.ranks)
    exposed = sum(rank.breakdown.exposed_communication for rank in run.ranks) / windows
    opening = f"Exposed communication takes {share_text(exposed)} of the time."
    if not run.groups:
        return RanksVerdict(_CANNOT_TELL, f"{opening} No collective could be matched between the ranks.")
    wait, transfer = run.waits.waits.sum(), run.waits.transfers.sum()
    in_collectives = f"the time in {counted(run.collective_count, 'matched collective')}"
    waiting = wait / max(1, wait + transfer)
    if wait > transfer:
        finding = f"Waiting takes {waiting:.0%} of {in_collectives}, but no single rank is late enough to be the cause."
    else:
        finding = f"The ranks arrive close together: the transfer takes {1 - waiting:.0%} of {in_collectives}."
    is_complete = len(run.ranks) >= (run.world_size or 0)
    headline = "No rank is a straggler" if is_complete else "None of these ranks is a straggler"
    return RanksVerdict(headline, f"{opening} {finding}")


def pointing_to_ranks(headline: str, evidence: str, run: RankRun | None, trace_name: str) -> tuple[str, str]:
    """Adds what the other ranks show to a trace's verdict on communication. `run` is None until they are read."""
    if COMPARE_RANKS not in evidence:
        return headline, evidence
    if run is None:
        finding = "This may be waiting for a slower rank. The Ranks panel shows whether it is."
    elif run.straggler_row is None:
        finding = "The Ranks panel compares all ranks, and names no straggler."
    elif run.trace_names[run.straggler_row] == trace_name:
        finding = "This rank is also the straggler that the others wait for; see the Ranks panel."
    else:
        headline = f"Communication takes long, but rank {run.straggler} is the straggler"
        finding = f"That time includes waiting for rank {run.straggler}, so start with the Ranks panel."
    return headline, evidence.replace(COMPARE_RANKS, finding)


def _straggler_verdict(run: RankRun, row: int) -> RanksVerdict:
    waits = run.waits
    cause, reason = _cause(run, row)
    others = [other for other in np.flatnonzero(waits.counts) if other != row]
    own_wait = f"waits for {length_text(waits.waits[row])} in all" if waits.waits[row] else "never waits"
    sentences = [
        f"It arrives last at {waits.last_counts[row]:,} of {counted(int(waits.counts[row]), 'collective')} and"
        f" {own_wait}, while the others wait for {length_text(float(waits.waits[others].mean()))} on average.",
        reason,
    ]
    is_late = waits.lateness >= max(0.8 * waits.lateness[row], MIN_LEAD_SHARE * run.median_window)
    if also_late := [run.numbers[other] for other in np.flatnonzero(is_late) if other != row]:
        sentences.append(f"{ranks_text(also_late).capitalize()} {'are' if also_late[1:] else 'is'} about as late.")
    step_lengths = run.ranks[row].step_parts.sum(axis=1)
    if np.count_nonzero(step_lengths > _MAX_STUB_SHARE * step_lengths.max(initial=0)) < 2:
        sentences.append("With fewer than two steps, this may be no more than a late start of the profiler.")
    return RanksVerdict(f"Rank {run.numbers[row]} is the straggler", " ".join(sentences), cause)


def _cause(run: RankRun, row: int) -> tuple[str, str]:
    """Finds the part of its time in which the rank most exceeds the median of the other matched ranks."""
    times = [
        {
            "compute": rank.breakdown.compute,
            "memory": rank.breakdown.memory,
            "start": origin + rank.breakdown.start,
            **rank.breakdown.idle_causes._asdict(),
        }
        for rank, origin in zip(run.ranks, run.origins.tolist(), strict=True)
    ]
    others = [times[other] for other in np.flatnonzero(run.waits.counts) if other != row]
    usual = {cause: float(np.median([other[cause] for other in others])) for cause in _CAUSE_SENTENCES}
    excess = {cause: times[row][cause] - usual[cause] for cause in usual}
    # Idle time that has no known cause on the other ranks may have any cause.
    unexplained = max(0.0, float(np.median([other["unknown"] for other in others])) - times[row]["unknown"])
    for cause in ("input", "host", "launch", "other"):
        excess[cause] -= unexplained
    cause = max(excess, key=excess.__getitem__)
    own = times[row][cause]
    if excess[cause] < _MIN_EXPLAINED_SHARE * run.lead:
        return "unknown", "Its compute and idle times do not show why."
    return cause, _CAUSE_SENTENCES[cause].format(
        own=length_text(own),
        usual=length_text(usual[cause]),
        excess=length_text(own - usual[cause]),
        device="GPU" if run.has_device else "CPU",
    )
