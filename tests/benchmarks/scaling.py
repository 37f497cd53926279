"""Each benchmark's logs at their usual size and at ten times it."""

import os
import subprocess
import sys

from tests.benchmarks import peers
from tests.support.places import DATA, ROOT, SAMPLES

REAL_TRACE = next(SAMPLES.glob("traces/gpu-resnet50-2021/*.gz"), None) or next(DATA.glob("traces/torch-*/*.gz"))
# The path below the benchmarks' folder, the generator's arguments around it, and the command that reads all of it.
OTHERS = {
    "profile": ("profile", ["day_long_profile", "write"], [], "info"),
    "memory": ("big_output.txt", ["big_job_logs", "write_memory"], [], "info"),
    "jobs": ("big_jobs.csv", ["big_job_logs", "write_jobs"], [], "info"),
    "dump": ("dump", ["big_dump", "write"], [], "debug"),
    "trace": ("large.trace.json", ["big_trace", "write"], [REAL_TRACE], "trace"),
}


def written(logs, name, scale=1):
    """Writes the workload if it is missing, reads it into the page cache, and returns its path."""
    folder = logs / f"times{scale}" if scale > 1 else logs
    folder.mkdir(parents=True, exist_ok=True)
    if name in OTHERS:
        below, before, after, _ = OTHERS[name]
        arguments = [*before, folder / below, *after]
    else:
        below, arguments = name, ["make_logdirs", folder, name, "--scale", str(scale)]
    done = folder / f"{name}.done"
    if not done.exists():
        command = [sys.executable, "-m", f"tests.benchmarks.{arguments[0]}", *arguments[1:]]
        environment = os.environ | {"TBDESK_BENCH_SCALE": str(scale)}
        subprocess.run(command, check=True, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL)
        done.touch()
    peers.read_only(folder / below)
    return folder / below


def pairs(logs):
    for name in ("long", "wide", "tf2", "sweep", "media", "many", *OTHERS):
        small, large = (("sweep", 1), (name, 1)) if name == "many" else ((name, 1), (name, 10))
        command = OTHERS[name][3] if name in OTHERS else "info"
        yield name, command, (written(logs, *workload) for workload in (small, large))
