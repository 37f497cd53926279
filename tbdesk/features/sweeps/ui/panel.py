"""The Hyperparameters panel."""

from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu

from tbdesk.charts.board import Board
from tbdesk.charts.clipping import Box
from tbdesk.features.sweeps.analysis import result_of, sweep_of, with_ticks
from tbdesk.features.sweeps.axis_mapping import mapping_of
from tbdesk.features.sweeps.figures import PARALLEL, Brushes, brushed_keys, brushes_of, sweep_board
from tbdesk.features.sweeps.importance.figure import IMPORTANCE
from tbdesk.features.sweeps.importance.ranking import Ranking, ranking_of
from tbdesk.features.sweeps.model import Sweep
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.metrics import Metric
from tbdesk.model.text import counted, natural_key
from tbdesk.runs.arrangement import ListedRuns
from tbdesk.runs.goals import Goal, goal_of
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import HPARAM
from tbdesk.ui import widgets
from tbdesk.ui.charts.board_sheet import board_contents
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import PictureContents, Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.runs_task import RunsTaskRunner

_EMPTY_SWEEP = Sweep([], [], [], None, None)
_GOAL_NAMES = {Goal.LOW: "Minimise", Goal.HIGH: "Maximise"}
_ROOM_FOR_HEADINGS = 8  # In lines of text, with the toolbar.


class _PreparedSweep(NamedTuple):
    sweep: Sweep
    result: Metric | None
    listing: ListedRuns
    options: SweepOptions


def _prepared(selection: RunSelection, options: SweepOptions, earlier: _PreparedSweep | None) -> _PreparedSweep:
    """Any thread may call this."""
    if earlier and earlier.listing is selection.listing and earlier.options == options:
        return earlier._replace(sweep=with_ticks(earlier.sweep, selection.ticked))
    sweep = sweep_of(selection, options)
    for dimension in filter(None, (*sweep.axes, sweep.x, sweep.result)):
        mapping_of(dimension)  # The charts will need it.
    return _PreparedSweep(sweep, result_of(selection, options), selection.listing, options)


class HyperparametersPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "hyperparameters")
        self.options: SweepOptions = context.options.get()
        self.sweep = _EMPTY_SWEEP
        self._prepared: _PreparedSweep | None = None
        self._runner = RunsTaskRunner(self)
        self.ranking: Ranking | None = None
        self._ranked: tuple[object, ...] = ()
        """What the latest ranking was, or is being, made from."""
        self._ranking_runner = LatestTaskRunner(self)
        self._brushes: Brushes = {}
        self._brush_history: deque[tuple[dict[str, bool], Brushes]] = deque(maxlen=20)
        """The ticks and brushes after each drag. The brushes show again when those ticks return, as after an undo."""
        self._ticks_before_brushing: dict[str, bool] = {}
        self._metrics: list[Metric] = []
        self.result = widgets.chooser("Result", lambda index: self.change(result=self._metrics[index]), 16)
        self.goal = widgets.chooser("Which result is best", self._choose_goal)
        self.x_axis = widgets.chooser(
            "X axis of the scatter plot", lambda index: self.change(x=self.sweep.offered[index].id), 8
        )
        self.axes = widgets.menu_button("Axes", self._fill_axes)
        self.hint = widgets.label("Drag in a chart to select runs.", "muted")
        self.hint.setToolTip("Drag over points, or along an axis. With the keyboard, press P, and Space at each end.")
        self.hint.setMinimumWidth(1)
        self.clear = widgets.button("Clear Selection", self._clear, "link", "Show the runs that were shown before (F)")
        self.clear.hide()
        for chooser in (self.goal, self.result, self.x_axis):
            chooser.setMinimumWidth(110)
        against = widgets.label("against", "muted")
        parts = self.goal, self.result, against, self.x_axis, self.axes, self.clear, self.hint, None, self.save
        self.setLayout(widgets.column(widgets.row(*parts, margins=(12, 10, 12, 2)), self.grid, margins=(0, 1, 0, 0)))
        self.group.brushed.connect(self._brush)
        self.group.clicked.connect(self._plot_clicked_bar)
        self.group.fitted.connect(self._clear)
        self._refresh_timer = QTimer(self, singleShot=True, interval=0)  # Lets the run table update first.
        self._refresh_timer.timeout.connect(self.refresh)
        context.options.changed.connect(self._apply_options)
        for signal in (context.data_changed, context.selection_changed):
            signal.connect(self._refresh_timer.start)

    def change(self, **changes: Any) -> None:
        self.context.options.change(**changes)

    def _apply_options(self) -> None:
        before, self.options = self.options, self.context.options.get()
        if self.options.flipped != before.flipped:
            self._brush_history.clear()
        self._refresh_timer.start()

    def refresh(self) -> None:
        selection = self.context.selection
        if not self.is_in_view:
            self._runner.cancel()
            self._ranking_runner.cancel()
            self.sweep, self._prepared, self.ranking, self._ranked = _EMPTY_SWEEP, None, None, ()
            self._metrics = []
            for chooser in (self.result, self.x_axis):
                widgets.offer(chooser, [], -1)
            self.show_board(Board())
            return
        work = partial(_prepared, selection.copy(), self.options, self._prepared)
        self._runner.run_for(len(selection.runs), work, self._show_sweep)

    def _show_sweep(self, prepared: _PreparedSweep) -> None:
        selection = self.context.selection
        self._prepared = prepared
        before, self.sweep = self.sweep, prepared.sweep
        if len(before.trials) not in (0, len(self.sweep.trials)):
            self._brush_history.clear()
        self._brushes = next((brushes for ticks, brushes in self._brush_history if ticks == selection.ticked), {})
        self._rank(prepared)
        self._show_charts(new_data=before.trials == self.sweep.trials and bool(self.context.snapshot.live))
        last_values = map(Metric, sorted(selection.catalog.tags, key=natural_key))
        self._metrics = list(dict.fromkeys([*selection.table.metrics, *last_values]))
        chosen = prepared.result
        if chosen and chosen not in self._metrics:
            self._metrics.append(chosen)
        widgets.offer(self.result, list(map(str, self._metrics)), self._metrics.index(chosen) if chosen else -1)
        ids = [dimension.id for dimension in self.sweep.offered]
        titles = [dimension.title for dimension in self.sweep.offered]
        widgets.offer(self.x_axis, titles, ids.index(self.sweep.x.id) if self.sweep.x else -1)
        self.clear.setVisible(bool(self._brushes))
        self._show_hint()

    def _show_charts(self, new_data: bool = False) -> None:
        height = self.height() - _ROOM_FOR_HEADINGS * self.fontMetrics().height()
        self.show_board(sweep_board(self.sweep, self._brushes, self.ranking, height), new_data)

    def _rank(self, prepared: _PreparedSweep) -> None:
        """Even a small sweep takes too long for the GUI thread, so the bars follow the other charts."""
        sweep, goals = prepared.sweep, list(Goal)
        self.goal.setVisible(prepared.result is not None)
        if not (sweep.result and prepared.result):
            return
        goal = goal_of(prepared.result, prepared.options.goals)
        widgets.offer(self.goal, [_GOAL_NAMES[choice] for choice in goals], goals.index(goal))
        question = sweep.result.title, goal
        inputs = question, sweep.trials, [(dimension.id, dimension.values) for dimension in sweep.offered]
        if inputs == self._ranked:
            return
        is_new_question = self._ranked[:1] != (question,)
        if is_new_question:
            self.ranking = None
        self._ranked = inputs
        self._ranking_runner.run(partial(ranking_of, sweep, goal), self._show_ranking, supersedes=is_new_question)

    def _show_ranking(self, ranking: Ranking) -> None:
        self.ranking = ranking
        self._show_charts()

    def _choose_goal(self, index: int) -> None:
        if self._prepared and self._prepared.result:
            self.change(goals=self.options.goals | {self._prepared.result.tag: list(Goal)[index]})

    def _plot_clicked_bar(self, title: str, key: str | None) -> None:
        if title == IMPORTANCE and self.ranking:
            for effect in self.ranking.effects:
                if effect.title == key:
                    self.change(x=HPARAM + effect.names[0])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_hint()
        if self._prepared and event.size().height() != event.oldSize().height():
            self._show_charts()

    def _show_hint(self) -> None:
        parts = self.result, self.goal, self.x_axis, self.axes, self.hint, self.save
        needed = sum(widget.sizeHint().width() + 8 for widget in parts)
        self.hint.setVisible(not self._brushes and self.width() >= needed + 70)

    def contents(self, keys: list[str]) -> PictureContents:
        """A picture has the same shape in a window of any size."""
        return board_contents(sweep_board(self.sweep, self._brushes, self.ranking), keys, self.group.view)

    def data_writer(self, keys: list[str]) -> DataWriter:
        sweep, ranking = self.sweep, self.ranking if keys == [IMPORTANCE] else None

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.sweeps.frames import effects_frame, sweep_frame
            from tbdesk.tables.frames import write_frame

            write_frame(effects_frame(ranking) if ranking else sweep_frame(sweep), suffix, file)

        return write

    def _brush(self, title: str, box: Box) -> None:
        """Shows only the runs inside the dragged box. With ranges on several parallel axes, a run must be in all."""
        new_brushes = brushes_of(self.sweep, title, box)
        if not new_brushes:
            return
        if not self._brushes:
            self._ticks_before_brushing = dict(self.context.selection.ticked)
        self._brushes = {**self._brushes, **new_brushes} if title == PARALLEL else new_brushes
        keys = brushed_keys(self.sweep, self._brushes)
        self.context.select(lambda selection: selection.narrow(keys))
        self.context.notify(
            f"{len(keys):,} of {counted(len(self.sweep.trials), 'run')} selected. F clears the selection."
        )
        self._brush_history.appendleft((dict(self.context.selection.ticked), self._brushes))

    def _clear(self) -> None:
        if self._brushes:
            self._brushes = {}
            self.context.select(
                lambda selection: selection.restore(replace(selection.view(), ticked=self._ticks_before_brushing))
            )

    def _fill_axes(self, menu: QMenu) -> None:
        def show(column: str, is_shown: bool) -> None:
            self.change(shown=self.options.shown | {column: is_shown})

        def flip(column: str, _: bool) -> None:
            self.change(flipped=tuple(sorted({*self.options.flipped} ^ {column})))

        shown = {dimension.id for dimension in self.sweep.axes}
        log_menu = menu.addMenu("&Logarithmic")
        menu.addSeparator()
        for dimension in self.sweep.offered:
            text = widgets.caption(dimension.title[:80])
            widgets.add_switch(menu, text, dimension.id in shown, partial(show, dimension.id))
            if dimension.id in shown or dimension is self.sweep.x:
                mapping = mapping_of(dimension)
                if mapping.can_be_log:
                    widgets.add_switch(log_menu, text, mapping.is_log, partial(flip, dimension.id))
        log_menu.setEnabled(bool(log_menu.actions()))
