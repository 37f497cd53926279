"""The Debugger panel: a dump's verdict, timeline and tensors, and all about the selected one."""

from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QSizePolicy

from tbdesk.charts.board import Board
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.dataflow import TensorLink
from tbdesk.features.debugger.analysis.filtering import listed
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory, dumps_in, history_of, usual_dump
from tbdesk.features.debugger.analysis.links import Origin, TensorLinks
from tbdesk.features.debugger.analysis.stacks import calls_of
from tbdesk.features.debugger.figures import TITLE, debug_board, position_of, tensor_key
from tbdesk.features.debugger.model import Dump
from tbdesk.features.debugger.ui.controls import TensorFilter, navigation
from tbdesk.features.debugger.ui.inspector import Inspector
from tbdesk.features.debugger.ui.models import LinksModel, TensorsModel
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import printable
from tbdesk.series.reduction import Indices
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.verdict import VerdictBox
from tbdesk.workspace.charts import ChartView

_MOST_HOST_ROWS = 6


class _ShownDump(NamedTuple):
    dump: Dump
    history: TensorHistory
    links: TensorLinks
    board: Board


def _prepared(dump: Dump, by_time: bool) -> _ShownDump:
    findings_of(history := history_of(dump))
    return _ShownDump(dump, history, TensorLinks(history), debug_board(history, by_time))


class DebuggerPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "debugger")
        self.shown: _ShownDump | None = None
        self.selected: int | None = None
        self._dumps: list[Dump] = []
        self._chosen = ""
        self._asked: tuple[Dump, bool] | None = None
        self._preparing, self._listing, self._linking, self._walking = (LatestTaskRunner(self) for _ in range(4))
        self.verdict, self.filter, self.inspector = VerdictBox(), TensorFilter(), Inspector(context)
        self.chooser = widgets.chooser("Dump", self._choose_dump, 16)
        self.chooser.setMinimumWidth(90)
        self.chooser.hide()
        self.x_axis = widgets.chooser("X axis", lambda _: self._change_axis())
        self.x_axis.addItems(["In order", "By time"])
        self.x_axis.setCurrentIndex(context.options.get())
        context.options.changed.connect(self._apply_options)
        self.previous, self.next, self.origin = navigation(self.step, self.go_to_origin)
        self.model, self.links_model = TensorsModel(context, self), LinksModel(context, self)
        self.table, self.links = ArrayTable("Tensors", self.model), ArrayTable("Inputs and consumers", self.links_model)
        self.links.horizontalHeader().hide()
        self.subject, self.trail = widgets.label(role="heading"), widgets.label(role="muted")
        self.subject.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.trail.setWordWrap(True)
        self._arrange()
        self.main_widget = self.table
        self.filter.changed.connect(self._list_again)
        self.table.chosen.connect(lambda row: self.select(int(self.model.positions[row])))
        for signal in (self.links.clicked, self.links.entered_row):
            signal.connect(self._follow_link)
        self.group.clicked.connect(
            lambda _, key: None if (position := position_of(key)) is None else self.select(position)
        )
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
        links = widgets.holder(widgets.column(self.subject, self.trail, self.links, spacing=4))
        below = widgets.splitter(True, (widgets.splitter(False, (tensors, 5), (links, 2)), 6), (self.inspector, 5))
        below.setContentsMargins(12, 0, 12, 10)
        layout = widgets.column(
            widgets.column(self.verdict, bar, margins=(12, 10, 12, 2), spacing=9),
            self.grid,
            below,
            margins=(0, 1, 0, 0),
        )
        layout.setStretchFactor(below, 1)
        self.setLayout(layout)

    def panel_actions(self) -> PanelActions:
        own = {PanelAction.FIND: lambda: widgets.focus_text(self.filter.text)}
        buttons = {PanelAction.PREVIOUS: self.previous, PanelAction.NEXT: self.next, PanelAction.ORIGIN: self.origin}
        panel_actions: PanelActions = {
            verb: run for verb, run in super().panel_actions().items() if verb is not PanelAction.MAXIMISE
        }
        return {
            **panel_actions,
            **own,
            **{verb: button.click for verb, button in buttons.items() if button.isEnabled()},
        }

    def refresh(self) -> None:
        dumps = dumps_in(self.context.snapshot.settled())
        arrived = [dump for dump in dumps if all(dump.key != known.key for known in self._dumps)]
        current = next((dump for dump in dumps if dump.key == self._chosen), None)
        # What was just dropped is what the user wants to see; a run that appears by itself must not take over.
        is_dropped = bool(arrived) and arrived == dumps_in(
            self.context.snapshot._replace(sources=self.context.snapshot.settled().sources[-1:])
        )
        current = usual_dump(arrived) if is_dropped else current or (usual_dump(dumps) if dumps else None)
        self._dumps, self._chosen = dumps, current.key if current else ""
        widgets.offer(self.chooser, [dump.name for dump in dumps], dumps.index(current) if current else -1)
        self.chooser.setVisible(len(dumps) > 1)
        if current is None:
            self._preparing.cancel()
            self._asked = None
            self._show(None)
        elif self.is_in_view and (asked := (current, bool(self.x_axis.currentIndex()))) != self._asked:
            is_growth = self._asked is not None and (self._asked[0].key, self._asked[1]) == (current.key, asked[1])
            self._asked = asked
            self._preparing.run(partial(_prepared, *asked), self._show, not is_growth)

    def data_writer(self, keys: list[str]) -> DataWriter:
        assert self.shown
        name, history, positions = self.shown.dump.name, self.shown.history, self.model.positions

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.debugger.frames import tensors_frame
            from tbdesk.tables.frames import write_frame

            write_frame(tensors_frame(name, history, positions), suffix, file)

        return write

    def select(self, position: int | None, scroll: bool = True) -> None:
        shown, is_new = self.shown, position != self.selected
        self.selected = position
        self._walking.cancel()
        self._linking.cancel()
        self.group.select(None if position is None else tensor_key(position))
        self.table.show_row(self.model.row_of(position), scroll)
        self.trail.setVisible(not is_new and not self.trail.isHidden())
        bad = shown.history.bad if shown else np.empty(0)
        self.previous.setEnabled(bool(len(bad)) and position is not None and bool(bad[0] < position))
        self.next.setEnabled(bool(len(bad)) and (position is None or bool(bad[-1] > position)))
        self.origin.setEnabled(
            shown is not None and position is not None and bool(shown.history.value(position).is_bad)
        )
        if scroll or position is None:
            self.inspector.show_tensor(None if shown is None or position is None else (shown.history, position))
        if shown is None or position is None:
            self.subject.setText("Inputs and consumers")
            self.links.empty_message = "Select a tensor to see them."
            self.links_model.show_links(None, [], [])
            return
        self.subject.setText(
            printable(
                f"{wording.tensor_text(shown.history, position)}: {wording.health_text(shown.history.value(position))}"[
                    :400
                ]
            )
        )
        self._linking.run(
            lambda: (shown.links.inputs(position), shown.links.consumers(position)),
            partial(self._show_links, shown.history),
        )

    def step(self, direction: int) -> None:
        if self.shown and len(bad := self.shown.history.bad):
            here = -1 if self.selected is None else self.selected
            index = int(bad.searchsorted(here, "right")) if direction > 0 else int(bad.searchsorted(here)) - 1
            self._reveal(int(bad[min(max(index, 0), len(bad) - 1)]))

    def go_to_origin(self) -> None:
        def arrive(origin: Origin) -> None:
            self._reveal(origin.position)
            self.trail.setText(f"This is the origin: {wording.origin_text(origin)}.")
            self.trail.show()

        if self.shown and self.selected is not None:
            self._walking.run(partial(self.shown.links.origin, self.selected), arrive)

    def _reveal(self, position: int) -> None:
        if self.model.row_of(position) is None:
            self.filter.clear()
        self.select(position)

    def _follow_link(self, index: QModelIndex) -> None:
        if (
            self.shown
            and self.links_model.history is self.shown.history
            and (position := self.links_model.links[index.row()][1].position) is not None
        ):
            self._reveal(position)

    def show_source(self, source: Snapshot) -> None:
        if (dumps := dumps_in(source)) and all(dump.key != self._chosen for dump in dumps):
            self._chosen = usual_dump(dumps).key
            self.refresh()

    def _choose_dump(self, index: int) -> None:
        self._chosen = self._dumps[index].key
        self.refresh()

    def _change_axis(self) -> None:
        self.group.set_view(TITLE, ChartView())
        self.context.options.set(bool(self.x_axis.currentIndex()))

    def _show(self, shown: _ShownDump | None) -> None:
        before, self.shown = self.shown, shown
        is_same = before is not None and shown is not None and before.dump.key == shown.dump.key
        self.show_board(shown.board if shown else Board(), is_same)
        if before and not is_same:
            self.group.set_view(TITLE, ChartView())
        if not is_same:
            self.model.show_tensors(None, np.empty(0, np.intp))
            self.filter.clear()
        if shown is None:
            self.select(None)
            return
        history, findings = shown.history, findings_of(shown.history)
        self.verdict.say(*wording.verdict(history), " ".join(findings.notes))
        self.filter.show_alerts(findings.alerts)
        rows = min(_MOST_HOST_ROWS, max(2, len({site.part for site in history.sites})))
        self.grid.setFixedHeight((5 + rows) * self.fontMetrics().height() + 36 + 4 * rows)
        for button in (self.previous, self.next, self.origin):
            button.setVisible(bool(len(history.bad)))
        kept = history.find(before.history, self.selected) if before and is_same and self.selected is not None else None
        is_resolved = kept is not None and calls_of(history.sets, history.site(kept).stack) != self.inspector.calls
        self.selected = kept
        self.select(
            kept if kept is not None else int(history.bad[0]) if len(history.bad) else None,
            scroll=kept is None or is_resolved,
        )
        self._list_again(is_same)

    def _list_again(self, is_growth: bool = False) -> None:
        if shown := self.shown:
            work = partial(listed, shown.history, self.filter.scope, self.filter.alert, self.filter.text.text())
            self._listing.run(work, partial(self._show_listed, shown.history, is_growth))

    def _show_listed(self, history: TensorHistory, is_growth: bool, positions: Indices) -> None:
        was_empty = not self.model.size
        self.model.show_tensors(history, positions)
        if was_empty:
            self.table.fit_columns(widest=170)
        self.table.empty_message = "No tensor matches." if len(history) else ""
        self.filter.count.setText(f"{len(positions):,}" + f" of {len(history):,}" * (len(positions) < len(history)))
        if self.filter.alert and not is_growth and len(positions) and self.model.row_of(self.selected) is None:
            self.select(int(positions[0]))
        is_unseen = not self.table.currentIndex().isValid()  # It was selected before it was listed.
        self.table.show_row(self.model.row_of(self.selected), scroll=was_empty or is_unseen or not is_growth)

    def _show_links(self, history: TensorHistory, links: tuple[list[TensorLink], list[TensorLink]]) -> None:
        self.links_model.show_links(history, *links)
        self.links.empty_message = "It has no recorded input or consumer."
        self.links.fit_columns()
