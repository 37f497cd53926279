"""The largest workloads. They need much disk, so they run only when they are named."""

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile

from tests.benchmarks.reporting import report, report_stalls
from tests.benchmarks.scaling import pairs, written
from tests.benchmarks.timing import LOGS, POINTS, probe, timed_info, until_all_is_drawn, written_demo
from tests.journeys.desktop import desktop
from tests.support.places import ROOT


def scale():
    """Needs 55 GB of disk and 16 GB of memory. A ratio up to 12 counts as linear: 10, plus a fifth for noise."""
    for name, command, paths in pairs(LOGS):
        small, large = (min(timed_info(path, command) for _ in range(3)) for path in paths)
        assert "tbdesk:" not in large[2], large[2]
        for what, side, unit in (("time", 0, "s"), ("peak memory", 1, "MB")):
            detail = f"{small[side]:,.2f} and {large[side]:,.2f} {unit}"
            report(f"ten times {name}: {what}", large[side] / small[side], "x", at_most=12, detail=detail)
    with desktop() as screen:
        report_stalls("ten times long", probe(screen, "interaction", "long", written(LOGS, "long", 10)))


def launch_on_the_demo(screen):
    demo = written_demo()
    return statistics.median(until_all_is_drawn(screen, demo, is_first_open=False)[0] for _ in range(3))


def large():
    """100 million points, and the window against `info`. Needs 13 GB of disk."""
    path = written(LOGS, "long", 10)
    first = [timed_info(path) for _ in range(3)]
    second = [timed_info(path, is_first_open=False) for _ in range(5)]
    limited = timed_info(path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (500 * 10**6,) * 2))
    assert all("100,000,000 scalar points, 0 problems" in run[2] for run in (*first, *second, limited))
    slow, quick = (statistics.median(run[0] for run in runs) for runs in (first, second))
    detail = f"{quick:.2f} s against {slow:.2f} s"
    report("100 million points: second open, faster than the first", slow / quick, "x", at_least=10, detail=detail)
    detail = f"{limited[1]:.0f} MB under ulimit -d"
    report("100 million points: peak memory of info", max(run[1] for run in first), "MB", at_most=500, detail=detail)
    with desktop() as screen:
        launch = statistics.median(until_all_is_drawn(screen, ROOT / "tests/data/resume")[0] for _ in range(5))
        for name, times in (("long", 1), ("wide", 1), ("sweep", 1), ("long", 10), ("many", 1)):
            path = written(LOGS, name, times)
            command, window = [], []
            for _ in range(3):
                command.append(timed_info(path)[0])
                window.append(until_all_is_drawn(screen, path))
            reading, (drawing, peak, _) = statistics.median(command), sorted(window)[1]
            detail = f"{drawing:.2f} s and {peak:.0f} MB; info {reading:.2f} s; launch {launch:.2f} s"
            what = f"{name} × {times}: the window less its launch, over info"
            report(what, (drawing - launch) / reading, "x", at_most=1.5, detail=detail)


def billion():
    """Writes up to 57 GB, as far as the disk allows, and removes them afterwards."""
    LOGS.mkdir(parents=True, exist_ok=True)
    times = min(100, int((shutil.disk_usage(LOGS).free - 2e9) / 620e6))
    with tempfile.TemporaryDirectory(dir=LOGS) as folder, desktop() as screen:
        command = [sys.executable, "-m", "tests.benchmarks.make_logdirs", folder, "long", "--scale", str(times)]
        subprocess.run(command, check=True, cwd=ROOT)
        screen.environment["XDG_CACHE_HOME"] = f"{folder}/cache"
        seconds, peak, points = until_all_is_drawn(screen, f"{folder}/long")
        assert points == times * POINTS["long"]
        what = f"{points / 1e6:,.0f} million points in the window"
        report(f"{what}: peak memory", peak, "MB", at_most=1500, detail=f"all drawn after {seconds:.0f} s")
        again = [until_all_is_drawn(screen, f"{folder}/long", is_first_open=False) for _ in range(3)]
        (seconds, peak, _), launch = sorted(again)[1], launch_on_the_demo(screen)
        detail = f"{seconds:.2f} s and {peak:.0f} MB, against {launch:.2f} s; first time {again[0][0]:.2f} s"
        report(f"{what}: reopened, over the demo", seconds / launch, "x", at_most=2, detail=detail)
