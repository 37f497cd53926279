"""The sentences that say which job, user and account waited longest. Safe on any thread."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tbdesk.charts.numbers import brief_duration
from tbdesk.features.jobs.analysis import statistics
from tbdesk.features.jobs.analysis.columns import owner_fields
from tbdesk.features.jobs.analysis.groups import labels_of
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.figures.fields import field_text
from tbdesk.features.jobs.model import JobLog
from tbdesk.model.text import counted
from tbdesk.series.reduction import Indices

_MAX_NAME_LENGTH = 60


class WaitVerdict(NamedTuple):
    policy: Policy
    """The log that has the longest wait."""
    headline: str
    evidence: str


def wait_verdict(shown: Iterable[tuple[Policy, Indices]]) -> WaitVerdict | None:
    """Takes each policy with the rows to consider. Returns None if no job that started had to wait."""
    entries = list(shown)
    candidates = [
        (float(np.fmax.reduce(statistics.queuing(log)[rows], initial=0)), policy, log, rows)
        for policy, rows in entries
        if (log := policy.log) is not None and not log.is_salus  # Salus's jobs wait after they have started.
    ]
    if not any(candidate[0] for candidate in candidates):
        return None
    longest, policy, log, rows = max(candidates, key=lambda candidate: candidate[0])
    row = int(rows[np.nanargmax(statistics.queuing(log)[rows])])
    headline = f"{_job_text(log, row)} waited longest: {brief_duration(longest)}"
    if len(entries) > 1:
        headline += f", in {policy.label}"
    return WaitVerdict(policy, headline, " ".join([*_totals(log, rows), *_still_waiting(log, rows, longest)]))


def _job_text(log: JobLog, row: int) -> str:
    names = {field: field_text(log, row, field)[:_MAX_NAME_LENGTH] for field in owner_fields(log)}
    owners = ", ".join(f"{field} {name}" for field, name in names.items() if name)
    return f"Job {log.name(row)[:_MAX_NAME_LENGTH]}" + (f" ({owners})" if owners else "")


def _totals(log: JobLog, rows: Indices) -> Iterator[str]:
    seconds = statistics.queuing(log)[rows]
    has_started = seconds >= 0
    for field in owner_fields(log):
        labels = labels_of(log, field)
        assert labels is not None
        codes = labels.codes[rows][has_started]
        jobs, totals = np.bincount(codes), np.bincount(codes, seconds[has_started])
        totals[0] = 0  # These jobs have no name in this column.
        if np.count_nonzero(jobs) > 1 and totals[first := int(totals.argmax())]:
            yield (
                f"The {field} that waited longest in total is {labels.names[first][:_MAX_NAME_LENGTH]}: "
                f"{brief_duration(totals[first])} for {counted(int(jobs[first]), 'job')}."
            )


def _still_waiting(log: JobLog, rows: Indices, longest: float) -> Iterator[str]:
    """A job that has not started has no queuing time yet, but may already have waited longer than all others."""
    waiting = rows[(statistics.is_open(log) & np.isnan(log.start) & ~np.isnan(log.submit))[rows]]
    if len(waiting):
        row = int(waiting[log.submit[waiting].argmin()])
        if (seconds := statistics.time_span(log)[1] - log.submit[row]) > longest:
            yield f"{_job_text(log, row)} is still waiting when the log ends, after {brief_duration(seconds)}."
