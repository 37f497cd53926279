"""A sweep as a pandas DataFrame."""

from typing import Any

import pandas as pd

from tbdesk.features.sweeps.model import Sweep
from tbdesk.model.run_configs import spelling


def sweep_frame(sweep: Sweep) -> pd.DataFrame:
    """A column that is not all numbers is all text."""

    def column(values: list[Any]) -> list[Any]:
        is_numeric = all(value is None or isinstance(value, float) for value in values)
        return values if is_numeric else [None if value is None else spelling(value) for value in values]

    columns = {"run": [trial.label for trial in sweep.trials]}
    for one in sweep.offered:
        columns[one.id if one.title in columns else one.title] = column(one.values)
    return pd.DataFrame(columns)
