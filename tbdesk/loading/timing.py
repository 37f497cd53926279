"""The loader's intervals and time limits, in seconds."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Timing(NamedTuple):
    poll: float = 0.75
    """The time between two checks of the files that are growing."""
    full_poll: float = 1.4
    """The shortest time between two checks of all the files of a source."""
    ssh_poll: tuple[float, float] = (2.0, 60.0)
    """The shortest and the longest time between two listings of a source over SSH."""
    store_poll: tuple[float, float] = (5.0, 300.0)
    """The same for S3 and GCS, where each request costs money."""
    search_report: float = 0.25
    """The time between two reports of what a long search has found so far."""
    read_slice: float = 0.1
    """A long file is read in slices, so that its charts fill in and other files get their turn."""
    worth_caching: float = 0.7
    """A table or a printed log is cached if reading it took this much processor time."""
    grace: float = 30.0
    """How long a file may be missing before its data is dropped."""
    silent: float = 10.0
    """How long a worker may be stuck on a source before that is listed as a problem. Also for reaching Dask."""
    give_up: float = 120.0
    """How long a command waits for such a source, for a silent Dask scheduler, or for its first worker."""
    remote_clock: Callable[[], float] = time.monotonic
    """The clock by which remote sources are polled."""


DEFAULT_TIMING = Timing()
