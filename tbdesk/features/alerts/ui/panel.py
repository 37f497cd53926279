"""The Alerts panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMenu

from tbdesk.features.alerts.model import KIND_TITLES, Alert, AlertKind
from tbdesk.features.alerts.ui.condition_editor import ConditionEditor
from tbdesk.features.alerts.ui.model import AlertsModel
from tbdesk.features.alerts.ui.notifications import Notifier
from tbdesk.features.alerts.ui.watcher import AlertWatcher
from tbdesk.formats.printed.extras import printed_files
from tbdesk.model.text import capitalised, counted, encodable, printable
from tbdesk.runs.families import families_of
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.status import RunStatus
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.panel import PaletteEntry, Panel, PanelAction, PanelActions

_MEASURED_ROWS = 50
_MAX_WRAPPED_ROWS = 100
_MAX_COLUMN_WIDTH = 340
_MAX_WARNINGS = 3


class AlertsPanel(Panel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self.watcher = AlertWatcher(context, self)
        self.notifier = Notifier(self)
        self.editor = ConditionEditor(context, widgets.menu_button("Notifications", self._fill_notify_menu))
        self.summary = widgets.label(role="muted")
        self.summary.setWordWrap(True)
        self.chart_button = widgets.button(
            "Show Chart", lambda: self._open(self.show_place), "link", "Open the alert’s chart at its step (Enter)"
        )
        self.layers_button = widgets.button(
            "Find the Layer", lambda: self._open(self._show_layers), "link", "See which layer went wrong first"
        )
        self.log_button = widgets.button(
            "Show Log", lambda: self._open(self._show_log), "link", "See what the run printed at that step"
        )
        bar = widgets.row(self.summary, self.chart_button, self.layers_button, self.log_button, margins=(12, 0, 8, 6))
        bar.setStretchFactor(self.summary, 1)
        self.model = AlertsModel(context, self)
        self.main_widget = self.table = widgets.list_view("Alerts")
        self.table.setModel(self.model)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.table.setHorizontalScrollMode(self.table.ScrollMode.ScrollPerPixel)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setResizeContentsPrecision(_MEASURED_ROWS)
        self.table.setWordWrap(True)
        self._wrap_timer = QTimer(self, singleShot=True, interval=0)
        self._wrap_timer.timeout.connect(self._fit_rows)
        self.table.horizontalHeader().sectionResized.connect(lambda *_: self._wrap_timer.start())
        self.table.activated.connect(lambda index: self.show_place(self.model.rows[index.row()]))
        self.setLayout(widgets.column(self.editor, bar, self.table, margins=(0, 1, 0, 0)))
        self.table.selectionModel().currentRowChanged.connect(self._offer_buttons)
        self.watcher.changed.connect(self._show_alerts)
        self.watcher.raised.connect(self._announce)
        self.notifier.clicked.connect(self.show_place)
        self._shown: list[Alert] = []
        self._unseen = 0
        """The number of alerts that were raised since the panel was last in view."""
        self._show_alerts()

    def panel_actions(self) -> PanelActions:
        return {PanelAction.COPY: self._copy, PanelAction.FIND: partial(widgets.focus_text, self.editor.box)}

    def palette_entries(self) -> list[PaletteEntry]:
        return [PaletteEntry("Add an Alert…", "Alerts", partial(widgets.focus_text, self.editor.box))]

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self._show_alerts()

    def show_place(self, alert: Alert) -> None:
        if self._show_run(alert):
            self.context.linked.place_requested.emit(alert.run_key, alert.tag, alert.step)
            self.context.notify(f"{alert.run}: {alert.message}")

    def _show_layers(self, alert: Alert) -> None:
        self.show_place(alert)  # The Layers panel follows it to this run.
        self.context.show_panel("layers")

    def _show_log(self, alert: Alert) -> None:
        if self._show_run(alert):
            self.context.linked.set_step(alert.step)
            self.context.linked.line_requested.emit(alert.run_key)

    def _show_run(self, alert: Alert) -> bool:
        """Shows the run, even if it was hidden or filtered out. Returns False if its log has been closed."""
        key = alert.run_key

        def show(selection: RunSelection) -> None:
            selection.bring_into_list(key)
            selection.tick([key], True)

        if key not in self.context.selection.run_configs:
            return False
        self.context.end_undo_step()
        if not any(shown.run.key == key for shown in self.context.selection.drawn):
            self.context.select(show)
        self.window().activateWindow()
        return True

    @property
    def _current(self) -> Alert | None:
        """The alert that the buttons act on. Until the user chooses one, it is the newest."""
        rows = self.model.rows
        return rows[max(0, self.table.currentIndex().row())] if rows else None

    def _open(self, show: Callable[[Alert], None]) -> None:
        if alert := self._current:
            show(alert)

    def _offer_buttons(self) -> None:
        alert = self._current
        run = self.context.selection.catalog.by_key.get(alert.run_key) if alert else None
        self.chart_button.setVisible(run is not None)
        self.layers_button.setVisible(bool(run and families_of(run)))
        self.log_button.setVisible(bool(run and printed_files(run)))

    def _show_alerts(self) -> None:
        report = self.watcher.report
        if self.is_in_view or not report.alerts:
            self._unseen = 0
        is_needed = (
            report.alerts or self.context.options.get().conditions or RunStatus.RUNNING in report.statuses.values()
        )
        self.describe_tab(bool(is_needed), f"{self._unseen:,} new" if self._unseen else "")
        if not self.is_in_view:
            return
        if report.alerts is not self._shown:
            has_more, self._shown = len(report.alerts) > len(self._shown), report.alerts
            self.model.show_rows(report.alerts[::-1])
            self._wrap_timer.start()
            if has_more:
                self._fit_columns()
        self._offer_buttons()
        warnings = [f"{capitalised(warning)}." for warning in report.warnings[:_MAX_WARNINGS]]
        self.summary.setText(printable(encodable(" ".join([self._summary(), *warnings]))))

    def _summary(self) -> str:
        report = self.watcher.report
        if report.alerts:
            runs = counted(len({alert.run_key for alert in report.alerts}), "run")
            return f"{counted(len(report.alerts), 'alert')} in {runs}, the newest first."
        if self.watcher.is_waiting:
            return "The runs are checked once they have been read."
        return f"No alerts in {counted(len(report.statuses), 'run')}. A NaN, a spike or a stall would be listed here."

    def _fit_columns(self) -> None:
        for column in range(self.model.columnCount() - 1):  # The last column takes the room that is left.
            self.table.resizeColumnToContents(column)
            self.table.setColumnWidth(column, min(self.table.columnWidth(column) + 8, _MAX_COLUMN_WIDTH))

    def _fit_rows(self) -> None:
        """Long details take more lines. Older alerts have them in their tooltips."""
        least = self.table.verticalHeader().defaultSectionSize()
        for row in range(min(len(self.model.rows), _MAX_WRAPPED_ROWS)):
            self.table.setRowHeight(row, max(least, self.table.sizeHintForRow(row) + 6))

    def _announce(self, alerts: list[Alert]) -> None:
        self._unseen += len(alerts)
        self._show_alerts()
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
