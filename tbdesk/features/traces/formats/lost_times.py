"""Leaves out the spans whose times the profiler lost. Kineto writes such a span at time 0."""

import numpy as np

from tbdesk.features.traces.model import ON_DEVICE, SpanRole, Spans, SpanSite
from tbdesk.model.text import counted

_HOUR_NS = 3600 * 10**9


def without_lost_times(spans: Spans, sites: list[SpanSite], zero: int, notes: list[str]) -> Spans:
    """`zero` is the start of a span whose time stamp is 0. A trace that really begins at that time is kept whole."""
    if not len(spans.starts) or int(spans.starts.min()) > zero:
        return spans
    roles = np.array([site.role for site in sites], np.int8)[spans.sites]
    is_work = np.isin(roles, ON_DEVICE)
    is_empty = spans.durations == 0
    # A named range on the device starts with its first kernel, so it can start at 0 too.
    is_lost = (spans.starts <= zero) & (is_work | is_empty | (roles == SpanRole.NO_WORK))
    if is_lost.all() or not is_lost.any():
        return spans
    gap = int(spans.starts[~is_lost].min()) - zero
    if gap < _HOUR_NS:
        is_lost &= is_work & is_empty
    if gap <= 0 or not is_lost.any():
        return spans
    name = sites[spans.sites[is_lost.argmax()]].name
    notes.append(
        f"the profiler lost the time of {counted(int(is_lost.sum()), 'span')} (the first is “{name[:40]}”); "
        "such spans are left out of the timeline and the totals"
    )
    return spans.at(~is_lost)
