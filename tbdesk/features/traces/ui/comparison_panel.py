"""The panel that compares two traces, or two runs of several ranks."""

from functools import partial
from typing import BinaryIO

from PySide6.QtWidgets import QTabWidget

from tbdesk.charts.board import Board
from tbdesk.features.traces.comparison.changes import TraceComparison
from tbdesk.features.traces.comparison.charts import comparison_board
from tbdesk.features.traces.comparison.sides import Side, has_only_ranks_of_one_run
from tbdesk.features.traces.comparison.wording import comparison_caveat, comparison_verdict
from tbdesk.features.traces.figures.texts import kernel_name, operator_name
from tbdesk.features.traces.ui.comparison_state import ComparisonState
from tbdesk.features.traces.ui.comparison_tables import ChangesTable
from tbdesk.features.traces.ui.state import trace_label
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.ui.verdict import VerdictBox


def _side_label(name: str, side: Side) -> str:
    return trace_label(name, side[name].rank) if name in side else f"{trace_label(name, None)} ({len(side):,} traces)"


class ComparisonPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "comparison")
        self.state = ComparisonState(context, self)
        self._comparison: TraceComparison | None = None
        self._pair: int | None = None
        """The index of the pair of traces that is shown, or None for the mean of all."""
        self.verdict = VerdictBox()
        self.before = ValueChooser[str]("Before", partial(self._choose_side, 0))
        self.after = ValueChooser[str]("After", partial(self._choose_side, 1))
        self.swap = widgets.button("Swap", self._swap, tip="Exchange before and after")
        self.rank = widgets.chooser("Rank", self._choose_pair)
        self.filter = widgets.filter_box("Filter names")
        self.filter.setToolTip("Type part of a name")
        self.filter.textChanged.connect(self._show_tables)
        for box in (self.before, self.after):
            box.setMinimumWidth(100)
        self.kernels = ChangesTable("Kernels", kernel_name)
        self.communication = ChangesTable("Communication", kernel_name)
        self.operators = ChangesTable("Operators", operator_name)
        self.parts = ChangesTable("Step", has_calls=False)
        self.tabs = QTabWidget(documentMode=True)
        for table in (self.kernels, self.communication, self.operators, self.parts):
            self.tabs.addTab(table, table.accessibleName())
        self.tabs.setCornerWidget(self.filter)
        self._tables = widgets.holder(widgets.column(self.tabs, margins=(12, 0, 12, 12)))
        sides = widgets.label("Before", "muted"), self.before, widgets.label("After", "muted"), self.after
        bar = widgets.row(*sides, self.swap, self.rank, None, self.save)
        split = widgets.splitter(False, (self.grid, 1), (self._tables, 1), gap=4)
        self.lay_out(self.verdict, bar, body=split)
        self.group.is_linear = True
        self.state.changed.connect(self._show)
        context.data_changed.connect(self._update_tab)
        self._update_tab()
        self._show()

    def refresh(self) -> None:
        self.state.set_in_view(self.is_in_view)

    def choices(self) -> dict[str, tuple[str, ...]]:
        return {"sides": self.state.chosen} if self.state.chosen else {}

    def restore_choices(self, choices: dict[str, tuple[str, ...]]) -> None:
        self.state.choose(choices.get("sides", ()))
        self._update_tab()

    def panel_actions(self) -> PanelActions:
        return {**super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.filter)}

    def data_writer(self, keys: list[str]) -> DataWriter:
        comparison = self._comparison

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.traces.comparison.frames import changes_frame
            from tbdesk.tables.frames import write_frame

            write_frame(changes_frame(comparison.pairs if comparison else []), suffix, file)

        return write

    def _update_tab(self) -> None:
        self.describe_tab(bool(self.state.chosen) or not has_only_ranks_of_one_run(self.context.snapshot), "")

    def _choose_side(self, side: int, name: str) -> None:
        if self.state.names:
            names = list(self.state.names)
            names[side] = name
            self._choose(tuple(names))

    def _swap(self) -> None:
        if self.state.names:
            self._choose(self.state.names[::-1])

    def _choose(self, names: tuple[str, ...]) -> None:
        self.state.choose(names)
        self._update_tab()
        self.group.fit_all()
        self.context.note_view_change()

    def _choose_pair(self, index: int) -> None:
        self._pair = index - 1 if index else None
        self._show_comparison()

    def _show(self) -> None:
        state, comparison = self.state, self.state.comparison
        entries = {name: _side_label(name, side) for name, side in state.sides.items()}
        for box, name in zip((self.before, self.after), state.names or ("", ""), strict=True):
            box.offer(entries, name)
            box.setToolTip(widgets.tooltip(name))
        for widget in (self.verdict, self._tables):
            widget.setHidden(comparison is None)
        self.rank.setHidden(comparison is None or len(comparison.pairs) < 2)
        if comparison is None:
            self._comparison = None
            self.show_board(Board(empty_message=state.empty_message))
        elif comparison is not self._comparison:
            self._comparison, self._pair = comparison, None
            widgets.offer(self.rank, ["All ranks", *(f"Rank {pair.after.rank}" for pair in comparison.pairs)], 0)
            self._show_comparison()

    def _show_comparison(self) -> None:
        if comparison := self._comparison:
            self.verdict.say(*comparison_verdict(comparison, self._pair), comparison_caveat(comparison))
            self.show_board(comparison_board(comparison, self._pair))
            self._show_tables()

    def _show_tables(self) -> None:
        if not (comparison := self._comparison):
            return
        changes = comparison.overall if self._pair is None else comparison.pairs[self._pair].changes
        text = self.filter.text().strip().casefold()
        for table, rows in (
            (self.kernels, changes.compute_kernels),
            (self.communication, changes.communication),
            (self.operators, changes.operators),
            (self.parts, [changes.median_step, *changes.parts]),
        ):
            self.tabs.setTabVisible(self.tabs.indexOf(table), bool(rows))
            table.show_changes([row for row in rows if text in row.name.casefold()])
