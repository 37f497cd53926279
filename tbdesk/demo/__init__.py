"""The demo's logs, which are generated: some by small real programs, and some by simulations."""

import os
import shutil
import tempfile
from pathlib import Path

from tbdesk import __version__
from tbdesk.demo.cluster import write_cluster
from tbdesk.demo.debug_dump import write_dump
from tbdesk.demo.divergence import write_divergence
from tbdesk.demo.input_pipeline import write_profile
from tbdesk.demo.run_log import SUFFIX
from tbdesk.demo.scheduling import write_schedules
from tbdesk.demo.sweep import write_sweep
from tbdesk.demo.traces import write_traces
from tbdesk.demo.training import write_trainings


def write_demo(folder: str) -> None:
    """Replaces an earlier demo in `folder`, and nothing else."""
    write_trainings(Path(folder))
    write_divergence(Path(folder, "sgd", "deep"))
    write_sweep(Path(folder, "sweep"))
    write_profile(Path(folder, "profiler"))
    write_traces(Path(folder, "traces"))
    write_schedules(Path(folder, "scheduler"))
    write_cluster(Path(folder, "cluster"))
    write_dump(Path(folder, "debug"))


def cached_demo(cache: str) -> str:
    """Returns the demo's folder. Writes the demo on first use."""
    version_folder = os.path.join(cache, f"demo-{__version__}")
    folder = os.path.join(version_folder, "demo")
    if not any(Path(folder).glob(f"sweep/*/*{SUFFIX}")):
        os.makedirs(version_folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=version_folder) as scratch:
            write_demo(os.path.join(scratch, "demo"))
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(os.path.join(scratch, "demo"), folder)
    return folder
