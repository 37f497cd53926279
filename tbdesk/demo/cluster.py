"""A simulated week of a Slurm cluster that starts jobs in order of submission, written as `sacct --parsable2` would."""

import heapq
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

_MONDAY = datetime(2024, 3, 4)
_HOUR = 3600
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_PARTITION_GPUS = {"a100": 48, "h100": 16}
_CPUS_PER_GPU = 8
_OUTCOMES = {"COMPLETED": 75, "FAILED": 12, "CANCELLED": 8, "TIMEOUT": 5}
_HEADER = "JobID|JobName|User|Account|Partition|State|Submit|Start|End|Timelimit|AllocTRES|ReqTRES"


class _Habit(NamedTuple):
    """What one user usually submits."""

    user: str
    account: str
    name: str
    partition: str
    gpus: tuple[int, ...]
    limit_hours: int
    share: int
    """Of all jobs, in per cent."""


_HABITS = (
    _Habit("amara", "language", "pretrain", "h100", (8, 16), 20, 2),
    _Habit("bo", "language", "finetune", "h100", (2, 4), 6, 9),
    _Habit("carlos", "vision", "segment", "a100", (4, 8), 12, 12),
    _Habit("dana", "vision", "sweep", "a100", (1,), 8, 32),
    _Habit("emeka", "robotics", "policy", "a100", (1, 2), 12, 20),
    _Habit("farah", "biology", "fold", "a100", (2, 4), 16, 10),
    _Habit("goran", "teaching", "homework", "a100", (1,), 2, 15),
)


def _submit_times(rng: random.Random) -> Iterator[int]:
    """Most jobs come in the daytime, from Monday to Friday."""
    now = 8 * _HOUR
    while now < _WEEK:
        yield now
        is_busy = now < 5 * _DAY and 8 * _HOUR <= now % _DAY < 20 * _HOUR
        now += round(rng.expovariate(1 / (500 if is_busy else 2400)))


def _stamp(seconds: int) -> str:
    return (_MONDAY + timedelta(seconds=seconds)).isoformat() if seconds < _WEEK else "Unknown"


def write_cluster(folder: Path) -> None:
    rng = random.Random(1)
    # For each partition, a heap of the times at which its GPUs become free.
    free_times = {partition: [0] * gpus for partition, gpus in _PARTITION_GPUS.items()}
    lines = [_HEADER]
    for job_id, submit in enumerate(_submit_times(rng), 81_001):
        (habit,) = rng.choices(_HABITS, [habit.share for habit in _HABITS])
        (state,) = rng.choices(list(_OUTCOMES), list(_OUTCOMES.values()))
        gpus, limit = rng.choice(habit.gpus), habit.limit_hours * _HOUR
        heap = free_times[habit.partition]
        start = max(submit + rng.randint(2, 30), *(heapq.heappop(heap) for _ in range(gpus)))
        end = start + (limit if state == "TIMEOUT" else 1 + round(limit * rng.betavariate(1.5, 2.5)))
        for _ in range(gpus):
            heapq.heappush(heap, end)
        if end >= _WEEK:
            state = "RUNNING" if start < _WEEK else "PENDING"
        asked = f"cpu={_CPUS_PER_GPU * gpus},gres/gpu={gpus}"
        who = job_id, habit.name, habit.user, habit.account, habit.partition
        times = _stamp(submit), _stamp(start), _stamp(end), f"{habit.limit_hours:02}:00:00"
        lines.append("|".join(map(str, (*who, state, *times, "" if state == "PENDING" else asked, asked))))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sacct.txt").write_text("\n".join(lines) + "\n", "ascii")
