"""Exports to Parquet and opens the result, each in a process of its own."""

import os
import shutil
import subprocess
import time

FORMS = {"long": [], "wide": ["--wide"], "groups": ["--group-by", "()"], "by run": ["--partition"]}


def measured(*command):
    """Returns the seconds, the peak MB and the output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output


def measurements(program, logs, folder, points):
    """Yields a name, the seconds and the peak MB. The cache is filled first, so that every export starts alike."""
    measured(program, "info", logs)
    try:
        for name, flags in FORMS.items():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            yield name, *measured(program, "export", logs, "-o", folder / "out.parquet", *flags)[:2]
        seconds, peak, output = measured(program, "info", folder / "out.parquet")
        assert f"{points:,} scalar points, 0 problems" in output
        yield "opening the dataset", seconds, peak
    finally:
        shutil.rmtree(folder, ignore_errors=True)
