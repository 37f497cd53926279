"""Profiles, scheduler logs, dumps and traces."""

import json
import os
import statistics
import subprocess
import sys
import time
from operator import itemgetter

from tests.benchmarks.reporting import report, report_stalls
from tests.benchmarks.scaling import REAL_TRACE, written
from tests.benchmarks.timing import (
    LOGS,
    SCRIPTS,
    TBDESK,
    probe,
    timed_info,
    workload,
)
from tests.journeys.desktop import desktop
from tests.support.places import ROOT, SAMPLES


def profile():
    folder = workload("profile")
    script = [sys.executable, "-m", "tests.benchmarks.day_long_profile"]
    ours, theirs = [], []
    for _ in range(3):
        theirs.append(float(subprocess.check_output([*script, "read", folder], cwd=ROOT)))
        ours.append(timed_info(folder))
    assert "1,000,000 batches, 10 ops" in ours[0][2]
    cost, peer = statistics.median(run[0] for run in ours), statistics.median(theirs)
    detail = f"{cost:.2f} s against {peer:.2f} s; {ours[0][1]:.0f} MB"
    report("info, profile: faster than json.load and a loop", peer / cost, "x", at_least=2, detail=detail)
    with desktop() as screen:
        report_stalls("profile", probe(screen, "interaction", "profile", folder))


def jobs():
    def script(what, path):
        return subprocess.check_output([sys.executable, "-m", "tests.benchmarks.big_job_logs", what, path], cwd=ROOT)

    for name, peer in (("memory", "pool"), ("jobs", "read_csv")):
        file = workload(name)
        runs = [[script(reader, file).split() for reader in ("tbdesk", peer)] for _ in range(3)]
        assert len({rows for run in runs for _, rows in run}) == 1
        cost, theirs = (statistics.median(float(run[side][0]) for run in runs) for side in (0, 1))
        whole, peak, _ = timed_info(file)
        detail = f"{cost:.2f} s against {theirs:.2f} s; all of info {whole:.2f} s, {peak:.0f} MB"
        if name == "memory":
            report("10M-line memory trace: faster than a process pool", theirs / cost, "x", at_least=10, detail=detail)
        else:
            report("a million jobs: time over pandas.read_csv", cost / theirs, "x", at_most=2, detail=detail)
            (cost, rows), (theirs, their_rows) = (script(way, file).split() for way in ("usage", "usage_with_pandas"))
            assert rows == their_rows
            detail = f"{float(cost):.2f} s against {float(theirs):.2f} s, both with reading"
            report(
                "a million jobs: usage by user and day, over pandas", float(cost) / float(theirs), "x", detail=detail
            )
        with desktop() as screen:
            report_stalls(name, probe(screen, "interaction", name, file))


def debug():
    def script(python, what):
        command = [python, "-m", "tests.benchmarks.big_dump", what, LOGS / "dump"]
        return json.loads(subprocess.check_output(command, cwd=ROOT, stderr=subprocess.DEVNULL) or "{}")

    workload("dump")
    python = os.environ.get("TBDESK_TENSORFLOW_PYTHON", sys.executable)
    runs = [(script(sys.executable, "tbdesk"), script(python, "tensorflow")) for _ in range(3)]
    cost, peer = ({key: statistics.median(run[side][key] for run in runs) for key in runs[0][0]} for side in (0, 1))
    detail = (
        f"{cost['seconds']:.2f} s against {peer['seconds']:.1f} s; all of info {timed_info(LOGS / 'dump')[0]:.2f} s"
    )
    report(
        "a million traces: faster than DebugDataReader",
        peer["seconds"] / cost["seconds"],
        "x",
        at_least=10,
        detail=detail,
    )
    report(
        "a million traces: peak memory for each",
        cost["bytes"] / 1e6,
        "B",
        at_most=200,
        detail=f"against {peer['bytes'] / 1e6:.0f} B",
    )
    with desktop() as screen:
        measured = probe(screen, "interaction", "debug", LOGS / "dump")
    report("the same in the window", measured.pop("bytes") / 1e6, "B", at_most=200)
    report_stalls("dump", measured)


def trace():
    def script(*arguments):
        command = [sys.executable, "-m", "tests.benchmarks.big_trace", *arguments]
        return json.loads(subprocess.check_output(command, cwd=ROOT) or "{}")

    small, large = REAL_TRACE, written(LOGS, "trace")
    cost, peer = (
        min((script(reader, large) for _ in range(2)), key=lambda run: run["seconds"]) for reader in ("tbdesk", "json")
    )
    assert cost["events"] == peer["events"]
    detail = f"{cost['seconds']:.1f} s against {peer['seconds']:.1f} s"
    size = large.stat().st_size / 1e6
    report("1 GB trace: faster than json.load", peer["seconds"] / cost["seconds"], "x", at_least=3, detail=detail)
    report("1 GB trace: peak memory", cost["mb"], "MB", at_most=round(size), detail=f"against {peer['mb']:.0f} MB")
    with desktop() as screen:
        little, measured = (probe(screen, "interaction", "trace", path) for path in (small, large))
    report("the same in the window", measured.pop("mb"), "MB", at_most=round(size))
    cost, peer = measured.pop("frame"), little["frame"]
    detail = f"{cost:.1f} ms against {peer:.1f} ms"
    report("its slowest frame, over the small trace's", cost / peer, "x", at_most=2, detail=detail)
    report_stalls("trace", measured)


def ranks():
    """Our peak memory is that of the whole command. HTA's is only that of its largest process."""

    def timed(*command):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, json.loads(output.splitlines()[-1])

    real = SAMPLES / "distributed" / "real-dlrm-8"
    if not real.exists():
        print("ranks: skipped, as the real traces that they are made from are not here")
        return
    count = os.environ.get("TBDESK_BENCH_RANKS", "64")
    folder, script = LOGS / f"ranks{count}", SCRIPTS / "many_ranks.py"
    if not folder.exists():
        subprocess.run([sys.executable, script, "write", folder, count, real], check=True)
    cost, peak, facts = min((timed(TBDESK, "trace", folder, "--ranks", "--json") for _ in range(2)), key=itemgetter(0))
    python = os.environ.get("TBDESK_HTA_PYTHON", ROOT / "build/hta/bin/python")
    peer, peer_peak, computes = timed(python, script, "hta", folder)
    # HTA drops work whose launch is not in the file, of which rank 0 has none.
    assert (len(facts["ranks"]), facts["ranks"][0]["compute_us"]) == (len(computes), computes[0])
    detail = f"{cost:.1f} s against {peer:.1f} s"
    report(f"{count} ranks of 30 MB: faster than HTA", peer / cost, "x", at_least=5, detail=detail)
    detail = f"{peak:.0f} MB against {peer_peak:.0f} MB"
    report(f"{count} ranks: peak memory, of HTA's", 100 * peak / peer_peak, "%", at_most=25, detail=detail)
    with desktop() as screen:
        measured = probe(screen, "interaction", "ranks", folder)
    report("the same in the window: peak memory", measured.pop("mb"), "MB")
    report_stalls("ranks", measured)
