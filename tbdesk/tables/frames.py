"""Tables as pandas DataFrames."""

import re
from collections.abc import Callable, Iterable, Sequence
from csv import QUOTE_MINIMAL, QUOTE_NONNUMERIC
from typing import Any, BinaryIO, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tbdesk.model.profile import Device
from tbdesk.model.run import Run
from tbdesk.model.run_configs import spelling
from tbdesk.model.sweep import Sweep
from tbdesk.model.text import harmless
from tbdesk.tables.groups import GroupTable
from tbdesk.tables.profiles import OP_COLUMNS, Columns, op_summaries
from tbdesk.tables.scalars import ScalarTable


def long_frame(table: ScalarTable) -> pd.DataFrame:
    blocks = list(table.blocks())
    sizes = [len(block.steps) for block in blocks]
    columns = {
        "run": _names([block.run for block in blocks], sizes),
        "tag": _names([block.tag for block in blocks], sizes),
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
    columns = [_names([block.run for block in blocks], sizes), _joined([block.steps for block in blocks], np.int64)]
    if table.all_points:
        columns.append(_joined([block.superseded for block in blocks], np.bool_))
    return pd.DataFrame(dict(zip(table.wide_columns(), [*columns, *values.values()], strict=True)))


def group_frame(table: GroupTable) -> pd.DataFrame:
    blocks = list(table.blocks())
    sizes = [len(numbers[0]) for _, _, numbers in blocks]
    columns = {
        "group": _names([block[0] for block in blocks], sizes),
        "tag": _names([block[1] for block in blocks], sizes),
    }
    for index, name in enumerate(table.columns[2:]):
        dtype = np.int64 if name in ("step", "count") else np.float64
        columns[name] = _joined([numbers[index] for _, _, numbers in blocks], dtype)
    return pd.DataFrame(columns, copy=False)


def sweep_frame(sweep: Sweep) -> pd.DataFrame:
    """A column that is not all numbers is all text."""

    def column(values: list[Any]) -> list[Any]:
        is_numeric = all(value is None or isinstance(value, float) for value in values)
        return values if is_numeric else [None if value is None else spelling(value) for value in values]

    columns = {"run": [trial.label for trial in sweep.trials]}
    for one in sweep.offered:
        columns[one.id if one.title in columns else one.title] = column(one.values)
    return pd.DataFrame(columns)


def hparams_frame(runs: Iterable[Run]) -> pd.DataFrame:
    described = [run for run in runs if run.hparams]
    index = pd.Index([run.name for run in described], name="run")
    return pd.DataFrame([dict(run.hparams) for run in described], index=index)


def _names(names: Sequence[str], sizes: Sequence[int]) -> Any:
    return pd.Index(names, dtype=str).repeat(np.array(sizes, np.intp))


def _joined(arrays: Sequence[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, dtype), *arrays])


def device_frame(
    devices: Iterable[tuple[str, Device]], columns_of: Callable[[Device], Iterable[Columns]], names: Sequence[str]
) -> pd.DataFrame:
    """`devices` come with the name of their profile."""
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


def _harmless_cell(cell: Any) -> Any:
    return harmless(cell) if isinstance(cell, str) else cell


def write_frame(frame: pd.DataFrame, suffix: str, file: BinaryIO) -> None:
    if suffix == ".parquet":
        frame.to_parquet(file, index=False)
    elif suffix == ".json":
        frame.to_json(file, orient="records", double_precision=15, date_format="iso", date_unit="us")
    else:
        # By cell, as a column of text with blanks in it may have any of several types.
        texts = {name: column.map(_harmless_cell) for name, column in frame.items() if column.dtype.kind == "O"}
        frame = frame.assign(**cast(dict[str, Any], texts)).rename(columns=_harmless_cell)
        # A spreadsheet may start a new cell at these, which pandas would leave unquoted.
        words = [*frame.columns, *(word for column in texts.values() for word in column.unique().tolist())]
        is_ambiguous = any(isinstance(word, str) and re.search("[;\t\r]", word) for word in words)
        frame.to_csv(
            file, index=False, lineterminator="\n", quoting=QUOTE_NONNUMERIC if is_ambiguous else QUOTE_MINIMAL
        )
