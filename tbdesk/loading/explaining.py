"""Why a source or a file gave nothing."""

from collections import defaultdict
from collections.abc import Iterable

from tbdesk.formats.interface import Reader
from tbdesk.model.problem import Problem, reason
from tbdesk.model.snapshot import Source
from tbdesk.model.text import counted, encodable, printable

_MOST_NAMED = 3
_logged: set[tuple[object, ...]] = set()


def failure(path: str, error: Exception) -> Problem:
    """A fault of our own must cost one file, not the session."""
    if isinstance(error, OSError | MemoryError):
        return Problem(path, f"cannot be read: {reason(error)}")
    from tbdesk.storage import error_log

    if (place := error_log.origin_of(error)) not in _logged:  # The file is tried again and again.
        _logged.add(place)
        error_log.record(error)
    return Problem(path, f"cannot be read: an error in tbdesk: {error!r}")


def nothing_found(source: Source) -> list[str]:
    """Lines that say what was searched, and what was skipped and why."""
    survey, path = source.survey, printable(encodable(source.path))
    if not survey.folders:
        return [f"{path} is in no format that tbdesk knows." if survey.other_files else f"{path} could not be opened."]
    lines = [f"No logs in {path}: searched {counted(survey.folders, 'folder')}, {counted(survey.other_files, 'file')}."]
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for place, why in survey.skipped.items():
        by_reason[why].append(place)
    for why, places in by_reason.items():
        more = f" and {len(places) - _MOST_NAMED:,} more" * (len(places) > _MOST_NAMED)
        lines.append(f"Skipped {printable(encodable(', '.join(places[:_MOST_NAMED])))}{more}: {why}.")
    return lines


def what_opens(readers: Iterable[Reader]) -> str:
    formats = "; ".join(reader.description for reader in readers if reader.description)
    return f"tbdesk opens {formats}; also in a .zip or .tar."
