"""Measures every figure in docs/performance.md, and the tool that it is compared with in the same run. Linux only.

python -m tests.benchmarks [PART ...]; the parts are listed at the end of this file.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from operator import itemgetter
from pathlib import Path

from tbdesk.kernel.pages import SUMMARY
from tests.benchmarks import first_release, mlflow_stores, peers, wandb_runs
from tests.benchmarks.big_tables import FOLLOWED_ROWS, written_table
from tests.benchmarks.scaling import REAL_TRACE, pairs, written
from tests.journeys.desktop import desktop
from tests.support.graphs import write_large_graph
from tests.support.places import SAMPLES
from tests.support.trackers import OLD_WANDB_PYTHON, TRACKERS_PYTHON, offline_environment

ROOT = Path(__file__).parents[2]
LOGS = Path(os.environ.get("TBDESK_BENCH_DIR", ROOT / "build" / "bench"))
CACHE_HOME = LOGS / "cache"
TBDESK = Path(sys.executable).with_name("tbdesk")
SPEEDUPS = {"long": 20, "wide": 20, "tf2": 20, "sweep": 20, "media": 3}
POINTS = {"long": 10_000_000, "wide": 4_000_000, "tf2": 4_000_000, "sweep": 10_000_000, "media": 1_000_000}
MEGABYTES = {"long": 100 + 28 * 10, "media": 200}
LOAD = """import sys, time
from tbdesk.logs import load
begun = time.perf_counter()
kept = load(*sys.argv[1:], cache=False)
print(time.perf_counter() - begun)"""
misses = []


def report(what, value, unit, at_least=None, at_most=None, detail=""):
    missed = (at_least is not None and value < at_least) or (at_most is not None and value > at_most)
    target = ""
    if at_least is not None:
        target = f">= {at_least}"
    elif at_most is not None:
        target = f"<= {at_most}"
    if missed:
        misses.append(what)
    verdict = "MISSED" if missed else ""
    print(f"{what:52}{value:8.1f} {unit:3}{target:>8} {verdict:6} {detail}", flush=True)


def report_stalls(name, results, limit=50):
    for action, (stall, answer) in results.items():
        report(
            f"longest stall, {name}: {action}", stall, "ms", at_most=limit, detail=f"all drawn after {answer:.0f} ms"
        )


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


def timed_least_reader(name):
    start = time.perf_counter()
    command = [sys.executable, Path(__file__).with_name("least_reader.py"), workload(name), str(SUMMARY.size)]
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


def probe(screen, module, *arguments, is_first_open=True):
    if is_first_open:
        empty_cache(screen.environment["XDG_CACHE_HOME"])
    command = (sys.executable, "-m", f"tests.benchmarks.{module}", *arguments)
    return json.loads(screen.launch(*command, stdout=subprocess.PIPE, cwd=ROOT).communicate(timeout=1800)[0])


def launch():
    """Each launch has no cache. The two versions take turns, as the machine's speed drifts."""
    versions = ROOT, first_release.installed_in(LOGS / "first-release", ROOT)
    demo = LOGS / "demo"
    if not demo.exists():
        subprocess.run([TBDESK, "demo", "--out", demo], check=True, stdout=subprocess.DEVNULL)
    with desktop() as screen:
        for logs in (ROOT / "tests/data/keras_fit", demo, Path(workload("long"))):
            times = {version: [] for version in versions}
            for version in versions * 11:
                empty_cache(screen.environment["XDG_CACHE_HOME"])
                command = sys.executable, "-P", Path(__file__).with_name("launch.py"), logs
                environment, start = screen.environment | {"PYTHONPATH": str(version)}, time.monotonic()
                output, _ = screen.launch(*command, stdout=subprocess.PIPE, env=environment).communicate(timeout=120)
                times[version].append(float(output) - start)
            cost, peer = map(statistics.median, times.values())
            what, detail = f"launch, {logs.name}: over the first release's", f"{cost:.2f} s against {peer:.2f} s"
            report(what, cost / peer, "x", at_most=1, detail=detail)


