"""Reading event files and tables, here and on other machines."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tbdesk.kernel.pages import SUMMARY
from tests.benchmarks import peers
from tests.benchmarks.big_tables import FOLLOWED_ROWS, written_table
from tests.benchmarks.reporting import misses, report
from tests.benchmarks.scaling import written
from tests.benchmarks.timing import (
    LOGS,
    POINTS,
    SCRIPTS,
    TBDESK,
    timed_info,
    workload,
)
from tests.support.places import ROOT

SPEEDUPS = {"long": 20, "wide": 20, "tf2": 20, "sweep": 20, "media": 3}
MEGABYTES = {"long": 100 + 28 * 10, "media": 200}
LOAD = """import sys, time
from tbdesk.logs import load
begun = time.perf_counter()
kept = load(*sys.argv[1:], cache=False)
print(time.perf_counter() - begun)"""


def timed_least_reader(name):
    start = time.perf_counter()
    command = [sys.executable, SCRIPTS / "least_reader.py", workload(name), str(SUMMARY.size)]
    assert int(subprocess.check_output(command)) == POINTS[name]
    return time.perf_counter() - start


def info():
    for name, target in SPEEDUPS.items():
        path = workload(name)
        ours, theirs, read_times, load_times, least_times = [], [], [], [], []
        for _ in range(3):
            theirs.append(peers.READERS["rustboard-all"](path))
            ours += [timed_info(path) for _ in range(3)]
            least_times += [timed_least_reader(name) for _ in range(3) if name != "media"]
            read_times += [peers.read_only(path)["seconds"] for _ in range(3)]
            load_times += [float(subprocess.check_output([sys.executable, "-c", LOAD, path])) for _ in range(3)]
        assert all(f"{POINTS[name]:,} scalar points, 0 problems" in output for _, _, output in ours)
        cost, peer = (statistics.median(run[0] for run in ours), statistics.median(run["seconds"] for run in theirs))
        detail = f"{cost:.3f} s against {peer:.2f} s"
        report(f"info, {name}: faster than rustboard-all", peer / cost, "x", at_least=target, detail=detail)
        if least_times:
            least = statistics.median(least_times)
            report(f"info, {name}: the same for the least reader", peer / least, "x", detail=f"{least:.3f} s")
        load, reading = statistics.median(load_times), statistics.median(read_times)
        detail = f"{load:.3f} s against {reading:.3f} s; {peer / load:.0f} times faster than rustboard-all"
        report(f"info, {name}: the load alone, over reading the bytes", load / reading, "x", detail=detail)
        peak = max(run[1] for run in ours)
        detail = f"against {theirs[0]['peak_mb'] * 2**20 / 1e6:.0f} MB"
        report(f"info, {name}: peak memory", peak, "MB", at_most=MEGABYTES.get(name), detail=detail)


def clutter():
    """A training beside 200,000 images in classes, 20,000 shards and 200 checkpoints."""
    folder = LOGS / "clutter"
    if not folder.exists():
        shutil.copytree(ROOT / "tests/data/frameworks/trainer-default", folder)
        for number in range(200):
            shutil.copytree(folder / "checkpoint-40", folder / f"checkpoint-{100 + number}")
        images = (f"images/n{number // 200:05}/{number}.jpg" for number in range(200_000))
        for name in (*images, *(f"shards/{number}.tar" for number in range(20_000))):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
    alone = ROOT / "tests/data/frameworks/trainer-default"
    ours, bare = (statistics.median(timed_info(path)[0] for _ in range(5)) for path in (folder, alone))
    report("a training amid clutter, to the training alone", ours / bare, "x", detail=f"{ours:.2f} s, {bare:.2f} s")


def damage():
    seconds = []
    for megabytes in (100, 1000):
        path = LOGS / f"noise{megabytes}" / "events.out.tfevents"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(os.urandom(10**6) for _ in range(megabytes))
        runs = [timed_info(path) for _ in range(3)]
        assert "no record in its" in runs[0][2]
        seconds.append(min(run[0] for run in runs))
    detail = (
        f"{seconds[1]:.2f} s and {runs[0][1]:.0f} MB; reading alone {peers.read_only(path.parent)['seconds']:.2f} s"
    )
    report("searching 1 GB of noise, over 100 MB", seconds[1] / seconds[0], "x", at_most=11, detail=detail)


def tables():
    def script(what, path):
        command = [sys.executable, "-m", "tests.benchmarks.big_tables", what, path]
        seconds, points = subprocess.check_output(command, cwd=ROOT).split()
        return float(seconds), int(points)

    long = written_table(LOGS, 2_000_000, 5)
    runs = [[script(reader, long) for reader in ("tbdesk", "read_csv")] for _ in range(5)]
    assert {points for run in runs for _, points in run} == {10_000_000}
    cost, peer = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
    whole, peak, _ = timed_info(long)
    detail = f"{cost:.2f} s against {peer:.2f} s; all of info {whole:.2f} s"
    report("2 million rows of metrics: time over pandas.read_csv", cost / peer, "x", at_most=1.5, detail=detail)
    report("2 million rows of metrics: peak memory", peak, "MB", at_most=500)
    (short_cost, _), (long_cost, points) = (script("follow", path) for path in (written_table(LOGS, 20_000, 5), long))
    assert points == 5 * (2_000_000 + FOLLOWED_ROWS)
    detail = f"{1000 * long_cost:.1f} ms against {1000 * short_cost:.1f} ms"
    report("a new row after 2 million, over one after 20,000", long_cost / short_cost, "x", at_most=2, detail=detail)
    narrow, wide = (
        min(script("tbdesk", written_table(LOGS, 10_000, columns))[0] for _ in range(3)) for columns in (199, 1990)
    )
    report("ten times the columns: time", wide / narrow, "x", at_most=12, detail=f"{narrow:.2f} and {wide:.2f} s")


def printed():
    if subprocess.run([sys.executable, "-m", "tests.benchmarks.printed_log"], cwd=ROOT, check=False).returncode:
        misses.append("printed log")


def remote():
    from tests.benchmarks.remote_logs import measurements

    for kind, figures in measurements(Path(workload("sweep")), LOGS / "remote", TBDESK):
        first, idle, second, peer = (figures[name] for name in ("first", "idle", "second", "peer"))
        detail = f"{first}; {figures['peer_name']}: {peer}"
        report(f"{kind}: first open, over a copy", first.seconds / peer.seconds, "x", at_most=1.5, detail=detail)
        report(f"{kind}: idle refresh", idle.requests, "req", at_most=80, detail=str(idle))
        report(f"{kind}: Refresh (F5)", figures["refresh"].requests, "req", detail=str(figures["refresh"]))
        report(f"{kind}: second open", 100 * second.received / first.received, "%", at_most=1, detail=str(second))


def parquet():
    """The larger workload needs 8 GB of disk."""
    from tests.benchmarks.big_exports import measurements

    for times in (1, 10):
        points = times * POINTS["long"]
        for name, seconds, peak in measurements(TBDESK, written(LOGS, "long", times), LOGS / "export", points):
            what = f"Parquet, {points // 10**6} million points, {name}: peak"
            report(what, peak, "MB", at_most=600, detail=f"{seconds:.1f} s")


def formulas():
    command = [sys.executable, "-m", "tests.benchmarks.formulas", LOGS]
    for expression, (cost, from_log, from_arrays) in json.loads(subprocess.check_output(command, cwd=ROOT)).items():
        for start, peer in (("the log", from_log), ("arrays", from_arrays)):
            detail = f"{1000 * cost:.0f} ms against {1000 * peer:.0f} ms"
            report(f"{expression}: over NumPy from {start}", cost / peer, "x", at_most=2, detail=detail)
