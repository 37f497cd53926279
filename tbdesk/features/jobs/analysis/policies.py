"""Names the job logs of a snapshot, and groups them into policies: one log or folder is one policy."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from tbdesk.features.jobs.model import IterationLog, JobFolder, JobLog, Log, SchedulerLog
from tbdesk.model.answers import UnreadFile
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import encodable

Part = TypeVar("Part", bound=Log | SchedulerLog | UnreadFile)


class Policy(NamedTuple):
    """The logs of one scheduling policy."""

    key: str
    name: str
    log: JobLog | None
    iterations: tuple[IterationLog, ...] = ()
    scheduler: str = ""
    """The policy's name in Salus's server log."""
    is_input: bool = False
    """The log is the input workload of an experiment, and is compared only on request."""

    @property
    def is_accounting(self) -> bool:
        """Whether the log is a cluster's record of its users' jobs."""
        return self.log is not None and self.log.user is not None and not (self.log.is_salus or self.is_input)

    @property
    def origin(self) -> float:
        """The zero point of the step times: the first submission, or else the first step."""
        first_steps = [log.times[0] for log in self.iterations if log.times is not None]
        # NaN differs from itself, so the comparison keeps the known times without importing NumPy.
        submits = [] if self.log is None else self.log.submit[self.log.submit == self.log.submit]
        return float(min(submits if len(submits) else first_steps, default=0))

    @property
    def label(self) -> str:
        if self.log is not None and self.log.is_ideal:
            return f"{self.name} (ideal: no waiting)"
        adds_information = self.scheduler and self.scheduler.casefold() not in self.name.casefold()
        return f"{self.name} ({self.scheduler})" if adds_information else self.name


def _folders(snapshot: Snapshot) -> Iterator[tuple[JobFolder, bool]]:
    """Yields each folder, and whether it represents a single file that was opened by itself."""
    for source in snapshot.sources:
        yield from ((dataset, source.is_lone_file) for dataset in source.datasets if isinstance(dataset, JobFolder))


def named(snapshot: Snapshot, kind: type[Part]) -> list[tuple[str, Part]]:
    """Returns each file of this kind, with its path relative to what was opened."""
    return [
        (folder.file_name(part.path, is_lone_file), part)
        for folder, is_lone_file in _folders(snapshot)
        for part in folder.of(kind)
    ]


def policies(snapshot: Snapshot) -> list[Policy]:
    result: list[Policy] = []
    lone_iteration_logs: dict[str, list[IterationLog]] = {}
    for folder, is_lone_file in _folders(snapshot):
        logs = folder.of(JobLog)
        iteration_logs = folder.of(IterationLog)
        scheduler = next((log.policy for log in folder.of(SchedulerLog)), "")
        salus_logs = [log for log in logs if log.is_salus]
        if is_lone_file:
            for job in iteration_logs:
                lone_iteration_logs.setdefault(os.path.dirname(job.path), []).append(job)
        elif len(salus_logs) == 1:
            result.append(Policy(folder.key, folder.label, salus_logs[0], _by_number(iteration_logs), scheduler))
            logs.remove(salus_logs[0])
        elif iteration_logs:
            result.append(Policy(folder.key, folder.label, None, _by_number(iteration_logs), scheduler))
        for log in logs:
            name = folder.file_name(log.path, is_lone_file)
            if is_lone_file and log.is_salus and "/" not in name:  # The file is named after the experiment.
                name = f"{_last_part(os.path.dirname(log.path))}/{name}"
            result.append(Policy(log.path, name, log, is_input=folder.is_input(log)))
    # Files of one folder that were opened one by one are still one policy.
    for path, iteration_logs in lone_iteration_logs.items():
        for index, policy in enumerate(result):
            if policy.log and policy.log.is_salus and os.path.dirname(policy.key) == path:
                result[index] = policy._replace(iterations=_by_number(iteration_logs))
                break
        else:
            result.append(Policy(path, _last_part(path), None, _by_number(iteration_logs)))
    counts = Counter(policy.name for policy in result)
    return [
        policy if counts[policy.name] == 1 else policy._replace(name=encodable(policy.key.rstrip(os.sep)))
        for policy in result
    ]


def compared(candidates: Sequence[Policy], ticked: Mapping[str, bool]) -> list[Policy]:
    """Returns the policies that are shown together. Beside an experiment, a cluster's log is shown only if ticked."""
    has_experiment = any(policy.log is not None and policy.log.is_salus for policy in candidates)
    return [
        policy
        for policy in candidates
        if ticked.get(policy.key, not policy.is_input and not (has_experiment and policy.is_accounting))
    ]


def with_usage(candidates: Sequence[Policy], ticked: Mapping[str, bool]) -> list[Policy]:
    """Returns the logs whose usage can be shown, with clusters' logs first."""
    shown = [policy for policy in candidates if policy.log is not None and ticked.get(policy.key, not policy.is_input)]
    return sorted(shown, key=lambda policy: not policy.is_accounting)


def default_baseline(candidates: Sequence[Policy]) -> Policy:
    return next(
        (policy for policy in candidates if "fifo" in policy.label.casefold() and not policy.is_input), candidates[0]
    )


def _last_part(path: str) -> str:
    return encodable(os.path.basename(path) or path)


def _by_number(logs: Sequence[IterationLog]) -> tuple[IterationLog, ...]:
    return tuple(sorted(logs, key=lambda log: (log.number is None, log.number or 0)))
