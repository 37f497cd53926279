"""The controls and the tables of the Usage section."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tbdesk.features.jobs.analysis.accounts import MEASURE_NAMES
from tbdesk.features.jobs.analysis.columns import clock_of, fields_of, noun_of
from tbdesk.features.jobs.analysis.policies import Policy
from tbdesk.features.jobs.analysis.usage import sizes_of
from tbdesk.features.jobs.figures.usage import UsageView
from tbdesk.features.jobs.options import JobField, Measure, Period
from tbdesk.features.jobs.ui.state import JobState
from tbdesk.features.jobs.usage_tables import TABLE_TITLES, UsageTable
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel

_PERIODS = (None, *Period)


class UsageControls(QWidget):
    def __init__(self, state: JobState) -> None:
        super().__init__()
        self._state = state
        self._keys: list[str] = []
        self._fields: list[str] = []
        self._measures: list[Measure] = []
        self.log = widgets.chooser("The log to report", lambda index: state.change(usage_of=self._keys[index]), 12)
        self.measure = widgets.chooser("What is counted", lambda index: state.change(measure=self._measures[index]))
        self.field = widgets.chooser(
            "The column to group by", lambda index: state.change(usage_by=self._fields[index]), 10
        )
        self.period = widgets.chooser("The period", lambda index: state.change(period=_PERIODS[index]))
        self.period.addItems([f"Per {period}" if period else "In total" for period in _PERIODS])
        self.setLayout(widgets.row(self.log, self.measure, self.field, self.period))
        self.hide()

    def show_view(self, view: UsageView, policies: Sequence[Policy]) -> None:
        log = view.policy.log
        assert log is not None
        self._keys = [policy.key for policy in policies]
        widgets.offer(self.log, [policy.label for policy in policies], self._keys.index(view.policy.key))
        self.log.setVisible(len(policies) > 1)
        self._measures = list(sizes_of(log))
        current = self._measures.index(view.accounts.measure) if view.accounts else 0
        widgets.offer(self.measure, [f"{MEASURE_NAMES[measure]}-hours" for measure in self._measures], current)
        self._fields = [
            field
            for field in fields_of(log)
            if field == view.field or not (clock_of(log, field) or field in (JobField.QUEUING, JobField.JCT))
        ]
        names = [f"By {noun_of(log, field)}" for field in self._fields]
        widgets.offer(self.field, names, self._fields.index(view.field))
        self.period.setCurrentIndex(_PERIODS.index(self._state.options.period))


class UsageListing(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tables: dict[str, UsageTable] = {}
        self.key = "usage"
        self.model = TextsModel(self)
        self.table = ArrayTable("The numbers of the Usage section", self.model)
        self.chooser = widgets.chooser("The table", lambda index: self.show_table(list(self._tables)[index]), 8)
        self.setLayout(widgets.column(self.chooser, self.table, margins=(0, 6, 12, 12), spacing=6))
        self.hide()

    def show_tables(self, tables: dict[str, UsageTable]) -> None:
        self._tables = {key: table for key, table in tables.items() if len(table[0].values)}
        self.show_table(self.key)

    def show_table(self, key: str) -> None:
        self.key = key if key in self._tables else "usage"
        titles = [TABLE_TITLES[name] for name in self._tables]
        widgets.offer(self.chooser, titles, list(self._tables).index(self.key) if self._tables else -1)
        columns = [column for column in self._tables.get(self.key, ()) if column.is_shown]
        headers = [(column.title, RIGHT if column.is_numeric else LEFT) for column in columns]
        has_new_columns = headers != self.model.headers
        size = len(columns[0].values) if columns else 0
        self.model.show(size, headers, lambda row, index: columns[index].text(columns[index].values[row]))
        if has_new_columns:
            self.table.fit_columns()
