"""Writes a Parquet file a row group at a time, so that memory does not grow with the table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

ROW_GROUP_BYTES = 16 << 20
"""About what a row group takes in memory."""


class NamedRows(NamedTuple):
    """Rows whose first columns each have the same text throughout."""

    names: Sequence[str]
    numbers: Sequence[NDArray[Any]]


def write_row_groups(schema: pa.Schema, row_groups: Iterable[Sequence[pa.Array]], file: BinaryIO) -> None:
    """Each row group is given as its columns."""
    writer = pq.ParquetWriter(file, schema, write_page_checksum=True)
    try:
        for columns in row_groups:
            writer.write_table(pa.Table.from_arrays(list(columns), schema=schema), len(columns[0]))
    except BaseException:
        with suppress(Exception):  # Its error would hide the first one.
            writer.close()
        raise
    writer.close()


def row_groups_of(blocks: Iterable[NamedRows]) -> Iterator[list[pa.Array]]:
    """Cuts and joins blocks of any size into row groups."""
    pending: list[NamedRows] = []
    room = ROW_GROUP_BYTES
    for names, numbers in blocks:
        row_bytes = 8 * (len(names) + len(numbers)) + sum(map(len, names))
        start = 0
        while start < len(numbers[0]):
            end = min(len(numbers[0]), start + room // row_bytes + 1)
            pending.append(NamedRows(names, [column[start:end] for column in numbers]))
            room -= (end - start) * row_bytes
            start = end
            if room <= 0:
                yield columns_of(pending)
                pending, room = [], ROW_GROUP_BYTES
    if pending:
        yield columns_of(pending)


def columns_of(blocks: Sequence[NamedRows]) -> list[pa.Array]:
    block_of_row = np.repeat(np.arange(len(blocks)), [len(block.numbers[0]) for block in blocks])
    names = zip(*(block.names for block in blocks), strict=True)
    numbers = zip(*(block.numbers for block in blocks), strict=True)
    return [
        *(pa.array(column, pa.large_string()).take(block_of_row) for column in names),
        *(number_column(np.concatenate(column)) for column in numbers),
    ]


def number_column(numbers: NDArray[Any]) -> pa.Array:
    """NaN is written as null, as pandas does."""
    return pa.array(numbers, from_pandas=True)


def join_parquet_files(paths: Sequence[str], file: BinaryIO) -> None:
    """Copies the row groups of files that have the same columns."""

    def row_groups() -> Iterator[Sequence[pa.Array]]:
        for path in paths:
            with open(path, "rb") as stream:
                piece = pq.ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
                for number in range(piece.num_row_groups):
                    if (rows := piece.read_row_group(number, use_threads=False)).num_rows:
                        yield rows.columns

    with open(paths[0], "rb") as first:
        schema = pq.read_schema(first)
    write_row_groups(schema, row_groups(), file)
