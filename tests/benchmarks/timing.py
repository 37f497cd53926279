"""Runs the commands and the window on a workload, and times them."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.scaling import written
from tests.support.places import ROOT

SCRIPTS = Path(__file__).parent
LOGS = Path(os.environ.get("TBDESK_BENCH_DIR", ROOT / "build" / "bench"))
CACHE_HOME = LOGS / "cache"
TBDESK = Path(sys.executable).with_name("tbdesk")
POINTS = {"long": 10_000_000, "wide": 4_000_000, "tf2": 4_000_000, "sweep": 10_000_000, "media": 1_000_000}


def workload(name):
    return str(written(LOGS, name))


def empty_cache(home=CACHE_HOME):
    shutil.rmtree(Path(home) / "tbdesk" / "logs", ignore_errors=True)


def timed_info(path, command="info", is_first_open=True, **options):
    """Returns the seconds, the peak MB and the output of the whole process."""
    if is_first_open:
        empty_cache()
    start = time.perf_counter()
    with subprocess.Popen(
        [TBDESK, command, path], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output


def probe(screen, module, *arguments, is_first_open=True):
    if is_first_open:
        empty_cache(screen.environment["XDG_CACHE_HOME"])
    command = (sys.executable, "-m", f"tests.benchmarks.{module}", *arguments)
    return json.loads(screen.launch(*command, stdout=subprocess.PIPE, cwd=ROOT).communicate(timeout=1800)[0])


def until_all_is_drawn(screen, path, is_first_open=True):
    """Returns the seconds, the peak MB and the points of the whole window's process."""
    if is_first_open:
        empty_cache(screen.environment["XDG_CACHE_HOME"])
    start = time.monotonic()
    end, peak, points = probe(screen, "launch", "all", path, is_first_open=False)
    return end - start, peak, points


def written_demo():
    demo = LOGS / "demo"
    if not demo.exists():
        subprocess.run([TBDESK, "demo", "--out", demo], check=True, stdout=subprocess.DEVNULL)
    return demo
