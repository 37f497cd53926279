"""Times tbdesk on a long printed log against a Python loop with one regular expression that was written for it.

Run `python -m tests.benchmarks.printed_log [MEGABYTES]`. Each side is a whole process, and collects the same numbers.
"""

import json
import random
import re
import subprocess
import sys
import time
from datetime import datetime, timedelta

from tests.support.places import ROOT

LINE = re.compile(
    r"(\S+ [\d:]+),(\d+) - train - INFO - step (\d+) \| loss: (\S+) \| accuracy: (\S+) \| lr: (\S+) \| grad_norm: (\S+)"
    r" \| tokens/s: (\S+)"
)
VALUES = 5


def write(path, size):
    rng, start, step = random.Random(0), datetime(2025, 3, 4), 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".part").open("w") as file:
        while file.tell() < size:
            for _ in range(1000):
                step += 1
                clock = f"{start + timedelta(seconds=step / 4):%Y-%m-%d %H:%M:%S,%f}"[:-3]
                file.write(
                    f"{clock} - train - INFO - step {step} | loss: {9 / step**0.1 + rng.random() / 10:.4f}"
                    f" | accuracy: {rng.random():.4f} | lr: {3e-4 / step**0.2:.3e}"
                    f" | grad_norm: {rng.expovariate(0.5):.3f} | tokens/s: {rng.gauss(1e5, 5e3):.1f}\n"
                )
            file.write(f"{clock} - train - INFO - saving a checkpoint\n")
    path.with_suffix(".part").rename(path)


def loop(path):
    steps, times, losses, accuracies, rates, norms, speeds = ([] for _ in range(7))
    with open(path) as file:
        for line in file:
            if match := LINE.match(line):
                clock, milliseconds, step, loss, accuracy, rate, norm, speed = match.groups()
                times.append(datetime.fromisoformat(clock).timestamp() + int(milliseconds) / 1000)
                steps.append(int(step))
                losses.append(float(loss))
                accuracies.append(float(accuracy))
                rates.append(float(rate))
                norms.append(float(norm))
                speeds.append(float(speed))
    print(len(steps) * VALUES)


def timed(*arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout


def main(megabytes):
    path = ROOT / "build" / "bench" / f"printed-{megabytes}.log"
    if not path.exists():
        write(path, megabytes * 10**6)
    ours, theirs = [], []
    for _ in range(2):
        seconds, printed = timed("tbdesk", "info", path, "--json", "--no-cache")
        ours.append(seconds)
        (run,) = json.loads(printed)["runs"].values()
        points = sum(tag["count"] for tag in run["tags"].values())
        seconds, printed = timed("tests.benchmarks.printed_log", "--loop", path)
        theirs.append(seconds)
        assert points == int(printed), (points, printed)
    print(f"{megabytes} MB, {points:,} points: tbdesk {min(ours):.2f} s, the loop {min(theirs):.2f} s")
    print(f"tbdesk takes {min(ours) / min(theirs):.2f} times as long")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--loop"]:
        loop(sys.argv[2])
    else:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
