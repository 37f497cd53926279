"""What a tracker keeps with a run for the Utilization panel."""

from collections.abc import Mapping
from typing import NamedTuple

from tbdesk.model.run import PointBlock, Run
from tbdesk.model.snapshot import Snapshot


class SystemMetrics(NamedTuple):
    """The readings of the machine during one launch. It is one of a run's extras."""

    readings: Mapping[str, PointBlock]
    """By the tracker's own key. They are plotted by wall time, and their steps mean nothing."""


def system_metrics_of(run: Run) -> list[SystemMetrics]:
    return [extra for extra in run.extras if isinstance(extra, SystemMetrics)]


def has_system_metrics(snapshot: Snapshot) -> bool:
    return any(run.tracked and system_metrics_of(run) for run in snapshot.runs)
