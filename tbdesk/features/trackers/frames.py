"""System metrics as a pandas DataFrame."""

from collections.abc import Collection, Sequence

import pandas as pd

from tbdesk.features.trackers.model import system_metrics_of
from tbdesk.features.trackers.system_keys import system_key
from tbdesk.model.run import Run


def system_frame(runs: Sequence[Run], titles: Collection[str]) -> pd.DataFrame:
    """Has the readings of the charts with these titles, under the tracker's own keys and in its own units."""
    frames = [
        pd.DataFrame({"run": run.name, "key": key, "wall_time": block.wall_times, "value": block.values})
        for run in runs
        for metrics in system_metrics_of(run)
        for key, block in metrics.readings.items()
        if system_key(key).chart.title in titles
    ]
    return pd.concat(frames, ignore_index=True)