def window():
    long = workload("long")
    with desktop() as screen:
        launches = {"bare": [], long: []}
        for _ in range(7):
            for what, times in launches.items():
                start = time.monotonic()
                times.append(probe(screen, "launch", what) - start)
        bare, cost = map(statistics.median, launches.values())
        report(
            "launch to first chart, over bare pyqtgraph",
            cost / bare,
            "x",
            at_most=2,
            detail=f"{cost:.2f} s against {bare:.2f} s",
        )
        zoom = probe(screen, "interaction", "zoom", long)
        report("window, long: peak memory", zoom["peak_mb"], "MB", at_most=250 + 40 * 10)
        for name, what, target in (
            ("raw", "zoom frame of 1M points", 10),
            ("smoothed", "with a smoothed line too", None),
        ):
            ratio = zoom["pyqtgraph"] / zoom[name]
            detail = f"{zoom[name]:.1f} ms against {zoom['pyqtgraph']:.0f} ms"
            report(f"{what}: faster than pyqtgraph", ratio, "x", at_least=target, detail=detail)
        for name in ("long", "wide", "sweep"):
            report_stalls(name, probe(screen, "interaction", name, workload(name)))


def groups():
    with desktop() as screen:
        for name in ("sweep", "unaligned"):
            report_stalls(name, probe(screen, "interaction", "grouping", workload(name)))
            report_stalls(name, probe(screen, "interaction", "table", workload(name)))


def runs():
    """10,000 runs."""
    with desktop() as screen:
        path = workload("many")
        start = time.monotonic()
        first, drawn = probe(screen, "launch", path) - start, until_all_is_drawn(screen, path)[0]
        report("10,000 runs: launch to first chart", first, "s", detail=f"all drawn after {drawn:.1f} s")
        for name, scenario in (("many", "table"), ("many", "growing"), ("many-hparams", "table")):
            report_stalls(name, probe(screen, "interaction", scenario, workload(name)))


def media():
    with desktop() as screen:
        measured = probe(screen, "interaction", "media", workload("media"))
        report("peak memory, dragging through media", measured.pop("peak_mb"), "MB", at_most=500)
        report_stalls("media", measured)


def graph():
    path = LOGS / "residual-graph"
    if not path.exists():
        write_large_graph(path)
    with desktop() as screen:
        report_stalls("20,000 nodes", probe(screen, "interaction", "graph", path))


def meshes():
    from tests.support.meshes import write_large

    path = write_large(LOGS / "meshes", 1_000_000)
    with desktop() as screen:
        for tag, name in (("surface", "a million faces"), ("cloud", "a million points")):
            measured = probe(screen, "big_meshes", path, tag)
            report_stalls(name, measured["stalls"])
            frame, peer = measured["stalls"]["dragging"][1], measured["pyqtgraph"]
            detail = f"{frame:.0f} ms against {peer:.0f} ms for a line through the vertices"
            report(f"{name}: a dragged frame, over pyqtgraph's", frame / peer, "x", detail=detail)
            report(f"{name}: peak memory", measured["peak_mb"], "MB")


def alerts():
    """The window is measured by `following`, as it always checks for alerts."""
    path = workload("sweep")

    def processor_seconds(process):
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    # The condition holds for every run, so the first line of output shows that the first check is over.
    command = [TBDESK, "watch", path, "--json", "--alert", "step >= 0"]
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        detail = f"first check after {time.monotonic() - start:.1f} s"
        threading.Thread(target=process.stdout.read).start()
        time.sleep(5)
        before = processor_seconds(process)
        time.sleep(60)
        used = processor_seconds(process) - before
        process.terminate()
    report("tbdesk watch on 1,000 idle runs: share of a core", 100 * used / 60, "%", at_most=2, detail=detail)


def following():
    with desktop() as screen:
        measured = probe(screen, "interaction", "follow", workload("sweep"))
    report("1,000 idle runs: share of a core", measured["cpu"], "%", at_most=2)
    report("1,000 idle runs: memory gained in a minute", measured["growth_mb"], "MB")
    report("a new point or run among them shows, at worst", measured["latency"], "s", at_most=2.5)
    report(
        "memory left after closing them", measured["closed_mb"], "MB", detail=f"{measured['open_mb']:.0f} MB while open"
    )
    report("quitting during a load", measured["quit_ms"], "ms")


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


