"""Tables as pandas DataFrames."""

import re
from csv import QUOTE_MINIMAL, QUOTE_NONNUMERIC
from typing import Any, BinaryIO, cast

import pandas as pd

from tbdesk.model.text import escape_formula


def _harmless_cell(cell: Any) -> Any:
    return escape_formula(cell) if isinstance(cell, str) else cell


def write_frame(frame: pd.DataFrame, suffix: str, file: BinaryIO) -> None:
    if suffix == ".parquet":
        frame.to_parquet(file, index=False)
    elif suffix == ".json":
        frame.to_json(file, orient="records", double_precision=15, date_format="iso", date_unit="us")
    else:
        # Cells are checked one by one, as a text column with missing values may have any of several dtypes.
        texts = {name: column.map(_harmless_cell) for name, column in frame.items() if column.dtype.kind == "O"}
        frame = frame.assign(**cast(dict[str, Any], texts)).rename(columns=_harmless_cell)
        # A spreadsheet may start a new cell at a semicolon, tab or carriage return, which pandas would leave unquoted.
        words = [*frame.columns, *(word for column in texts.values() for word in column.unique().tolist())]
        is_ambiguous = any(isinstance(word, str) and re.search("[;\t\r]", word) for word in words)
        frame.to_csv(
            file, index=False, lineterminator="\n", quoting=QUOTE_NONNUMERIC if is_ambiguous else QUOTE_MINIMAL
        )
