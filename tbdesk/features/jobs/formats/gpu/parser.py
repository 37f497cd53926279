"""The rows of an nvidia-smi log."""

import math
import re

import numpy as np

from tbdesk.features.jobs.formats.gpu.recognition import IDENTIFIERS, READINGS, GpuTable
from tbdesk.features.jobs.model import GpuLog
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.cells import CellColumn
from tbdesk.formats.lines.columns import CategoryEncoder, Floats, TimeReader, one_by_one
from tbdesk.formats.lines.doubts import date_question
from tbdesk.formats.lines.parser import Columns, Head, Lines, quoted
from tbdesk.formats.lines.splitting import split
from tbdesk.model.answers import TablePreview, UnreadFile
from tbdesk.model.categories import CategoryColumn

_UNIT = re.compile(r"\s*(?:%|MiB|W)$")


class GpuParser:
    def __init__(self, head: Head, table: GpuTable) -> None:
        self._table, places = table, table.places
        self._form = TablePreview(
            head.path,
            tuple(map(str.strip, table.layout.names)),
            tuple(map(tuple, table.sample[:8])),
            {},
            {},
            is_of_jobs=False,
        )
        cells = (_UNIT.sub("", cell) for row in table.sample for cell in row)
        self._mark = spelling.decimal_mark(cells, table.layout.separator)
        stamps = [row[places["timestamp"]] for row in table.sample] if "timestamp" in places else []
        self._times = TimeReader(stamps, self._mark, head.answers().is_day_first(head.path))
        if stamps and not self._times.can_read:
            note = f"Time stamps such as {quoted(stamps[0])} cannot be read; a spreadsheet may have cut them"
            self._table = table._replace(
                places={name: at for name, at in places.items() if name != "timestamp"}, note=note
            )
        self._identifier = next((places[name] for name in IDENTIFIERS if name in places), None)
        self._gpus = CategoryEncoder()

    def _value(self, cell: str) -> float:
        return (
            math.nan
            if cell.startswith("[") and cell.endswith("]")
            else spelling.number(_UNIT.sub("", cell), self._mark)
        )

    def parse(self, lines: Lines) -> Columns:
        cells, places = split(lines, self._table.layout), self._table.places
        kept = np.ones(len(cells.numbers), np.bool_)
        if len(kept) and cells.numbers[-1] == lines.cut and self._is_cut_short(cells.column(-1).text(-1)):
            lines.skip(int(cells.numbers[-1]), "")
            kept[-1] = False
        columns: Columns = {}
        for name in (name for name in ("timestamp", *READINGS) if name in places):
            texts = cells.column(places[name])
            columns[name], flaws = self._times.read(texts) if name == "timestamp" else one_by_one(texts, self._value)
            for index in (index for index in flaws if kept[index]):
                lines.skip(
                    int(cells.numbers[index]), f"has {quoted(texts.text(index))} as {name}, which {flaws[index]}"
                )
                kept[index] = False
        names = CellColumn.of(["0"] * len(kept)) if self._identifier is None else cells.column(self._identifier)
        columns["gpu"] = self._gpus.codes(names)
        return {name: column[kept] for name, column in columns.items()}

    def _is_cut_short(self, cell: str) -> bool:
        """Where the others end in a unit, so must this."""
        others = [row[-1] for row in self._table.sample[:-1] if row[-1][:1].isdigit()]
        return not cell or (
            bool(others) and all(map(_UNIT.search, others)) and not _UNIT.search(cell) and cell[-1] != "]"
        )

    def _mixing(self, times: Floats | None) -> str:
        """A poll's rows are milliseconds apart."""
        gaps = np.diff(times[:1000]) if times is not None and self._identifier is None else np.empty(0)
        is_mixed = len(gaps) > 1 and np.mean(gaps < 0.03) > 0.4 and np.mean(gaps > 0.09) > 0.05
        return "These rows seem to be several GPUs’; add index to --query-gpu to tell them apart" * bool(is_mixed)

    def build(self, columns: Columns, troubles: list[str]) -> GpuLog | UnreadFile:
        if self._times.doubt:
            return date_question(self._form, self._times.doubt, troubles)
        times = columns.get("timestamp")
        return GpuLog(
            self._form.path,
            self._times.clock,
            None if times is None or np.isnan(times).all() else times,
            CategoryColumn(columns["gpu"], tuple(self._gpus.numbers)),
            {name: columns[name] for name in READINGS if name in columns},
            self._table.note or self._times.note or self._mixing(times),
            self._form._replace(doubtful_date=self._times.example) if self._times.example else None,
        )
