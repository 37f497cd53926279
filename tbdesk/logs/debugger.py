"""The methods of `Logs` for debugger dumps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tbdesk.features.debugger.analysis.history import dumps_in
from tbdesk.logs.loaded import LoadedLogs

if TYPE_CHECKING:
    import pandas as pd


class DumpMethods(LoadedLogs):
    def executions(self) -> pd.DataFrame:
        """From debugger dumps: a row for each eager op and function call."""
        from tbdesk.features.debugger.frames import executions_frame

        return executions_frame(dumps_in(self._snapshot))

    def traces(self) -> pd.DataFrame:
        """From debugger dumps: a row for each tensor that was computed inside a graph."""
        from tbdesk.features.debugger.frames import traces_frame

        return traces_frame(dumps_in(self._snapshot))
