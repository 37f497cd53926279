"""Profiles as pandas DataFrames."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from tbdesk.features.profiles.model import Device
from tbdesk.features.profiles.tables import OP_COLUMNS, Columns, op_summaries


def device_frame(
    devices: Iterable[tuple[str, Device]], columns_of: Callable[[Device], Iterable[Columns]], names: Sequence[str]
) -> pd.DataFrame:
    """`devices` pairs the name of a profile with each of its devices."""
    parts = [
        pd.DataFrame(
            {
                "profile": name,
                "device": device.id,
                **{key: np.nan if value is None else value for key, value in columns.items()},
            }
        )
        for name, device in devices
        for columns in columns_of(device)
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["profile", "device", *names])


def ops_frame(devices: Iterable[tuple[str, Device]]) -> pd.DataFrame:
    rows = [{"profile": name, "device": device.id, **op} for name, device in devices for op in op_summaries(device)]
    return pd.DataFrame(rows, columns=["profile", "device", *OP_COLUMNS])
