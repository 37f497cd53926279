"""The x axis of the timeline: dates, or the time since the first submission."""

from collections.abc import Sequence

from tbdesk.charts.figure import Axis, Unit
from tbdesk.features.jobs.analysis.dates import has_dates, zone_of
from tbdesk.features.jobs.model import JobLog
from tbdesk.features.jobs.options import JobOptions


def shows_dates(logs: Sequence[JobLog], options: JobOptions) -> bool:
    """Dates are not the default, since a stored zoom is in seconds from the start unless the user chose them."""
    if not all(map(has_dates, logs)):
        return False
    if options.shows_dates is not None:
        return options.shows_dates
    return bool(options.since or options.until)


def date_axis(logs: Sequence[JobLog]) -> Axis:
    zones = set(map(zone_of, logs))
    zone = zones.pop() if len(zones) == 1 else "as logged"
    return Axis(f"Date ({zone})" if zone else "Date", Unit.DATE)
