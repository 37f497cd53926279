"""The methods of `Logs` for profiler traces."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from tbdesk.features.media.export import Pattern
from tbdesk.features.traces.files import traces_in
from tbdesk.logs.loaded import LoadedLogs
from tbdesk.model.patterns import (
    safe_pattern,
)

if TYPE_CHECKING:
    import pandas as pd


class TraceMethods(LoadedLogs):
    def spans(self, *, traces: Pattern = None) -> pd.DataFrame:
        """From profiler traces: a row for each span. `traces` is a regular expression to search their paths for."""
        from tbdesk.features.traces.frames import spans_frame
        from tbdesk.features.traces.loading import read_trace

        loaded = []
        matches = safe_pattern(traces).search
        for name, file in traces_in(self._snapshot).items():
            if matches(name) and (trace := read_trace(self._session, file).trace):
                loaded.append((name, trace))
        self._session.require([])
        self._snapshot = self._session.finish()  # The new snapshot lists the problems of the traces.
        return spans_frame(loaded)

    def ranks(self) -> pd.DataFrame:
        """From the profiler traces of a distributed run: a row for each rank."""
        from tbdesk.features.traces.ranks.frames import ranks_frame
        from tbdesk.features.traces.ranks.reading import possible_ranks, read_ranks
        from tbdesk.features.traces.ranks.run import rank_runs

        files = read_ranks(self._session, possible_ranks(self._snapshot))
        self._snapshot = self._session.finish()  # The new snapshot lists the problems of the traces.
        return ranks_frame(rank_runs(files))

    def trace_changes(self, before: LoadedLogs) -> pd.DataFrame:
        """From profiler traces: how the time of one step changed since `before`, for each kernel and operator."""
        from tbdesk.features.traces.comparison.changes import compare
        from tbdesk.features.traces.comparison.frames import changes_frame
        from tbdesk.features.traces.comparison.reading import read_side
        from tbdesk.features.traces.loading import read_trace

        sides = []
        for logs in (before, self):
            sides.append(read_side(traces_in(logs._snapshot), partial(read_trace, logs._session)))
            logs._session.require([])
            logs._snapshot = logs._session.finish()  # The new snapshot lists the problems of the traces.
        comparison = compare(*sides)
        frame = changes_frame(comparison.pairs)
        frame.attrs["notes"] = comparison.notes
        return frame
