"""Names the job logs of a snapshot, and groups them into policies: one log or folder is one policy."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from tbdesk.features.jobs.model import GpuLog, IterationLog, JobFolder, JobLog, MemoryTrace, SchedulerLog
from tbdesk.model.answers import UnreadFile
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import encodable

Part = TypeVar("Part", bound=JobLog | IterationLog | MemoryTrace | GpuLog | SchedulerLog | UnreadFile)


class Policy(NamedTuple):
    key: str
    name: str
    log: JobLog | None
    iterations: tuple[IterationLog, ...] = ()
    scheduler: str = ""
    """What Salus's own log calls it."""
    is_input: bool = False
    """It is the workload beside an experiment, which is compared only on request."""

    @property
    def origin(self) -> float:
        """What its steps' times count from: the first submission, or else the first step."""
        firsts = [log.times[0] for log in self.iterations if log.times is not None]
        submits = [] if self.log is None else self.log.submit[self.log.submit == self.log.submit]
        return float(min(submits if len(submits) else firsts, default=0))

    @property
    def label(self) -> str:
        if self.log is not None and self.log.is_ideal:
            return f"{self.name} (ideal: no waiting)"
        is_news = self.scheduler and self.scheduler.casefold() not in self.name.casefold()
        return f"{self.name} ({self.scheduler})" if is_news else self.name


def _folders(snapshot: Snapshot) -> Iterator[tuple[JobFolder, bool]]:
    """Each with whether it stands for a file that was opened by itself."""
    for source in snapshot.sources:
        yield from ((one, source.is_lone_file) for one in source.datasets if isinstance(one, JobFolder))


def named(snapshot: Snapshot, kind: type[Part]) -> list[tuple[str, Part]]:
    """Each file of a kind, by its path below what was opened."""
    return [
        (folder.file_name(part.path, is_alone), part)
        for folder, is_alone in _folders(snapshot)
        for part in folder.of(kind)
    ]


def policies(snapshot: Snapshot) -> list[Policy]:
    found: list[Policy] = []
    loose: dict[str, list[IterationLog]] = {}
    for folder, is_alone in _folders(snapshot):
        logs, steps = folder.of(JobLog), folder.of(IterationLog)
        scheduler = next((log.policy for log in folder.of(SchedulerLog)), "")
        own = [log for log in logs if log.is_salus]
        if is_alone:
            for job in steps:
                loose.setdefault(os.path.dirname(job.path), []).append(job)
        elif len(own) == 1:
            found.append(Policy(folder.key, folder.label, own[0], _by_number(steps), scheduler))
            logs.remove(own[0])
        elif steps:
            found.append(Policy(folder.key, folder.label, None, _by_number(steps), scheduler))
        for log in logs:
            name = folder.file_name(log.path, is_alone)
            if is_alone and log.is_salus and "/" not in name:  # The file is named after the experiment.
                name = f"{_last_part(os.path.dirname(log.path))}/{name}"
            found.append(Policy(log.path, name, log, is_input=folder.is_input(log)))
    # Files of one folder that were opened one by one are still one policy.
    for path, steps in loose.items():
        beside = (
            index
            for index, one in enumerate(found)
            if one.log and one.log.is_salus and os.path.dirname(one.key) == path
        )
        if (index := next(beside, None)) is None:
            found.append(Policy(path, _last_part(path), None, _by_number(steps)))
        else:
            found[index] = found[index]._replace(iterations=_by_number(steps))
    counts = Counter(policy.name for policy in found)
    return [one if counts[one.name] == 1 else one._replace(name=encodable(one.key.rstrip(os.sep))) for one in found]


def usual_baseline(candidates: Sequence[Policy]) -> Policy:
    return next((one for one in candidates if "fifo" in one.label.casefold() and not one.is_input), candidates[0])


def _last_part(path: str) -> str:
    return encodable(os.path.basename(path) or path)


def _by_number(logs: Sequence[IterationLog]) -> tuple[IterationLog, ...]:
    return tuple(sorted(logs, key=lambda log: (log.number is None, log.number or 0)))
