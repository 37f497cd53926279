"""`tbdesk.load`: logs as DataFrames."""

from __future__ import annotations

import os
import re
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

from tbdesk.feature_spec import readers_of
from tbdesk.features.debugger.analysis.history import dumps_in
from tbdesk.features.jobs.analysis.policies import named, policies
from tbdesk.features.jobs.model import GpuLog, MemoryTrace
from tbdesk.features.media.export import Chosen, Pattern, chosen_tracks
from tbdesk.features.profiles import tables
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.features.registry import FEATURES
from tbdesk.features.traces.files import traces_in
from tbdesk.loading.session import Session
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.memory_snapshots import memory_snapshots_in
from tbdesk.model.patterns import (
    checked_line_pattern,
    safe_pattern,
)
from tbdesk.model.previews import MetricsChoice, MetricsPreview, missing_column
from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.workspace.answers import AnswerStore, parse_roles

if TYPE_CHECKING:
    from datetime import date

    import pandas as pd


def _as_tuple(strings: str | Iterable[str]) -> tuple[str, ...]:
    return (strings,) if isinstance(strings, str) else tuple(strings)


class Logs:
    """The logs that `load` found. Use this object from one thread at a time."""

    def __init__(
        self,
        *paths: str | os.PathLike[str],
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
    ) -> None:
        choice = MetricsChoice(step_column, run_column, time_column)
        answers = Answers(
            roles=parse_roles(columns or {}), day_first=day_first, metrics=choice, pattern=checked_line_pattern(pattern)
        )
        self._session = Session(
            readers_of(FEATURES),
            get_answers=AnswerStore(answers),
            merge_hparam_runs=merge_hparam_runs,
            uses_cache=cache,
        )
        self._media_problems: list[Problem] = []
        """Media is read only on request, so its problems are not in the snapshot."""
        self._session.set_load_rules(LoadRules(_as_tuple(exclude), _as_tuple(join)))
        weakref.finalize(self, self._session.shut_down).atexit = False  # Shutting down closes any connections.
        self._session.open(os.fspath(path) for path in paths)
        try:
            self._snapshot = self._session.finish()
        except KeyboardInterrupt:
            self._session.shut_down()
            raise
        headers = [preview.names for preview in self._snapshot.previews if isinstance(preview, MetricsPreview)]
        if message := missing_column(choice, headers):
            self._session.shut_down()
            raise ValueError(message)

    @property
    def runs(self) -> list[str]:
        return [run.name for run in self._snapshot.runs]

    @property
    def problems(self) -> list[Problem]:
        """What could not be read, and why."""
        return [*self._snapshot.problems, *dict.fromkeys(self._media_problems)]

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out on purpose. Each note begins with the path of its file."""
        return [str(note) for note in self._snapshot.notes]

    def scalars(
        self,
        *,
        runs: str | re.Pattern[str] | None = None,
        tags: str | re.Pattern[str] | None = None,
        wide: bool = False,
        all_points: bool = False,
        formulas: str | Iterable[str] = (),
        where: str | None = None,
    ) -> pd.DataFrame:
        """The table that `tbdesk export` writes. `runs` and `tags` are regular expressions to search names for.

        Each formula, such as "ppl = exp(val/loss)", adds a tag. `where` is a condition on runs, such as "lr < 1e-3".
        """
        from tbdesk.runs.derived.requests import RunComputer, given_formulas, runs_where, with_given_formulas
        from tbdesk.runs.frames import long_frame, wide_frame

        wanted = safe_pattern(runs)
        snapshot = with_given_formulas(self._snapshot, given_formulas(_as_tuple(formulas)), (), wanted, RunComputer())
        if where is not None:
            wanted = runs_where(snapshot, where, wanted, RunComputer())
        table = ScalarTable(snapshot.runs, wanted, tags, all_points)
        return wide_frame(table) if wide else long_frame(table)

    def hparams(self) -> pd.DataFrame:
        """A row for each run that has hyperparameters, indexed by run."""
        from tbdesk.runs.frames import hparams_frame

        return hparams_frame(self._snapshot.runs)

    def histograms(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each bucket, as it was logged."""
        from tbdesk.features.media.frames import histograms_frame

        return self._media_frame(histograms_frame, Kind.HISTOGRAM, runs, tags)

    def text(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each text, or for each cell of a table of texts."""
        from tbdesk.features.media.frames import text_frame

        return self._media_frame(text_frame, Kind.TEXT, runs, tags)

    def images(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each image, with the bytes of its file."""
        from tbdesk.features.media.frames import images_frame

        return self._media_frame(images_frame, Kind.IMAGE, runs, tags)

    def _media_frame(
        self, make: Callable[[Chosen, list[Problem]], pd.DataFrame], kind: Kind, runs: Pattern, tags: Pattern
    ) -> pd.DataFrame:
        return make(chosen_tracks(self._snapshot.runs, kind, runs, tags), self._media_problems)

    def batches(self) -> pd.DataFrame:
        """From profiles: each batch's times and queue depth."""
        return self._device_frame(tables.batch_columns, tables.BATCH_COLUMNS)

    def queues(self) -> pd.DataFrame:
        """From profiles: each sample of each op's output queue."""
        return self._device_frame(tables.queue_columns, tables.QUEUE_COLUMNS)

    def cpu(self) -> pd.DataFrame:
        """From profiles: each sample of CPU and memory use."""
        return self._device_frame(tables.cpu_columns, tables.CPU_COLUMNS)

    def pipeline_ops(self) -> pd.DataFrame:
        """From profiles: a row for each op."""
        from tbdesk.features.profiles.frames import ops_frame

        return ops_frame(tables.devices_of(self._snapshot.of(Profile)))

    def jobs(self) -> pd.DataFrame:
        """A row for each job of each policy, with times in seconds."""
        from tbdesk.features.jobs.frames import jobs_frame

        return jobs_frame((policy, None) for policy in policies(self._snapshot) if not policy.is_input)

    def usage(
        self,
        by: str,
        *,
        per: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        filter: str = "",
        gpu_capacity: float | None = None,
        cpu_capacity: float | None = None,
        measure: str | None = None,
        table: str = "usage",
    ) -> pd.DataFrame:
        """A table of `tbdesk jobs --usage-by`: `usage`, `lost`, `time_limits` or `waits`. Raises ValueError."""
        from tbdesk.features.jobs.frames import chosen_usage_frame
        from tbdesk.features.jobs.options import JobOptions, Measure, Period, as_date

        options = JobOptions(
            filter,
            since=as_date(since),
            until=as_date(until),
            gpu_capacity=gpu_capacity,
            cpu_capacity=cpu_capacity,
            period=Period(per) if per else None,
            measure=Measure(measure) if measure else None,
        )
        return chosen_usage_frame(policies(self._snapshot), by, options, table)

    def iterations(self) -> pd.DataFrame:
        """A row for each step of each job."""
        from tbdesk.features.jobs.frames import iterations_frame

        return iterations_frame(policies(self._snapshot))

    def memory(self) -> pd.DataFrame:
        """A row for each allocation and release."""
        from tbdesk.features.jobs.frames import memory_frame

        return memory_frame(named(self._snapshot, MemoryTrace), memory_snapshots_in(self._snapshot))

    def memory_at_peak(self) -> pd.DataFrame:
        """From memory snapshots: a row for each source line that holds memory at a GPU's peak."""
        from tbdesk.features.jobs.frames import peak_frame

        return peak_frame(memory_snapshots_in(self._snapshot))

    def gpus(self) -> pd.DataFrame:
        """A row for each reading of nvidia-smi."""
        from tbdesk.features.jobs.frames import gpus_frame

        return gpus_frame(named(self._snapshot, GpuLog))

    def executions(self) -> pd.DataFrame:
        """From debugger dumps: a row for each eager op and function call."""
        from tbdesk.features.debugger.frames import executions_frame

        return executions_frame(dumps_in(self._snapshot))

    def traces(self) -> pd.DataFrame:
        """From debugger dumps: a row for each tensor that was computed inside a graph."""
        from tbdesk.features.debugger.frames import traces_frame

        return traces_frame(dumps_in(self._snapshot))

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

    def trace_changes(self, before: Logs) -> pd.DataFrame:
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

    def _device_frame(
        self, columns_of: Callable[[Device], Iterable[tables.Columns]], names: Sequence[str]
    ) -> pd.DataFrame:
        from tbdesk.features.profiles.frames import device_frame

        return device_frame(tables.devices_of(self._snapshot.of(Profile)), columns_of, names)

    def reload(self) -> Self:
        """Reads only the data that is new since the last read, and returns this object."""
        self._session.refresh()
        self._media_problems.clear()
        self._snapshot = self._session.finish()
        return self

    def __repr__(self) -> str:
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
) -> Logs:
    """Reads these folders or files, as the window does. What cannot be read is listed in `problems`, not raised."""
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
    )
