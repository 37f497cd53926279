"""A memory trace of 10 million lines and a table of a million jobs, and the ways to read them.

`WHAT PATH` writes one, or prints the seconds that one reader takes to read it, once its modules are imported.
"""

import math
import sys
import time
from multiprocessing import Pool

import numpy as np
import pandas as pd

import tbdesk as api
from tbdesk.features.jobs.model import JobFolder
from tests.benchmarks.sizes import SCALE
from tests.support.reading import snapshot_of

LINES, JOBS = SCALE * 10_000_000, SCALE * 1_000_000
TIMES = ["submit_time", "start_time", "end_time"]


def write_memory(path):
    """Each iteration has 200 allocations, their releases in reverse order, and a line that marks its end."""
    rng = np.random.default_rng(0)
    used = 200 << 20
    now = 0.0
    with open(path, "w") as file:
        for iteration in range(math.ceil(LINES / 401)):
            sizes = rng.integers(1, 40_000, 200) * 512 * (2 if iteration == 0 else 1)
            changes = np.r_[sizes, -sizes[::-1]]
            times = now + np.cumsum(rng.exponential(1.2, 400))
            rows = zip(times.tolist(), (used + np.cumsum(changes)).tolist(), changes.tolist(), strict=True)
            now = times[-1]
            file.write("".join(f"{at:.3f} {size} {change}\n" for at, size, change in rows) + f"{iteration}\n")


def write_jobs(path):
    """Uses the columns of the Helios trace."""
    rng = np.random.default_rng(0)
    submit = np.cumsum(rng.exponential(15, JOBS)).astype(int)
    wait = (rng.lognormal(3, 2.5, JOBS) * (1.2 + np.sin(submit / 2e5))).clip(0, 5e5).astype(int)
    duration = rng.lognormal(6, 2.2, JOBS).clip(1, 2e6).astype(int)
    gpus = 2 ** rng.integers(0, 5, JOBS)
    columns = {
        "job_id": 1_000_000 + np.arange(JOBS),
        "user": np.char.add("u", (rng.zipf(1.3, JOBS) % 500).astype(str)),
        "vc": np.char.add("vc", rng.integers(0, 30, JOBS).astype(str)),
        "gpu_num": gpus,
        "cpu_num": 4 * gpus,
        "node_num": -(-gpus // 8),
        "state": rng.choice(["COMPLETED", "FAILED", "CANCELLED"], JOBS, p=[0.7, 0.2, 0.1]),
    }
    for name, seconds in zip(TIMES, (submit, submit + wait, submit + wait + duration), strict=True):
        columns[name] = np.datetime64("2020-04-01T00:00:00") + seconds
    pd.DataFrame(columns | {"duration": duration, "queue": wait}).to_csv(path, index=False)


def line_as_dict(line):
    words = line.split(" ")
    if line[0].isdigit() and len(words) == 3 and (change := int(words[2])):
        return {"timestamp": float(words[0]), "Sum": int(words[1]), "act": change}
    return None


def pool(path):
    """Reads the file as Salus's script does, but with large chunks, which make it faster."""
    with open(path) as file, Pool() as workers:
        rows = [row for row in workers.imap_unordered(line_as_dict, file, 10_000) if row]
    return len(pd.DataFrame(rows))


def read_csv(path):
    table = pd.read_csv(path, parse_dates=TIMES)
    assert table["end_time"].dtype.kind == "M"
    return len(table)


def usage(path):
    """GPU-hours by user and day, with the losses and the waits."""
    return len(api.load(path).usage("user", per="day"))


def usage_with_pandas(path):
    """Only the GPU-hours, with a row for each day of each job."""
    jobs = pd.read_csv(path, parse_dates=TIMES)
    first, last = jobs["start_time"].dt.floor("D"), (jobs["end_time"] - pd.Timedelta(seconds=1)).dt.floor("D")
    days = jobs.assign(first=first).loc[jobs.index.repeat((last - first).dt.days + 1)]
    days["day"] = days["first"] + pd.to_timedelta(days.groupby(level=0).cumcount(), "D")
    ends = np.minimum(days["end_time"], days["day"] + pd.Timedelta(days=1))
    days["hours"] = (ends - np.maximum(days["start_time"], days["day"])) / pd.Timedelta(hours=1) * days["gpu_num"]
    return len(days.groupby(["user", "day"])["hours"].agg(["size", "sum"]))


def tbdesk(path):
    snapshot = snapshot_of(path)
    assert not snapshot.problems
    return len(snapshot.of(JobFolder)[0].parts[0])


if __name__ == "__main__":
    start = time.perf_counter()
    rows = globals()[sys.argv[1]](sys.argv[2])
    print(time.perf_counter() - start, rows)
