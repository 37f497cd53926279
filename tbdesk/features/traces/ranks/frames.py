"""Ranks as DataFrames."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from tbdesk.features.traces.analysis.breakdown import IdleCauses
from tbdesk.features.traces.ranks.notes import notes_on
from tbdesk.features.traces.ranks.overlays import overlays_of
from tbdesk.features.traces.ranks.report import rank_rows
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.verdict import ranks_verdict

_TYPES: dict[str, Any] = {
    "run": object,
    "rank": "int64",
    **dict.fromkeys(("compute_us", "communication_us", "exposed_communication_us", "idle_us"), float),
    **dict.fromkeys(("overlap_percent", "memory_us", "window_us"), float),
    **{f"idle_{cause}_us": float for cause in IdleCauses._fields},
    "collectives": "int64",
    **dict.fromkeys(("wait_us", "transfer_us", "lateness_us", "clock_offset_us"), float),
    "is_straggler": bool,
    "trace": object,
}


def ranks_frame(runs: Mapping[str, RankRun]) -> pd.DataFrame:
    rows = [
        {"run": name, **row, "is_straggler": row["rank"] == run.straggler}
        for name, run in runs.items()
        for row in rank_rows(run)
    ]
    frame = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    frame.attrs["verdicts"] = {name: "{}. {}".format(*ranks_verdict(run)) for name, run in runs.items()}
    frame.attrs["notes"] = {name: notes_on(run) for name, run in runs.items()}
    return frame


def overlay_frame(run: RankRun, panel: str, titles: Collection[str]) -> pd.DataFrame:
    """The points of the overlaid charts that have these titles."""
    frames = []
    for title, overlay in overlays_of(run, panel).items():
        for row in overlay.rows if title in titles else ():
            times, values = overlay.samples_of(run.ranks[row])
            time_us = (times + run.origins[row]) / 1000
            frames.append(pd.DataFrame({"chart": title, "rank": run.numbers[row], "time_us": time_us, "value": values}))
    return pd.concat(frames, ignore_index=True)
