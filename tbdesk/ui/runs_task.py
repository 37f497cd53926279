"""Runs work whose time grows with the number of runs."""

from collections.abc import Callable
from typing import TypeVar

from tbdesk.ui.latest_task import LatestTaskRunner

T = TypeVar("T")
MAX_RUNS_ON_GUI_THREAD = 100


class RunsTaskRunner(LatestTaskRunner):
    def run_for(self, run_count: int, work: Callable[[], T], done: Callable[[T], object]) -> None:
        """For a few runs, the work is done at once, which is faster than a thread and shows no state in between."""
        if run_count <= MAX_RUNS_ON_GUI_THREAD:
            self.cancel()
            done(work())
        else:
            self.run(work, done, supersedes=False)
