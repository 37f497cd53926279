"""The Alerts panel."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu

from tbdesk.features.alerts.model import KIND_TITLES, Alert, AlertKind
from tbdesk.features.alerts.ui.condition_editor import ConditionEditor
from tbdesk.features.alerts.ui.model import AlertsModel
from tbdesk.features.alerts.ui.notifications import Notifier
from tbdesk.features.alerts.ui.watcher import AlertWatcher
from tbdesk.model.text import counted, encodable, printable
from tbdesk.runs.selection import RunSelection
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.panel import Panel, PanelAction, PanelActions

_MEASURED_ROWS = 50
_MAX_COLUMN_WIDTH = 340
_MAX_WARNINGS = 3


class AlertsPanel(Panel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self.watcher = AlertWatcher(context, self)
        self.notifier = Notifier(self)
        self.editor = ConditionEditor(context, widgets.menu_button("Notify", self._fill_notify_menu))
        self.summary = widgets.label(role="muted")
        self.summary.setWordWrap(True)
        self.summary.setContentsMargins(12, 0, 12, 8)
        self.model = AlertsModel(context, self)
        self.main_widget = self.table = widgets.list_view("Alerts")
        self.table.setModel(self.model)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.table.setHorizontalScrollMode(self.table.ScrollMode.ScrollPerPixel)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setResizeContentsPrecision(_MEASURED_ROWS)
        self.table.activated.connect(lambda index: self.show_place(self.model.rows[index.row()]))
        self.setLayout(widgets.column(self.editor, self.summary, self.table, margins=(0, 1, 0, 0)))
        self.watcher.changed.connect(self._show_alerts)
        self.watcher.raised.connect(self._announce)
        self.notifier.clicked.connect(self.show_place)
        self._shown: list[Alert] = []
        self._show_alerts()

    def panel_actions(self) -> PanelActions:
        return {PanelAction.COPY: self._copy, PanelAction.FIND: partial(widgets.focus_text, self.editor.box)}

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self._show_alerts()

    def show_place(self, alert: Alert) -> None:
        """Shows the run, even if it was hidden or filtered out, and goes to the alert's step in its chart."""
        key = alert.run_key

        def show(selection: RunSelection) -> None:
            selection.bring_into_list(key)
            selection.tick([key], True)

        if key not in self.context.selection.run_configs:
            return
        self.context.end_undo_step()
        if not any(shown.run.key == key for shown in self.context.selection.drawn):
            self.context.select(show)
        self.window().activateWindow()
        self.context.linked.place_requested.emit(key, alert.tag, alert.step)
        self.context.notify(f"{alert.run}: {alert.message}")

    def _show_alerts(self) -> None:
        if not self.is_in_view:
            return
        report = self.watcher.report
        if report.alerts is not self._shown:
            has_more, self._shown = len(report.alerts) > len(self._shown), report.alerts
            self.model.show_rows(report.alerts[::-1])
            if has_more:
                self._fit_columns()
        warnings = [f"{warning[:1].upper()}{warning[1:]}." for warning in report.warnings[:_MAX_WARNINGS]]
        self.summary.setText(printable(encodable(" ".join([self._summary(), *warnings]))))

    def _summary(self) -> str:
        report = self.watcher.report
        if report.alerts:
            runs = counted(len({alert.run_key for alert in report.alerts}), "run")
            return f"{counted(len(report.alerts), 'alert')} in {runs}. Double-click one to see it in its chart."
        if self.watcher.is_waiting:
            return "The runs are checked once they have been read."
        return f"No alerts in {counted(len(report.statuses), 'run')}. A NaN, a spike or a stall would be listed here."

    def _fit_columns(self) -> None:
        for column in range(self.model.columnCount()):
            self.table.resizeColumnToContents(column)
            self.table.setColumnWidth(column, min(self.table.columnWidth(column) + 8, _MAX_COLUMN_WIDTH))

    def _announce(self, alerts: list[Alert]) -> None:
        more = f" The Alerts panel has {len(alerts) - 1:,} more." if len(alerts) > 1 else ""
        self.context.notify(f"{alerts[0].run}: {alerts[0].message}{more}")
        self.notifier.send([alert for alert in alerts if alert.kind not in self.context.options.get().muted])

    def _fill_notify_menu(self, menu: QMenu) -> None:
        for kind, title in KIND_TITLES.items():
            is_on = kind not in self.context.options.get().muted
            widgets.add_switch(menu, title, is_on, partial(self._switch_notifications, kind))

    def _switch_notifications(self, kind: AlertKind, is_on: bool) -> None:
        others = tuple(other for other in self.context.options.get().muted if other != kind)
        self.context.options.change(muted=others if is_on else (*others, kind.value))

    def _copy(self) -> None:
        selected = [self.model.rows[index.row()] for index in self.table.selectionModel().selectedRows()]
        lines = (f"{printable(encodable(alert.run))}: {alert.message}" for alert in selected or self.model.rows)
        QApplication.clipboard().setText("\n".join(lines))
        self.context.notify("Copied")
