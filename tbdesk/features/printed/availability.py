"""When the Log panel is offered, and when it comes to the front."""

from tbdesk.formats.printed.extras import printed_files
from tbdesk.model.snapshot import Snapshot


def has_printed_logs(snapshot: Snapshot) -> bool:
    return any(run.extras and printed_files(run) for run in snapshot.runs)


def has_only_logs(snapshot: Snapshot) -> bool:
    """A training that crashed before its first step has nothing else to show."""
    return has_printed_logs(snapshot) and not snapshot.loading and not any(run.holds_data for run in snapshot.runs)
