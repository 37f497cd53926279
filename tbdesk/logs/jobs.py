"""The methods of `Logs` for job logs, memory and GPUs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tbdesk.features.jobs.analysis.policies import named, policies
from tbdesk.features.jobs.model import GpuLog, MemoryTrace
from tbdesk.logs.loaded import LoadedLogs
from tbdesk.model.memory_snapshots import memory_snapshots_in

if TYPE_CHECKING:
    from datetime import date

    import pandas as pd


class JobMethods(LoadedLogs):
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
