"""Starting and using the window."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.benchmarks import first_release
from tests.benchmarks.reporting import report, report_stalls
from tests.benchmarks.timing import (
    LOGS,
    SCRIPTS,
    TBDESK,
    empty_cache,
    probe,
    until_all_is_drawn,
    workload,
    written_demo,
)
from tests.journeys.desktop import desktop
from tests.support.graphs import write_large_graph
from tests.support.places import ROOT


def launch():
    """Each launch has no cache. The two versions take turns, as the machine's speed drifts."""
    versions = ROOT, first_release.installed_in(LOGS / "first-release", ROOT)
    demo = written_demo()
    with desktop() as screen:
        for logs in (ROOT / "tests/data/keras_fit", demo, Path(workload("long"))):
            times = {version: [] for version in versions}
            for version in versions * 11:
                empty_cache(screen.environment["XDG_CACHE_HOME"])
                command = sys.executable, "-P", SCRIPTS / "launch.py", logs
                environment, start = screen.environment | {"PYTHONPATH": str(version)}, time.monotonic()
                output, _ = screen.launch(*command, stdout=subprocess.PIPE, env=environment).communicate(timeout=120)
                times[version].append(float(output) - start)
            cost, peer = map(statistics.median, times.values())
            what, detail = f"launch, {logs.name}: over the first release's", f"{cost:.2f} s against {peer:.2f} s"
            report(what, cost / peer, "x", at_most=1, detail=detail)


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


def endurance():
    with desktop() as screen:
        for scenario, what in (("reopen", "80 more openings"), ("follow", "18 more minutes")):
            measured = probe(screen, "endurance", scenario)
            kinds = ("memory", "MB", 10 + round(2 * measured["data_mb"])), ("threads", "", 2), ("open files", "", 2)
            for (name, unit, limit), early, late in zip(kinds, measured["early"], measured["late"], strict=True):
                report(f"{what}: {name} gained", late - early, unit, at_most=limit, detail=f"from {early:.0f}")
