"""Finds the panels of plugins, in the background, once the first logs are on the screen."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer

from tbdesk.app.panels.registry import PANELS, PanelKind
from tbdesk.app.workbench import Workbench
from tbdesk.plugin.installed import InstalledPlugins, installed_plugins
from tbdesk.ui.latest_task import LatestTaskRunner

PLUGIN_PREFIX = "plugin:"
"""A plugin's panel has this and the plugin's name as its name. Layouts and workspaces store that."""
_DELAY_MILLISECONDS = 500  # By then the first charts are drawn.


class PluginFinder(QObject):
    def __init__(self, workbench: Workbench, add_panels: Callable[[list[PanelKind]], None]) -> None:
        """`add_panels` is called once, even if there are none."""
        super().__init__(workbench)
        self.is_done = False
        self._workbench = workbench
        self._add_panels = add_panels
        self._has_started = False
        workbench.data_changed.connect(self._start_if_loaded)

    def _start_if_loaded(self) -> None:
        snapshot = self._workbench.snapshot
        if not self._has_started and any(not source.loading for source in snapshot.sources):
            self._has_started = True
            QTimer.singleShot(_DELAY_MILLISECONDS, self, self._start)

    def _start(self) -> None:
        LatestTaskRunner(self).run(installed_plugins, self._take)

    def _take(self, installed: InstalledPlugins) -> None:
        problems = list(installed.problems)
        titles = {kind.title.casefold() for kind in PANELS}
        kinds = []
        for plugin in installed.usable:
            if (panel := plugin.panel) is None:
                continue
            if panel.title.casefold() in titles:
                problems.append(plugin.problem(f'its panel is left out, as another has the title "{panel.title}"'))
                continue
            from tbdesk.app.panels.plugin_panel import PluginPanel

            titles.add(panel.title.casefold())
            make = partial(PluginPanel, plugin, panel)
            name = PLUGIN_PREFIX + plugin.name
            kinds.append(PanelKind(name, panel.title, make, lambda snapshot: bool(snapshot.runs), fits=lambda _: False))
        for problem in problems:
            self._workbench.report_plugin_problem(problem, problem)
        self.is_done = True
        self._add_panels(kinds)
