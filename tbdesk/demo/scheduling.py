"""The same jobs under three policies: a step-by-step simulation of one GPU, logged as Salus logs it."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

_MODELS = {
    "alexnet_100": (0.09, 0.35),
    "googlenet_100": (0.26, 0.55),
    "resnet50_25": (0.18, 0.5),
    "vgg16_50": (0.4, 0.7),
}
"""Seconds for a step, and the share of the GPU that a job can keep busy by itself."""
_STEPS = (900, 120, 60, 400, 80, 40, 300, 70, 160, 50)
_TICK = 0.01
_START = datetime(2024, 3, 1, 9)


@dataclass
class _Job:
    name: str
    arrival: float
    steps: int
    seconds: float
    share: float
    done: float = 0
    """In steps."""
    started: float | None = None
    last_step: float = 0
    lines: list[str] = field(default_factory=list)


POLICIES: dict[str, Callable[[list[_Job]], list[_Job]]] = {
    "fifo": lambda waiting: waiting[:1],
    "pack": lambda waiting: waiting[:3],
    "srtf": lambda waiting: sorted(waiting, key=lambda job: (job.steps - job.done) * job.seconds)[:1],
}
"""Which of the unfinished jobs, in order of arrival, have the GPU."""


def _stamp(seconds: float) -> str:
    return str(_START + timedelta(seconds=round(seconds, 6)))


def _workload() -> list[_Job]:
    rng, arrival, jobs = random.Random(4), 0.0, []
    for number, steps in enumerate(_STEPS):
        model = list(_MODELS)[(number + 2) % len(_MODELS)]
        jobs.append(_Job(f"{model}.salus.{steps}iter.{number}", round(arrival), steps, *_MODELS[model]))
        arrival += rng.expovariate(1 / 22)
    return jobs


def _simulate(choose: Callable[[list[_Job]], list[_Job]], jobs: list[_Job]) -> list[str]:
    """Returns the job log, and fills each job's own."""
    rng, events, coming, waiting, tick = random.Random(0), [], list(jobs), list[_Job](), 0
    while coming or waiting:
        now, tick = tick * _TICK, tick + 1
        while coming and coming[0].arrival <= now:
            waiting.append(coming.pop(0))
            events.append(f"{_stamp(now)}: Queued workload {waiting[-1].name}")
        running = choose(waiting)
        crowding = max(1, sum(job.share for job in running))
        for job in running:
            if job.started is None:
                job.started = job.last_step = now
                events.append(f"{_stamp(now)}: Started workload {job.name}")
            rate = rng.uniform(0.85, 1.15) / job.seconds / crowding
            job.done += rate * _TICK
            if job.done >= len(job.lines) + 1:
                _log_step(job, now + _TICK - (job.done - len(job.lines) - 1) / rate, rng)
            if job.done >= job.steps:
                waiting.remove(job)
                events.append(f"{_stamp(now + _TICK)}: Finished workload {job.name}")
    return events


def _log_step(job: _Job, moment: float, rng: random.Random) -> None:
    step, took, job.last_step = len(job.lines), moment - job.last_step, moment
    batch, loss = int(job.name.partition(".")[0].rpartition("_")[2]), 2 + 5 / (1 + step / 150) + rng.gauss(0, 0.05)
    job.lines.append(
        f"{_stamp(moment)}: Step {step}, loss={loss:.2f} ({batch / took:.1f} examples/sec; {took:.3f} sec/batch)"
    )


def write_schedules(folder: Path) -> None:
    for policy, choose in POLICIES.items():
        (folder / policy).mkdir(parents=True, exist_ok=True)
        jobs = _workload()
        for name, lines in [("jobs", _simulate(choose, jobs)), *((job.name, job.lines) for job in jobs)]:
            (folder / policy / f"{name}.output").write_text("\n".join(lines) + "\n", "ascii")
