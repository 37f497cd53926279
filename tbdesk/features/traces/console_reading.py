"""Reads a trace for a command."""

from tbdesk.console.messages import Progress, warn
from tbdesk.features.traces.files import TraceFile
from tbdesk.features.traces.loading import LoadedTrace, read_trace
from tbdesk.loading.session import Session
from tbdesk.model.problem import Note


def read_and_warn(session: Session, file: TraceFile) -> LoadedTrace:
    """Reads a trace, and prints its problems and notes to standard error."""
    with Progress("Reading") as progress:
        loaded = read_trace(session, file, progress.show)
    for problem in loaded.problems:
        warn(str(problem))
    if loaded.trace:
        for message in loaded.trace.raw.notes:
            warn(f"note: {Note(file.path, message)}")
    return loaded
