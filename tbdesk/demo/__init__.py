"""The demo's logs: a real sweep, pipeline profile and NaN, and a simulated scheduler."""

import os
import shutil
import tempfile
from pathlib import Path

from tbdesk import __version__
from tbdesk.demo.debug_dump import write_dump
from tbdesk.demo.input_pipeline import write_profile
from tbdesk.demo.scheduling import write_schedules
from tbdesk.demo.training import RECIPES, train
from tbdesk.writers import SummaryWriter

_SUFFIX = ".demo"


def write_demo(folder: str) -> None:
    """Replaces an earlier demo in `folder`, and nothing else."""
    for recipe in RECIPES:
        run = Path(folder, recipe.name)
        for earlier in run.glob(f"events.out.tfevents.*{_SUFFIX}"):
            earlier.unlink()
        with SummaryWriter(run, filename_suffix=_SUFFIX) as writer:
            train(recipe, writer, run)
    write_profile(Path(folder, "profiler"))
    write_schedules(Path(folder, "scheduler"))
    write_dump(Path(folder, "debug"))


def cached_demo(cache: str) -> str:
    """Returns the demo's folder. Writes the demo on first use."""
    version_folder = os.path.join(cache, f"demo-{__version__}")
    folder = os.path.join(version_folder, "demo")
    if not any(Path(folder).glob(f"*/*/*{_SUFFIX}")):
        os.makedirs(version_folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=version_folder) as scratch:
            write_demo(os.path.join(scratch, "demo"))
            shutil.rmtree(folder, ignore_errors=True)
            os.rename(os.path.join(scratch, "demo"), folder)
    return folder
