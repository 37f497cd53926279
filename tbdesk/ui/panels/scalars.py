"""The Scalars panel."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer

from tbdesk.figures.figure import Figure
from tbdesk.figures.jobs import Job, finish
from tbdesk.figures.scalars import LayerCache, scalar_figure, sections, tags_of
from tbdesk.tables.scalars import ScalarTable
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import Exports
from tbdesk.ui.charts.grid import ChartGrid
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.charts.saving import SavedChart
from tbdesk.ui.panels.panel import Panel, Verb, Verbs
from tbdesk.ui.panels.scalar_controls import ScalarControls
from tbdesk.ui.workbench import Workbench
from tbdesk.workspace.charts import SWITCHES, ChartView, Limits, ScalarOptions
from tbdesk.workspace.filtering import matcher
from tbdesk.workspace.selection import ShownRun


class ScalarsPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.setProperty("role", "panel")
        self._shown: list[ShownRun] = []
        self._tags: frozenset[str] | None = None
        self.group = ChartGroup(bench, self)
        self.exports = Exports(self, bench, "scalars", self._saved_chart, self._table)
        self.grid = ChartGrid(self.group, self._figure_maker, self.exports)
        self.grid.setAccessibleName("Scalar charts")
        self.controls = ScalarControls(self.group, lambda: self.exports.save(self.grid.keys), self.grid.collapse_all)
        self.setLayout(widgets.column(self.controls, self.grid, margins=(0, 1, 0, 0)))
        self.controls.changed.connect(self._apply_options)
        self.controls.filter.textChanged.connect(self._apply_filter)
        self.controls.filter.returnPressed.connect(self.grid.setFocus)
        bench.data_changed.connect(self._show_new_data)
        bench.selection_changed.connect(self._show_runs)
        QTimer.singleShot(1, self, self._show_runs)  # Once the dock has its size, and waiting events their turn.
        self.main_widget = self.grid

    def verbs(self) -> Verbs:
        grid, exports = self.grid, self.exports
        verbs: dict[Verb, Callable[[], object]] = {Verb.FIND: lambda: widgets.focus_text(self.controls.filter)}
        if grid.keys:
            meant = [grid.target] if grid.target is not None else grid.keys
            verbs |= {
                Verb.SAVE: partial(exports.save, meant),
                Verb.SAVE_ALL: partial(exports.save, grid.keys),
                Verb.SAVE_WITH_OPTIONS: partial(exports.save_with_options, meant, grid.keys),
                Verb.SAVE_DATA: partial(exports.save_data, grid.keys),
                Verb.COPY: partial(exports.copy, meant),
                Verb.FIT: self.group.fit_all if grid.target is None else partial(self.group.fit, grid.target),
            }
        if grid.maximised is not None:
            verbs[Verb.RESTORE] = partial(grid.maximise, None)
        elif grid.target is not None:
            verbs[Verb.MAXIMISE] = partial(grid.maximise, grid.target)
        return verbs

    def _figure_maker(self, tag: str) -> Callable[[ChartView], Job[Figure]]:
        cache: LayerCache = {}
        return lambda view: scalar_figure(tag, self._shown, view.applied_to(self.controls.options), cache)

    def _saved_chart(self, tag: str) -> SavedChart:
        view, shown = self.group.view(tag), self._shown
        options = view.applied_to(self.controls.options)
        return SavedChart(lambda: finish(scalar_figure(tag, shown, options)), view)

    def _table(self, tags: list[str]) -> Callable[[], ScalarTable]:
        runs, all_points = [shown.run for shown in self._shown], self.controls.options.show_superseded
        return lambda: ScalarTable(runs, None, rf"\A(?:{'|'.join(map(re.escape, tags))})\Z", all_points)

    def _show_new_data(self) -> None:
        self._show_runs(new_data=True)

    def _show_runs(self, new_data: bool = False) -> None:
        shown = self.bench.selection.shown
        if shown == self._shown and self._tags:
            return
        self._shown = shown
        if (tags := tags_of(one.run for one in shown)) != self._tags or not tags:
            self._tags = tags
            self._show_sections()
        self.grid.redraw(new_data)

    def _apply_filter(self) -> None:
        self.grid.maximise(None)
        self._show_sections()
        self.grid.verticalScrollBar().setValue(0)

    def _show_sections(self) -> None:
        groups = sections(filter(matcher(self.controls.filter.text()), self._tags or ()))
        if not self._shown:
            excuse = "No run is shown. Tick some in the Runs panel."
        else:
            excuse = "No tag matches the filter." if self._tags else "The runs that are shown have no scalars."
        self.grid.show_sections(groups, excuse)
        self.controls.save.setEnabled(bool(groups))

    def _apply_options(self, before: ScalarOptions) -> None:
        now = self.controls.options
        # A switch of the panel's overrules the charts' own, and limits in steps mean nothing in seconds.
        changes: dict[str, Any] = {name: None for name in SWITCHES if getattr(now, name) != getattr(before, name)}
        if now.x != before.x:
            changes["x"] = Limits()
        self.group.change_all(lambda view: replace(view, **changes))
