"""Checks the window for leaks. Prints MB, threads and open files, early and late: `endurance follow|reopen`."""

import json
import os
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tbdesk.app.application import start
from tbdesk.app.panels.registry import PANELS
from tests.benchmarks.interaction import Scenarios, megabytes, wait
from tests.support import wire
from tests.support.media import image, png
from tests.support.places import DATA

MINUTES, OPENINGS = 20, 100


def resources_in_use():
    """Returns the minimum of each count over two seconds, because workers start and stop."""
    counts = []
    for _ in range(10):
        wait(0.2)
        counts.append((megabytes("VmRSS"), len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))))
    return list(map(min, zip(*counts, strict=True)))


def follow(folder):
    """Eight runs of ten tags log twice a second, with an image now and then, and a ninth logs to a CSV."""
    files = [wire.write(folder / f"run{number}", wire.VERSION) for number in range(8)]
    table = folder / "table" / "metrics.csv"
    table.parent.mkdir()
    table.write_text("step,tag0\n")
    scenarios = Scenarios(str(folder))
    rng = random.Random(0)
    step = 0
    samples = []
    scenarios.window.open([scenarios.path])
    for _ in range(MINUTES):
        end = time.monotonic() + 58
        while time.monotonic() < end:
            for file in files:
                records = [wire.scalar(step, rng.random(), tag=f"tag{tag}") for tag in range(10)]
                if step % 50 == 0:
                    records.append(image(step, png()))
                wire.append(file, b"".join(records))
            wire.append(table, b"%d,%f\n" % (step, rng.random()))
            step += 1
            wait(0.5)
        samples.append(resources_in_use())
    assert scenarios.points() == 81 * step
    return {"samples": samples, "early": samples[1], "late": samples[-1], "data_mb": 81 * step * 24 / 1e6}


def reopen(folder):
    """Opens every kind of data, shows each of its panels, and closes it, many times."""
    scenarios = Scenarios("")
    samples = []
    seen = set()
    names = ("torch_all", "tf2_summary", "hparams_sweep", "minddata", "jobs", "tfdbg", "traces")
    for count in range(1, OPENINGS + 1):
        is_loaded = lambda: scenarios.workbench.snapshot.sources and not scenarios.workbench.snapshot.loading  # noqa: E731
        scenarios.measure([partial(scenarios.window.open, [str(DATA / name) for name in names])], is_loaded)
        wait(0.2)
        for kind in PANELS:
            if scenarios.window.docks.panel(kind.name):
                scenarios.window.docks.bring_forward(kind.name)
                seen.add(kind.name)
                wait(0.06)
        scenarios.measure([scenarios.window.close_sources], lambda: not scenarios.workbench.snapshot.sources)
        if count % 10 == 0:
            samples.append(resources_in_use())
    assert len(seen) >= len(PANELS) - 1, seen
    return {"samples": samples, "early": samples[1], "late": samples[-1], "data_mb": 0}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_CONFIG_HOME"] = f"{home}/config"
        application = start()
        print(json.dumps(globals()[sys.argv[1]](Path(home, "logs"))), flush=True)
    os._exit(0)
