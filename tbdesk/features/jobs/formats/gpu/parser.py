"""The rows of an nvidia-smi log."""

import math
import re

import numpy as np

from tbdesk.features.jobs.formats.gpu.memory_columns import MemoryColumns, memory_columns
from tbdesk.features.jobs.formats.gpu.recognition import IDENTIFIERS, READINGS, GpuTable
from tbdesk.features.jobs.formats.notes import MAX_NAMED_COLUMNS, unused_columns_note
from tbdesk.features.jobs.model import GpuLog
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.cells import CellColumn
from tbdesk.formats.lines.columns import CategoryEncoder, Floats, TimeReader, one_by_one
from tbdesk.formats.lines.doubts import date_question
from tbdesk.formats.lines.parser import Columns, Head, Lines, quoted
from tbdesk.formats.lines.splitting import split
from tbdesk.model.answers import TablePreview, UnreadFile
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.text import listed

_UNIT = re.compile(r"\s*(?:%|MiB|W)$")


class GpuParser:
    def __init__(self, head: Head, table: GpuTable) -> None:
        self._table = table
        indices = table.indices
        self._preview = TablePreview(
            head.path,
            tuple(map(str.strip, table.layout.names)),
            tuple(map(tuple, table.sample[:8])),
            {},
            {},
            is_job_table=False,
        )
        cells = (_UNIT.sub("", cell) for row in table.sample for cell in row)
        self._mark = spelling.decimal_mark(cells, table.layout.separator)
        stamps = [row[indices["timestamp"]] for row in table.sample] if "timestamp" in indices else []
        self._times = TimeReader(stamps, self._mark, head.answers().is_day_first(head.path))
        if stamps and not self._times.can_read:
            note = f"Time stamps such as {quoted(stamps[0])} cannot be read; a spreadsheet may have cut them"
            self._table = table._replace(
                indices={name: index for name, index in indices.items() if name != "timestamp"}, note=note
            )
        self._identifier = next((indices[name] for name in IDENTIFIERS if name in indices), None)
        self._gpus = CategoryEncoder()

    def _value(self, cell: str) -> float:
        if cell.startswith("[") and cell.endswith("]"):  # Such as [N/A].
            return math.nan
        return spelling.number(_UNIT.sub("", cell), self._mark)

    def parse(self, lines: Lines) -> Columns:
        cells = split(lines, self._table.layout)
        indices = self._table.indices
        keep = np.ones(len(cells.numbers), np.bool_)
        if len(keep) and cells.numbers[-1] == lines.cut and self._is_cut_short(cells.column(-1).text(-1)):
            lines.skip(int(cells.numbers[-1]), "")
            keep[-1] = False
        columns: Columns = {}
        wanted = {name: indices[name] for name in ("timestamp", *READINGS) if name in indices}
        wanted |= {_size_name(index): index for index in self._table.size_columns}
        for name, position in wanted.items():
            texts = cells.column(position)
            columns[name], flaws = self._times.read(texts) if name == "timestamp" else one_by_one(texts, self._value)
            for index in (index for index in flaws if keep[index]):
                lines.skip(
                    int(cells.numbers[index]), f"has {quoted(texts.text(index))} as {name}, which {flaws[index]}"
                )
                keep[index] = False
        names = CellColumn.of(["0"] * len(keep)) if self._identifier is None else cells.column(self._identifier)
        columns["gpu"] = self._gpus.codes(names)
        return {name: column[keep] for name, column in columns.items()}

    def _is_cut_short(self, cell: str) -> bool:
        """If the last cell of the other rows ends in a unit, this cell must too."""
        if not cell:
            return True
        others = [row[-1] for row in self._table.sample[:-1] if row[-1][:1].isdigit()]
        return bool(others) and all(map(_UNIT.search, others)) and not _UNIT.search(cell) and cell[-1] != "]"

    def _mixed_gpus_note(self, times: Floats | None) -> str:
        """Returns a note if the rows seem to be from several GPUs: the rows of one poll are milliseconds apart."""
        if times is None or self._identifier is not None:
            return ""
        gaps = np.diff(times[:1000])
        is_mixed = len(gaps) > 1 and np.mean(gaps < 0.03) > 0.4 and np.mean(gaps > 0.09) > 0.05
        return (
            "These rows seem to be from several GPUs; add index to --query-gpu to tell them apart" if is_mixed else ""
        )

    def _memory_columns(self, columns: Columns) -> MemoryColumns | None:
        if not (positions := self._table.size_columns):
            return None
        # The query in NVIDIA's documentation ends with two percentages and three sizes.
        load = self._table.indices["utilization.gpu"]
        has_usual_order = positions == (load + 2, load + 3, load + 4)
        sizes = {index: columns[_size_name(index)] for index in positions}
        return memory_columns(sizes, columns["utilization.gpu"], columns["gpu"], has_usual_order)

    def _columns_note(self, indices: dict[str, int]) -> str:
        if self._table.has_header:
            return unused_columns_note(self._table.layout.names, indices.values())
        names = {index: name for name, index in indices.items()}
        header = [names.get(index, "unused") for index in range(len(self._table.layout.names))]
        columns = listed(header, MAX_NAMED_COLUMNS)
        return f"the columns were read as “{columns}”; to change that, add a corrected header as the first line"

    def build(self, columns: Columns, problems: list[str]) -> GpuLog | UnreadFile:
        if self._times.ambiguous_date:
            return date_question(self._preview, self._times.ambiguous_date, problems)
        times = columns.get("timestamp")
        indices, note = dict(self._table.indices), self._table.note
        if memory := self._memory_columns(columns):
            found = {"memory.used": memory.used, "memory.total": memory.total, "memory.free": memory.free}
            sizes = {name: index for name, index in found.items() if index is not None}
            columns = columns | {name: columns[_size_name(index)] for name, index in sizes.items()}
            indices |= sizes
            if memory.remark:
                note += f". Column {memory.used + 1} is taken as the memory in use, {memory.remark}"
        columns_note = self._columns_note(indices)
        return GpuLog(
            self._preview.path,
            self._times.clock,
            None if times is None or np.isnan(times).all() else times,
            CategoryColumn(columns["gpu"], tuple(self._gpus.numbers)),
            {name: columns[name] for name in READINGS if name in columns},
            note or self._times.note or self._mixed_gpus_note(times),
            self._preview._replace(date_to_confirm=self._times.example_date) if self._times.example_date else None,
            (columns_note,) if columns_note else (),
        )


def _size_name(index: int) -> str:
    return f"the memory in column {index + 1}"
