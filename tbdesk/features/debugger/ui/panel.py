"""The Debugger panel: a dump's verdict, timeline and tensors, and the details of the selected tensor."""

from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from tbdesk.charts.board import Board
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.filtering import matching_tensors
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.graph import node_name
from tbdesk.features.debugger.analysis.history import TensorHistory, default_dump, dumps_in, history_of
from tbdesk.features.debugger.analysis.links import Origin, TensorLinks
from tbdesk.features.debugger.analysis.stacks import calls_of
from tbdesk.features.debugger.figures import TITLE, debug_board, position_of, tensor_key
from tbdesk.features.debugger.model import Dump
from tbdesk.features.debugger.ui.controls import TensorFilter, navigation_buttons
from tbdesk.features.debugger.ui.inspector import Inspector
from tbdesk.features.debugger.ui.links_box import LinksBox
from tbdesk.features.debugger.ui.models import TensorsModel
from tbdesk.model.snapshot import Snapshot
from tbdesk.series.reduction import Indices
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.ui.verdict import VerdictBox, naming_log
from tbdesk.workspace.charts import ChartView

_MAX_TIMELINE_ROWS = 6


class _ShownDump(NamedTuple):
    dump: Dump
    history: TensorHistory
    links: TensorLinks
    board: Board


def _prepared(dump: Dump, by_time: bool) -> _ShownDump:
    history = history_of(dump)
    findings_of(history)  # Fills the cache here, and not on the GUI thread.
    return _ShownDump(dump, history, TensorLinks(history), debug_board(history, by_time))


class DebuggerPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "debugger")
        self.shown: _ShownDump | None = None
        self.selected: int | None = None
        self._dumps: list[Dump] = []
        self._chosen_key = ""
        self._request: tuple[Dump, bool] | None = None
        self._prepare_task = LatestTaskRunner(self)
        self._filter_task = LatestTaskRunner(self)
        self._origin_task = LatestTaskRunner(self)
        self.verdict = VerdictBox()
        self.filter = TensorFilter()
        self.inspector = Inspector(context)
        self.chooser = ValueChooser("Dump", self._choose_dump, 16)
        self.chooser.setMinimumWidth(90)
        self.chooser.hide()
        self.x_axis = widgets.chooser("X axis", lambda _: self._change_axis())
        self.x_axis.addItems(["X axis: order", "X axis: time"])
        self.x_axis.setCurrentIndex(context.options.get())
        context.options.changed.connect(self._apply_options)
        self.previous, self.next, self.origin = navigation_buttons(self.step, self.go_to_origin)
        self.model = TensorsModel(context, self)
        self.table = ArrayTable("Tensors", self.model)
        self.links = LinksBox(context)
        self._arrange()
        self.main_widget = self.table
        self.filter.changed.connect(self._apply_filter)
        self.table.chosen.connect(lambda row: self.select(int(self.model.positions[row])))
        self.links.tensor_chosen.connect(self._reveal)
        self.links.graph_requested.connect(self.show_in_graph)
        self.group.clicked.connect(self._select_clicked)
        context.data_changed.connect(self.refresh)

    def _apply_options(self) -> None:
        self.x_axis.setCurrentIndex(self.context.options.get())
        self.refresh()

    def _arrange(self) -> None:
        bar = widgets.row(
            self.chooser,
            self.x_axis,
            *self.filter.alerts.values(),
            self.previous,
            self.next,
            self.origin,
            None,
            self.save,
        )
        tensors = widgets.holder(widgets.column(self.filter, self.table, spacing=6))
        below = widgets.splitter(True, (widgets.splitter(False, (tensors, 5), (self.links, 2)), 6), (self.inspector, 5))
        below.setContentsMargins(12, 0, 12, 10)
        body = widgets.column(self.grid, below)
        body.setStretchFactor(below, 1)
        self.lay_out(self.verdict, bar, body=widgets.holder(body))

    def panel_actions(self) -> PanelActions:
        actions = dict(super().panel_actions())
        actions.pop(PanelAction.MAXIMISE, None)
        actions[PanelAction.FIND] = lambda: widgets.focus_text(self.filter.text)
        buttons = {PanelAction.PREVIOUS: self.previous, PanelAction.NEXT: self.next, PanelAction.ORIGIN: self.origin}
        for action, button in buttons.items():
            if button.isEnabled():
                actions[action] = button.click
        return actions

    def refresh(self) -> None:
        dumps = dumps_in(self.context.snapshot.fully_loaded())
        current = self._dump_to_show(dumps)
        self._dumps = dumps
        self._chosen_key = current.key if current else ""
        self.chooser.offer({dump.key: dump.name for dump in dumps}, self._chosen_key)
        self.chooser.setVisible(len(dumps) > 1)
        if current is None:
            self._prepare_task.cancel()
            self._request = None
            self._show(None)
            return
        by_time = bool(self.x_axis.currentIndex())
        if self.is_in_view and self._request != (current, by_time):
            is_update = self._request is not None and (self._request[0].key, self._request[1]) == (current.key, by_time)
            self._request = current, by_time
            self._prepare_task.run(partial(_prepared, current, by_time), self._show, supersedes=not is_update)

    def _dump_to_show(self, dumps: list[Dump]) -> Dump | None:
        """A source that the user has just opened replaces the shown dump. A run that appears by itself does not."""
        old_keys = {dump.key for dump in self._dumps}
        new_dumps = [dump for dump in dumps if dump.key not in old_keys]
        snapshot = self.context.snapshot
        if new_dumps and new_dumps == dumps_in(snapshot._replace(sources=snapshot.fully_loaded().sources[-1:])):
            return default_dump(new_dumps)
        for dump in dumps:
            if dump.key == self._chosen_key:
                return dump
        return default_dump(dumps) if dumps else None

    def data_writer(self, keys: list[str]) -> DataWriter:
        assert self.shown
        name, history, positions = self.shown.dump.name, self.shown.history, self.model.positions

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.debugger.frames import tensors_frame
            from tbdesk.tables.frames import write_frame

            write_frame(tensors_frame(name, history, positions), suffix, file)

        return write

    def select(self, position: int | None, scroll: bool = True) -> None:
        shown = self.shown
        is_new = position != self.selected
        self.selected = position
        self._origin_task.cancel()
        self.group.select(None if position is None else tensor_key(position))
        self.table.show_row(self.model.row_of(position), scroll)
        if is_new:
            self.links.origin_note.hide()
        bad = shown.history.bad if shown else np.empty(0)
        self.previous.setEnabled(bool(len(bad)) and position is not None and bool(bad[0] < position))
        self.next.setEnabled(bool(len(bad)) and (position is None or bool(bad[-1] > position)))
        self.origin.setEnabled(
            shown is not None and position is not None and bool(shown.history.value(position).is_bad)
        )
        if scroll or position is None:
            self.inspector.show_tensor(None if shown is None or position is None else (shown.history, position))
        if shown is None or position is None:
            self.links.clear()
        else:
            self.links.show_tensor(shown.history, shown.links, position)

    def step(self, direction: int) -> None:
        """Selects the next bad tensor, or the previous one if `direction` is negative."""
        if self.shown and len(self.shown.history.bad):
            bad = self.shown.history.bad
            here = -1 if self.selected is None else self.selected
            index = int(bad.searchsorted(here, "right")) if direction > 0 else int(bad.searchsorted(here)) - 1
            self._reveal(int(bad[min(max(index, 0), len(bad) - 1)]))

    def go_to_origin(self) -> None:
        def show_origin(origin: Origin) -> None:
            self._reveal(origin.position)
            self.links.origin_note.setText(f"This is the origin: {wording.origin_text(origin)}.")
            self.links.origin_note.show()

        if self.shown and self.selected is not None:
            self._origin_task.run(partial(self.shown.links.origin, self.selected), show_origin)

    def show_in_graph(self) -> None:
        if shown := self.shown:
            node = "" if self.selected is None else node_name(shown.history, shown.history.site(self.selected))
            self.context.show_panel("graphs")
            self.context.linked.graph_requested.emit(shown.dump.key, node)

    def _select_clicked(self, title: str, key: str | None) -> None:
        position = position_of(key)
        if position is not None:
            self.select(position)

    def _reveal(self, position: int) -> None:
        if self.model.row_of(position) is None:
            self.filter.clear()
        self.select(position)

    def show_source(self, source: Snapshot) -> None:
        if (dumps := dumps_in(source)) and all(dump.key != self._chosen_key for dump in dumps):
            self._chosen_key = default_dump(dumps).key
            self.refresh()

    def _choose_dump(self, key: str) -> None:
        self._chosen_key = key
        self.refresh()

    def _change_axis(self) -> None:
        self.group.set_view(TITLE, ChartView())
        self.context.options.set(bool(self.x_axis.currentIndex()))

    def _show(self, shown: _ShownDump | None) -> None:
        before, self.shown = self.shown, shown
        is_same_dump = before is not None and shown is not None and before.dump.key == shown.dump.key
        self.links.graph_button.setVisible(bool(shown and shown.dump.has_ops))
        self.show_board(shown.board if shown else Board(), is_same_dump)
        if before and not is_same_dump:
            self.group.set_view(TITLE, ChartView())
        if not is_same_dump:
            self.model.show_tensors(None, np.empty(0, np.intp))
            self.filter.clear()
        if shown is None:
            self.select(None)
            return
        history = shown.history
        findings = findings_of(history)
        headline, evidence = wording.verdict(history)
        headline = naming_log(headline, shown.dump.name, self.context.snapshot)
        self.verdict.say(headline, evidence, " ".join(findings.notes))
        self.filter.show_alerts(findings.alerts)
        rows = min(_MAX_TIMELINE_ROWS, max(2, len({site.part for site in history.sites})))
        self.grid.setFixedHeight((5 + rows) * self.fontMetrics().height() + 36 + 4 * rows)
        for button in (self.previous, self.next, self.origin):
            button.setVisible(bool(len(history.bad)))
        if before and is_same_dump and self.selected is not None:
            self.selected = history.find(before.history, self.selected)
        else:
            self.selected = None
        if self.selected is None:
            self.select(int(history.bad[0]) if len(history.bad) else None)
        else:
            stack_has_changed = calls_of(history.sets, history.site(self.selected).stack) != self.inspector.calls
            self.select(self.selected, scroll=stack_has_changed)
        self._apply_filter(is_same_dump)

    def _apply_filter(self, is_update: bool = False) -> None:
        if shown := self.shown:
            work = partial(
                matching_tensors, shown.history, self.filter.scope, self.filter.alert, self.filter.text.text()
            )
            self._filter_task.run(work, partial(self._show_matching, shown.history, is_update))

    def _show_matching(self, history: TensorHistory, is_update: bool, positions: Indices) -> None:
        was_empty = not self.model.size
        self.model.show_tensors(history, positions)
        if was_empty:
            self.table.fit_columns(widest=170)
        self.table.empty_message = "No tensor matches the filter." if len(history) else ""
        count = f"{len(positions):,}"
        if len(positions) < len(history):
            count += f" of {len(history):,}"
        self.filter.count.setText(count)
        if self.filter.alert and not is_update and len(positions) and self.model.row_of(self.selected) is None:
            self.select(int(positions[0]))
        was_not_listed = not self.table.currentIndex().isValid()  # The tensor was selected before it had a row.
        self.table.show_row(self.model.row_of(self.selected), scroll=was_empty or was_not_listed or not is_update)
