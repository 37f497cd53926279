"""A comparison as a DataFrame."""

from collections.abc import Sequence

import pandas as pd

from tbdesk.features.traces.comparison.changes import TracePair
from tbdesk.features.traces.comparison.report import name_as_json, times_as_json

_COLUMNS = ["rank", "kind", "name", "before_us", "after_us", "change_us", "before_count", "after_count", "status"]


def changes_frame(pairs: Sequence[TracePair]) -> pd.DataFrame:
    rows = []
    for before, after, changes in pairs:
        rank = after.rank if before.rank == after.rank else None
        for kind, times in (("step", [changes.median_step]), ("breakdown", changes.parts)):
            rows += [{"rank": rank, "kind": kind, "name": row.name, **times_as_json(row)} for row in times]
        for kind, names in (
            ("kernel", changes.compute_kernels),
            ("communication", changes.communication),
            ("operator", changes.operators),
        ):
            rows += [{"rank": rank, "kind": kind, **name_as_json(row)} for row in names]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"rank": "Int64"})
