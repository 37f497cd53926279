"""Reading the logs of trackers, beside their own clients."""

import shutil
import statistics
import subprocess
import sys

from tests.benchmarks import mlflow_stores, wandb_runs
from tests.benchmarks.reporting import report, report_stalls
from tests.benchmarks.timing import LOGS, probe, timed_info
from tests.journeys.desktop import desktop
from tests.support.places import ROOT
from tests.support.trackers import OLD_WANDB_PYTHON, TRACKERS_PYTHON, offline_environment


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
