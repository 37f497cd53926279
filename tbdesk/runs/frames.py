"""Scalars and hyperparameters as pandas DataFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tbdesk.model.run import Run
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.scalar_table import ScalarTable


def long_frame(table: ScalarTable) -> pd.DataFrame:
    blocks = list(table.blocks())
    sizes = [len(block.steps) for block in blocks]
    columns = {
        "run": _repeated_names([block.run for block in blocks], sizes),
        "tag": _repeated_names([block.tag for block in blocks], sizes),
        "step": _joined([block.steps for block in blocks], np.int64),
        "wall_time": _joined([block.wall_times for block in blocks], np.float64),
        "value": _joined([block.values for block in blocks], np.float64),
    }
    if table.all_points:
        columns["superseded"] = _joined([block.superseded for block in blocks], np.bool_)
    return pd.DataFrame(columns, copy=False)


def wide_frame(table: ScalarTable) -> pd.DataFrame:
    blocks = list(table.wide_blocks())
    sizes = [len(block.steps) for block in blocks]
    values = {tag: np.full(sum(sizes), np.nan) for tag in table.tags}
    start = 0
    for block in blocks:
        for tag, (rows, cells) in block.cells.items():
            values[tag][start + rows] = cells
        start += len(block.steps)
    columns = [
        _repeated_names([block.run for block in blocks], sizes),
        _joined([block.steps for block in blocks], np.int64),
    ]
    if table.all_points:
        columns.append(_joined([block.superseded for block in blocks], np.bool_))
    return pd.DataFrame(dict(zip(table.wide_columns(), [*columns, *values.values()], strict=True)))


def groups_frame(table: GroupTable) -> pd.DataFrame:
    blocks = list(table.blocks())
    sizes = [len(numbers[0]) for _, numbers in blocks]
    columns = {
        name: _repeated_names([texts[index] for texts, _ in blocks], sizes)
        for index, name in enumerate(table.text_columns)
    }
    for index, name in enumerate(table.columns[len(table.text_columns) :]):
        dtype = np.int64 if name in ("step", "count") else np.float64
        columns[name] = _joined([numbers[index] for _, numbers in blocks], dtype)
    return pd.DataFrame(columns, copy=False)


def hparams_frame(runs: Iterable[Run]) -> pd.DataFrame:
    with_hparams = [run for run in runs if run.hparams]
    index = pd.Index([run.name for run in with_hparams], name="run")
    return pd.DataFrame([dict(run.hparams) for run in with_hparams], index=index)


def _repeated_names(names: Sequence[str], sizes: Sequence[int]) -> Any:
    return pd.Index(names, dtype=str).repeat(np.array(sizes, np.intp))


def _joined(arrays: Sequence[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *arrays])
