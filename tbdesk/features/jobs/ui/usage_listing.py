"""The tables of the Usage view, beside its charts."""

from PySide6.QtWidgets import QWidget

from tbdesk.features.jobs.usage_tables import TABLE_TITLES, UsageTable
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.value_chooser import ValueChooser


class UsageListing(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tables: dict[str, UsageTable] = {}
        self.key = "usage"
        self.model = TextsModel(self)
        self.table = ArrayTable("Usage in numbers", self.model)
        self.chooser = ValueChooser("The table to show", self.show_table, 8)
        self.setLayout(widgets.column(self.chooser, self.table, margins=(0, 6, 12, 12), spacing=6))
        self.hide()

    def show_tables(self, tables: dict[str, UsageTable]) -> None:
        self._tables = {key: table for key, table in tables.items() if len(table[0].values)}
        self.show_table(self.key)

    def show_table(self, key: str) -> None:
        self.key = key if key in self._tables else "usage"
        self.chooser.offer({name: TABLE_TITLES[name] for name in self._tables}, self.key)
        columns = [column for column in self._tables.get(self.key, ()) if column.is_shown]
        headers = [(column.title, RIGHT if column.is_numeric else LEFT) for column in columns]
        has_new_columns = headers != self.model.headers
        size = len(columns[0].values) if columns else 0
        self.model.show(size, headers, lambda row, index: columns[index].text(columns[index].values[row]))
        if has_new_columns:
            self.table.fit_columns()
