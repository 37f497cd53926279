"""The rows of the Alerts panel."""

from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor

from tbdesk.charts.numbers import local_time
from tbdesk.features.alerts.model import KIND_TITLES, Alert
from tbdesk.model.text import encodable, printable
from tbdesk.ui.context import PanelContext
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.widgets import tooltip


class AlertsModel(RowsModel[Alert]):
    HEADERS = (
        ("Alert", LEFT),
        ("Run", LEFT),
        ("Tag", LEFT),
        ("Step", RIGHT),
        ("Value", RIGHT),
        ("Logged", LEFT),
        ("Details", LEFT),
    )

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
        run, moment = selection.catalog.by_key.get(alert.run_key), local_time(alert.wall_time)
        return (
            KIND_TITLES[alert.kind] + (" (new)" if alert.is_new else ""),
            selection.label(run) if run else alert.run,
            alert.tag,
            f"{alert.step:,}",
            alert.value_text,
            f"{moment:%Y-%m-%d %H:%M}" if moment else "",
            alert.remark,
        )
