"""Messages that explain why a source or a file gave no data."""

from collections import defaultdict
from collections.abc import Iterable

from tbdesk.formats.interface import Reader
from tbdesk.model.problem import Problem, reason
from tbdesk.model.snapshot import Source
from tbdesk.model.text import counted, encodable, listed, printable

_MAX_NAMED = 3
_logged_origins: set[tuple[object, ...]] = set()


def failure(path: str, error: Exception) -> Problem:
    """Turns any error into a Problem, so that a bug in tbdesk affects only one file and not the session."""
    if isinstance(error, OSError | MemoryError):
        return Problem(path, f"cannot be read: {reason(error)}")
    from tbdesk.storage import error_log

    if (
        origin := error_log.origin_of(error)
    ) not in _logged_origins:  # Log it once, although the file is retried often.
        _logged_origins.add(origin)
        error_log.record(error)
    return Problem(path, f"cannot be read: an error in tbdesk: {error!r}")


def explain_no_logs(source: Source) -> list[str]:
    """Returns lines that say what was searched, and what was skipped and why."""
    stats = source.search_stats
    path = printable(encodable(source.path))
    if not stats.folders:
        if stats.other_files:
            return [f"{path} is not in a format that tbdesk can read."]
        return [f"{path} could not be opened."]
    lines = [f"No logs in {path}: searched {counted(stats.folders, 'folder')}, {counted(stats.other_files, 'file')}."]
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for place, skip_reason in stats.skipped.items():
        by_reason[skip_reason].append(place)
    for skip_reason, places in by_reason.items():
        lines.append(f"Skipped {printable(encodable(listed(places, _MAX_NAMED)))}: {skip_reason}.")
    return lines


def describe_formats(readers: Iterable[Reader]) -> str:
    formats = "; ".join(reader.description for reader in readers if reader.description)
    return f"tbdesk opens {formats}. They may also be in a .zip or .tar archive."
