"""A table in which each row is a job."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.jobs.formats.tables.recognition import JobTable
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

_MOMENTS = (ColumnRole.SUBMIT, ColumnRole.START, ColumnRole.END)
_UNDER_WAY = ("RUNNING", "SUSPENDED", "PENDING")


class JobTableParser:
    def __init__(self, table: JobTable) -> None:
        self.table, self.roles = table, table.roles
        self.infers_start = (
            table.is_sacct
            and ColumnRole.START not in self.roles
            and {ColumnRole.END, ColumnRole.DURATION} <= self.roles.keys()
        )
        self.keys = [folded(name) for name in table.layout.names]
        self.labellers = {
            "user": CategoryEncoder(),
            "state": CategoryEncoder(self.state_of),
            "model": CategoryEncoder(),
            "title": CategoryEncoder(),
        }
        self._places = {name: self.roles.get(ColumnRole(name)) for name in ("user", "state", "model")}
        titles = (index for index, key in enumerate(self.keys) if key in ("jobname", "name"))
        self._places["title"] = next((index for index in titles if index not in self.roles.values()), None)
        self._mark = spelling.decimal_mark((cell for row in table.sample for cell in row), table.layout.separator)
        stamps = [row[self.roles[role]] for row in table.sample for role in _MOMENTS if role in self.roles]
        self.times = TimeReader(stamps, self._mark, table.day_first)
        if self.times.has_serial_dates and self._durations_are_differences():
            self.times.take_as_seconds()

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
        lines_of: list[int] = cells.numbers.tolist()
        count, kept = len(cells.numbers), np.ones(len(cells.numbers), np.bool_)
        # Time stamps win over a duration.
        timed = (*_MOMENTS, *[ColumnRole.DURATION] * (ColumnRole.END not in self.roles or self.infers_start))
        columns: Columns = {role.value: np.full(count, np.nan) for role in (*timed, ColumnRole.GPUS)}

        def describe(role: ColumnRole, index: int, flaw: str) -> str:
            cell = cells.column(self.roles[role]).text(index)
            return f"has {quoted(cell)} as {quoted(self.table.layout.names[self.roles[role]])}, which {flaw}"

        if count and folded(cells.column(0).text(-1)) in ("total", "totals", "grandtotal"):
            lines.skip(lines_of[-1], "is a total, not a job")
            kept[-1] = False
        for role in timed:
            if role in self.roles:
                texts = cells.column(self.roles[role])
                columns[role], flaws = (
                    numbers(texts, self._mark) if role is ColumnRole.DURATION else self.times.read(texts)
                )
                if count and cells.numbers[-1] == lines.cut and self._is_cut_short(role, texts.text(-1)):
                    flaws[count - 1] = ""
                for index in (index for index in flaws if kept[index]):
                    lines.skip(lines_of[index], describe(role, index, flaws[index]))
                    kept[index] = False
        submit, start, end = (columns[role] for role in _MOMENTS)
        for index in np.flatnonzero(kept & np.isnan(submit) & np.isnan(start) & np.isnan(end)).tolist():
            lines.skip(lines_of[index], "has no time")
            kept[index] = False
        if not self.times.doubt:
            for index in np.flatnonzero(kept & ((start < submit) | (end < np.fmax(start, submit)))).tolist():
                lines.faults.append((lines_of[index], "has times that run backwards; it is kept as it is"))
        if ColumnRole.GPUS in self.roles:
            columns["gpus"], flaws = self._gpus(cells)
            for index in (index for index in flaws if kept[index]):
                lines.faults.append(
                    (lines_of[index], f"{describe(ColumnRole.GPUS, index, flaws[index])}; the job is kept")
                )
        for name, place in self._places.items():
            columns[name] = (
                np.zeros(count, np.int32) if place is None else self.labellers[name].codes(cells.column(place))
            )
        if ColumnRole.ID in self.roles:
            columns["name"], columns["number"] = _ids(cells.column(self.roles[ColumnRole.ID]))
        columns |= extra or {}
        return columns if kept.all() else {name: column[kept] for name, column in columns.items()}

    def _is_cut_short(self, role: ColumnRole, cell: str) -> bool:
        """A time that ends an unended line is taken only if it is as long as the others."""
        place, layout = self.roles[role], self.table.layout
        others = [row[place] for row in self.table.sample[:-1] if row[place][:1].isdigit()]
        is_last = place == len(layout.names) - 1 and role is not ColumnRole.DURATION
        return is_last and cell[:1].isdigit() and len(cell.strip()) < min(map(len, others), default=0)

    def _gpus(self, cells: Cells) -> tuple[Floats, Flaws]:
        place, keys = self.roles[ColumnRole.GPUS], self.keys
        if keys[place].endswith(("tres", "gres")):
            gpus, flaws = one_by_one(cells.column(place), gpus_in)
            if "reqtres" in keys:
                asked = one_by_one(cells.column(keys.index("reqtres")), gpus_in)[0]
                gpus = np.where(np.isnan(gpus), asked, gpus)
            return gpus, flaws

        def beside(key: str) -> Floats:
            return numbers(cells.column(keys.index(key)), self._mark)[0]

        gpus, flaws = numbers(cells.column(place), self._mark)
        if keys[place] == "plangpu":
            gpus = gpus / 100 * (np.nan_to_num(beside("instnum"), nan=1) if "instnum" in keys else 1)
        elif "gpumilli" in keys:
            gpus = np.where((gpus == 1) & ((share := beside("gpumilli")) > 0), share / 1000, gpus)
        return np.where(gpus < 0, np.nan, gpus), flaws

    def is_state(self, columns: Columns, states: tuple[str, ...]) -> NDArray[np.bool_]:
        return np.isin(columns["state"], [self.labellers["state"].numbers.get(state, -1) for state in states])

    def build(self, columns: Columns, troubles: list[str]) -> JobLog | UnreadFile:
        form = self.table.form._replace(doubtful_date=self.times.example)
        if self.times.doubt:
            return date_question(form, self.times.doubt, troubles)
        submit, is_ideal = columns["submit"], ColumnRole.START not in self.roles and not self.infers_start
        start = submit if is_ideal else columns["start"]
        end = columns["end"]
        if ColumnRole.END not in self.roles:
            has_ended = ~self.is_state(columns, _UNDER_WAY) & (columns["duration"] >= 0)
            end = np.where(has_ended, start + columns["duration"], np.nan)
        if "name" not in columns:
            columns = columns | {"name": np.full(len(submit), None), "number": np.arange(1.0, len(submit) + 1)}
        labels: dict[str, Any] = {name: labeller.labels(columns[name]) for name, labeller in self.labellers.items()}
        gpus = None if np.isnan(columns["gpus"]).all() else columns["gpus"]
        identity = form.path, self.times.clock, columns["name"], columns["number"]
        return JobLog(
            *identity,
            submit,
            start,
            end,
            gpus,
            **labels,
            is_ideal=is_ideal,
            note=". ".join(filter(None, (self.table.note, self.times.note))),
            form=form,
        )


def _ids(column: CellColumn) -> tuple[NDArray[np.object_], Floats]:
    names, values = np.full(len(column), None), column.whole_numbers()
    if len(others := np.flatnonzero(np.isnan(values))):
        texts = column.texts_at(others)
        # pandas writes whole numbers like this where one of them is missing.
        values[others] = CellColumn.of([text.removesuffix(".0") for text in texts]).whole_numbers()
        names[others] = np.where(np.isnan(values[others]), np.array(texts, object), np.array(None))
    return names, values
