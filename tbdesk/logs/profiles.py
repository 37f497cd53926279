"""The methods of `Logs` for profiles of input pipelines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from tbdesk.features.profiles import tables
from tbdesk.features.profiles.model import Device, Profile
from tbdesk.logs.loaded import LoadedLogs

if TYPE_CHECKING:
    import pandas as pd


class ProfileMethods(LoadedLogs):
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

    def _device_frame(
        self, columns_of: Callable[[Device], Iterable[tables.Columns]], names: Sequence[str]
    ) -> pd.DataFrame:
        from tbdesk.features.profiles.frames import device_frame

        return device_frame(tables.devices_of(self._snapshot.of(Profile)), columns_of, names)
