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
"""For each model: the seconds per step, and the share of the GPU that a job can keep busy by itself."""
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
    """The number of steps done, including a fraction of the current one."""
    started: float | None = None
    last_step_time: float = 0
    lines: list[str] = field(default_factory=list)


POLICIES: dict[str, Callable[[list[_Job]], list[_Job]]] = {
    "fifo": lambda unfinished: unfinished[:1],
    "pack": lambda unfinished: unfinished[:3],
    "srtf": lambda unfinished: sorted(unfinished, key=lambda job: (job.steps - job.done) * job.seconds)[:1],
}
"""Each policy takes the unfinished jobs in order of arrival, and returns those that get the GPU."""


def _stamp(seconds: float) -> str:
    return str(_START + timedelta(seconds=round(seconds, 6)))


def _workload() -> list[_Job]:
    rng = random.Random(4)
    arrival = 0.0
    jobs = []
    for number, steps in enumerate(_STEPS):
        model = list(_MODELS)[(number + 2) % len(_MODELS)]
        jobs.append(_Job(f"{model}.salus.{steps}iter.{number}", round(arrival), steps, *_MODELS[model]))
        arrival += rng.expovariate(1 / 22)
    return jobs


def _simulate(choose: Callable[[list[_Job]], list[_Job]], jobs: list[_Job]) -> list[str]:
    """Returns the lines of the scheduler's job log, and fills in each job's `lines`."""
    rng = random.Random(0)
    events = []
    upcoming = list(jobs)
    unfinished: list[_Job] = []
    tick = 0
    while upcoming or unfinished:
        now = tick * _TICK
        tick += 1
        while upcoming and upcoming[0].arrival <= now:
            unfinished.append(upcoming.pop(0))
            events.append(f"{_stamp(now)}: Queued workload {unfinished[-1].name}")
        running = choose(unfinished)
        slowdown = max(1, sum(job.share for job in running))
        for job in running:
            if job.started is None:
                job.started = job.last_step_time = now
                events.append(f"{_stamp(now)}: Started workload {job.name}")
            rate = rng.uniform(0.85, 1.15) / job.seconds / slowdown
            job.done += rate * _TICK
            if job.done >= len(job.lines) + 1:
                _log_step(job, now + _TICK - (job.done - len(job.lines) - 1) / rate, rng)
            if job.done >= job.steps:
                unfinished.remove(job)
                events.append(f"{_stamp(now + _TICK)}: Finished workload {job.name}")
    return events


def _log_step(job: _Job, moment: float, rng: random.Random) -> None:
    step = len(job.lines)
    duration = moment - job.last_step_time
    job.last_step_time = moment
    batch = int(job.name.partition(".")[0].rpartition("_")[2])
    loss = 2 + 5 / (1 + step / 150) + rng.gauss(0, 0.05)
    speed = f"{batch / duration:.1f} examples/sec; {duration:.3f} sec/batch"
    job.lines.append(f"{_stamp(moment)}: Step {step}, loss={loss:.2f} ({speed})")


def write_schedules(folder: Path) -> None:
    for policy, choose in POLICIES.items():
        (folder / policy).mkdir(parents=True, exist_ok=True)
        jobs = _workload()
        job_log = _simulate(choose, jobs)
        for name, lines in [("jobs", job_log), *((job.name, job.lines) for job in jobs)]:
            (folder / policy / f"{name}.output").write_text("\n".join(lines) + "\n", "ascii")
