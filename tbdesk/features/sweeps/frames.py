"""A sweep, its ranking and its results table as pandas DataFrames."""

from typing import Any

import pandas as pd

from tbdesk.features.sweeps.importance.ranking import Ranking
from tbdesk.features.sweeps.model import Sweep
from tbdesk.features.sweeps.table.model import LONG_COLUMNS, ResultsTable, long_rows
from tbdesk.model.run_configs import value_as_text


def sweep_frame(sweep: Sweep) -> pd.DataFrame:
    """If a column has any value that is not a number, all its values become text."""

    def column(values: list[Any]) -> list[Any]:
        is_numeric = all(value is None or isinstance(value, float) for value in values)
        return values if is_numeric else [None if value is None else value_as_text(value) for value in values]

    columns = {"run": [trial.label for trial in sweep.trials]}
    for dimension in sweep.offered:
        columns[dimension.id if dimension.title in columns else dimension.title] = column(dimension.values)
    return pd.DataFrame(columns)


def effects_frame(ranking: Ranking) -> pd.DataFrame:
    """Hyperparameters that always change together each get the importance that they have together."""
    rows = [(name, effect.importance, effect.direction) for effect in ranking.effects for name in effect.names]
    return pd.DataFrame(rows, columns=["hparam", "importance", "effect"]).astype({"importance": float})


def importance_frame(ranking: Ranking) -> pd.DataFrame:
    frame = effects_frame(ranking)
    frame.attrs["effects"] = dict(zip(frame["hparam"], frame.pop("effect"), strict=True))
    frame.attrs["notes"] = [*ranking.warnings, *ranking.notes]
    return frame


def table_frame(table: ResultsTable) -> pd.DataFrame:
    return pd.DataFrame(long_rows(table), columns=list(LONG_COLUMNS))