def wandb():
    def script(python, *arguments):
        command = [python, ROOT / "tests/benchmarks/wandb_runs.py", *map(str, arguments)]
        environment = offline_environment(LOGS) | {"PYTHONPATH": str(ROOT), "PYTHONWARNINGS": "ignore"}
        return subprocess.check_output(command, env=environment).split()

    long = LOGS / "wandb-long"
    if not long.with_suffix(".done").exists():
        shutil.rmtree(long, ignore_errors=True)
        long.mkdir(parents=True)
        script(OLD_WANDB_PYTHON, "write", long, 100_000)
        long.with_suffix(".done").touch()
    runs = [(script(sys.executable, "tbdesk", long), script(OLD_WANDB_PYTHON, "datastore", long)) for _ in range(3)]
    assert {tuple(side[1:]) for run in runs for side in run} == {(b"1000000", runs[0][0][2])}
    cost, peer = (statistics.median(float(run[side][0]) for run in runs) for side in (0, 1))
    detail = f"{cost:.2f} s against {peer:.2f} s; all of info {timed_info(long)[0]:.2f} s"
    report("W&B, a million points: faster than DataStore", peer / cost, "x", at_least=10, detail=detail)
    sweep = wandb_runs.written_sweep(LOGS / "wandb-sweep", 1000)
    seconds, peak, output = timed_info(sweep)
    assert "1,000,000 scalar points, 0 problems" in output
    report("W&B, 1,000 runs: all of info", seconds, "s", detail=f"{peak:.0f} MB")
    with desktop() as screen:
        report_stalls("1,000 W&B runs", probe(screen, "interaction", "sweep", sweep))


