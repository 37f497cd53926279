"""Names the bottleneck of a trace, or says that the trace does not show it."""

from typing import NamedTuple

import numpy as np

from tbdesk.features.traces.analysis.steps import Steps, steps_of
from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.model import ON_DEVICE, SpanRole
from tbdesk.model.caching import cached_per_object

_MIN_BOTTLENECK_SHARE = 0.2
_MAX_NAME_LENGTH = 70
COMPARE_RANKS = "One trace cannot tell a slow network from waiting for another rank; compare all ranks for that."
_CANNOT_TELL = "The trace does not show the bottleneck"


class TraceVerdict(NamedTuple):
    bottleneck: str
    headline: str
    evidence: str


class _StepShares(NamedTuple):
    """Shares of the time of all steps, in the order of PARTS and then of IDLE_PARTS."""

    waiting: float
    compute: float
    communication: float
    copies: float
    idle: float
    host: float
    launch: float
    other: float
    unknown: float


def share_text(share: float) -> str:
    return "less than 1%" if 0 < share < 0.005 else f"{share:.0%}"


@cached_per_object
def verdict_of(trace: Trace) -> TraceVerdict:
    steps = steps_of(trace)
    is_gpu = all(not thread.device or "GPU" in thread.device.upper() for thread in trace.raw.threads)
    device = "GPU" if is_gpu else "device"
    shares = _StepShares(*np.r_[steps.parts.sum(axis=0), steps.idle_parts.sum(axis=0)] / max(1, steps.parts.sum()))
    verdict = _verdict(trace, steps, shares, device)
    sentences = [verdict.evidence]
    if steps.communication_times.any() and verdict.bottleneck != "communication":
        sentences.append(f"Exposed communication takes {share_text(shares.communication)}. {_overlap_sentence(steps)}")
    if steps.are_extended:
        sentences.append(f"The host runs ahead of the {device}, so each step is counted until its last kernel ends.")
    sentences += _sentences_on_work_left_out(trace, steps, device)
    return verdict._replace(evidence=" ".join(sentences))


def _overlap_sentence(steps: Steps) -> str:
    _, _, exposed, _, _ = steps.parts.sum(axis=0)
    hidden = 1 - exposed / steps.communication_times.sum()
    return f"Other work overlaps {share_text(hidden) if hidden else 'none'} of the communication."


def _sentences_on_work_left_out(trace: Trace, steps: Steps, device: str) -> list[str]:
    coverage = trace.coverage(trace.spans_with(ON_DEVICE))
    in_steps = int((coverage.until(steps.ends) - coverage.until(steps.starts)).sum())
    until_last_step, busy_time = coverage.until(np.array([steps.ends.max(), trace.length])).tolist()
    after = busy_time - until_last_step
    outside = max(after, busy_time - in_steps)  # The steps of several processes may cover the same work.
    if not outside:
        return []
    place = "after the last step" if after == outside else "outside the steps"
    return [f"This leaves out {share_text(outside / busy_time)} of the {device}'s work, which lies {place}."]


def _verdict(trace: Trace, steps: Steps, shares: _StepShares, device: str) -> TraceVerdict:
    of_time = "of the step time" if steps.spans else "of the trace (which marks no steps)"
    idle_causes = shares.host, shares.launch, shares.other, shares.unknown
    largest = max(_MIN_BOTTLENECK_SHARE, shares.waiting, shares.communication, shares.copies, *idle_causes)
    if shares.waiting == largest:
        subject = f"The {device}" if steps.has_device else "Training"
        evidence = f"{subject} waits for input for {shares.waiting:.0%} {of_time}."
        advice = "Try more loader workers, prefetching, or cheaper preprocessing."
        return TraceVerdict("input", "Input loading is the bottleneck", f"{evidence} {advice}")
    if shares.communication == largest:
        evidence = (
            f"Communication runs while nothing is computed for {shares.communication:.0%} {of_time},"
            f" and compute takes {share_text(shares.compute)}. {_overlap_sentence(steps)}"
        )
        return TraceVerdict("communication", "Communication is the bottleneck", f"{evidence} {COMPARE_RANKS}")
    if shares.copies == largest:
        evidence = f"The {device} copies data and runs no kernel for {shares.copies:.0%} {of_time}."
        advice = "Try pinned memory, asynchronous copies, or keeping the data on the device."
        return TraceVerdict("copies", "Memory copies are the bottleneck", f"{evidence} {advice}")
    if shares.idle >= max(shares.compute, _MIN_BOTTLENECK_SHARE):
        if steps.has_device:
            return _idle_verdict(shares, f"The {device} is idle for {shares.idle:.0%} {of_time}.")
        evidence = f"No operator runs for {shares.idle:.0%} {of_time}. The time may be spent in Python code."
        return TraceVerdict("unknown", _CANNOT_TELL, evidence)
    return TraceVerdict("compute", "Compute is the bottleneck", _compute_evidence(trace, steps, shares, of_time))


def _idle_verdict(shares: _StepShares, opening: str) -> TraceVerdict:
    largest = max(shares.host, shares.launch, shares.other, shares.unknown)
    opening += f" For {largest / shares.idle:.0%} of that time,"
    if shares.host == largest:
        advice = "Try larger batches, fewer synchronisations, or compiling the model."
        evidence = f"{opening} the host has not launched the next work yet. {advice}"
        return TraceVerdict("host", "The host (CPU) is the bottleneck", evidence)
    if shares.launch == largest:
        advice = "Try fewer and larger kernels, by fusing them or with CUDA graphs."
        evidence = f"{opening} the next work is launched and about to start. {advice}"
        return TraceVerdict("launch", "Launching kernels is the bottleneck", evidence)
    if shares.other == largest:
        cause = "It may wait for an event, a slow launch call, another process, or work that was not recorded."
        evidence = f"{opening} the next work is already launched, but is held up. {cause}"
    else:
        evidence = f"{opening} the launch of the next work is not in the trace, so the cause is not known."
    return TraceVerdict("unknown", _CANNOT_TELL, evidence)


def _compute_evidence(trace: Trace, steps: Steps, shares: _StepShares, of_time: str) -> str:
    work = "kernel" if steps.has_device else "operator"
    subject = f"Compute {work}s" if steps.communication_times.any() else f"{work.capitalize()}s"
    evidence = f"{subject} take {shares.compute:.0%} {of_time}, and waiting for input takes {shares.waiting:.0%}."
    role = SpanRole.KERNEL if steps.has_device else SpanRole.OPERATOR
    name_codes = trace.totals([role], by_self=True, communication=False).names
    if len(name_codes):
        name = trace.names[name_codes[0]]
        if len(name) > _MAX_NAME_LENGTH:
            name = name[:_MAX_NAME_LENGTH] + "…"
        evidence += f" The {work} that takes the most time is {name}."
    return evidence
