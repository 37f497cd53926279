"""The `Logs` that the panel of a plugin gets: the runs that the window shows, at one moment."""

from collections.abc import Sequence
from typing import Any, NoReturn

from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.session import Session
from tbdesk.logs import Logs
from tbdesk.logs.sources import LoadRequest, LogsVersion
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.run import Run
from tbdesk.model.snapshot import SearchStats, Snapshot, Source


class _FixedSession(Session):
    """It reads nothing, and always gives the same snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(readers=())
        self._snapshot = snapshot

    def snapshot(self) -> Snapshot:
        return self._snapshot


class ShownLogs(Logs):
    def __init__(self, runs: Sequence[Run]) -> None:
        """The runs have been read already, so the constructor of `Logs`, which reads, is not called."""
        source = Source("", "", tuple(runs), (), SearchStats(), False, False, kinds=frozenset([RUNS.name]))
        self._snapshot = Snapshot((source,))
        self._session = _FixedSession(self._snapshot)
        self._request = LoadRequest((), LoadRules(), Answers(), merge_hparam_runs=False, uses_cache=False)
        self._version = LogsVersion(self._request)
        self._workspace_problems = []
        self._media_problems = []

    def plot(self, **options: Any) -> NoReturn:
        raise RuntimeError("plot() cannot be used in a panel, as it would read the logs again in another process")
