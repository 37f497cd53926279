"""Reads a side of a comparison through a session that is not following, for the commands and the Python API."""

from collections.abc import Callable, Mapping

from tbdesk.features.traces.comparison.costs import CostedTrace, costed
from tbdesk.features.traces.files import TraceFile, without_copies
from tbdesk.features.traces.loading import LoadedTrace


def read_side(files: Mapping[str, TraceFile], read: Callable[[TraceFile], LoadedTrace]) -> list[CostedTrace]:
    """One trace is in memory at a time. A file that cannot be read is left out, and `read` must report it."""
    files = without_copies(files)
    return [costed(name, file.path, trace) for name, file in files.items() if (trace := read(file).trace)]
