"""Opens the event file of one of the demo's runs."""

import time
from pathlib import Path

from tbdesk.writers import SummaryWriter

SUFFIX = ".demo"
_SECONDS_PER_STEP = 0.5
_START = time.time() - 3600


def open_run(folder: Path) -> SummaryWriter:
    """Replaces the event file that an earlier demo left there."""
    for earlier in folder.glob(f"events.out.tfevents.*{SUFFIX}"):
        earlier.unlink()
    return SummaryWriter(folder, filename_suffix=SUFFIX)


def wall_time(step: int) -> float:
    """The runs ended a while ago. Otherwise they would count as running, and soon raise alerts as stalled."""
    return _START + step * _SECONDS_PER_STEP
