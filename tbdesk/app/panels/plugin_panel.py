"""Holds the widget of a plugin, tells it of the shown runs, and turns its errors into problems."""

import time
from importlib import import_module

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from tbdesk.app.workbench import Workbench
from tbdesk.loading.datasets import are_same
from tbdesk.model.problem import Problem
from tbdesk.model.run import Run
from tbdesk.model.text import encodable_text, printable
from tbdesk.plugin import RunPanel
from tbdesk.plugin.installed import InstalledPlugin
from tbdesk.ui import widgets
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.panel import Panel

_PAUSE_FACTOR = 4  # After an update, wait this many times as long as it took, so that the window stays usable.


def _import_tables() -> None:
    """Nearly every panel asks for a DataFrame, and importing pandas would stall the GUI thread."""
    import_module("tbdesk.logs.shown")
    import_module("tbdesk.runs.frames")


class PluginPanel(Panel):
    """The plugin is called only while the panel is in view."""

    def __init__(self, plugin: InstalledPlugin, panel: RunPanel, workbench: Workbench) -> None:
        super().__init__(workbench.context)
        self.widget: QWidget | None = None
        self._plugin = plugin
        self._panel = panel
        self._workbench = workbench
        self._has_started = False
        self._runs: list[Run] | None = None
        """The runs that the widget was last told of."""
        self._paused_until = 0.0
        self._importer = LatestTaskRunner(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._update_widget)
        # With a scroll area, a large widget cannot make the window grow.
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self.message = widgets.label("Starting the plugin…", "muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setWordWrap(True)
        self.message.setMargin(24)
        self._area.hide()
        self.setProperty("role", "panel")
        self.setLayout(widgets.column(self.message, self._area, margins=(0, 1, 0, 0)))
        workbench.data_changed.connect(self._update_soon)
        workbench.selection_changed.connect(self._update_soon)
        workbench.plugin_raised.connect(self._discard_widget)

    def set_in_view(self, in_view: bool) -> None:
        was_in_view = self.is_in_view
        super().set_in_view(in_view)
        if in_view and not was_in_view and not self._has_started:
            self._has_started = True
            self._importer.run(_import_tables, lambda _: self._make_widget())
        self._update_soon()

    def _make_widget(self) -> None:
        try:
            widget: object = self._panel.make()
            if not isinstance(widget, QWidget):
                raise TypeError(f"`make` must return a QWidget, but its result is of the type {type(widget).__name__}")
            self._area.setWidget(widget)
        except BaseException as error:  # It may have called sys.exit.
            self._show_failure(f"its panel could not be built: {self._plugin.cause_of(error)}")
            return
        self.widget = self.main_widget = widget
        self._update_widget()
        if self.hasFocus():
            widget.setFocus()

    def _discard_widget(self, problem: Problem) -> None:
        """PySide can crash if event handlers keep raising errors. A new widget is built at the next visit."""
        if self.widget is not None and problem.path == self._plugin.problem("").path:
            self._area.setWidget(QWidget())  # This deletes the old one.
            self.widget, self.main_widget, self._runs, self._has_started = None, self, None, False
            self._show_message(problem.message)

    def _update_soon(self) -> None:
        if not self._workbench.snapshot.sources:
            self._runs = None  # The closed logs must not stay in memory.
        elif self.is_in_view and not self._timer.isActive():
            self._timer.start(int(1000 * max(0.0, self._paused_until - time.monotonic())))

    def _update_widget(self) -> None:
        runs = [shown.run for shown in self._workbench.selection.drawn]
        if self.widget is None or not self.is_in_view or (self._runs is not None and are_same(runs, self._runs)):
            return
        from tbdesk.logs.shown import ShownLogs

        self._runs, logs = runs, ShownLogs(runs)
        start = time.monotonic()
        try:
            self._panel.update(self.widget, logs)
            self._area.show()
        except BaseException as error:  # It is tried again with the next runs, as only these may be the cause.
            self._show_failure(f"its panel could not be updated: {self._plugin.cause_of(error)}")
        else:
            self.message.hide()
            self._workbench.report_plugin_problem(self, None)
        now = time.monotonic()
        self._paused_until = now + _PAUSE_FACTOR * (now - start)

    def _show_failure(self, message: str) -> None:
        self._show_message(message)
        self._workbench.report_plugin_problem(self, self._plugin.problem(message))

    def _show_message(self, message: str) -> None:
        """The widget is hidden, as it would show runs that are no longer the chosen ones."""
        self._area.hide()
        self.message.setText(printable(encodable_text(f"Plugin {self._plugin.name}: {message}")))
        self.message.show()
