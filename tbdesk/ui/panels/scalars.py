"""The Scalars panel."""

import re
from dataclasses import replace
from typing import Any, BinaryIO

from PySide6.QtCore import QTimer

from tbdesk.figures.scalars import LayerCache, scalar_figure, sections
from tbdesk.model.pausing import finish
from tbdesk.model.run import tags_of
from tbdesk.tables.files import write_groups, write_table
from tbdesk.tables.groups import GroupTable
from tbdesk.tables.scalars import ScalarTable
from tbdesk.ui import widgets
from tbdesk.ui.charts.canvas import FigureMaker
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Contents, Report, SavedChart
from tbdesk.ui.panels.chart_panel import ChartPanel
from tbdesk.ui.panels.panel import Verb, Verbs
from tbdesk.ui.panels.scalar_controls import ScalarControls
from tbdesk.ui.workbench import Workbench
from tbdesk.workspace.charts import SWITCHES, ChartView, Limits, ScalarOptions
from tbdesk.workspace.filtering import matcher
from tbdesk.workspace.selection import ShownGroup, ShownRun


class ScalarsPanel(ChartPanel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "scalars", "Scalar charts")
        self._shown: list[ShownRun] = []
        self._groups: list[ShownGroup] = []
        self._tags: frozenset[str] | None = None
        self.controls = ScalarControls(self.group, self.save_all, self.grid.collapse_all)
        self.setLayout(widgets.column(self.controls, self.grid, margins=(0, 1, 0, 0)))
        self.controls.changed.connect(self._apply_options)
        self.controls.filter.textChanged.connect(self._apply_filter)
        self.controls.filter.returnPressed.connect(self.grid.setFocus)
        bench.data_changed.connect(self._show_new_data)
        bench.selection_changed.connect(self._show_runs)
        QTimer.singleShot(1, self, self._show_runs)  # Once the dock has its size, and waiting events their turn.

    def verbs(self) -> Verbs:
        return {**super().verbs(), Verb.FIND: lambda: widgets.focus_text(self.controls.filter)}

    def figure_maker(self, key: str) -> FigureMaker:
        cache: LayerCache = {}
        return lambda view: scalar_figure(
            key, self._groups or self._shown, view.applied_to(self.controls.options), cache
        )

    def contents(self, keys: list[str]) -> Contents:
        shown, options = self._groups or self._shown, self.controls.options

        def saved(tag: str, view: ChartView) -> SavedChart:
            return SavedChart(lambda: finish(scalar_figure(tag, shown, view.applied_to(options))), view)

        return Contents([saved(tag, self.group.view(tag)) for tag in keys])

    def data_writer(self, keys: list[str]) -> DataWriter:
        runs, all_points = [shown.run for shown in self._shown], self.controls.options.show_superseded
        groups, grouping = [shown.group for shown in self._groups], self.bench.selection.grouping

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            tags = rf"\A(?:{'|'.join(map(re.escape, keys))})\Z"
            if groups:
                summed = GroupTable(groups, tags, grouping.centre, grouping.band)
                write_groups(summed, suffix, file, report)
                return
            table = ScalarTable(runs, None, tags, all_points)
            total = table.size
            write_table(table, False, suffix, file, lambda done: report(done, total))

        return write

    def _show_new_data(self) -> None:
        self._show_runs(new_data=True)

    def _show_runs(self, new_data: bool = False) -> None:
        shown, groups = self.bench.selection.shown, self.bench.selection.shown_groups
        if (shown, groups) == (self._shown, self._groups) and self._tags:
            return
        self._shown, self._groups = shown, groups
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
            listed = self.bench.selection.listed
            excuse = (
                "No run is shown. Tick some in the Runs panel." if listed else "No run matches the Runs panel's filter."
            )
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
