"""A table in which each row is a job."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.formats.tables.other_columns import OtherColumns
from tbdesk.features.jobs.formats.tables.recognition import JobTable
from tbdesk.features.jobs.formats.tables.requests import cpus_of, time_limits_of
from tbdesk.features.jobs.formats.tables.resources import gpus_in
from tbdesk.features.jobs.model import JobLog
from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.cells import CellColumn, Cells
from tbdesk.formats.lines.columns import CategoryEncoder, Flaws, Floats, TimeReader, numbers, one_by_one
from tbdesk.formats.lines.doubts import date_question
from tbdesk.formats.lines.layout import folded
from tbdesk.formats.lines.parser import Columns, Lines, quoted
from tbdesk.formats.lines.splitting import split
from tbdesk.model.answers import ColumnRole, UnreadFile
from tbdesk.model.clock import Clock

_STAMP_ROLES = (ColumnRole.SUBMIT, ColumnRole.START, ColumnRole.END)
_UNFINISHED_STATES = ("RUNNING", "SUSPENDED", "PENDING")


class JobTableParser:
    def __init__(self, table: JobTable) -> None:
        self.table, self.roles = table, table.roles
        self.infers_start = (
            table.is_sacct
            and ColumnRole.START not in self.roles
            and {ColumnRole.END, ColumnRole.DURATION} <= self.roles.keys()
        )
        self.keys = [folded(name) for name in table.layout.names]
        self.encoders = {
            "user": CategoryEncoder(),
            "state": CategoryEncoder(self.state_of),
            "model": CategoryEncoder(),
            "title": CategoryEncoder(),
        }
        self._label_columns = {name: self.roles.get(ColumnRole(name)) for name in ("user", "state", "model")}
        titles = (index for index, key in enumerate(self.keys) if key in ("jobname", "name"))
        self._label_columns["title"] = next((index for index in titles if index not in self.roles.values()), None)
        self._mark = spelling.decimal_mark((cell for row in table.sample for cell in row), table.layout.separator)
        stamps = [row[self.roles[role]] for row in table.sample for role in _STAMP_ROLES if role in self.roles]
        self.times = TimeReader(stamps, self._mark, table.day_first)
        if self.times.has_serial_dates and self._durations_are_differences():
            self.times.take_as_seconds()
        offsets = Counter(map(spelling.offset_in, stamps))
        self._utc_offset = next((offset for offset, _ in offsets.most_common() if offset is not None), 0)
        self._others = OtherColumns(table.layout.names, self._columns_shown_as_fields(), table.sample)

    @staticmethod
    def state_of(cell: str) -> str:
        return cell.upper().partition(" BY ")[0]

    def _durations_are_differences(self) -> bool:
        if not {ColumnRole.START, ColumnRole.END, ColumnRole.DURATION} <= self.roles.keys():
            return False
        start, end, duration = (
            numbers(CellColumn.of([row[self.roles[role]] for row in self.table.sample]), self._mark)[0]
            for role in (ColumnRole.START, ColumnRole.END, ColumnRole.DURATION)
        )
        return bool(np.nansum(end - start) > np.nansum(duration) / 100)

    def parse(self, lines: Lines) -> Columns:
        return self.columns(lines, split(lines, self.table.layout))

    def columns(self, lines: Lines, cells: Cells, extra: Columns | None = None) -> Columns:
        line_numbers: list[int] = cells.numbers.tolist()
        count = len(cells.numbers)
        keep = np.ones(count, np.bool_)
        time_roles = list(_STAMP_ROLES)
        if ColumnRole.END not in self.roles or self.infers_start:  # Otherwise the time stamps give the duration.
            time_roles.append(ColumnRole.DURATION)
        columns: Columns = {role.value: np.full(count, np.nan) for role in (*time_roles, ColumnRole.GPUS)}

        def describe(role: ColumnRole, index: int, flaw: str) -> str:
            cell = cells.column(self.roles[role]).text(index)
            return f"has {quoted(cell)} as {quoted(self.table.layout.names[self.roles[role]])}, which {flaw}"

        if count and folded(cells.column(0).text(-1)) in ("total", "totals", "grandtotal"):
            lines.skip(line_numbers[-1], "is a total, not a job")
            keep[-1] = False
        for role in time_roles:
            if role in self.roles:
                texts = cells.column(self.roles[role])
                columns[role], flaws = (
                    numbers(texts, self._mark) if role is ColumnRole.DURATION else self.times.read(texts)
                )
                if count and cells.numbers[-1] == lines.cut and self._is_cut_short(role, texts.text(-1)):
                    flaws[count - 1] = ""
                for index in (index for index in flaws if keep[index]):
                    lines.skip(line_numbers[index], describe(role, index, flaws[index]))
                    keep[index] = False
        submit, start, end = (columns[role] for role in _STAMP_ROLES)
        for index in np.flatnonzero(keep & np.isnan(submit) & np.isnan(start) & np.isnan(end)).tolist():
            lines.skip(line_numbers[index], "has no time")
            keep[index] = False
        if not self.times.ambiguous_date:
            for index in np.flatnonzero(keep & ((start < submit) | (end < np.fmax(start, submit)))).tolist():
                lines.faults.append((line_numbers[index], "has times that run backwards; it is kept as it is"))
        if ColumnRole.GPUS in self.roles:
            columns["gpus"], flaws = self._gpus(cells)
            for index in (index for index in flaws if keep[index]):
                lines.faults.append(
                    (line_numbers[index], f"{describe(ColumnRole.GPUS, index, flaws[index])}; the job is kept")
                )
        for name, position in self._label_columns.items():
            columns[name] = (
                np.zeros(count, np.int32) if position is None else self.encoders[name].codes(cells.column(position))
            )
        if ColumnRole.ID in self.roles:
            columns["name"], columns["number"] = _ids(cells.column(self.roles[ColumnRole.ID]))
        columns |= self._others.parse(cells) | (extra or {})
        return columns if keep.all() else {name: column[keep] for name, column in columns.items()}

    def _is_cut_short(self, role: ColumnRole, cell: str) -> bool:
        """A time at the end of a line without a line end is accepted only if it is as long as the other times."""
        position = self.roles[role]
        others = [row[position] for row in self.table.sample[:-1] if row[position][:1].isdigit()]
        is_last = position == len(self.table.layout.names) - 1 and role is not ColumnRole.DURATION
        return is_last and cell[:1].isdigit() and len(cell.strip()) < min(map(len, others), default=0)

    def _gpus(self, cells: Cells) -> tuple[Floats, Flaws]:
        position = self.roles[ColumnRole.GPUS]
        keys = self.keys
        if keys[position].endswith(("tres", "gres")):
            gpus, flaws = one_by_one(cells.column(position), gpus_in)
            if "reqtres" in keys:
                requested = one_by_one(cells.column(keys.index("reqtres")), gpus_in)[0]
                gpus = np.where(np.isnan(gpus), requested, gpus)
            return gpus, flaws

        def numbers_in(key: str) -> Floats:
            return numbers(cells.column(keys.index(key)), self._mark)[0]

        gpus, flaws = numbers(cells.column(position), self._mark)
        if keys[position] == "plangpu":
            gpus = gpus / 100 * (np.nan_to_num(numbers_in("instnum"), nan=1) if "instnum" in keys else 1)
        elif "gpumilli" in keys:
            share = numbers_in("gpumilli")
            gpus = np.where((gpus == 1) & (share > 0), share / 1000, gpus)
        return np.where(gpus < 0, np.nan, gpus), flaws

    def is_state(self, columns: Columns, states: tuple[str, ...]) -> NDArray[np.bool_]:
        return np.isin(columns["state"], [self.encoders["state"].numbers.get(state, -1) for state in states])

    def _columns_shown_as_fields(self) -> set[int | None]:
        """No field shows the duration, nor all that is in a list of resources, so those columns are kept too."""
        shown = (index for role, index in self.roles.items() if role is not ColumnRole.DURATION)
        plain = (index for index in shown if not self.keys[index].endswith(("tres", "gres")))
        return {*plain, self._label_columns["title"]}

    def build(self, columns: Columns, problems: list[str]) -> JobLog | UnreadFile:
        preview = self.table.preview._replace(date_to_confirm=self.times.example_date)
        if self.times.ambiguous_date:
            return date_question(preview, self.times.ambiguous_date, problems)
        submit = columns["submit"]
        is_ideal = ColumnRole.START not in self.roles and not self.infers_start
        start = submit if is_ideal else columns["start"]
        end = columns["end"]
        if ColumnRole.END not in self.roles:
            has_ended = ~self.is_state(columns, _UNFINISHED_STATES) & (columns["duration"] >= 0)
            end = np.where(has_ended, start + columns["duration"], np.nan)
        if "name" not in columns:
            columns = columns | {"name": np.full(len(submit), None), "number": np.arange(1.0, len(submit) + 1)}
        labels: dict[str, Any] = {name: encoder.labels(columns[name]) for name, encoder in self.encoders.items()}
        gpus = None if np.isnan(columns["gpus"]).all() else columns["gpus"]
        others = self._others.build(columns)
        time_limits, unit_note = time_limits_of(others, self._mark, start, end)
        return JobLog(
            preview.path,
            self.times.clock,
            columns["name"],
            columns["number"],
            submit,
            start,
            end,
            gpus,
            **labels,
            is_ideal=is_ideal,
            note=". ".join(note for note in (self.table.note, self.times.note) if note),
            preview=preview,
            details=(unit_note,) if unit_note else (),
            columns=others,
            cpus=cpus_of(others, self._mark),
            time_limits=time_limits,
            utc_offset=self._utc_offset if self.times.clock is Clock.UTC else 0,
        )


def _ids(column: CellColumn) -> tuple[NDArray[np.object_], Floats]:
    """Returns the names and the numbers. Each job has only one of the two."""
    names = np.full(len(column), None)
    values = column.whole_numbers()
    if len(others := np.flatnonzero(np.isnan(values))):
        texts = column.texts_at(others)
        # pandas writes 7 as 7.0 if any value in the column is missing.
        values[others] = CellColumn.of([text.removesuffix(".0") for text in texts]).whole_numbers()
        names[others] = np.where(np.isnan(values[others]), np.array(texts, object), np.array(None))
    return names, values
