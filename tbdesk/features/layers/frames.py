"""A family's rows as a table."""

import pandas as pd

from tbdesk.features.layers.reading import FamilyMap


def layers_frame(found: FamilyMap) -> pd.DataFrame:
    rows = found.rows
    return pd.DataFrame(
        {
            "tag": [row.tag for row in rows],
            "usual_level": [row.usual for row in rows],
            "anomaly": [row.anomaly.kind.value if row.anomaly else None for row in rows],
            "anomaly_step": pd.array([row.anomaly.step if row.anomaly else None for row in rows], "Int64"),
            "anomaly_value": [row.anomaly.value if row.anomaly else None for row in rows],
            "non_finite_step": pd.array([row.non_finite.step if row.non_finite else None for row in rows], "Int64"),
        }
    )
