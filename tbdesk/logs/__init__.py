"""`tbdesk.load` and `Logs`. Each module of this package holds the methods for one kind of log."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from tbdesk.logs.debugger import DumpMethods
from tbdesk.logs.description import described
from tbdesk.logs.embeddings import EmbeddingMethods
from tbdesk.logs.groups import GroupMethods
from tbdesk.logs.jobs import JobMethods
from tbdesk.logs.media import MediaMethods
from tbdesk.logs.meshes import MeshMethods
from tbdesk.logs.plotting import PlotMethods
from tbdesk.logs.profiles import ProfileMethods
from tbdesk.logs.results import ResultMethods
from tbdesk.logs.scalars import ScalarMethods
from tbdesk.logs.traces import TraceMethods


class Logs(
    ScalarMethods,
    GroupMethods,
    ResultMethods,
    PlotMethods,
    MediaMethods,
    EmbeddingMethods,
    MeshMethods,
    ProfileMethods,
    JobMethods,
    DumpMethods,
    TraceMethods,
):
    """The logs that `load` found. Use this object from one thread at a time."""

    def __repr__(self) -> str:
        return "\n  ".join([str(self), *described(self._snapshot, self.problems)])

    def __str__(self) -> str:
        runs = self._snapshot.runs
        return f"<Logs: runs={len(runs)}, points={sum(run.points for run in runs)}, problems={len(self.problems)}>"


def load(
    path: str | os.PathLike[str],
    /,
    *more: str | os.PathLike[str],
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    exclude: str | Iterable[str] = (),
    join: str | Iterable[str] = (),
    step_column: str | None = None,
    run_column: str | None = None,
    time_column: str | None = None,
    pattern: str = "",
    merge_hparam_runs: bool = False,
    cache: bool = True,
    connect: bool = False,
) -> Logs:
    """Reads these folders, files or this workspace. What cannot be read is listed in `problems`, not raised."""
    return Logs(
        path,
        *more,
        columns=columns,
        day_first=day_first,
        exclude=exclude,
        join=join,
        step_column=step_column,
        run_column=run_column,
        time_column=time_column,
        pattern=pattern,
        merge_hparam_runs=merge_hparam_runs,
        cache=cache,
        connect=connect,
    )
