"""Finds what the columns of a Parquet file mean, and turns its rows into points."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tbdesk.formats.parquet.partitions import TAG_KEY
from tbdesk.model.text import in_quotes, listed

_MAX_NAMED = 8


class NotScalars(Exception):
    """The file is valid, but its columns are not those of a table of scalars."""


class TagPoints(NamedTuple):
    run: str
    tag: str
    steps: NDArray[np.int64]
    times: NDArray[np.float64]
    values: NDArray[np.float64]


class ScalarColumns:
    """A long table has the columns `tag` and `value`. In a wide one, each further column of numbers is a tag."""

    def __init__(self, schema: pa.Schema, run: str) -> None:
        """`run` is for the rows of a file that has no such column. Raises NotScalars."""
        types = {field.name: field.type for field in schema}
        if len(types) < len(schema):
            raise NotScalars("two of its columns have the same name")
        self._run = run
        self._is_long = _is_text(types.get("tag"))
        self._tags: dict[str, str] = {}
        """For a wide table, the tag of each column."""
        fits = {
            "run": _is_text(types.get("run")) or _is_number(types.get("run")),
            "step": _is_number(types.get("step")),
            "superseded": types.get("superseded") == pa.bool_(),
            "tag": self._is_long,
            "value": self._is_long and _is_number(types.get("value")),
            "wall_time": _is_time(types.get("wall_time")) and (self._is_long or not _tag_in(schema.field("wall_time"))),
        }
        self._fixed = [name for name, is_present in fits.items() if is_present]
        if not self._is_long:
            numbers = (field for field in schema if field.name not in self._fixed and _is_number(field.type))
            self._tags = {field.name: _tag_in(field) or field.name for field in numbers}
        if {"group", "tag", "mean"} <= types.keys() and not fits["value"]:
            raise NotScalars("it holds statistics of groups, not the points of runs")
        if not fits["step"] or not (fits["value"] or self._tags):
            needed = "a column “step”, and either “tag” and “value” or a column of numbers for each tag"
            raise NotScalars(f"a table of scalars needs {needed}; this one has {_listed(list(types))}")
        self.names = [*self._fixed, *self._tags]
        """The columns that are read."""
        self.text_names = [name for name in ("run", "tag") if name in self._fixed and _is_text(types[name])]
        self.notes = [] if self._is_long else ["it has a column for each tag, where an empty cell counts as no point"]
        if unused := [name for name in types if name not in self._fixed and name not in self._tags]:
            self.notes.append(f"these columns are left out: {_listed(unused)}")
        self.superseded = self.incomplete = 0
        """Running totals of the rows that were left out."""

    def points_in(self, batch: pa.RecordBatch) -> Iterator[TagPoints]:
        """Keeps the order of each tag's points. Raises pyarrow's errors."""
        batch = self._usable_rows(batch)
        if not batch.num_rows:
            return
        steps = batch["step"].cast(pa.int64()).to_numpy()
        times = _seconds(batch["wall_time"]) if "wall_time" in self._fixed else np.full(len(steps), np.nan)
        runs, run_numbers = _numbered(batch["run"]) if "run" in self._fixed else ([self._run], np.zeros_like(steps))
        if self._is_long:
            tags, tag_numbers = _numbered(batch["tag"])
            values = _floats(batch["value"])
            for key, rows in _rows_by_key(run_numbers * len(tags) + tag_numbers):
                yield TagPoints(runs[key // len(tags)], tags[key % len(tags)], steps[rows], times[rows], values[rows])
            return
        for name, tag in self._tags.items():
            if batch[name].null_count == len(steps):
                continue
            filled = np.flatnonzero(_flags(batch[name].is_valid()))
            values = _floats(batch[name])
            for key, among_filled in _rows_by_key(run_numbers[filled]):
                rows = filled[among_filled]
                yield TagPoints(runs[key], tag, steps[rows], times[rows], values[rows])

    def _usable_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        keep = np.ones(batch.num_rows, np.bool_)
        for name in ("run", "tag", "step"):
            if name in self._fixed and batch[name].null_count:
                keep &= _flags(batch[name].is_valid())
        self.incomplete += int((~keep).sum())
        if "superseded" in self._fixed:
            superseded = keep & _flags(batch["superseded"].fill_null(False))
            self.superseded += int(superseded.sum())
            keep &= ~superseded
        return batch if keep.all() else batch.filter(keep)


def _rows_by_key(keys: NDArray[np.int64]) -> Iterator[tuple[int, Any]]:
    """Yields each key with its rows in their order, as a slice or as indices."""
    order = None if (keys[1:] >= keys[:-1]).all() else np.argsort(keys, kind="stable")
    ordered = keys if order is None else keys[order]
    bounds = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(keys)]
    for start, end in pairwise(bounds):
        yield int(ordered[start]), slice(start, end) if order is None else order[start:end]


def _numbered(column: pa.Array) -> tuple[list[str], NDArray[np.int64]]:
    """Returns the names in a column, and the number of each row's name."""
    if not pa.types.is_dictionary(column.type):
        column = column.cast(pa.large_string()).dictionary_encode()
    column.validate(full=True)
    return column.dictionary.to_pylist(), column.indices.to_numpy().astype(np.int64)


def _floats(column: pa.Array) -> NDArray[np.float64]:
    """An empty cell becomes NaN."""
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _flags(column: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _seconds(column: pa.Array) -> NDArray[np.float64]:
    if pa.types.is_timestamp(column.type):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        return _floats(column.cast(pa.int64())) / per_second
    return _floats(column)


def _tag_in(field: pa.Field) -> str:
    return str((field.metadata or {}).get(TAG_KEY, b"").decode(errors="replace"))


def _is_text(kind: pa.DataType | None) -> bool:
    if kind is not None and pa.types.is_dictionary(kind):
        kind = kind.value_type
    return str(kind) in ("string", "large_string", "string_view")


def _is_number(kind: pa.DataType | None) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return kind is not None and any(test(kind) for test in tests)


def _is_time(kind: pa.DataType | None) -> bool:
    return kind is not None and (_is_number(kind) or pa.types.is_timestamp(kind))


def _listed(names: list[str]) -> str:
    return listed(names, _MAX_NAMED, in_quotes) or "no columns"
