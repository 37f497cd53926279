"""The rows of the Alerts panel."""

from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor

from tbdesk.features.alerts.model import COLUMN_TITLES, Alert
from tbdesk.model.text import encodable, printable
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.widgets import tooltip


class AlertsModel(RowsModel[Alert]):
    HEADERS = tuple((title, RIGHT if title in ("Step", "Value") else LEFT) for title in COLUMN_TITLES)

    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context

    def key(self, row: Alert) -> tuple[object, ...]:
        return row.identity

    def cell(self, row: Alert, column: int, role: int) -> Any:
        if role == Role.DisplayRole:
            return printable(encodable(self._texts(row)[column][:300]))
        if role == Role.ToolTipRole:
            return tooltip(f"{printable(encodable(row.run))}\n{row.message}"[:2000])
        if role == Role.ForegroundRole and row.is_new and not column:
            return QColor(self._context.theme.danger)
        return None

    def _texts(self, alert: Alert) -> tuple[str, ...]:
        selection = self._context.selection
        run = selection.catalog.by_key.get(alert.run_key)
        return alert.cells(selection.label(run) if run else alert.run)
