"""Holds back the other logs of a folder for a moment, so that the first charts of its runs are drawn sooner."""

import math
import time

from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.state import OpenClaim


class HeadStart:
    """Only the session's thread may call it. It holds nothing back until `allow` is called, or after `end`.

    A claim that waits does not make the session busy, so the runs are published as soon as they are read.
    """

    def __init__(self) -> None:
        self.waiting: dict[OpenClaim, None] = {}
        self._seconds = 0.0
        self._ends_at = math.inf
        """It is set when the first run is found. Without runs, nothing waits."""

    def allow(self, seconds: float) -> None:
        self._seconds = seconds

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._ends_at - time.monotonic())

    def holds_back(self, claim: OpenClaim) -> bool:
        if not self._seconds or claim.claim.on_demand:
            return False
        if claim.reader.kind is RUNS:
            self._ends_at = min(self._ends_at, time.monotonic() + self._seconds)
        elif self._ends_at < math.inf:
            self.waiting[claim] = None
        return claim in self.waiting

    def end(self) -> list[OpenClaim]:
        """Returns the claims that have waited."""
        waiting, self.waiting = self.waiting, {}
        self._seconds, self._ends_at = 0.0, math.inf
        return list(waiting)
