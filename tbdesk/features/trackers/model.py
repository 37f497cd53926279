"""What a tracker keeps with a run for the Utilization panel."""

from collections.abc import Mapping
from typing import NamedTuple

from tbdesk.model.run import PointBlock


class SystemMetrics(NamedTuple):
    """The readings of the machine during one launch. It is one of a run's extras."""

    readings: Mapping[str, PointBlock]
    """By the tracker's own key. They are plotted by wall time, and their steps mean nothing."""