def mlflow():
    def script(python, reader, store):
        command = [python, ROOT / "tests/benchmarks/mlflow_stores.py", reader, store]
        environment = offline_environment(LOGS) | {"PYTHONPATH": str(ROOT), "PYTHONWARNINGS": "ignore"}
        return subprocess.check_output(command, env=environment).split()

    for kind in ("files", "sqlite"):
        for count, target in ((10, 10), (1000, None)):
            store = mlflow_stores.written_store(LOGS, kind, count, 200_000 // count)
            ours = [script(sys.executable, "tbdesk", store) for _ in range(5)]
            theirs = [script(TRACKERS_PYTHON, "mlflow", store) for _ in range(3 if target else 1)]
            assert {tuple(run[1:]) for run in ours + theirs} == {(b"1000000", theirs[0][2])}
            cost, peer = (statistics.median(float(run[0]) for run in side) for side in (ours, theirs))
            what = f"MLflow {kind}, {count:,} runs: faster than its client"
            report(what, peer / cost, "x", at_least=target, detail=f"{cost:.2f} s against {peer:.2f} s")
        with desktop() as screen:
            report_stalls(f"1,000 runs in MLflow {kind}", probe(screen, "interaction", "sweep", store))


def printed():
    if subprocess.run([sys.executable, "-m", "tests.benchmarks.printed_log"], cwd=ROOT, check=False).returncode:
        misses.append("printed log")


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
    folder, script = LOGS / f"ranks{count}", Path(__file__).with_name("many_ranks.py")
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


def parquet():
    """The larger workload needs 8 GB of disk."""
    from tests.benchmarks.big_exports import measurements

    for times in (1, 10):
        points = times * POINTS["long"]
        for name, seconds, peak in measurements(TBDESK, written(LOGS, "long", times), LOGS / "export", points):
            what = f"Parquet, {points // 10**6} million points, {name}: peak"
            report(what, peak, "MB", at_most=600, detail=f"{seconds:.1f} s")


def remote():
    from tests.benchmarks.remote_logs import measurements

    for kind, figures in measurements(Path(workload("sweep")), LOGS / "remote", TBDESK):
        first, idle, second, peer = (figures[name] for name in ("first", "idle", "second", "peer"))
        detail = f"{first}; {figures['peer_name']}: {peer}"
        report(f"{kind}: first open, over a copy", first.seconds / peer.seconds, "x", at_most=1.5, detail=detail)
        report(f"{kind}: idle refresh", idle.requests, "req", at_most=80, detail=str(idle))
        report(f"{kind}: Refresh (F5)", figures["refresh"].requests, "req", detail=str(figures["refresh"]))
        report(f"{kind}: second open", 100 * second.received / first.received, "%", at_most=1, detail=str(second))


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


def until_all_is_drawn(screen, path, is_first_open=True):
    """Returns the seconds, the peak MB and the points of the whole window's process."""
    if is_first_open:
        empty_cache(screen.environment["XDG_CACHE_HOME"])
    start = time.monotonic()
    end, peak, points = probe(screen, "launch", "all", path, is_first_open=False)
    return end - start, peak, points


def launch_on_the_demo(screen):
    demo = LOGS / "demo"
    if not demo.exists():
        subprocess.run([TBDESK, "demo", "--out", demo], check=True, stdout=subprocess.DEVNULL)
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


def formulas():
    command = [sys.executable, "-m", "tests.benchmarks.formulas", LOGS]
    for expression, (cost, from_log, from_arrays) in json.loads(subprocess.check_output(command, cwd=ROOT)).items():
        for start, peer in (("the log", from_log), ("arrays", from_arrays)):
            detail = f"{1000 * cost:.0f} ms against {1000 * peer:.0f} ms"
            report(f"{expression}: over NumPy from {start}", cost / peer, "x", at_most=2, detail=detail)


def embeddings():
    with desktop() as screen, tempfile.TemporaryDirectory() as folder:
        cost, peer = probe(screen, "embeddings", "pca", folder)
        detail = f"{cost:.2f} s against {peer:.2f} s"
        report("PCA of 100,000 x 768: over scikit-learn's", cost / peer, "x", at_most=1.5, detail=detail)
        frames, stalls = probe(screen, "embeddings", "window", folder)
    for name in ("2D", "3D"):
        ratio, detail = frames[name] / frames["scalars"], f"{frames[name]:.1f} ms against {frames['scalars']:.1f} ms"
        report(f"frame of 100,000 points, {name}: over a scalar chart's", ratio, "x", at_most=2, detail=detail)
    report_stalls("embeddings", stalls)


def endurance():
    with desktop() as screen:
        for scenario, what in (("reopen", "80 more openings"), ("follow", "18 more minutes")):
            measured = probe(screen, "endurance", scenario)
            kinds = ("memory", "MB", 10 + round(2 * measured["data_mb"])), ("threads", "", 2), ("open files", "", 2)
            for (name, unit, limit), early, late in zip(kinds, measured["early"], measured["late"], strict=True):
                report(f"{what}: {name} gained", late - early, unit, at_most=limit, detail=f"from {early:.0f}")


def app():
    """Times the launch of what `make app` has built. This is done from outside, as the app cannot be patched."""
    programs = {ROOT / "dist/tbdesk/tbdesk": [], TBDESK: []}
    logs = ROOT / "tests/data/keras_fit"
    with desktop() as screen:
        for _ in range(9):
            for program, times in programs.items():
                start = time.monotonic()
                process = screen.launch(program, logs)
                while not screen.do("search", "--onlyvisible", "--name", "^keras_fit .* tbdesk$"):
                    time.sleep(0.02)
                times.append(time.monotonic() - start)
                process.kill()
                process.wait()
                time.sleep(0.3)
    cost, peer = map(statistics.median, programs.values())
    detail = f"{cost:.2f} s against {peer:.2f} s"
    report("launch of the app, over a virtual environment's", cost / peer, "x", at_most=1.3, detail=detail)
    for archive in (ROOT / "dist").glob("*.tar.xz"):
        report(archive.name, archive.stat().st_size / 1e6, "MB", at_most=130)


if __name__ == "__main__":
    # An installed copy is already compiled, so compiling must not count as start-up time.
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "tbdesk"], check=True)
    os.environ["XDG_CACHE_HOME"] = str(CACHE_HOME)
    default_parts = (
        *(info, launch, window, groups, formulas, runs, media, graph, meshes, following, alerts, clutter, damage),
        *(tables, printed, wandb, mlflow, profile, jobs, debug, trace, ranks, remote, parquet, app),
        embeddings,
    )
    parts = {part.__name__: part for part in (*default_parts, large, billion, scale, endurance)}
    for part in sys.argv[1:] or [part.__name__ for part in default_parts]:
        parts[part]()
    print("Missed: " + "; ".join(misses) if misses else "Every target is met.")
    sys.exit(bool(misses))
