"""The ranks whose GPU rows the timeline shows beside the chosen trace."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from tbdesk.features.traces.analysis.trace import Trace
from tbdesk.features.traces.figures.aligned_ranks import MAX_RANKS, AlignedRanks, aligned_ranks, run_with, trace_names
from tbdesk.features.traces.figures.rows import TimelineSource, thread_rows
from tbdesk.features.traces.ranks.notes import ranks_text
from tbdesk.features.traces.ui.ranks_state import RanksState
from tbdesk.features.traces.ui.required import RequiredTraces
from tbdesk.features.traces.ui.state import TraceState
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner


def _prepared(traces: dict[str, Trace]) -> dict[str, Trace]:
    for trace in traces.values():
        thread_rows(trace)
    return traces


class TimelineRanks(QObject):
    changed = Signal()

    def __init__(self, context: PanelContext, parent: QObject) -> None:
        super().__init__(parent)
        self.chosen: frozenset[int] = frozenset()
        self._context = context
        self._state = context.shared(TraceState)
        self._ranks = context.shared(RanksState)
        self._required = context.shared(RequiredTraces)
        self._task = LatestTaskRunner(self)
        self._is_in_view = self._is_reading = False
        self._latest: dict[str, Trace] = {}
        """The traces that the loader has read. They become `_traces` once they have been prepared."""
        self._traces: dict[str, Trace] = {}
        self.button = widgets.menu_button("Ranks", self._fill_menu)
        self.button.setToolTip("Show the GPU rows of other ranks, aligned with this one")
        self.button.hide()
        for signal in (context.data_changed, self._state.changed, self._ranks.changed):
            signal.connect(self._update)

    def set_in_view(self, is_in_view: bool) -> None:
        self._is_in_view = is_in_view
        self._update()

    def choose(self, ranks: Iterable[int]) -> None:
        if (chosen := frozenset(ranks)) != self.chosen:
            self.chosen = chosen
            self._context.note_view_change()
            self._update()

    def aligned(self, trace: Trace) -> AlignedRanks:
        """`trace` is the chosen one."""
        if not self.chosen or not self._ranks.has_ranks:
            return AlignedRanks([TimelineSource(trace)])
        if self._is_reading or self._traces != self._latest:
            return AlignedRanks([TimelineSource(trace)], ("Reading the other ranks…",))
        name = self._state.name
        return aligned_ranks(
            name, {**self._traces, name: trace}, run_with(name, self._ranks.runs.values()), self.chosen
        )

    def name_of(self, trace: Trace) -> str:
        return next((name for name, other in self._traces.items() if other is trace), self._state.name)

    def _update(self) -> None:
        state, snapshot = self._state, self._context.snapshot
        is_used = bool(self.chosen) and self._ranks.has_ranks
        self._ranks.watch("timeline", self._is_in_view and is_used)
        run = run_with(state.name, self._ranks.runs.values()) if is_used else None
        names = trace_names(run, self.chosen) if run else []
        files = {name: state.files[name] for name in names if name in state.files}
        self._required.require("timeline", [file.path for file in files.values()])
        done = {path for path, required in snapshot.required.items() if required.is_done}
        self._is_reading = not self._ranks.runs or any(file.path not in done for file in files.values())
        latest = {name: file.trace for name, file in files.items() if file.trace}
        if latest != self._latest:
            self._latest = latest
            self._task.run(partial(_prepared, latest), self._keep)
        self.button.setHidden(not self._ranks.has_ranks)
        self.changed.emit()

    def _keep(self, traces: dict[str, Trace]) -> None:
        self._traces = traces
        self.changed.emit()

    def _fill_menu(self, menu: QMenu) -> None:
        ranks = sorted({file.rank for file in self._state.files.values() if file.rank is not None})
        menu.addAction("&Only the Chosen Trace", partial(self.choose, ())).setEnabled(bool(self.chosen))
        if len(ranks) <= MAX_RANKS:
            self._add_ranks(menu, "&All Ranks", ranks)
            return
        for start in range(0, len(ranks), MAX_RANKS):
            group = ranks[start : start + MAX_RANKS]
            self._add_ranks(menu.addMenu(ranks_text(group).capitalize()), "&All of These", group)

    def _add_ranks(self, menu: QMenu, all_text: str, ranks: list[int]) -> None:
        """The chosen trace's rank is always shown. It joins the choice, so that it stays if another trace is chosen."""
        file = self._state.files.get(self._state.name)
        own = {file.rank} if file and file.rank is not None else set()
        shown = self.chosen | own
        menu.addAction(all_text, partial(self.choose, ranks))
        menu.addSeparator()
        for rank in ranks:
            action = menu.addAction(f"Rank {rank}", partial(self.choose, shown ^ {rank}))
            action.setCheckable(True)
            action.setChecked(rank in shown)
            action.setEnabled(rank not in own and (rank in shown or len(shown) < MAX_RANKS))
