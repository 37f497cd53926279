"""Reads one trace through a session that is not following, for the commands and the Python API."""

from collections.abc import Callable
from typing import NamedTuple

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.files import TraceFile, traces_in
from tbdesk.loading.session import Session
from tbdesk.model.problem import Problem


class LoadedTrace(NamedTuple):
    trace: Trace | None
    problems: tuple[Problem, ...]


def read_trace(session: Session, file: TraceFile, report: Callable[[int, int], None] | None = None) -> LoadedTrace:
    """The session frees the trace that was read before. `report` gets the bytes read so far and the total."""
    session.require([file.path])
    snapshot = session.finish(report)
    trace = next((loaded.trace for loaded in traces_in(snapshot).values() if loaded.path == file.path), None)
    state = snapshot.required.get(file.path)
    return LoadedTrace(trace, state.problems if state else ())
